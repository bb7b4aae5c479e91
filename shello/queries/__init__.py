"""SQL over files and cached outputs: running a query, and writing and charting its result."""
