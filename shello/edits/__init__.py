"""Changes to files: exact text replaced, with every other byte and every secret left alone."""
