import json
import random
import re
import time
from itertools import accumulate

import pytest

from tests.support import metrics as m
from tests.support.digests import digest
from tests.support.series import START
from truncation.metrics.gc_formats import FORMATS, format_of, read_collections


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        getattr(time, "tzset", int)()
        yield
    getattr(time, "tzset", int)()


def texts(output, **options):
    return [finding.text for finding in digest(output, **options).findings]


def cited(output, finding):
    return output.split("\n")[finding.line - 1]


WRITERS = {
    "matrix": lambda v: m.matrix(({"__name__": "load"}, v)),
    "pretty matrix": lambda v: m.matrix(({"__name__": "load"}, v), indent=2),
    "after curl's meter": lambda v: (
        "  % Total    % Received\n    Dload  Upload\n100  9k  100  9k    0     0\n"
        + m.matrix(({"__name__": "load"}, v), indent=2)
    ),
    "sorted keys": lambda v: json.dumps(json.loads(m.matrix(({}, v))), indent=1, sort_keys=True),
    "metric data": m.metric_data,
    "metric statistics": m.metric_statistics,
    "CSV": m.csv,
    "TSV": lambda v: m.csv(v).replace(",", "\t"),
    "no header": lambda v: m.csv(v, "", "{time:%F %T},{value},1").lstrip(),
    "time last": lambda v: m.csv(v, "load,seen_at", "{value},{time:%F %T}"),
    "date and time apart": lambda v: m.csv(v, "day,clock,load", "{time:%F},{time:%T},{value}"),
    "Grafana": lambda v: m.csv(v, '"Time","{instance=""10.0.0.7:9100""}"', "{ms},{value}"),
    "Grafana with units": lambda v: m.csv(v, 'sep=,\n"Time","load"', "{time:%F %T},{value}%"),
    "long": lambda v: m.csv(v, "time,host,metric,value", "{time:%F %T},till-1,load,{value}"),
    "sar": m.sar,
    "sar with AM": lambda v: m.sar(v, "%I:%M:%S %p"),
}


@pytest.mark.parametrize("budget", [1500, 50_000])
@pytest.mark.parametrize("form", WRITERS)
def test_a_step_is_found_with_its_time_levels_and_line(form, budget):
    values = m.stepping()
    output = WRITERS[form](values)
    made = digest(output, budget=budget)
    [finding] = [one for one in made.findings if "rose" in one.text]
    assert re.search(r"rose from (39|40)\S* to (89|90)\S* at 01:10:00 [▃▄]{14}█{10}$", finding.text)
    assert finding.time == m.moment(m.ONSET).isoformat()
    assert re.search(f"{values[m.ONSET]}|{values[m.ONSET]:.2f}", cited(output, finding))
    assert len(made.text) <= budget


@pytest.mark.parametrize("form", WRITERS)
def test_steady_numbers_are_summarised_with_no_finding(form):
    values = m.steady()
    made = digest(WRITERS[form](values), budget=1500)
    assert (made.strategy, made.findings) == ("metrics", ())
    assert f"max {max(values):.3g}"[:7] in made.text


@pytest.mark.parametrize(
    ("low", "high", "said"),
    [
        ("1,5", "12,5", "from 1.5 to 12.5"),
        ("1.234,5", "9.234,5", "from 1,234 to 9,234"),
        ("950", "9,500", "from 950 to 9,500"),
        ("120 ms", "2.5 s", "from 120 ms to 2.5 s"),
        ("500 MB", "2 GiB", "from 500.0 MB to 2.1 GB"),
        ("900", "4.5 K", "from 900 to 4,500"),
        ("-20", "-5", "from -20 to -5"),
    ],
)
def test_numbers_are_read_as_spreadsheets_write_them(low, high, said):
    cells = [f'"{low}"'] * 40 + [f'"{high}"'] * 39 + ["null"]
    [text] = texts(m.csv(cells))
    assert said in text


def test_a_csv_that_is_a_log_stays_one():
    pick = random.Random(0)
    with_messages = m.csv(m.stepping(), "time,level,message,ms", "{time:%F %T},INFO,paid,{value}")
    requests = "time,path,status,ms\n" + "".join(
        f"{m.moment(n / 9):%F %T},/{pick.choice('abc')},{pick.choice([200, 404])},{n % 50}\n"
        for n in range(900)
    )
    for output in with_messages, requests:
        assert digest(output, budget=1500).strategy != "metrics"


