"""Checks a query's syntax tree: every node, function, type and table must be on a list."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

from sqlglot import exp

from trust.gate.sql import plans, secret_columns
from trust.gate.sql.lexer import Tokens
from trust.gate.sql.names import identifier_text, is_cte, source_name
from trust.gate.sql.objections import Objection, SqlRisk
from trust.gate.sql.parsing import parse
from trust.gate.sql.rules import DialectRules, function_rule, names_in
from trust.gate.syntax import marks

MAX_BOUNDED_ARGUMENT = 10_000

# sqlglot's names for the syntax that only reads and computes.
_READING_NODES = names_in("""
    Select Subquery Union Intersect Except With CTE From Join Lateral Unnest Values Table TableAlias
    Where Group Rollup Cube GroupingSets Having Order Ordered Limit LimitOptions Offset Fetch
    Distinct Window WindowSpec Filter WithinGroup Final PreWhere IndexTableHint
    Alias Column Identifier Star Literal ByteString National Null Boolean Var Interval IntervalSpan
    Paren Tuple Array Bracket Slice Dot SessionParameter Lambda Kwarg
    And Or Xor Not Is In Between Exists Any All Case If Escape Collate AtTimeZone
    EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Like ILike SimilarTo RegexpLike RegexpILike
    Add Sub Mul Div IntDiv Mod Pow Neg DPipe BitwiseAnd BitwiseOr BitwiseXor BitwiseNot
    BitwiseLeftShift BitwiseRightShift ArrayContainsAll ArrayContainedBy ArrayOverlaps
    JSONBExtract JSONBExtractScalar JSONBContains JSONBContainsTopKey Parameter
    JSONExtract JSONExtractScalar JSONPath JSONPathRoot JSONPathKey JSONPathSubscript
    Cast CastToStrType DataType DataTypeParam ObjectIdentifier PseudoType
    Extract Substring Trim StrPosition
    GroupConcat Anonymous AnonymousAggFunc CombinedAggFunc ParameterizedAgg CombinedParameterizedAgg
    CurrentDate CurrentTime CurrentTimestamp Localtime Localtimestamp CurrentUser CurrentRole
    SessionUser CurrentCatalog CurrentSchema
""")
_PLANNED_NODES = names_in("Insert Update Delete Schema Returning OnConflict Lock")
_EFFECTS: dict[type, str] = {
    exp.Into: "writes its rows to a table, a file or a variable",
    exp.Lock: "locks the rows that it reads",
    exp.Insert: "adds rows",
    exp.Update: "changes rows",
    exp.Delete: "deletes rows",
}
# The words that may stand before a bracket without being a function.
_KEYWORDS = names_in("""
    select from where join on using and or not in exists any all some as over filter values by case
    when then else between like ilike distinct union intersect except having with lateral limit
    materialized group rollup cube sets array row cast extract index prewhere zone
    conflict numeric decimal varchar char varying timestamp timestamptz current_timestamp nullable
