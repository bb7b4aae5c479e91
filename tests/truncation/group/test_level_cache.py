"""Levels and statuses that are looked up are those that parsing gives."""

import random

import pytest

from tests.support import log_formats
from truncation.group.level_cache import LevelCache
from truncation.records.layout import HTTP_STATUS
from truncation.records.log_reader import LogReader


def check(lines, size=60):
    cache, reader = LevelCache(LogReader(reads_free_text=False)), LogReader(reads_free_text=False)
    for start in range(0, len(lines), size):
        block = lines[start : start + size]
        parsed = reader.read(block, ("level", HTTP_STATUS), start + 1)
        found = cache.read("\n".join([*block, ""]).encode(), block, start + 1)
        assert list(map(list, found)) == [list(parsed["level"]), list(parsed[HTTP_STATUS])]


@pytest.mark.parametrize("format", log_formats.load(), ids=lambda format: format.name)
def test_in_every_format(format):
    check(format.write(log_formats.events(480)).splitlines())


@pytest.mark.parametrize(
    ("usual", "failed"),
    [
        ('192.0.2.1 "GET / HTTP/1.1" 200 500', '192.0.2.1 "GET / HTTP/1.1" 500 200'),
        ("level=30 msg=done", "level=50 msg=done"),
        ("fw1 %ASA-6-302013: done", "fw1 %ASA-3-302013: done"),
        ("D shelf.go:12 done", "E shelf.go:12 done"),
    ],
)
def test_where_an_error_differs_only_in_a_digit_or_a_letter(usual, failed):
    pick = random.Random(1)
    said = [failed if n > 400 and pick.random() < 0.1 else usual for n in range(600)]
    check([f"2031-03-14T09:{n // 60:02}:{n % 60:02}Z {text}" for n, text in enumerate(said)])


def test_where_a_line_with_no_status_is_followed_by_a_failure():
    statuses = ["200"] * 300 + ["000"] * 120 + ["503"] * 60
    check([f'2031-03-14T09:00:00Z 192.0.2.1 "GET / HTTP/1.1" {status} 0' for status in statuses])
