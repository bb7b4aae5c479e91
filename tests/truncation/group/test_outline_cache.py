"""Shapes, levels and statuses that are looked up are those that parsing gives."""

import random

import pytest

from tests.support import log_formats
from truncation.group import outline_cache
from truncation.group.record_blocks import RecordBlocks


def read(lines, size=60):
    blocks, found = RecordBlocks(), []
    for start in range(0, len(lines), size):
        text = "\n".join([*lines[start : start + size], ""]).encode()
        for block in (*blocks.feed(text), *blocks.flush()):
            found += zip(block.shapes, block.levels, block.statuses, strict=True)
    return found


@pytest.fixture
def check(monkeypatch):
    def check(lines):
        looked_up = read(lines)
        monkeypatch.setattr(outline_cache, "_FIRST_BLOCKS", len(lines))
        assert looked_up == read(lines)

    return check


@pytest.mark.parametrize("format", log_formats.load(), ids=lambda format: format.name)
def test_in_every_format(check, format):
    check(format.write(log_formats.events(480)).splitlines())


@pytest.mark.parametrize(
    ("usual", "failed"),
    [
        ('192.0.2.1 "GET / HTTP/1.1" 200 500', '192.0.2.1 "GET / HTTP/1.1" 500 200'),
        ("GET /cart 12 200 503", "GET /cart 12 503 200"),
        ("level=30 msg=done", "level=50 msg=done"),
        ("fw1 %ASA-6-302013: done", "fw1 %ASA-3-302013: done"),
        ("D shelf.go:12 done", "E shelf.go:12 done"),
        (f"a={'x' * 900} level=info b={'x' * 3000}", f"a={'x' * 900} level=warn b={'x' * 3000}"),
    ],
    ids=lambda line: line[:30],
)
def test_where_an_error_differs_only_in_a_digit_or_a_letter(check, usual, failed):
    pick = random.Random(1)
    said = [failed if n > 400 and pick.random() < 0.1 else usual for n in range(600)]
    check([f"2031-03-14T09:{n // 60:02}:{n % 60:02}Z {text}" for n, text in enumerate(said)])


@pytest.mark.parametrize("none", ["000", ""])
def test_where_a_line_with_no_status_is_followed_by_a_failure(check, none):
    statuses = ["200"] * 300 + [none] * 120 + ["503"] * 60
    check([f"ts=2031-03-14T09:00:00Z method=GET path=/ sc={one} size=0" for one in statuses])