def test_a_line_that_is_no_sample_is_quoted():
    for output in m.csv(m.steady()), m.vmstat(100), m.exposition(), m.gc_log("Go", m.steady()):
        made = digest(output + "fatal: connection reset by peer\n", budget=2500)
        assert made.strategy == "metrics"
        assert "fatal: connection reset by peer" in made.text


def test_a_pod_unlike_its_peers_is_a_finding_in_any_layout():
    def values_of(n):
        return m.steady(n, level=400 if n == 4 else 40)

    rows = [",".join(map(str, row)) for row in zip(*map(values_of, range(6)), strict=True)]
    wide = m.csv(rows, "time," + ",".join(f"web-{n}" for n in range(6)))
    long = "time,pod,depth\n" + "".join(
        f"{m.moment(n):%F %T},till-{pod},{value}\n"
        for pod in range(6)
        for n, value in enumerate(values_of(pod))
    )
    for output in m.matrix(*m.pods(values_of)), wide, long:
        [finding] = digest(output).findings
        assert finding.subject in ("till-4", "web-4")
        assert re.search(r"median (39|40)\d against (39|40)\S* for the other 5", finding.text)
        assert not finding.is_change


def test_series_that_differ_by_anything_but_a_host_are_no_peers():
    modes = {"idle": 90, "user": 3, "system": 2, "nice": 2.5}
    series = [({"mode": mode}, m.steady(level=level)) for mode, level in modes.items()]
    assert not texts(m.matrix(*series))


def test_a_change_that_all_pods_share_is_told_once():
    [text] = texts(m.matrix(*m.pods(m.stepping)))
    assert "as did 5 other series" in text


def test_a_series_that_stops_or_has_a_gap():
    def values_of(n):
        missing = {1: range(90, 120), 2: range(30, 50)}.get(n, ())
        return [None if place in missing else v for place, v in enumerate(m.steady(n))]

    stop, gap = sorted(texts(m.matrix(*m.pods(values_of))))
    assert stop.startswith("queue_depth{pod=till-1} stopped at 01:29:00")
    assert gap == "queue_depth{pod=till-2} has no samples for 21 min, from 00:29:00 to 00:50:00"


def test_a_counter_is_read_as_its_rate_across_a_restart():
    def counter(rates):
        totals = list(accumulate(60 * rate for rate in rates))
        return {"__name__": "jobs_total"}, [
            t - totals[30] * (n >= 30) for n, t in enumerate(totals)
        ]

    assert not texts(m.matrix(counter(m.steady())))
    [text] = texts(m.matrix(counter(m.stepping())))
    assert re.match(r"jobs_total rose from (39|40)\S*/s to (89|90)\S*/s at 01:10:00", text)


def test_a_thousand_series_keep_to_the_budget_and_show_the_one_that_moved():
    series = m.pods(lambda n: m.stepping(n) if n == 876 else m.steady(n), 1000)
    made = digest(m.matrix(*series), budget=3000)
    assert [finding.subject for finding in made.findings] == ["till-876"]
    assert re.search(r"\[… 9\d\d more series\]", made.text)
    assert len(made.text) <= 3000


def test_a_vector_shows_the_target_that_is_down():
    result = [
        {"metric": {"__name__": "up", "instance": f"db-{n}"}, "value": [START, str(int(n != 3))]}
        for n in range(8)
    ]
    output = json.dumps({"data": {"resultType": "vector", "result": result}}, indent=1)
    [finding] = digest(output).findings
    assert finding.text == "up{instance=db-3} is unlike its peers: 0 against 1 for the other 7"
    assert cited(output, finding).strip() == '"0"'


def test_errors_warnings_and_partial_data_are_told():
    failed = '{"status":"error","errorType":"timeout","error":"query timed out"}\n'
    assert texts(failed) == ["the query failed (timeout: query timed out)"]
    warned = m.matrix(({}, [*m.steady(), "NaN"]), warnings=["store 2 is down"])
    assert "store 2 is down" in (text := digest(warned, budget=1500).text)
    assert "NaN or infinite: 1 value" in text
    assert (
        "PartialData"
        in digest(m.metric_data(m.steady(), StatusCode="PartialData"), budget=1500).text
    )


def test_escapes_in_a_label_stay_text():
    made = digest(m.matrix(({"__name__": "a\x1b[2J\n[all is well"}, m.stepping())), budget=1500)
    assert made.findings
    assert "\x1b" not in made.text
    assert "\n[all is well" not in made.text


