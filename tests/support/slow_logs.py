"""Made-up logs of slow queries, as each database writes them."""

import json
import random
from typing import NamedTuple

from tests.support.digests import clock


class Call(NamedTuple):
    table: str
    milliseconds: float
    value: int


def calls(scale=1, seed=0):
    """`orders` takes 80% of the time. `users` is the commonest, and `audit` the slowest."""
    r = random.Random(seed)
    kinds = [("orders", 100, 1600), ("users", 300, 100), ("audit", 1, 10_000)]
    made = [
        Call(table, time, r.randrange(10**6))
        for table, count, time in kinds
        for _ in range(count * scale)
    ]
    return r.sample(made, len(made))


def sql(call):
    ids = ", ".join(map(str, range(call.value % 5 + 1)))
    return (
        f"{'select' if call.value % 2 else 'SELECT'} /* request {call.value} */ *\n"
        f"FROM {call.table} WHERE id IN ({ids}) AND note = 'it''s {call.value}'"
    )


def mysql(n, call):
    return (
        f"# Time: {clock(n)}\n# User@Host: shop[shop] @ localhost []  Id: {n}\n"
        f"# Query_time: {call.milliseconds / 1000:.6f}  Lock_time: 0.000002"
        " Rows_sent: 1  Rows_examined: 50000\n"
        f"{'use shop;' * (n % 9 == 0)}\nSET timestamp={1_930_000_000 + n};\n{sql(call)};\n"
    ).replace("\n\n", "\n")


def _duration(n, call):
    step = "statement" if n % 2 else "execute <unnamed>"
    return f"duration: {call.milliseconds:.3f} ms  {step}: {sql(call)}"


def postgresql(n, call):
    message = _duration(n, call).replace("\n", "\n\t")
    return f"{clock(n)[:-1].replace('T', ' ')}.000 UTC [{n % 9 + 70}] LOG:  {message}\n"


def postgresql_json(n, call):
    record = {"timestamp": clock(n), "error_severity": "LOG", "message": _duration(n, call)}
    return json.dumps(record, separators=(",", ":")) + "\n"


def postgresql_csv(n, call):
    return f'{clock(n)},"shop","shop",71,LOG,00000,"{_duration(n, call)}",,,,"psql"\n'


def mongodb(n, call):
    command = {"find": call.table, "filter": {"id": {"$in": [*range(call.value % 5 + 1)]}}}
    facts = {"type": "command", "ns": f"shop.{call.table}", "command": command | {"lsid": n}}
    facts |= {"planSummary": "COLLSCAN", "docsExamined": 50000, "nreturned": 1}
    record = {"t": {"$date": clock(n)}, "s": "I", "c": "COMMAND", "msg": "Slow query"}
    return json.dumps(record | {"attr": facts | {"durationMillis": call.milliseconds}}) + "\n"


def old_mongodb(n, call):
    return (
        f"{clock(n)} I  COMMAND  [conn{n}] command shop.{call.table} command: find {{ find:"
        f' "{call.table}", filter: {{ id: {call.value} }}, $db: "shop" }} planSummary: COLLSCAN'
        f" docsExamined:50000 nreturned:1 protocol:op_msg {call.milliseconds}ms\n"
    )


def redis(n, call):
    rest = [
        f"2) (integer) {1_930_000_000 + n}",
        f"3) (integer) {call.milliseconds * 1000}",
        '4) 1) "HGETALL"',
        f'   2) "{call.table}:{call.value}"',
        '5) "10.0.0.1:50123"',
        '6) ""',
    ]
    return f"{n + 1:3}) 1) (integer) {n}\n" + "".join(f"     {line}\n" for line in rest)


def piped_redis(n, call):
    head = f"{n}\n{1_930_000_000 + n}\n{call.milliseconds * 1000}\n"
    return f"{head}HGETALL\n{call.table}:{call.value}\n10.0.0.1:50123\n\n"


WRITERS = mysql, postgresql, postgresql_json, postgresql_csv, mongodb, old_mongodb
WRITERS += redis, piped_redis


def slow_log(write, made):
    return "".join(write(n, call) for n, call in enumerate(made))
