"""Checks reads of a catalogue in which only some columns, or some rows, are secret."""

import fnmatch
import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from trust.gate.sql.lexer import Tokens
from trust.gate.sql.names import source_name
from trust.gate.sql.objections import Objection, SqlRisk
from trust.gate.sql.rules import DialectRules, SecretTableRule, names_in

MAX_PATTERN_LENGTH = 500
_COMPARISONS = (exp.EQ, exp.NEQ, exp.NullSafeNEQ, exp.Is)


def check(
    rules: DialectRules, tree: exp.Expr, tables: Sequence[exp.Table], tokens: Tokens
) -> Iterator[Objection]:
    """Yields an objection for each catalogue whose secrets the query may show."""
    # In MySQL a string in double quotes may be a name.
    kinds = ("word", "quoted", "string") if rules.name == "mysql" else ("word", "quoted")
    written = {token.name for token in tokens if token.kind in kinds}
    whole_rows = {
        (column.table if column.is_star else column.name).lower()
        for column in tree.find_all(exp.Column)
    }
    for rule in rules.secret:
        for table in tables if rule.columns else ():
            if table.name.lower() not in names_in(rule.tables):
                continue
            is_named = written & names_in(rule.columns) or source_name(table) in whole_rows
            if (is_named or _takes_every_column(table)) and not _excludes_rows(rule, table):
                reason = f"reads columns of {table.name.lower()} that {rule.why}"
                yield Objection(reason, SqlRisk.CREDENTIALS)


def _takes_every_column(table: exp.Table) -> bool:
    """Returns whether columns are read without being named: by `*`, an alias or a natural join."""
    select = table.parent_select
    if select is None or table.alias_column_names:
        return True
    return (
        _is_in_named_join(table)
        or any(isinstance(column, exp.Star) for column in select.expressions)
        or any(join.method for join in select.find_all(exp.Join))
    )


def _is_in_named_join(node: exp.Expr) -> bool:
    """Returns whether a table is in `(a JOIN b) name`, which hides its own name."""
    bracket = node.find_ancestor(exp.Subquery, exp.Select)
    return isinstance(bracket, exp.Subquery) and bool(bracket.alias or _is_in_named_join(bracket))


def _excludes_rows(rule: SecretTableRule, table: exp.Table) -> bool:
    """Returns whether the WHERE clause is sure to drop the secret rows before they are used."""
    select = table.parent_select
    where = select and select.args.get("where")
    if not (rule.rows and select and where) or table.alias_column_names:
        return False
    joins = select.args.get("joins") or ()
    if _is_in_named_join(table) or any(join.method or join.args.get("using") for join in joins):
        return False
    conditions = where.this.flatten() if isinstance(where.this, exp.And) else [where.this.unnest()]
    filters = [each for each in conditions if _rejects(each, rule, source_name(table))]
    if not filters:
        return False
    # The server tests cheap conditions first, and a failing cast prints its operand. So unless the
    # filter is the cheapest, nothing may compute on a secret here, or be pushed in from outside.
    first = where.find(exp.Predicate, bfs=False)
    is_first = first is filters[0] and isinstance(first, exp.EQ) and not first.find(exp.Any)
    secret = names_in(rule.columns) | {source_name(table)}
    computes = any(
        (column.is_star or column.name.lower() in secret)
        and not isinstance(column.parent, _COMPARISONS)
        for clause in (where, *joins)
        for column in clause.find_all(exp.Column)
    )
    return not computes and (is_first or not select.find_ancestor(exp.From, exp.Join, exp.CTE))


def _rejects(condition: exp.Expr, rule: SecretTableRule, source: str) -> bool:
    """Returns whether a condition is false for every secret row."""
    condition = condition.unnest()
    if isinstance(condition, exp.Or):
        return all(_rejects(each, rule, source) for each in condition.flatten())
    column = condition.this
    if not isinstance(column, exp.Column) or condition.args.get("negate"):
        return False
    values = rule.rows.get(column.name if column.this.args.get("quoted") else column.name.lower())
    patterns = _right_sides(condition)
    if not (values and patterns) or column.table.lower() not in ("", source):
        return False
    return not any(_may_match(condition, each, value) for each in patterns for value in values)


def _right_sides(condition: exp.Expr) -> list[exp.Expr]:
    """Returns the values of `IN (…)` or `ANY(ARRAY[…])`, or else the one on the right."""
    right = condition.expression
    if isinstance(right, exp.Any) and isinstance(array := right.this.unnest(), exp.Array):
        return array.expressions
    return condition.expressions if isinstance(condition, exp.In) else [right]


def _may_match(condition: exp.Expr, pattern: exp.Expr | None, value: str) -> bool:
    if not isinstance(pattern, exp.Literal) or len(pattern.name) > MAX_PATTERN_LENGTH:
        return True
    text, value = pattern.name.lower(), value.lower()
    if isinstance(condition, exp.RegexpLike | exp.RegexpILike):
        words = re.fullmatch(r"\^?\(([\w|]+)\)\$?|([\w|^$]+)", text, re.ASCII)
        return not words or any(w.strip("^$") in value for w in (words[1] or words[2]).split("|"))
    if not re.fullmatch(r"[\w%./ -]*", text, re.ASCII):
        return True
    if isinstance(condition, exp.Like | exp.ILike):
        return fnmatch.fnmatchcase(value, text.replace("%", "*").replace("_", "?"))
    return not isinstance(condition, exp.EQ | exp.In) or text == value
