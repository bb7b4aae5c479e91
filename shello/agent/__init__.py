"""The tool loop, and what it stands on: the gate, the record and the context."""
