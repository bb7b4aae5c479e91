"""Checks database clients: the SQL that they are given, and the host that gets their password."""

import re

from msgspec.structs import replace

from trust.gate.analysis import Call
from trust.gate.checks.network import check_destination
from trust.gate.flags import ParsedArguments
from trust.gate.sql.objections import SqlRisk
from trust.gate.sql.rules import DialectName
from trust.gate.syntax import marks
from trust.gate.targets.tracking import field_values

MAX_SQL_LENGTH = 64_000  # of all the SQL in a line

_SQL_FLAGS = {"postgres": "-c --command", "mysql": "-e --execute", "clickhouse": "-q --query"}
_CONNECTION_KEY = (
    r"(?:host|hostaddr|port|dbname|user|password|service|sslmode|sslrootcert|connect_timeout"
    r"|application_name|target_session_attrs|channel_binding|gssencmode)"
)
# Other keys can load a library, write a file or set the search path.
_CONNECTION = re.compile(
    r"(?!postgres(?:ql)?:)[^=]*"
    rf"|(?:\s*{_CONNECTION_KEY}\s*=(?:\s*'[^'\\]*'|[^\s'\\]+)(?:\s+|\Z))+"
    r"|postgres(?:ql)?://(?:[^/?@\s]*@)?[\w.:,\[\]-]*(?:/[\w.-]*)?"
    rf"(?:\?(?:{_CONNECTION_KEY}=[\w.:,/-]+(?:&|\Z))*)?"
)


def psql(call: Call, parsed: ParsedArguments) -> None:
    scripts = parsed.values(_SQL_FLAGS["postgres"])
    # psql takes the whole of such an option as one command, and runs any backticks in it.
    if any(script.lstrip().startswith("\\") and "\n" in script.strip() for script in scripts):
        call.ask("gives one of psql's own commands several lines", "-c")
    for connection in [*parsed.operands[:1], *parsed.values("-d --dbname")]:
        if not _CONNECTION.fullmatch(connection):
            call.ask("has a connection string that is not understood")
    if parsed.has("-f --file") or not (scripts or parsed.has("-l --list")):
        scripts += _input(call)
    _check_sql(call, parsed, scripts, "postgres")


def mysql(call: Call, parsed: ParsedArguments) -> None:
    given = parsed.values(_SQL_FLAGS["mysql"])
    for option in filter(None, field_values(_respelt(call, parsed), "other_options")):
        call.ask(f"reads an option file that may make it do more ({marks.shown(option)})")
    databases = {*parsed.operands, *parsed.values("-D --database")}
    # Each -e continues the text of the one before it.
    scripts = [" ".join(given)] if given else _input(call)
    _check_sql(call, parsed, scripts, "mysql", databases.pop() if len(databases) == 1 else "")


def clickhouse(call: Call, parsed: ParsedArguments) -> None:
    scripts = parsed.values(_SQL_FLAGS["clickhouse"]) or _input(call)
    _check_sql(call, parsed, scripts, "clickhouse", "".join(parsed.values("-d --database")[-1:]))


def server(call: Call, parsed: ParsedArguments) -> None:
    """Checks each host that the client may connect to, however it is chosen."""
    named = [*parsed.values("-h --host"), *field_values(_respelt(call, parsed), "hosts")]
    if "" in parsed.values("-h --host -d --dbname"):  # it undoes an earlier flag
        named.append(marks.ANY)
    spelt_out = replace(call, computed=False, globs=frozenset())
    for host in dict.fromkeys(",".join(named).split(",")):
        if not re.fullmatch(rf"[\w.:\[\]-]*|/[^{marks.HOLES}]*", host):
            call.sends("it is not clear which host would get the password")
        elif host and not host.startswith("/"):
            check_destination(spelt_out, host)


def _respelt(call: Call, parsed: ParsedArguments) -> Call:
    """Joins each flag to its value: a target rule knows few flags, and guesses at the others."""
    flags = [
        f"{flag}={value}" if flag.startswith("--") else flag + value
        for flag, value in parsed.flags
        if value or flag.startswith("--")
    ]
    return replace(call, words=[call.words[0], *flags, "--", *parsed.operands])


def _input(call: Call) -> list[str]:
    if call.stdin.exact:
        return [call.stdin.text]
    reason = "runs SQL that cannot be seen" if call.stdin.piped else "is given no SQL to check"
    call.ask(f"`{call.name}` {reason}", required_word="")
    return [call.stdin.text] if call.stdin.text.strip() else []


def _check_sql(
    call: Call, parsed: ParsedArguments, texts: list[str], dialect: DialectName, database: str = ""
) -> None:
    from trust.gate.sql.statements import judge_sql

    # As with any flag that can write, a wildcard of the user's covers the SQL only if it names it.
    required = next(filter(parsed.has, _SQL_FLAGS[dialect].split()), "")
    if call.globs or marks.HOLE.search("".join([*call.words, *texts])):
        call.ask(f"`{call.name}` is given text that cannot be known beforehand", required)
    call.analysis.sql_length += sum(map(len, texts))
    if call.analysis.sql_length > MAX_SQL_LENGTH:
        call.ask(f"has too much SQL to check (over {MAX_SQL_LENGTH:,} characters)", required)
        texts = []
    for text in texts:
        for objection in judge_sql(text, dialect, database):
            if objection.risk is SqlRisk.DESTROYS:
                call.critical(objection.reason)
            elif objection.risk is SqlRisk.CREDENTIALS:
                call.exposes(objection.reason)
            else:
                call.ask_about_sql(objection.reason, required, objection.risk)
    server(call, parsed)
