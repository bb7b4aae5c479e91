"""Formats that no row names, envelopes, and records of several lines."""

import json
import random
from datetime import timedelta

import pytest

from tests.support.records import MOMENT, records_of, utc
from truncation.records.log_reader import LogReader

ISO = "%Y-%m-%dT%H:%M:%SZ"
LEVELLED = {
    "bars": "{t:%Y-%m-%d %H:%M:%S}.120 | {level:<8} | shop.cart:add:12 - {message}",
    "tabs": "{t:%Y-%m-%dT%H:%M:%S}Z\t{lower}\tcart/add.go:12\t{message}",
    "brackets": "[{t:%Y-%m-%dT%H:%M:%S},120][{level:<5}][o.s.Cart  ] [node-1] {message}",
    "level first": "{level:<5} [{t:%Y-%m-%d %H:%M:%S}] shop.Cart: {message}",
    "glued": "[{t:%Y-%m-%d %H:%M:%S}] production.{level}: {message}",
    "letter": "{t:%Y-%m-%d %H:%M:%S} {letter} [cart] {message}",
    "colons": "{t:%Y-%m-%d %H:%M:%S},120:{level}:cart:{message}",
    "angles": "####<{t:%b %d, %Y %I:%M:%S %p} UTC> <{title}> <Cart> <{message}>",
    "host and level": "{t:%Y-%m-%dT%H:%M:%S}Z web1 cart {level} {message}",
    "logfmt": 'ts={t:%Y-%m-%dT%H:%M:%S}Z lvl={lower} msg="{message}"',
    "date and time as pairs": 'date={t:%Y-%m-%d} time={t:%H:%M:%S} level="{lower}" msg="{message}"',
    "ltsv": "time:{t:%Y-%m-%dT%H:%M:%S}Z\tlevel:{lower}\tmessage:{message}",
    "csv with no header": '{t:%Y-%m-%d %H:%M:%S},77,{level},"{message}"',
    "odd json keys": '{{"z":"{t:%Y-%m-%d %H:%M:%S}","grade":"{level}","said":"{message}"}}',
    "two lines": "{t:%b %d, %Y %I:%M:%S %p} org.shop.Cart add\n{level}: {message}",
}
REQUESTS = {
    "columns": "{t:%Y-%m-%dT%H:%M:%S}Z {client}:4711 {host}:80 GET {path} {status} {size} {s:.3f}",
    "time last": '{client} "GET {path} HTTP/2" {status} {size} {ms}ms {host}'
    " [{t:%d/%b/%Y:%H:%M:%S}]",
    "added to nginx's": '{client} - - [{t:%d/%b/%Y:%H:%M:%S} +0000] "GET {path} HTTP/1.1" {status}'
    ' {size} "-" "curl/8" {s:.3f} {host}:80',
    "after a level": "{t:%Y-%m-%d %H:%M:%S} INFO {client} {host}:80 GET {path} {status}"
    " {size} {ms}",
    "sentence": "{t:%Y-%m-%d %H:%M:%S} INFO Served {path} to {client} with status {status}"
    " in {ms} ms, upstream {host}:80",
    "odd json keys": '{{"at":{epoch},"who":"{client}","via":"{host}:80","p":"{path}","rc":{status},'
    '"wallMicros":{us}}}',
}


@pytest.mark.parametrize("layout", LEVELLED.values(), ids=LEVELLED)
def test_the_time_level_and_message_are_inferred(layout):
    levels = ["ERROR" if n % 20 == 7 else "INFO" for n in range(60)]
    lines = [
        layout.format(
            t=MOMENT + timedelta(minutes=n),
            level=level,
            lower=level.lower(),
            title=level.title(),
            letter=level[0],
            message=f"cart {n} is valid until 2040-01-01 00:00:00",
        )
        for n, level in enumerate(levels)
    ]
    records = records_of(lines)
    assert [utc(one) for one in records] == [MOMENT + timedelta(minutes=n) for n in range(60)]
    assert [one["level"] for one in records] == [level.lower() for level in levels]
    assert "cart 7 is valid" in records[7]["message"]


@pytest.mark.parametrize("layout", REQUESTS.values(), ids=REQUESTS)
def test_the_parts_of_a_request_are_inferred(layout):
    pick = random.Random(1)
    requests = [
        {
            "t": MOMENT + timedelta(seconds=n),
            "client": f"198.51.100.{pick.randrange(250)}",
            "host": f"10.0.1.{pick.randrange(3)}",
            "path": f"/cart/{n}",
            "status": 503 if n % 20 == 7 else 200,
            "size": pick.randrange(9000),
            "ms": round(40 * pick.lognormvariate(0, 1)) + 1,
        }
        for n in range(80)
    ]
    records = records_of(
        layout.format(**one, s=one["ms"] / 1e3, us=one["ms"] * 1000, epoch=one["t"].timestamp())
        for one in requests
    )
    for record, request in zip(records, requests, strict=True):
        assert (utc(record), record["duration_ms"]) == (request["t"], request["ms"])
        assert all(record[name] == request[name] for name in ("client", "path", "status"))
        assert record["upstream"].startswith(request["host"])
        assert record["level"] == ("error" if request["status"] == 503 else "info")


