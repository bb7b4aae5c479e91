"""Works out what the names in a query's syntax tree refer to."""

from sqlglot import exp

from trust.gate.sql.rules import DialectName


def identifier_text(identifier: exp.Expr, dialect: DialectName) -> str:
    """Returns a name as the server compares it. Only PostgreSQL folds one that has no quotes."""
    folds = dialect == "postgres" and not identifier.args.get("quoted")
    return identifier.name.lower() if folds else identifier.name


def source_name(source: exp.Expr) -> str:
    """Returns the name that qualifies the columns of a table or function, in lower case."""
    inner = source.this if isinstance(source.this, exp.Expr) else source
    return (source.alias or inner.name or inner.key).lower()


def is_cte(table: exp.Table, dialect: DialectName) -> bool:
    """Returns whether a name refers to a WITH query that is visible where it stands.

    In `WITH users AS (SELECT * FROM users)`, the inner name is the real table.
    """
    if table.db:
        return False
    name = identifier_text(table.this, dialect)
    node: exp.Expr = table
    while parent := node.parent:
        clause = parent.args.get("with_")
        visible = clause.expressions if clause and clause is not node else []
        if isinstance(parent, exp.With):
            visible = parent.expressions[: None if parent.recursive else node.index]
        for cte in visible:
            is_table = not cte.args.get("scalar")  # ClickHouse's `WITH 1 AS users` is not
            if is_table and identifier_text(cte.args["alias"].this, dialect) == name:
                return True
        node = parent
    return False
