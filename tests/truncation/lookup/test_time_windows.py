"""Look-ups by time, and what differs between two outputs."""

import pytest

from truncation import OutputCache, QueryError, look_up, read_selection


@pytest.fixture
def cached(tmp_path):
    cache = OutputCache(tmp_path / "cache")

    def store(lines, encoding="utf-8"):
        writer = cache.writer("one")
        writer.write("".join(f"{line}\n" for line in lines).encode(encoding))
        writer.close()
        return cache.open("one", writer.id)

    return store


def shown(output, **query):
    return look_up(output, budget=8000, **query).shown


def minutes(form="2027-01-02T03:{:02}:30Z step"):
    return [form.format(minute) for minute in range(20)]


@pytest.mark.parametrize(
    "form",
    [
        "2027-01-02T03:{:02}:30.123456Z step",
        "2027/01/02 03:{:02}:30,5 step",
        "Jan  2 03:{:02}:30 web1 app[7]: step",
        '10.0.0.1 - - [02/Jan/2027:03:{:02}:30 +0100] "GET / HTTP/1.1" 200',
        "02-Jan-2027 03:{:02}:30.001 INFO step",
        "27/01/02 03:{:02}:30 INFO step",
        "I0102 03:{:02}:30.000001 7 sync.go:9] step",
        "[03:{:02}:30] step",
        '{{"msg":"step","time":"2027-01-02T03:{:02}:30-05:00"}}',
        "\x1b[2m2027-01-02 03:{:02}:30\x1b[0m step\r",
    ],
)
def test_each_form_of_timestamp(cached, form):
    assert shown(cached(minutes(form)), since="03:10", until="03:12") == ((11, 13),)


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ({"since": "3:17:30"}, (18, 20)),
        ({"since": "03:17:31"}, (19, 20)),
        ({"until": "2027-01-02 03:01"}, (1, 2)),
        ({"since": "2027-01-02T04:18:00+01:00"}, (19, 20)),
        ({"until": "2027-01-02"}, (1, 20)),
        ({"since": "2m"}, (18, 20)),
        ({"since": "5 minutes ago", "until": "1m30s"}, (15, 18)),
        ({"since": "02:00", "until": "04:00"}, (1, 20)),
        ({"since": "03:10", "lines": "+2"}, (11, 12)),
        ({"until": "03:10", "lines": "-2"}, (10, 11)),
        ({"since": "03:10", "lines": "5-12"}, (11, 12)),
        ({"since": "03:10", "until": "03:11", "grep": "03:(09|10)"}, (11, 12)),
    ],
)
def test_forms_that_people_type(cached, query, lines):
    assert shown(cached(minutes()), **query) == (lines,)


def test_a_line_with_no_time_belongs_to_the_line_above(cached):
    output = cached(
        ["banner", "03:00:00 a", "  at x", "03:01:00 b", "  at y", "03:02:00 c"], "utf-16"
    )
    assert b"".join(read_selection(output, since="03:01", until="03:01")) == b"03:01:00 b\n  at y\n"
    assert shown(output, until="03:00") == ((1, 3),)


def test_midnight_new_year_zones_and_uptime(cached):
    night = cached(
        ["Dec 31 23:50:00 a", "Dec 31 23:58:00 b", "Jan  1 00:03:00 c", "Jan  1 00:20:00 d"]
    )
    assert shown(night, since="23:55", until="00:05") == ((2, 3),)
    zones = cached(
        ["2027-01-02T03:00:00Z a", "2027-01-02T05:05:00+02:00 b", "2027-01-02T03:09:00Z c"]
    )
    assert shown(zones, since="03:04", until="03:06") == ((2, 2),)
    assert shown(cached(['{"ts":1798858800}', '{"ts":1798859400.5}']), since="03:05") == ((2, 2),)
    assert shown(cached(["[    1.000000] a", "[  900.000000] b"]), since="5m") == ((2, 2),)


def test_logs_joined_end_to_end_give_every_stretch(cached):
    output = cached(minutes() * 30)
    stretches = tuple((n, n) for n in range(11, 600, 20))
    assert shown(output, since="03:10", until="03:10") == stretches
    assert shown(output, since="03:10", until="03:10", grep="step") == stretches
    assert b"".join(read_selection(output, since="03:19")).count(b"03:19:30Z step\n") == 30


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"since": "teatime"}, "not a time. Use 03:10"),
        ({"until": "25:00"}, "not a time"),
        ({"since": "2027-02-30"}, "not a time"),
        ({"since": "03:12", "until": "03:10"}, "is after until"),
        ({"since": "04:00"}, "ends at 2027-01-02 03:19:30"),
        ({"since": "999999d", "until": "999999d"}, "has no line"),
        ({"since": "03:10", "lines": "1-3"}, "within 11-20"),
    ],
)
def test_a_bad_window_names_its_cause(cached, query, message):
    with pytest.raises(QueryError, match=message):
        shown(cached(minutes()), **query)


def test_a_window_needs_times(cached):
    with pytest.raises(QueryError, match="has a time"):
        shown(cached(["no", "times"]), since="5m")


@pytest.mark.parametrize(
    "form",
    [
        "2027-01-02T03:{minute:02}:{second:02}.{n:03}Z step",
        '10.0.0.{n} - - [02/Jan/2027:03:{minute:02}:{second:02} +0000] "GET / HTTP/1.1" 200 5',
        '{{"built":"2020-05-05 10:00:00","time":"2027-01-02T03:{minute:02}:{second:02}Z"}}',
    ],
    ids=["at the start", "after an address", "after another time"],
)
def test_a_busy_log_gives_its_window_to_the_line(cached, form):
    times = [divmod(n // 40, 60) for n in range(24_000)]
    times[20_003] = 5, 30  # out of order, in the middle of a second
    lines = [form.format(minute=m, second=s, n=n % 200) for n, (m, s) in enumerate(times)]
    selection = read_selection(cached(lines), since="03:05:30", until="03:05:30")
    wanted = [line for line, time in zip(lines, times, strict=True) if time == (5, 30)]
    assert b"".join(selection).decode().splitlines() == wanted