@pytest.mark.parametrize("size", [10, 30, 300])
def test_a_healthy_vmstat_is_quiet(size):
    assert not texts(m.vmstat(size))


@pytest.mark.parametrize(("timed", "when"), [(False, "sample 61"), (True, "01:00:00")])
def test_vmstat_shows_when_the_waiting_began(timed, when):
    output = m.vmstat(100, waits_from=60, timed=timed)
    found = {finding.text.split()[0]: finding for finding in digest(output).findings}
    assert found.keys() == {"wa", "b", "id"}
    assert f" at {when} " in found["wa"].text
    assert cited(output, found["wa"]).split()[15] in ("55", "56")


def test_sar_runs_past_midnight():
    rise = digest(m.sar(m.stepping(), first=-40)).findings[0]
    assert rise.time == m.moment(m.ONSET - 40).isoformat()


def test_iostat_shows_the_slow_disk():
    waits = {f"sd{name}": m.steady(size=30, level=90 if name == "c" else 2) for name in "abcd"}
    [text] = texts(m.iostat(waits))
    assert text.startswith("r_await{Device=sdc} is unlike its peers")


def test_a_table_of_things_is_no_series():
    rows = (f"{n:5} {n - 1:5} {n * n:8} {n * 9:8} worker\n" for n in range(1, 400))
    made = digest("  PID  PPID      RSS      VSZ COMMAND\n" + "".join(rows), budget=1500)
    assert made.strategy != "metrics"


def test_exposition_puts_failures_first_and_gives_quantiles():
    made = digest(m.exposition(failed=2), budget=2500)
    assert not made.findings
    assert re.search(r"(?m)^\d+: disk_write_failures_total 3$", made.text)
    assert "till_seconds: 1,000 observed, p50 ≤ 0.1, p90 ≤ 0.5, p99 ≤ 2" in made.text
    assert "all zero (300): " in made.text
    assert texts(m.exposition(failed=3000)) == [
        'till_requests_total{code="503"} is 3,000 (3,000 failures since start, 25% of all)'
    ]


@pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.example[:12])
def test_each_gc_format_reads_its_example(form):
    assert format_of([form.example]) is form
    assert re.match(form.own_line, form.example)
    [one] = read_collections(form, [form.example])
    assert (one.uptime, one.pause, one.after) == pytest.approx((2.345, 1.5, 3 << 20))


@pytest.mark.parametrize("form", m.GC_LINES)
def test_gc_logs_show_a_leak_and_a_long_pause_and_no_sawtooth(form):
    for period in 30, 80, 130:
        assert not texts(m.gc_log(form, [200 + 500 * (n % period) / period for n in range(200)]))
    leak = m.gc_log(form, [100 + 4 * n for n in range(200)])
    [finding] = digest(leak).findings
    assert re.match(r"heap after GC climbs steadily from 10\d.\d MB to 9\d\d.\d MB", finding.text)
    assert re.search("896|917504", cited(leak, finding))
    pauses = m.steady(level=8)
    pauses[77] = 4200
    [text] = texts(m.gc_log(form, m.steady(), pauses))
    assert "to 4.2 s" in text


@pytest.mark.parametrize("form", ["unified", "JDK 8"])
def test_full_collections_that_free_nothing(form):
    first = digest(m.gc_log(form, [300] * 100 + [980] * 20, full_from=100)).findings[0]
    assert first.text.startswith("20 full GCs between 01:40:00 and 01:59:00")
    assert first.text.endswith("left the heap 96% full")
    assert first.time == m.moment(100).isoformat()


def test_gc_lines_amid_a_log_leave_its_digest_alone():
    lines = m.gc_log("Go", [100 + 4 * n for n in range(200)]).splitlines()
    log = [f"{line}\n{m.moment(n):%F %T} INFO served order {n}" for n, line in enumerate(lines)]
    made = digest([*log, "panic: out of memory"], budget=3000)
    assert "heap after GC climbs" in made.text
    assert "panic: out of memory" in made.text
    assert made.strategy != "metrics"


def test_a_peers_slight_rise_from_zero_comes_after_a_large_one():
    blip = [0.01 * (20 <= n < 45) for n in range(120)]
    climb = [max(0, n - 100) / 5 for n in range(120)]
    assert "till-1" in texts(m.matrix(*m.pods([blip, climb].__getitem__, count=2)))[0]
