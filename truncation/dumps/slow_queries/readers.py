"""Reads the entries of each database's log of slow queries."""

import re
from collections.abc import Callable, Iterator

import msgspec

from truncation.dumps.slow_queries.normalise import mongodb_shape, redis_shape, sql_shape
from truncation.structured.summary import Text

_SAMPLE_BYTES = 1 << 16


class SlowQuery(msgspec.Struct, gc=False):
    """One slow call. Its places are offsets in the text."""

    start: int
    end: int
    at: int  # of the query itself
    shape: str
    milliseconds: float
    examined: int | None = None  # rows
    returned: int | None = None
    locked: float = 0.0  # milliseconds
    plan: str = ""
    calls: int = 1  # 0 for a step that only prepares one


Reader = Callable[[Text], Iterator[SlowQuery]]

_DECIMAL = rb"\d{1,15}(?:\.\d+)?"
_MYSQL = re.compile(
    rb"(?m)^(?:# (?!Query_time: ).*+\n){0,12}+# Query_time: (?P<seconds>%s)"
    rb"(?: +Lock_time: (?P<locked>%s))?"
    rb"(?: +Rows_sent: (?P<returned>\d{1,20}) +Rows_examined: (?P<examined>\d{1,20}))?.*+\n"
    rb"(?P<more>(?:#(?! (?:Time|User@Host|Query_time|administrator command):).*+\n"
    rb"|(?i:use) \S+;\n|SET (?:timestamp|\w*insert_id)=.*+\n)*+)"
    rb"(?P<query>(?:(?!# [A-Z][\w@]+: |\S+, Version: |==> |\d{4}-\d\d-\d\d[T ]).++\n?|\n)*+)"
    % (_DECIMAL, _DECIMAL)
)
_POSTGRESQL = re.compile(
    rb"duration: (?P<ms>%s) ms +(?:(?P<step>statement|execute|parse|bind)[^:\n]{0,100}: "
    rb"|(?P<plan>plan):\s+Query Text: )" % _DECIMAL
)
_POSTGRESQL_QUERY = {  # by what stands before the message: jsonlog, csvlog or plain text
    b':"': re.compile(rb'((?:[^"\\\n]++|\\.)*+).*\n?'),
    b',"': re.compile(rb'((?:[^"]++|"")*+).*\n?'),
    b"": re.compile(rb"(.*+(?:\n\t.*+)*+)\n?(?:.*DETAIL: +[pP]arameters: .*+(?:\n\t.*+)*+\n?)?"),
}
_PLAN_START = re.compile(rb"\n\t(?:Query Parameters: |\S.*\(cost=)")
_MONGODB = re.compile(rb'"msg": ?"Slow query"')
_OLD_MONGODB = re.compile(
    rb"(?m)^.{20,99}? I +(?:COMMAND|WRITE|QUERY) +\[conn\d+\] "
    rb"(?P<query>\w+ \S+ .*) (?P<ms>\d{1,15})ms$\n?"
)
_OLD_MONGODB_END = re.compile(rb", (?:lsid|\$db|\$clusterTime):| planSummary:| \w+:\d")
_REDIS = re.compile(
    rb"(?m)^ *\d+\) +1\) \(integer\) \d+\n +2\) \(integer\) \d+\n"
    rb" +3\) \(integer\) (?P<us>\d{1,15})\n +4\)"
    rb"(?P<words>(?: +\d+\) \".*\n){1,2})(?: {3}.*+(?<!\d)\n?)*+"
)
_PIPED_REDIS = re.compile(
    rb"(?m)^\d+\n\d{10}\n(?P<us>\d{1,15})\n(?P<words>[A-Za-z][\w.]*\n(?:.*\n){1,70}?)"
    rb"(?=\d+\n\d{10}\n\d+\n[A-Za-z]|\Z)"
)


def read_mysql(text: Text) -> Iterator[SlowQuery]:
    """Reads the slow log of MySQL, MariaDB or Percona Server."""
    for found in _MYSQL.finditer(text):
        seconds, locked, returned, examined, more, query = found.groups()
        yield SlowQuery(
            *found.span(),
            found.start("query"),
            sql_shape(bytes(query), is_mysql=True),
            float(seconds) * 1000,
            int(examined) if examined else None,
            int(returned) if returned else None,
            float(locked or 0) * 1000,
            "full scan" if b"Full_scan: Yes" in more else "",
        )


