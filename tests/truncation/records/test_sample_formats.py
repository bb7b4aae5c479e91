"""The formats of real products, most of which no row names."""

import pytest

from tests.support import log_formats
from tests.support.records import records_of, utc

EVENTS = log_formats.events(70)


@pytest.mark.parametrize("format", log_formats.load(), ids=lambda format: format.name)
def test_a_products_log_is_read(format):
    records = [one for one in records_of(format.write(EVENTS)) if "mark" in one["text"]]
    assert list(map(utc, records)) == [event.time.replace(microsecond=0) for event in EVENTS]
    assert not log_formats.wrong_fields(format, EVENTS, records)
    if format.has_level:
        errors = [record.get("level") in ("error", "fatal") for record in records]
        assert errors == [event.is_error for event in EVENTS]
