"""Vendors' own programs as providers, with their tools off and Shello's handed over."""
