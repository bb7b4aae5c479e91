"""SQL over records, on DuckDB, in a child process that can read the given logs and nothing else."""

from truncation.sql.messages import SqlRequest, ResultColumn, TableSource
from truncation.sql.runner import QueryResult, run_sql, warm_up

__all__ = ["QueryResult", "SqlRequest", "ResultColumn", "TableSource", "run_sql", "warm_up"]
