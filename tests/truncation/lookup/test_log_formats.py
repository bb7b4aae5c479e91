"""Errors, time windows and jq over logs as real programs write them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from truncation import errors_in, look_up, read_selection
from truncation.lookup.derived import merged, spooled
from truncation.lookup.grep import GrepPattern
from truncation.text.lines import LineBlock

START = datetime(2027, 1, 2, 3, 0, 30, tzinfo=UTC)
W3C = "#Version: 1.0\n#Fields: "
REQUESTS = {  # a header, and a line
    "haproxy": (
        "",
        "{t:%b %e %T} lb haproxy[7]: 192.0.2.4:5151 [{t:%d/%b/%Y:%T}.100] www app/web1 "
        '0/0/1/12/13 {s} 500 - - ---- 3/3/0/1/0 0/0 "GET /cart/{n} HTTP/1.1"',
    ),
    "alb": (
        "",
        "https {t:%FT%T}.100000Z app/shop/50dc 192.0.2.4:5151 10.0.0.1:80 0.000 0.012 0.000 {s} "
        '{s} 34 500 "GET https://shop.example:443/cart/{n} HTTP/1.1" "curl/8.5" - - arn:aws:tg '
        '"Root=1-5833" "-" "-" 0 {t:%FT%T}.000000Z "forward" "-" "-" "10.0.0.1:80" "{s}" "-" "-"',
    ),
    "cloudfront": (
        W3C + "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status\n",
        "{t:%F}\t{t:%T}\tLHR3\t500\t192.0.2.4\tGET\td1.example\t/cart/{n}\t{s}",
    ),
    "iis": (
        W3C
        + "date time s-ip cs-method cs-uri-stem s-port c-ip sc-status sc-substatus time-taken\n",
        "{t:%F %T} 10.0.0.1 GET /cart/{n} 443 192.0.2.4 {s} 0 500",
    ),
    "squid": (
        "",
        "{u}.100    500 192.0.2.4 TCP_MISS/{s} 500 GET http://shop.example/cart/{n} - "
        "HIER_DIRECT/10.0.0.1 text/html",
    ),
    "caddy": (
        "",
        '{{"level":"info","ts":{u}.1,"msg":"handled request","request":{{"method":"GET",'
        '"uri":"/cart/{n}"}},"duration":0.01,"size":500,"status":{s}}}',
    ),
}


def output_of(lines, name="cmd_001"):
    text = lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)
    return spooled(name, [text.encode()])


def shown(output, **query):
    """The lines that the user gets, which must be those that a model gets."""
    lines = b"".join(read_selection(output, **query)).decode().splitlines()
    excerpt = look_up(output, budget=50_000, **query).text
    assert all(line in excerpt for line in lines)
    assert sum(row[:1].isdigit() for row in excerpt.splitlines()) == len(lines)
    return lines


def minutes(count=20):
    return [START + timedelta(minutes=n) for n in range(count)]


@pytest.mark.parametrize("name", REQUESTS)
def test_failed_requests_are_errors_and_have_times(name):
    header, form = REQUESTS[name]
    times = (START + timedelta(seconds=n) for n in range(400))
    lines = [
        form.format(t=t, u=int(t.timestamp()), n=n, s=500 if n % 20 < 3 else 200)
        for n, t in enumerate(times)
    ]
    output = output_of(header + "\n".join(lines) + "\n")
    assert [error.count for error in errors_in(output).errors] == [60]
    assert shown(output, since="03:02", until="03:02") == lines[90:150]


def _messages():
    return [
        (t, "ERROR the pool is empty" if n == 11 else f"INFO step {n}")
        for n, t in enumerate(minutes())
    ]


def _lines_of(make):
    return [json.dumps(make(time, text)) for time, text in _messages()]


def _stamp(time, per_second):
    return int(time.timestamp()) * per_second


ENVELOPES = {
    "journalctl": _lines_of(
        lambda t, text: {
            "__REALTIME_TIMESTAMP": str(_stamp(t, 10**6)),
            "PRIORITY": "6",
            "MESSAGE": text,
        }
    ),
    "docker": _lines_of(
        lambda t, text: {"log": f"{text}\n", "stream": "stdout", "time": f"{t:%FT%T}.1Z"}
    ),
    "loki": {
        "status": "success",
        "data": {
            "resultType": "streams",
            "result": [
                {
                    "stream": {"app": "shop"},
                    "values": [[str(_stamp(t, 10**9)), m] for t, m in _messages()],
                }
            ],
        },
    },
    "elasticsearch": {
        "took": 3,
        "timed_out": False,
        "hits": {
            "total": {"value": 20, "relation": "eq"},
            "hits": [
                {"_index": "logs", "_source": {"@timestamp": f"{t:%FT%TZ}", "message": text}}
                for t, text in _messages()
            ],
        },
    },
    "cloudwatch": {
        "events": [
            {
                "logStreamName": "shop",
                "timestamp": _stamp(t, 1000),
                "message": text,
                "ingestionTime": 1,
            }
            for t, text in _messages()
        ]
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ENVELOPES)
def test_the_log_inside_an_envelope_is_read(name, indent):
    value = ENVELOPES[name]
    output = output_of(value if isinstance(value, list) else [json.dumps(value, indent=indent)])
    (error,) = errors_in(output).errors
    assert error.count == 1 and "the pool is empty" in error.text
    lines = shown(output, since="03:10", until="03:12")
    assert len(lines) == 3 and "step 10" in lines[0] and "the pool is empty" in lines[1]


@pytest.mark.parametrize(
    ("form", "calm", "grave"),
    [
        ('{{"timeUnixNano":"{u}000000000","severityText":"{l}","body":"step"}}', "INFO", "ERROR"),
        ('{{"timeUnixNano":"{u}000000000","severityNumber":{l},"body":"step"}}', "9", "17"),
        ("[{t:%T} {l}] step", "INF", "FTL"),
        ('{{"@t":"{t:%FT%TZ}","@l":"{l}","@mt":"step"}}', "Information", "Fatal"),
        ('{{"t":{{"$date":"{t:%FT%T}.000+00:00"}},"s":"{l}","c":"NET","msg":"step"}}', "I", "F"),
        ("[{t:%a %b %d %T %Y}] [{l}] step", "notice", "crit"),
        ("{l}{t:%m%d %T}.000001 7 sync.go:9] step", "I", "E"),
    ],
)
def test_a_level_is_an_error_however_it_is_spelled(form, calm, grave):
    lines = (
        form.format(t=t, u=int(t.timestamp()), l=grave if n == 7 else calm)
        for n, t in enumerate(minutes())
    )
    assert [(e.first, e.count) for e in errors_in(output_of(lines)).errors] == [(8, 1)]


@pytest.mark.parametrize(
    ("line", "is_error"),
    [
        ("curl: (7) Failed to connect to db port 80 after 0 ms: Couldn't connect to server", True),
        ("ssh: Could not resolve hostname db: Name or service not known", True),
        ("rm: cannot remove 'a': Read-only file system", True),
        ("E: Unable to locate package jq", True),
        ("Failed to restart shop.service: Unit shop.service not found.", True),
        ("Unable to connect to the server: EOF", True),
        ("gzip: warning: cannot keep the time of a", False),
        ("level=info msg=retry: cannot reach the cache", False),
        ("It cannot hurt to look", False),
    ],
)
def test_a_programs_own_complaint_is_an_error(line, is_error):
    assert bool(errors_in(output_of([line])).errors) == is_error


@pytest.mark.parametrize(
    "form",
    [
        '{{"msg":"certificate expired at 2026-12-31T23:59:59Z","time":"{t:%FT%TZ}"}}',
        '{{"expires":"2026-12-31T23:59:59Z","ts":{u},"msg":"renewing"}}',
        'msg="lease ends 2026-12-31T23:59:59Z" time={t:%FT%TZ} level=info',
        "{t:%b %e %T} web1 certbot[7]: expired at 2026-12-31T23:59:59Z",
    ],
)
def test_a_record_has_its_own_time_and_not_one_in_its_message(form):
    lines = [form.format(t=t, u=int(t.timestamp())) for t in minutes()]
    assert shown(output_of(lines), since="03:10", until="03:12") == lines[10:13]


def test_the_last_minutes_count_from_the_newest_time_wherever_it_stands():
    lines = [f"{t:%FT%TZ} INFO step" for t in minutes(60)]
    joined = lines[20:40] + lines[40:] + lines[:20]
    assert shown(output_of(joined), since="5m") == lines[-6:]
    assert shown(output_of(lines[::-1]), since="5m") == lines[:-7:-1]
    together = merged("both", [output_of(lines[30:], "b"), output_of(lines[:30], "a")], (), print)
    assert shown(together, since="5m") == [f"b | {line}" for line in lines[-6:]]


def test_an_error_in_a_log_that_is_newest_first_began_at_its_oldest_line():
    lines = [f"{t:%FT%TZ} {'ERROR' if n > 9 else 'INFO'} step" for n, t in enumerate(minutes())]
    (error,) = errors_in(output_of(lines[::-1])).errors
    assert (error.first, error.began) == (10, minutes()[10].timestamp())


def test_a_date_has_one_reading_for_the_whole_output():
    apache = [f"[Sun Dec 04 04:{minute}:44 2005] [notice] step" for minute in (46, 47, 48)]
    assert shown(output_of(apache), since="2005-12-04 04:47") == apache[1:]
    days = [f"{day}/03/2026 {hour}:00:00 INFO step" for day in (12, 13) for hour in (10, 23)]
    assert shown(output_of(days), since="2026-03-12 23:00", until="2026-03-13 10:00") == days[1:3]
    excerpt = look_up(output_of(["03/04/2026 10:00:00 INFO step"] * 3), since="5m", budget=2000)
    assert "03/04/2026 is ambiguous" in excerpt.text


@pytest.mark.parametrize(
    "cut", ['{"n": 0, "msg": "cut sh', 'ort", "n": 0}', '{"a": {"n": 0}', '[1, {"n']
)
def test_jq_skips_a_first_record_that_is_cut_short(cut):
    output, notes = output_of([cut, '{"n": 1}', '{"n": 2}']), []
    assert b"".join(read_selection(output, jq=".n", note=notes.append)) == b"1\n2\n"
    assert notes == ["Lines that are not JSON were skipped: 1, from line 1."]


def test_grep_takes_the_pieces_of_a_giant_line_as_one():
    pieces = [LineBlock(1, b"up\n"), LineBlock(2, b"connection re"), LineBlock(2, b"fused\ndown\n")]
    hits = GrepPattern("^connection refused$").with_context(pieces)
    assert [(hit.line, hit.matched) for hit in hits] == [(1, False), (2, True), (3, False)]
    assert not GrepPattern("^fused|re$").occurs_in(pieces)


@pytest.mark.parametrize("text", ['[{"n": 1},\n{"n": 2}]\n', '[\n{"n": 1},\n{"n": 2}\n]\n'])
def test_jq_takes_an_array_with_a_record_a_line_whole(text):
    assert b"".join(read_selection(output_of(text), jq="map(.n)")) == b"[1,2]\n"
