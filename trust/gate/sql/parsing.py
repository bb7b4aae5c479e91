"""Parses one statement with sqlglot, in bounded time, into a tree that has lost nothing."""

import functools
import logging

from sqlglot import Dialect, Parser, exp

from trust.gate.sql.lexer import Tokens, joined
from trust.gate.sql.objections import UnclearSqlError
from trust.gate.sql.rules import DialectName

# Of one query. Some checks are quadratic in these.
MAX_TOKENS = 5000
MAX_DEPTH = 150
MAX_TABLES = 64
MAX_STEPS_PER_TOKEN = 60
# Their arguments have a syntax of their own, as in `extract(epoch from t)`.
_SPECIAL_FORMS = (
    "CAST", "CONVERT", "EXTRACT", "GROUP_CONCAT", "POSITION", "STRING_AGG", "SUBSTR", "SUBSTRING",
    "TRIM",
)  # fmt: skip

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def parse(tokens: Tokens, dialect: DialectName) -> exp.Expr:
    """Returns the syntax tree, or raises UnclearSqlError."""
    if len(tokens) > MAX_TOKENS:
        raise UnclearSqlError("is too large to check")
    text, grammar = joined(tokens), Dialect.get_or_raise(dialect)
    try:
        parser = _parser_class(dialect)(dialect=grammar)
        (tree,) = parser.parse(grammar.tokenize(text), text)
    except Exception as error:  # on odd input sqlglot raises many kinds besides its own
        raise UnclearSqlError("cannot be parsed") from error
    selects = sum(token.kind == "word" and token.name == "select" for token in tokens)
    if tree is None or selects > sum(1 for _ in tree.find_all(exp.Select)):
        raise UnclearSqlError("is not understood")
    if any(dot.expression is None for dot in tree.find_all(exp.Dot)):
        raise UnclearSqlError("is not understood")
    if _is_too_deep(tree) or sum(1 for _ in tree.find_all(exp.Table)) > MAX_TABLES:
        raise UnclearSqlError("is too large to check")
    return tree


def _is_too_deep(tree: exp.Expr) -> bool:
    level = [tree]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in node.iter_expressions()]):
            return False
    return True


@functools.cache
def _parser_class(dialect: DialectName) -> type[Parser]:
    base = Dialect.get_or_raise(dialect).parser_class

    class LiteralParser(base):  # type: ignore[valid-type,misc]
        """Keeps each call as written. sqlglot would rename it, and may drop arguments."""

        FUNCTIONS: dict[str, object] = {}  # noqa: RUF012
        FUNCTION_PARSERS = {  # noqa: RUF012
            name: parse for name, parse in base.FUNCTION_PARSERS.items() if name in _SPECIAL_FORMS
        }
        steps = 0

        def _advance(self, times: int = 1) -> None:
            """Bounds backtracking, which is exponential in some nested forms."""
            self.steps += 1
            if self.steps > MAX_STEPS_PER_TOKEN * (len(self._tokens) + 1):
                raise TimeoutError
            super()._advance(times)

    return LiteralParser
