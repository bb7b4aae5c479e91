"""Writes logs in the formats of `*.txt` beside this file, with the truth about each record.

The formats are model-written, after their products' documents. Each begins with `== name`. Lines
that begin with `^ ` are its header, and the rest are one record, in which these are filled in:

${t:%H:%M}, ${t-7:%H:%M}   the time, in UTC or so many hours from it. %L is milliseconds.
${epoch:ms}                the time in s, ms, us or ns
${level:ERROR|INFO}        the first in an error, and otherwise one of the others
${message}, ${mark}        a mild message that holds the record's mark; the mark alone
${status} ${method} ${path} ${client} ${upstream}
${s:.3f} ${ms} ${us} ${ns} how long the request took. ${part:ms} is some share of that.
${int:1-9} ${hex:8} ${uuid} ${ip} ${one:a|b} ${n}   whatever else a line holds
"""

import random
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 14, 12, tzinfo=UTC)
PER_MS = {"s": 1e-3, "ms": 1, "us": 1e3, "ns": 1e6}
UPSTREAMS = [f"10.0.3.{n}" for n in (11, 12, 13, 14)]
REQUEST_FIELDS = ("status", "method", "path", "client", "upstream")
_FILLERS = {
    "int": lambda spec, chance: str(chance.randint(*map(int, spec.split("-")))),
    "hex": lambda spec, chance: f"{chance.getrandbits(4 * int(spec)):0{spec}x}",
    "uuid": lambda _, chance: str(uuid.UUID(int=chance.getrandbits(128), version=4)),
    "ip": lambda _, chance: f"172.31.{chance.randrange(4)}.{chance.randrange(1, 250)}",
    "one": lambda spec, chance: chance.choice(spec.split("|")),
}
_SLOT = re.compile(r"\$\{([a-z]+)([-+][\d.]+)?(?::([^}]*))?\}")


@dataclass
class Event:
    """What one record says."""

    n: int
    time: datetime
    is_error: bool
    status: int
    method: str
    path: str
    client: str
    upstream: str
    duration_ms: int

    @property
    def mark(self):
        return f"mark{self.n:03}"


@dataclass
class Format:
    name: str
    batch: str
    header: str
    record: str

    @property
    def slots(self):
        return {found[1] for found in _SLOT.finditer(self.record)}

    @property
    def has_level(self):
        return bool(self.slots & {"level", "status"})

    @property
    def fields(self):
        """The request fields that the format writes."""
        named = [name for name in REQUEST_FIELDS if name in self.slots]
        return named + ["duration_ms"] * bool(self.slots & set(PER_MS))

    def write(self, events):
        chance = random.Random(self.name)
        texts = [(self.header, events[0]), *((self.record, event) for event in events)]
        return "".join(
            _SLOT.sub(lambda slot, event=event: _fill(slot, event, chance), text)
            for text, event in texts
        )


def load():
    formats = []
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        for block in file.read_text("utf-8").split("== ")[1:]:
            name, *lines = block.rstrip("\n").split("\n")
            header = "".join(f"{line[2:]}\n" for line in lines if line.startswith("^ "))
            record = "".join(f"{line}\n" for line in lines if not line.startswith("^ "))
            formats.append(Format(name, file.stem, header, record))
    return formats


def events(count=180, step=timedelta(minutes=1)):
    """Returns a record a minute, of which one an hour is an error."""
    chance, made = random.Random(count), []
    for n in range(count):
        is_error = n % 60 == 7
        made.append(
            Event(
                n=n,
                time=START + n * step + timedelta(milliseconds=chance.randrange(1000)),
                is_error=is_error,
                status=chance.choice([500, 502, 503] if is_error else [200] * 9 + [201, 304, 404]),
                method=chance.choice(["GET", "GET", "GET", "POST", "PUT"]),
                path=f"/api/{chance.choice(['cart', 'items', 'users'])}/mark{n:03}",
                client=f"203.0.113.{chance.randrange(1, 250)}",
                upstream=chance.choice(UPSTREAMS),
                duration_ms=round(chance.lognormvariate(3.7, 0.6)) + 3,
            )
        )
    return made


def wrong_fields(format, events, rows):
    """Returns the names of the request fields that some row of the table `log` has wrong."""
    if len(rows) != len(events):
        return set(format.fields)
    return {
        name
        for name in format.fields
        for event, row in zip(events, rows, strict=True)
        if not _agrees(getattr(event, name), row.get(name))
    }


def _agrees(truth, read):
    if isinstance(truth, int):
        return isinstance(read, int | float) and abs(read - truth) < 0.51
    # An address may come with its port or scheme, and a path with its host or query.
    return bool(re.search(rf"(?<![\d.]){re.escape(truth)}(?![\w.])", str(read)))


def _fill(slot, event, chance):
    name, hours, spec = slot[1], float(slot[2] or 0), slot[3] or ""
    match name:
        case "t":
            time = event.time + timedelta(hours=hours)
            spec = spec.replace("%L", f"{time.microsecond // 1000:03}")
            # Not every platform's strftime can leave out the padding.
            spec = re.sub(r"%-(\w)", lambda code: str(int(time.strftime(f"%{code[1]}"))), spec)
            return time.strftime(spec)
        case "epoch":
            since = round(event.time.timestamp() * 1000 + hours * 3_600_000)
            return str(since // 1000 if spec == "s" else since * int(PER_MS[spec]))
        case "level":
            error, *others = spec.split("|")
            return error if event.is_error else chance.choice(others)
        case "message":
            return f"{event.mark} {chance.choice(['totals differ', 'batch stored', 'lease held'])}"
        case "s" | "ms" | "us" | "ns":
            return format(event.duration_ms * PER_MS[name], spec or ".0f")
        case "part":
            share = event.duration_ms * chance.uniform(0.1, 0.8) * PER_MS[spec]
            return format(share, ".3f" if spec == "s" else ".0f")
    return _FILLERS[name](spec, chance) if name in _FILLERS else str(getattr(event, name))