def read_postgresql(text: Text) -> Iterator[SlowQuery]:
    """Reads what log_min_duration_statement writes, or failing that, auto_explain."""
    has_statements = bool(re.search(rb" ms +(?:statement|execute)", text))
    end = 0
    while found := _POSTGRESQL.search(text, end):
        start = max(end, text.rfind(b"\n", end, found.start()) + 1)
        before = bytes(text[max(0, found.start() - 3) : found.start()]).replace(b" ", b"")[-2:]
        rest = _POSTGRESQL_QUERY.get(before, _POSTGRESQL_QUERY[b""]).match(text, found.end())
        query, end = (bytes(rest[1]), rest.end()) if rest else (b"", found.end())
        if found["plan"] and has_statements:  # it would count twice
            continue
        if before == b':"':
            query = re.sub(rb"\\[nrt]", b" ", query).replace(b'\\"', b'"')
        query, *plan = _PLAN_START.split(query, 1)
        shape = sql_shape(query.replace(b'""', b'"'), is_mysql=False)
        entry = SlowQuery(start, end, found.start(), shape, float(found["ms"]))
        entry.calls = found["step"] not in (b"parse", b"bind")
        entry.plan = "Seq Scan" if plan and rest and b"Seq Scan" in rest[1] else ""
        yield entry


def read_mongodb(text: Text) -> Iterator[SlowQuery]:
    """Reads the JSON log of MongoDB 4.4 and later."""
    end = 0
    while found := _MONGODB.search(text, end):
        start = max(end, text.rfind(b"\n", end, found.start()) + 1)
        end = text.find(b"\n", start) + 1 or len(text)
        try:
            facts = msgspec.json.decode(text[text.find(b"{", start) : end])["attr"]
            entry = SlowQuery(
                start, end, start, mongodb_shape(facts), float(facts["durationMillis"])
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # it stays among the other lines
        counts = facts.get("docsExamined"), facts.get("nreturned")
        entry.examined, entry.returned = (n if type(n) is int else None for n in counts)
        entry.plan = " ".join(str(facts.get("planSummary", "")).split())
        yield entry


def read_old_mongodb(text: Text) -> Iterator[SlowQuery]:
    for found in _OLD_MONGODB.finditer(text):
        start, said = found.start(), bytes(found["query"])
        shape = sql_shape(_OLD_MONGODB_END.split(said, 1)[0], is_mysql=True)
        entry = SlowQuery(start, found.end(), start, shape, float(found["ms"]))
        counts = dict(re.findall(rb" (docsExamined|nreturned):(\d{1,20})", said))
        entry.examined, entry.returned = (
            int(counts[name]) if name in counts else None
            for name in (b"docsExamined", b"nreturned")
        )
        entry.plan = "COLLSCAN" if b"planSummary: COLLSCAN" in said else ""
        yield entry


def read_redis(text: Text) -> Iterator[SlowQuery]:
    """Reads SLOWLOG GET as redis-cli prints it to a terminal."""
    for found in _REDIS.finditer(text):
        words = re.findall(r'(?m)^ +\d+\) "(.*)"$', found["words"].decode(errors="replace"))
        yield _redis_entry(found, words)


def read_piped_redis(text: Text) -> Iterator[SlowQuery]:
    for found in _PIPED_REDIS.finditer(text):
        yield _redis_entry(found, found["words"].decode(errors="replace").split("\n"))


def _redis_entry(found: re.Match[bytes], words: list[str]) -> SlowQuery:
    # The client's address follows a command that has no arguments.
    words = [word for word in words if not re.fullmatch(r"[\d.]+:\d+|/.*:0", word)] or ["?"]
    return SlowQuery(
        *found.span(), found.start("words"), redis_shape(words), int(found["us"]) / 1000
    )


_READERS: dict[Reader, re.Pattern[bytes]] = {
    read_mysql: re.compile(rb"# Query_time: "),
    read_postgresql: _POSTGRESQL,
    read_mongodb: _MONGODB,
    read_old_mongodb: _OLD_MONGODB,
    read_redis: _REDIS,
    read_piped_redis: _PIPED_REDIS,
}


def reader_for(text: Text) -> Reader | None:
    """Returns the reader that finds the most entries at the text's start."""
    counts = {read: len(mark.findall(text, 0, _SAMPLE_BYTES)) for read, mark in _READERS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None
