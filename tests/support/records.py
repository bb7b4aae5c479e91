"""Reads lines as a query would see them."""

from datetime import UTC, datetime

from truncation.records.log_reader import LogReader
from truncation.records.open_text import open_text
from truncation.records.rows import read_rows

MOMENT = datetime(2031, 3, 14, 9, 5, 7, tzinfo=UTC)


def records_of(text, reader=None):
    """Returns each record as a dict of the values that it has."""
    reader = reader or LogReader("log")
    data = text if isinstance(text, str) else "".join(f"{line}\n" for line in text)

    def wanted(lines):
        reader.learn(lines)
        return {"time", "level", "source", "message", "text", *reader.names}

    found = []
    for rows in read_rows(reader, open_text(iter([data.encode()])), wanted):
        for values in zip(*rows.values(), strict=True):
            found.append({k: v for k, v in zip(rows, values, strict=True) if v not in (None, "")})
    return found


def utc(record):
    return datetime.fromtimestamp(record["time"], UTC).replace(microsecond=0)