""")
_CALLS = (exp.Anonymous, exp.AnonymousAggFunc, exp.ParameterizedAgg)
_CALL_LIKE_SYNTAX = names_in("array row exists all some any current_timestamp")
_CLUSTER_READ = re.compile(
    r"(?i:from|join) cluster(AllReplicas)? \( (\w+|'[\w{}.-]+') , system \. \w+ \)"
)


class QueryCheck:
    """Finds the objections to one query.

    `use` is `query` if it runs, and else the kind of plan: see `StatementRule`.
    """

    def __init__(self, rules: DialectRules, tokens: Tokens, database: str, use: str) -> None:
        if rules.name == "clickhouse":
            tokens = _without_clusters(tokens)
        self._rules = rules
        self._tokens = tokens
        self._database = database
        self._use = use
        self._is_postgres = rules.name == "postgres"
        self._tree = parse(tokens, rules.name)
        self._nodes = list(self._tree.walk())
        self._tables = [
            node
            for node in self._nodes
            if isinstance(node, exp.Table)
            and isinstance(node.this, exp.Identifier)
            and not is_cte(node, rules.name)
        ]

    def objections(self) -> Iterator[Objection]:
        if not isinstance(self._tree, exp.Query | exp.Values | exp.DML):
            yield Objection("is not understood")
        for node in filter(self._has_effect, self._nodes):
            yield Objection(_EFFECTS[type(node)], SqlRisk.CHANGES)
        yield from self._written_calls()
        for table in self._tables:
            yield from self._table(table)
        yield from secret_columns.check(self._rules, self._tree, self._tables, self._tokens)
        yield from (Objection(reason) for node in self._nodes if (reason := self._node(node)))
        if self._is_postgres:
            yield from self._qualified_columns()

    def _is_listed(self, node: exp.Expr) -> bool:
        return node.key in _READING_NODES or (self._use != "query" and node.key in _PLANNED_NODES)

    def _has_effect(self, node: exp.Expr) -> bool:
        return type(node) in _EFFECTS and not self._is_listed(node)

    def _written_calls(self) -> Iterator[Objection]:
        """Checks each name before a bracket in the text, whatever sqlglot has made of it."""
        column_lists = Counter(
            (node.name if isinstance(node, exp.TableAlias) else node.this.name).lower()
            for node in self._nodes
            if (isinstance(node, exp.TableAlias) and node.columns)
            or (isinstance(node, exp.Schema) and node.this)
        )
        tokens = self._tokens
        for at, token in enumerate(tokens[:-1]):
            if tokens[at + 1].text != "(" or token.kind in ("symbol", "number"):
                continue
            start = at - 2 if at > 1 and tokens[at - 1].text == "." else at
            name = "".join(part.text for part in tokens[start : at + 1]).lower()
            if self._is_postgres:
                name = name.removeprefix("pg_catalog.")
            if name in _KEYWORDS or function_rule(self._rules, name):
                continue
            column_lists[token.name] -= 1
            if column_lists[token.name] < 0:
                yield self._unlisted_function(name)

    def _unlisted_function(self, name: str) -> Objection:
        for rule in self._rules.effect:
            if name in names_in(rule.functions):
                return Objection(f"calls {name}, which {rule.why}", SqlRisk.CHANGES)
        return Objection(f"calls {marks.shown(name)}, which is not known to be harmless")

    def _table(self, table: exp.Table) -> Iterator[Objection]:
        dialect = self._rules.name
        name = identifier_text(table.this, dialect)
        schema = identifier_text(table.args["db"], dialect) if table.db else self._database
        if dialect == "mysql":
            name = name.lower()
            schema = schema.lower() if schema.lower() == "information_schema" else schema
        for secret in self._rules.secret:
            if not secret.columns and {name, f"{schema}.{name}"} & names_in(secret.tables):
                yield Objection(f"reads {name}, which {secret.why}", SqlRisk.CREDENTIALS)
                return
        is_catalog = not table.catalog and any(
            name in names_in(rule.tables, rule.unconfirmed)
            and (schema == rule.schema or (rule.implicit and not table.db))
            for rule in self._rules.catalog
        )
        is_dual = dialect == "mysql" and name == "dual" and not (table.db or table.this.quoted)
        shown = marks.shown(".".join(part.name for part in table.parts))
        if is_catalog or is_dual or self._use == "plan":
            return
        if self._use == "query":
            yield Objection(f"reads {shown}, which may hold users' data")
        elif self._plan_prints_values:
            advice = " (FORMAT=TRADITIONAL does not)" if dialect == "mysql" else ""
            yield Objection(f"may print values of {shown} in its plan{advice}")

    @functools.cached_property
    def _plan_prints_values(self) -> bool:
        if self._rules.name == "clickhouse":
            return plans.runs_subqueries(self._tree)
        return plans.prints_values(self._tree, shows_select_list=self._use == "json_plan")

    def _node(self, node: exp.Expr) -> str:
        """Returns the reason to object to one node, or nothing."""
        if not self._is_listed(node):
            return f"uses syntax that is not known to be read-only ({type(node).__name__})"
        if isinstance(node, _CALLS):
            return self._call(node)
        if isinstance(node, exp.SessionParameter):
            is_secret = re.search(self._rules.secret_settings, node.name.lower())
            return "shows a setting that can hold a password" if is_secret else ""
        if isinstance(node, exp.Dot):
            is_call = isinstance(node.this, exp.Identifier) and isinstance(node.expression, _CALLS)
            is_field = isinstance(node.expression, exp.Identifier) and (
                node.name.lower() in names_in(self._rules.columns)
            )
            is_type = isinstance(node.parent, exp.DataType)
            return "" if is_call or is_field or is_type else "has a dot that may call a function"
        if isinstance(node, exp.DataType) and (kind := node.args.get("kind")):
            is_known = kind.sql().lower().removeprefix("pg_catalog.") in names_in(self._rules.types)
            return "" if is_known else "casts to a type that may run the database's own code"
        if isinstance(node, exp.With) and node.recursive:
            is_bounded = self._is_postgres and node.find(exp.Join)
            return "" if is_bounded else "has a recursion that may never end"
        return self._clickhouse_node(node) if self._rules.name == "clickhouse" else ""

    def _call(self, call: exp.Expr) -> str:
        name = call.name.lower()
        rule = function_rule(self._rules, name)
        if isinstance(call.parent, exp.Dot):
            rule = rule or function_rule(self._rules, f"{call.parent.this.name.lower()}.{name}")
        if not rule:
            return "" if name in _CALL_LIKE_SYNTAX else self._unlisted_function(name).reason
        if rule.takes_lambda and not isinstance(next(iter(call.expressions), None), exp.Lambda):
            return f"gives {name} a function by its name"
        if isinstance(call.parent, exp.Table) and not self._is_postgres:
            return f"reads from the table function {name}"
        if rule.bounded and not all(map(_is_small, call.expressions)):
            return f"calls {name} for a result that may be huge"
        if rule.reads_setting:
            first = next(iter(call.expressions), None)
            setting = first.name.lower() if isinstance(first, exp.Literal) else "?"
            if "?" in setting or re.search(self._rules.secret_settings, setting):
                return "may show a setting that holds a password"
        return ""

    def _clickhouse_node(self, node: exp.Expr) -> str:
        if isinstance(node, exp.In):
            right = [node.args.get("field"), *node.expressions]
            if any(side and side.find(exp.Column) for side in right):
                return "has a name after IN, which may be a table of users' data"
        for setting in node.args.get("settings") or ():
            name = setting.this.name if isinstance(setting, exp.EQ) else ""
            if name not in names_in(self._rules.query_settings):
                return f"changes the setting {marks.shown(name)}"
        return ""

    def _qualified_columns(self) -> Iterator[Objection]:
        """Objects to `t.f` where it may mean `f(t)`, as in `pids.pg_terminate_backend`."""
        aliases = [node for node in self._nodes if isinstance(node, exp.TableAlias)]
        defined = {node.alias.lower() for node in self._nodes if isinstance(node, exp.Alias)}
        defined |= {column.name.lower() for alias in aliases for column in alias.columns}
        # What else a source's name may qualify. A subquery may have any column that is defined.
        further = {source_name(table): set[str]() for table in self._tables if self._use == "query"}
        for node in self._nodes:
            if isinstance(node, exp.Table | exp.Lateral | exp.Unnest) and _is_function(node):
                name = source_name(node)
                own = {column.lower() for column in node.alias_column_names} or {name}
                if isinstance(ordinality := node.args.get("offset"), exp.Identifier):
                    own.add(ordinality.name.lower())
                further[name] = further.get(name, own) & own
        known = names_in(self._rules.columns)
        for node in self._nodes:
            if isinstance(node, exp.Column) and node.table and not node.is_star:
                source, name = node.table.lower(), node.name.lower()
                is_planned = self._use != "query" and source not in further
                if not (is_planned or name in known or name in further.get(source, defined)):
                    yield Objection(f"has {marks.shown(node.sql())}, which is no known column")


def _without_clusters(tokens: Tokens) -> Tokens:
    """Reads `FROM cluster(name, system.t)` as `FROM system.t`: the server picks those hosts."""
    kept = list(tokens)
    for at in reversed(range(1, len(kept))):
        if _CLUSTER_READ.fullmatch(" ".join(token.text for token in kept[at - 1 : at + 8])):
            kept[at : at + 8] = [kept[at + 4]._replace(spaced=True), *kept[at + 5 : at + 7]]
    return tuple(kept)


def _is_function(source: exp.Expr) -> bool:
    if isinstance(source, exp.Unnest):
        return not isinstance(source.parent, exp.Lateral) or bool(source.alias)
    return not isinstance(source.this, exp.Identifier | exp.Subquery)


def _is_small(argument: exp.Expr) -> bool:
    """Returns whether an argument is free of large numbers, and of ways to make one."""
    return not argument.find(exp.Mul, exp.Pow, exp.BitwiseLeftShift, exp.DPipe) and all(
        float(literal.name) <= MAX_BOUNDED_ARGUMENT
        if literal.is_number
        else not re.search(r"\d", literal.name)
        for literal in argument.find_all(exp.Literal)
    )
