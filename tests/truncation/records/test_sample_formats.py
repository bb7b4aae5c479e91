"""The formats of real products, most of which no row names."""

import random
import re

import pytest

from tests.support import log_formats
from tests.support.records import records_of, utc

EVENTS = log_formats.events(70)


@pytest.mark.parametrize("format", log_formats.load(), ids=lambda format: format.name)
def test_a_products_log_is_read(format):
    records = [one for one in records_of(format.write(EVENTS)) if "mark" in one["text"]]
    assert list(map(utc, records)) == [event.time.replace(microsecond=0) for event in EVENTS]
    assert not log_formats.wrong_fields(format, EVENTS, records)
    if "message" in format.slots:
        assert EVENTS[7].mark in records[7]["message"]
    if format.has_level:
        errors = [record.get("level") in ("error", "fatal") for record in records]
        assert errors == [event.is_error for event in EVENTS]


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_log_loses_no_record(seed):
    chance = random.Random(seed)
    for format in chance.sample(log_formats.load(), 15):
        lines = format.write(EVENTS[:12]).split("\n")
        for place in chance.sample(range(len(lines)), 4):
            at = chance.randint(0, len(lines[place]))
            junk = chance.choice('"[]{}(|,;=:\\ \t9²') * chance.choice([1, 20_000])
            lines[place] = f"{lines[place][:at]} {junk} {lines[place][at:]}"
        text = "\n".join(lines)
        kept = "\n".join(record["text"] for record in records_of(text))
        assert set(re.findall(r"mark\d{3}", text)) <= set(re.findall(r"mark\d{3}", kept))
