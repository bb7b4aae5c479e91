"""Findings in the logs of everyday programs, whose figures must be those of the text."""

import random

import pytest

from tests.support.digests import clock, digest, layout
from tests.support.records import records_of

ONSET = 400


def log_of(write, count=600):
    """`write` gives a second's lines, from a source of chance and whether the fault has begun."""
    pick = random.Random(1)
    return [f"{clock(n)} {line}" for n in range(count) for line in write(pick, n >= ONSET)]


def said(lines):
    return [finding.text for finding in digest(lines, budget=8000).findings]


@pytest.mark.parametrize("count", range(430, 700, 45))
def test_statuses_are_found_however_the_lines_of_a_request_take_turns(count):
    def rails(pick, is_bad):
        yield f'INFO Started GET "/orders/{pick.randrange(99)}" for 192.0.2.7'
        yield "INFO Processing by OrdersController#show as HTML"
        yield f"INFO Completed {'500 Internal Server Error' if is_bad else '200 OK'} in 9ms"

    text = digest(log_of(rails, count), budget=8000).text
    assert f"{count} requests: 200 ×{ONSET}, 500 ×{count - ONSET}" in text


@pytest.mark.parametrize("none", ["000", "0", "-1"])
def test_requests_that_got_no_reply_are_counted_and_found(none):
    def curl(pick, is_bad):
        phases = f"dns=0.00{pick.randrange(1, 9)} total=0.250"
        yield f"code={none if is_bad else 200} {phases}"

    made = digest(log_of(curl), budget=8000)
    assert "600 requests: no status ×200, 200 ×400; median 250 ms" in made.text
    assert made.findings[0].text.startswith("requests without a status began at 00:06:40")


def test_an_access_log_with_no_times_has_findings_by_line():
    replies = ["200 OK"] * ONSET + ["200 OK", "503 Service Unavailable"] * 100
    lines = [f'INFO:     192.0.2.7:4100 - "GET /items HTTP/1.1" {reply}' for reply in replies]
    assert said(lines) == ["503s began at line 402 (50% of requests, ×100)"]


def test_a_count_of_errors_that_leaves_zero_is_found_with_no_factor():
    def write(pick, is_bad):
        yield f"level=info msg=flushed errors={pick.randrange(29, 32) * is_bad}"

    lines = log_of(write)
    assert said(lines) == ["errors rose at 00:06:40 (median 0 → 30)"]
    compared = digest(lines[ONSET:], baseline=["\n".join(lines[:ONSET]).encode()])
    assert "errors rose (median 0 → 30)" in compared.text


def test_a_message_that_stopped_has_its_true_interval_and_what_took_its_place():
    def dns(pick, is_bad):
        yield from ["INFO cache swept"] * 4
        yield f"INFO lookup of the bank gave {'SERVFAIL' if is_bad else 'NOERROR'}"

    assert said(log_of(dns)) == [
        '"lookup of the bank gave NOERROR" stopped at 00:06:39, after coming every 1 s;'
        ' such records now say "SERVFAIL" (×200)'
    ]


def test_a_message_that_floods_names_the_host_that_it_comes_from():
    def write(pick, is_bad):
        for host in "db-1", "db-2", "db-3":
            yield f"level=info host={host} msg={'paused' if is_bad and host == 'db-2' else 'ran'}"

    assert said(log_of(write))[0].endswith("mostly on db-2")


def test_a_place_in_the_source_is_no_client():
    def zap(pick, is_bad):
        yield f"level=info caller={'wal/sync.go:17' if is_bad else 'kv/put.go:66'} msg=done"

    assert not any("traffic" in text for text in said(log_of(zap)))


@pytest.mark.parametrize("version", ["agent 1.1.7.", "version=120.0.60."])
def test_a_version_of_four_numbers_is_no_client(version):
    lines = log_of(lambda pick, is_new: [f"INFO {version}{2 + is_new} GET /config 200 20ms"])
    assert not said(lines)
    assert "client" not in records_of(lines)[0]


def test_a_number_with_a_unit_is_no_status_that_a_duration_follows():
    (record,) = records_of([f"{clock(0)} INFO stats: query 502 us, wait 12 us"])
    assert "duration_ms" not in record


@pytest.mark.parametrize("chunk", [997, 1 << 20])
def test_a_panic_at_the_end_of_a_long_log_has_the_findings_of_a_dump(chunk):
    lines = log_of(lambda pick, _: ["INFO served a page from the cache"], 3000)
    lines += ["panic: nil map", "", "goroutine 1 [running]:", "main.put()", "\t/app/a.go:4", ""]
    for number in range(2, 302):
        lines += [f"goroutine {number} [sync.Mutex.Lock]:", "main.get()", "\t/app/a.go:9", ""]
    made = digest(lines, chunk=chunk, budget=8000)
    crash, blocked = made.findings[:2]
    assert "crashed in main.put" in crash.text
    assert layout(made.text)[0][crash.line] == "panic: nil map"
    assert blocked.text.startswith("300 of 301 goroutines are blocked in main.get")
    assert "sync.Mutex.Lock" in lines[blocked.line - 1]
