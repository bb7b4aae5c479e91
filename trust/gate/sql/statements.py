"""Judges each statement of a client's input, by the first form in the rules that fits it."""

import functools
import re
from collections.abc import Iterator

from trust.gate.sql import lexer
from trust.gate.sql.lexer import SqlToken, Tokens, UnclearStatementError
from trust.gate.sql.objections import Objection, SqlRisk, UnclearSqlError
from trust.gate.sql.rules import DialectName, DialectRules, dialect_rules
from trust.gate.syntax import marks

_QUERY = re.compile(r"(?:\( )*+(?:select|with|values|table) ")
_NAME = r"(?:[a-z_][\\w$]*|`)(?: \\. (?:[a-z_][\\w$]*|`))?"
_SELECT_WHERE = tuple(SqlToken("word", word, True) for word in ("select", "null", "where"))


def judge_sql(text: str, dialect: DialectName, database: str = "") -> Iterator[Objection]:
    """Yields the objections to a client's input. Each reason begins with the statement."""
    script = _SqlScript(dialect_rules(dialect), database)
    try:
        for tokens in lexer.split_statements(text, dialect):
            try:
                objections = list(dict.fromkeys(script.judge(tokens)))
            except UnclearSqlError as error:
                objections = [Objection(str(error))]
            yield from (_naming(tokens, objection) for objection in objections)
    except UnclearStatementError as error:
        yield _naming(error.tokens, Objection(str(error)))


def _naming(tokens: Tokens, objection: Objection) -> Objection:
    subject = f"`{marks.shown(lexer.without_strings(tokens))}`" if tokens else "the SQL"
    return objection._replace(reason=f"{subject} {objection.reason}")


class _SqlScript:
    def __init__(self, rules: DialectRules, database: str) -> None:
        self._rules = rules
        self._database = database
        self._has_planned = False

    def judge(self, tokens: Tokens) -> Iterator[Objection]:
        shape = " ".join(map(_shape, tokens))
        if re.search(r" into (outfile|dumpfile) ", shape):  # which sqlglot cannot parse
            yield Objection("writes its rows to a file", SqlRisk.CHANGES)
        if _QUERY.match(shape):
            yield from self._query(tokens, "query")
            return
        if self._has_planned and shape.startswith(("show warnings", "show errors")):
            yield Objection("prints rows that the EXPLAIN before it has read")
        for rule in self._rules.statement:
            if match := _compiled(rule.form).fullmatch(shape):
                if rule.why:
                    yield Objection(rule.why, SqlRisk[rule.risk])
                for group, text in match.groupdict().items():
                    if text:
                        first = shape.count(" ", 0, match.start(group))
                        yield from self._part(group, text, tokens[first:][: text.count(" ") + 1])
                return
        yield Objection("is not known to be read-only")

    def _part(self, group: str, text: str, tokens: Tokens) -> Iterator[Objection]:
        if group == "database":
            self._database = tokens[0].text.strip('`"')
        elif group == "setting":
            name = (
                "".join(token.name for token in tokens if token.kind != "command") or text.lower()
            )
            if re.search(self._rules.secret_settings, name):
                yield Objection("shows a setting that can hold a password", SqlRisk.CREDENTIALS)
        elif group == "where":
            condition = (tokens[0]._replace(spaced=True), *tokens[1:])
            yield from self._query((*_SELECT_WHERE, *condition), "query")
        else:
            self._has_planned |= group != "query"
            yield from self._query(tokens, group)

    def _query(self, tokens: Tokens, use: str) -> Iterator[Objection]:
        from trust.gate.sql.queries import QueryCheck  # sqlglot is slow to import

        return QueryCheck(self._rules, tokens, self._database, use).objections()


def _shape(token: SqlToken) -> str:
    """Returns the token as a form sees it. The case of a client's command matters."""
    if token.kind == "command":
        return " ".join(token.text.split())
    return {"string": "'", "quoted": "`"}.get(token.kind, token.name)


@functools.cache
def _compiled(form: str) -> re.Pattern[str]:
    """In a form, a line break and the indent after it stand for nothing."""
    form = re.sub("NAME", _NAME, re.sub(r"\n *", "", form)).replace("STRING", "'")
    return re.compile(form, re.ASCII)
