"""The examples in the gate's SQL rules, and the commands that carry them."""

import shlex

from trust.gate.sql.rules import dialect_rules

CLIENTS = {"postgres": "psql", "mysql": "mysql", "clickhouse": "clickhouse-client"}


def examples(dialect, level):
    rules = dialect_rules(dialect)
    kinds = rules.catalog, rules.secret, rules.function, rules.effect, rules.statement
    return [sql for kind in kinds for rule in kind for sql in getattr(rule, level)]


def piped(dialect, sql):
    return f"{CLIENTS[dialect]} <<< {shlex.quote(sql)}"
