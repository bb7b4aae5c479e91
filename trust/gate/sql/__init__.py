"""Judges SQL for PostgreSQL, MySQL and ClickHouse. Only a look at the server's own state passes.

`lexer` splits a client's input into statements, and refuses text that the client, the server and
sqlglot might split differently. `statements` matches each against the forms in `rules/sql/`.
`queries` checks a SELECT's syntax tree, which `parsing` gets from sqlglot.
"""
