"""One module for each kind of service. Each has a `SourceApi`, and a row in `registry.py`."""