def test_a_w3c_log_is_read_by_its_fields_line():
    head = [
        "#Version: 1.0",
        "#Fields: date time s-ip cs-method cs-uri-stem c-ip sc-status time-taken",
    ]
    (record,) = records_of([*head, "2031-03-14 09:05:07 10.0.1.13 GET /cart 192.0.2.7 500 250"])
    assert (utc(record), record["line"], record["duration_ms"]) == (MOMENT, 3, 250)
    assert (record["status"], record["client"], record["path"]) == (500, "192.0.2.7", "/cart")


def test_a_csv_may_have_a_title_decimal_commas_and_cells_of_two_lines():
    rows = ["Export of 14 March", "", "when;load;note", '14.03.2031 09:05:07;1,5;"a;\nb"']
    first, second = records_of([*rows, ";;", "14.03.2031 09:06:07;2,5;c"])
    assert (utc(first), first["load"], first["note"], first["line"]) == (MOMENT, "1.5", "a;\nb", 4)
    assert (second["load"], second["line"]) == ("2.5", 7)


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({"level": 50, "pid": 1}, "error"),
        ({"level": 40}, "warning"),
        ({"levelno": 40}, "error"),
        ({"level": 400}, "error"),
        ({"severityNumber": 17}, "error"),
        ({"PRIORITY": "2"}, "fatal"),
        ({"PRIORITY": "3", "message": "INFO [main] written to stderr"}, "info"),
        ({"level": "info", "record": {"error_severity": "FATAL"}}, "fatal"),
        ({"level": "info", "status": 503}, "error"),
        ({"level": "info", "status": 1503}, "info"),
        ({"level": "info", "message": "ERROR is only a word here"}, "info"),
    ],
)
def test_levels_in_json(fields, level):
    (record,) = records_of([json.dumps({"time": f"{MOMENT:{ISO}}", "message": "up"} | fields)])
    assert record["level"] == level


def test_a_trace_belongs_to_its_record_among_other_containers_lines():
    first, second = records_of(
        [
            "api-1  | 2031-03-14 09:05:07 ERROR checkout broke",
            'web-1  | {"time":"2031-03-14T09:05:08Z","level":"info","msg":"served"}',
            "api-1  | java.lang.IllegalStateException: no rate",
            "api-1  | \tat shop.Pay.charge(Pay.java:8)",
        ]
    )
    assert first["source"] == "api-1" and first["message"].endswith("(Pay.java:8)")
    assert (second["source"], second["line"], second["message"]) == ("web-1", 2, "served")


def test_a_trace_is_whole_across_blocks():
    record = ["2031-03-14 09:05:07 ERROR broke", *["\tat shop.Pay.charge(Pay.java:8)"] * 40]
    records = records_of(record * 900)
    assert len(records) == 900 and {one["text"] for one in records} == {"\n".join(record)}


def test_dockers_json_is_opened():
    inner = ['192.0.2.7 - - [14/Mar/2031:09:00:00 +0000] "GET /cart HTTP/1.1" 502 157\n']
    (record,) = records_of(
        json.dumps({"log": x, "stream": "stdout", "time": f"{MOMENT:{ISO}}"}) for x in inner
    )
    assert (utc(record), record["status"], record["level"]) == (MOMENT, 502, "error")


def test_each_file_has_its_own_reading_and_gives_its_name():
    us, uk = "03/14/2031 09:05:07 INFO up", "14/03/2031 09:05:07 INFO up"
    records = records_of(["==> us.log <==", us, "==> uk.log <==", uk])
    assert [(one["source"], utc(one)) for one in records] == [
        ("us.log", MOMENT),
        ("uk.log", MOMENT),
    ]


def test_a_format_that_starts_late_is_learnt():
    reader = LogReader()
    reader.read(["2031-03-14 09:05:07 INFO up"] * 500, ["time"])
    late = '192.0.2.7 - - [14/Mar/2031:09:05:07 +0000] "GET /cart HTTP/1.1" 502 157'
    assert reader.read([late] * 500, ["status"])["status"][0] == 502


