"""Finds the plain EXPLAINs that print users' data.

MySQL and ClickHouse run some subqueries while they plan. MySQL also fetches any row that a unique
key pins down, and its tree and JSON plans then show that row's values in place of the columns.
"""

import re

from sqlglot import exp

_NO_KEY = re.compile(r"(?i)(.*_)?(status|state|type|kind|level|active|enabled|deleted|at)|is_.*")
_ID = re.compile(r"(?i)(.*_)?id")
_AGGREGATE = re.compile(r"(?i)count|sum|avg|min|max|std\w*|json_arrayagg")


def runs_subqueries(tree: exp.Expr) -> bool:
    """Returns whether the planner may run a subquery, and put its result into the plan."""
    return not all(map(_is_membership_test, filter(_is_nested, tree.find_all(exp.Select))))


def prints_values(tree: exp.Expr, shows_select_list: bool) -> bool:
    """Returns whether the plan of a query may hold values from the tables."""
    if runs_subqueries(tree):
        return True
    if not any(map(_pins_a_row, tree.find_all(exp.EQ, exp.NullSafeEQ, exp.In, exp.Between))):
        return False
    calls = (call for call in tree.find_all(exp.Anonymous) if _AGGREGATE.fullmatch(call.name))
    return bool(
        shows_select_list
        or any(map(_is_nested, tree.find_all(exp.Select)))
        or tree.find(exp.Having, exp.GroupConcat)
        or any(call.find(exp.Column) for call in calls)
        or (tree.find(exp.Join) and _mixes_tables(tree))
    )


def _is_nested(select: exp.Expr) -> bool:
    return select.find_ancestor(exp.Select, exp.DML, exp.CTE) is not None


def _is_membership_test(select: exp.Expr) -> bool:
    holder = select.parent.parent if isinstance(select.parent, exp.Subquery) else select.parent
    return isinstance(holder, exp.Exists) or (
        isinstance(holder, exp.In) and select.parent is not holder.this
    )


def _pins_a_row(comparison: exp.Expr) -> bool:
    names = [column.name for column in comparison.find_all(exp.Column)]
    joins = all(
        isinstance(side, exp.Column | exp.Subquery) for side in comparison.iter_expressions()
    )
    is_range = isinstance(comparison, exp.Between) and (
        comparison.args["low"] != comparison.args["high"]
    )
    return not (joins or is_range or all(map(_NO_KEY.fullmatch, names)))


def _mixes_tables(tree: exp.Expr) -> bool:
    """Returns whether a condition may keep one table's value, other than an id that it joins on."""
    for node in tree.find_all(exp.Func, exp.Binary, exp.Predicate, exp.Join):
        if isinstance(node, exp.Join):
            if node.method or not all(_ID.fullmatch(c.name) for c in node.args.get("using") or ()):
                return True
        elif not isinstance(node, exp.And):
            columns = list(node.find_all(exp.Column))
            is_one_table = len({column.table or column.name for column in columns}) < 2
            on_ids = all(_ID.fullmatch(column.name) for column in columns)
            if not (on_ids or (is_one_table and not node.find_ancestor(exp.Join))):
                return True
    return False
