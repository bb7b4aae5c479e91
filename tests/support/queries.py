"""Runs SQL in this process, and writes the logs that tests of it read."""

import json
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from truncation.sql import messages
from truncation.sql.engine import answer

START = datetime(2027, 1, 2, 3, 10, tzinfo=UTC)


class Refused(Exception):
    pass


class Database:
    """`notes` and `gaps` are those of the last query."""

    def __init__(self, folder, limit=10**8):
        self.folder, self.store, self.limit = folder, folder / "store", limit
        self.store.mkdir(exist_ok=True)

    def write(self, name, lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))
        return name

    def rows(self, sql, *names):
        sources = [messages.TableSource(str(self.folder / name), name) for name in names]
        tables = {"log": sources} if names else {}
        request = messages.SqlRequest(sql, tables, str(self.store), self.limit, 20, "1")
        said = list(answer(request))
        if getattr(said[-1], "reload", ""):
            said = list(answer(replace(request, reload=said[-1].reload)))
        if isinstance(said[-1], messages.SqlFailure):
            raise Refused(said[-1].message)
        self.notes, self.gaps = said[0].notes, said[0].gaps
        return [tuple(row) for one in said for row in getattr(one, "rows", ())]


def at(seconds):
    return START + timedelta(seconds=seconds)


def proxy_log(count=600):
    """A request a second. From the sixth minute on, one upstream is slow."""
    for n in range(count):
        upstream, path = f"10.0.1.{n % 2 + 1}:8080", ("/cart", "/pay", "/search")[n % 3]
        seconds = 2.5 if n >= 300 and n % 2 else 0.02
        yield (
            f'198.51.100.{n % 200} - - [{at(n):%d/%b/%Y:%H:%M:%S} +0000] "GET {path} HTTP/1.1" '
            f'{502 if n % 100 == 7 else 200} 512 "-" "curl/8.5" rt={seconds:.3f} '
            f"upstream={upstream} request_id=r{n:05}x"
        )


def app_log(count=600):
    for n in range(count):
        level, message = ("error", "the pool is empty") if n % 100 == 7 else ("info", "served")
        time = at(n + 0.25).isoformat()
        yield json.dumps({"time": time, "level": level, "msg": message, "request_id": f"r{n:05}x"})