NANOS, MILLIS = f"{int(MOMENT.timestamp())}000000000", int(MOMENT.timestamp()) * 1000
SAID = ["INFO up", "ERROR the pool is closed", "INFO down"]
REPLIES = {
    "loki": {
        "data": {
            "resultType": "streams",
            "result": [{"stream": {"app": "api"}, "values": [[NANOS, m] for m in SAID]}],
        }
    },
    "elasticsearch": {
        "hits": {
            "total": {"value": 3},
            "hits": [
                {
                    "_source": {
                        "@timestamp": f"{MOMENT:{ISO}}",
                        "service": {"name": "api"},
                        "message": m,
                    }
                }
                for m in SAID
            ],
        }
    },
    "cloudwatch": {
        "events": [
            {
                "logStreamName": "api",
                "timestamp": MILLIS,
                "message": m,
                "ingestionTime": MILLIS + 9000,
            }
            for m in SAID
        ]
    },
    "insights": {
        "results": [
            [
                {"field": "@timestamp", "value": "2031-03-14 09:05:07.000"},
                {"field": "@logStream", "value": "api"},
                {"field": "@message", "value": m},
            ]
            for m in SAID
        ]
    },
    "otlp": {
        "resourceLogs": [
            {
                "resource": {
                    "attributes": [{"key": "service.name", "value": {"stringValue": "api"}}]
                },
                "scopeLogs": [
                    {
                        "logRecords": [
                            {"timeUnixNano": NANOS, "body": {"stringValue": m}} for m in SAID
                        ]
                    }
                ],
            }
        ]
    },
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_each_record_of_a_reply_has_a_line_of_its_own(reply):
    records = records_of(json.dumps(reply))
    assert [(one["line"], one["level"]) for one in records] == [
        (1, "info"),
        (2, "error"),
        (3, "info"),
    ]
    assert {(utc(one), one["source"]) for one in records} == {(MOMENT, "api")}

    pretty = json.dumps(reply, indent=2)
    assert SAID[1] in pretty.split("\n")[records_of(pretty)[1]["line"] - 1]


def test_a_record_of_several_lines_with_no_level_has_that_of_its_worst():
    record = ["2031-03-14 09:05:07 sync", "  step 1", "  step 2"]
    records = records_of([*record, *record, "  KeyError: 'region'", *record])
    assert [one.get("level") for one in records] == [None, "error", None]


def test_a_mac_address_is_no_client():
    (record,) = records_of(["Mar 14 09:05:07 gw dhcpd: DHCPDISCOVER from 00:11:43:e3:ba:c3"])
    assert "client" not in record


@pytest.mark.parametrize(
    "line",
    [
        "The job that ran at 09:05:07 on Friday was stopped by hand.",
        '    start = parse("2031-03-14 09:05:07")  # when it began',
        "-rw-r--r-- 1 root root 3040 2031-03-14 09:05:07.000000000 +0000 adduser.conf",
        "root      412  0.0  0.1 16884  9120 ?   Ss   09:05   0:01 /sbin/init",
    ],
)
def test_prose_code_and_listings_are_no_logs(line):
    reader = LogReader()
    assert not any("time" in record for record in records_of([line] * 20, reader))
    assert reader.format_names == []


def test_a_duration_may_be_unknown_in_some_rows():
    rows = [f"2031-03-14,09:05:07,{value}" for value in ("250", "n/a", "40")]
    records = records_of(["date,time,duration_ms", *rows])
    assert [(utc(one), one.get("duration_ms")) for one in records] == [
        (MOMENT, value) for value in (250, None, 40)
    ]


def test_the_loggers_own_host_is_no_upstream():
    request = {"time": f"{MOMENT:{ISO}}", "url": "/cart", "status": 200}
    lines = [json.dumps(request | {"hostname": f"10.0.1.{n % 3}"}) for n in range(30)]
    assert not any("upstream" in record or "client" in record for record in records_of(lines))


@pytest.mark.parametrize(
    "reply",
    [
        {"records": [{"time": f"{MOMENT:{ISO}}Z", "operationName": "Put"}] * 3},
        {"Records": [{"eventTime": f"{MOMENT:{ISO}}Z", "eventID": "e", "eventName": "Put"}] * 3},
    ],
    ids=["Azure Monitor", "CloudTrail"],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_of_audit_events_is_read_as_its_records(reply, indent):
    records = records_of(json.dumps(reply, indent=indent))
    assert [(utc(one), "Put" in one.values()) for one in records] == [(MOMENT, True)] * 3


@pytest.mark.parametrize("mark", ",;\t")
def test_a_csvs_units_and_total_are_no_records(mark):
    rows = [f"2031-03-14 09:0{n}:00,{n},7" for n in range(5)]
    lines = ["time,requests,latency", ",req/min,ms", *rows, "Total,10,35"]
    records = records_of([line.replace(",", mark) for line in lines])
    assert [one["requests"] for one in records] == list("01234")
    assert "Total" not in records[-1]["text"]


def test_among_names_a_row_called_total_is_a_record():
    assert len(records_of(["name,value", "used,3", "free,4", "total,7"])) == 3


def test_json_after_kubectls_timestamps_keeps_its_fields():
    line = '2031-03-14T09:05:07.120Z {"level": "warn", "msg": "slow query", "table": "loans"}'
    record = records_of([line] * 5)[0]
    assert (utc(record), record["message"], record["table"]) == (MOMENT, "slow query", "loans")
