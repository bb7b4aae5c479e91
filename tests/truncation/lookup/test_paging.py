"""Pages, whichever way they are turned, add up to what a plain reading finds."""

import pytest

from truncation import OutputCache
from truncation.lookup import paging
from truncation.lookup.grep import GrepPattern
from truncation.lookup.paging import OutputPager
from truncation.lookup.ranges import LineSpan
from trust import Masker

LINES = [
    f"{n} {'needle' if n % 977 == 0 or n > 5750 else 'hay'} {'é' * 300}" for n in range(1, 6001)
]
SCATTERED = [LineSpan(n, n + 30) for n in range(950, 6000, 488)]


@pytest.fixture(scope="module")
def pager(tmp_path_factory):
    cache = OutputCache(tmp_path_factory.mktemp("cache"))
    with cache.writer("c") as writer:
        writer.write("\n".join([*LINES, f"{'x' * 50_000} far {'x' * 50_000}"]).encode())
    return OutputPager(cache.open("c", "cmd_001"), Masker(b"key").stream, ())


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize(
    ("find", "within"), [("needle", None), ("needle", SCATTERED), ("", SCATTERED)]
)
def test_each_line_comes_once_and_in_order(pager, monkeypatch, backward, find, within):
    monkeypatch.setattr(paging, "SEARCH_STEP_BYTES", 1 << 20)
    pattern = GrepPattern(find) if find else None
    found, start = [], 10**9 if backward else 1
    while start:
        lines, start = pager.page(start, backward=backward, within=within, pattern=pattern)
        found = lines + found if backward else found + lines
    assert [(number, "".join(parts)) for number, parts in found] == [
        (number, line)
        for number, line in enumerate(LINES, 1)
        if find in line and (not within or any(s.first <= number <= s.last for s in within))
    ]


def test_a_long_line_is_cut_around_its_match(pager):
    ((_, (before, match, after)),) = pager.page(6001, pattern=GrepPattern("far")).lines
    assert match == "far" and "bytes …]" in before and len(before + after) < 5000


def test_times_are_read_in_steps_and_a_window_finds_lines_out_of_order(tmp_path, monkeypatch):
    monkeypatch.setattr(paging, "_BLOCKS_OF_TIMES", 1)
    cache = OutputCache(tmp_path)
    with cache.writer("c") as writer:
        for n in range(6000):
            writer.write(b"2027-01-02T00:%02d:00Z INFO %s\n" % (n % 3000 // 50, b"x" * 500))
    pager = OutputPager(cache.open("c", "cmd_001"), Masker(b"key").stream, ())
    shares = list(iter(pager.read_more_times, None))
    assert len(shares) > 2 and shares == sorted(shares)
    minute = 1798848060
    assert pager.lines_between(minute, minute + 59) == [LineSpan(51, 100), LineSpan(3051, 3100)]
