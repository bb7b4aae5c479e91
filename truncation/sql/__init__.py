"""SQL over records, on DuckDB, in a child process that can read the given logs and nothing else."""
