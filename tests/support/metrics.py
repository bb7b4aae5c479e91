"""Writes made-up series as Prometheus, CloudWatch, spreadsheets and system tools print them."""

import json
import random
from datetime import UTC, datetime

from tests.support.series import START

ONSET = 70  # the sample at which `stepping` rises


def steady(seed=0, size=120, level=40):
    pick = random.Random(seed)
    return [round(pick.gauss(level, level / 25), 3) for _ in range(size)]


def stepping(seed=0, size=120):
    return [value + 50 * (n >= ONSET) for n, value in enumerate(steady(seed, size))]


def moment(sample):
    return datetime.fromtimestamp(START + 60 * sample, UTC)


def matrix(*series, indent=None, **extra):
    """Each series is its labels and its values, where None is a missing sample."""
    result = [
        {
            "metric": labels,
            "values": [[START + 60 * n, str(v)] for n, v in enumerate(values) if v is not None],
        }
        for labels, values in series
    ]
    reply = {"status": "success", "data": {"resultType": "matrix", "result": result}, **extra}
    return json.dumps(reply, indent=indent) + "\n"


def pods(values_of, count=6, name="queue_depth"):
    labels = ({"__name__": name, "job": "till", "pod": f"till-{n}"} for n in range(count))
    return [(own, values_of(n)) for n, own in enumerate(labels)]


def metric_data(values, **extra):
    times = [moment(n).isoformat() for n in range(len(values))]
    result = {"Id": "a", "Label": "load", "Timestamps": times[::-1], "Values": values[::-1]}
    return json.dumps({"MetricDataResults": [result | extra], "Messages": []}, indent=4) + "\n"


def metric_statistics(values):
    points = [
        {"Timestamp": moment(n).isoformat(), "Average": value, "Unit": "Percent"}
        for n, value in enumerate(values)
    ]
    random.Random(0).shuffle(points)
    return json.dumps({"Label": "load", "Datapoints": points}, indent=4) + "\n"


def csv(values, header="time,load", row="{time:%Y-%m-%dT%H:%M:%SZ},{value}"):
    rows = (
        row.format(time=moment(n), ms=(START + 60 * n) * 1000, value=value)
        for n, value in enumerate(values)
    )
    return "".join(f"{line}\n" for line in [header, *rows])


def vmstat(size, waits_from=None, timed=False):
    pick, lines = random.Random(size), []
    for n in range(size):
        if n % 22 == 0:
            lines += [
                "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----",
                " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st"
                + "                 UTC" * timed,
            ]
        user, wait = pick.randint(3, 14), 55 * (n >= (waits_from or size)) + pick.randint(0, 1)
        lines.append(
            f"{pick.randint(0, 3):2} {wait // 9:2}      0 {812_000 + pick.randint(0, 900)} 114312"
            f" 929808    0    0 {pick.choice([0, 0, 0, 36]):5} {pick.choice([0] * 9 + [7288]):5}"
            f" {pick.randint(700, 1900):4} {pick.randint(1500, 4000):4} {user:2}  2"
            f" {98 - user - wait:2} {wait:2}  0" + f" {moment(n):%F %T}" * timed
        )
    return "\n".join(lines) + "\n"


def sar(values, clock="%H:%M:%S", first=0):
    """`sar -u`, where the values are %user."""
    rows = [
        f"{moment(first + n):{clock}}     all {value:8.2f}     0.00     2.10 {97.9 - value:8.2f}"
        for n, value in enumerate(values)
    ]
    title = f"Linux 6.1.0 (till-1) \t{moment(first):%m/%d/%Y} \t_x86_64_\t(4 CPU)"
    header = f"{moment(first):{clock}}     CPU     %user     %nice   %system     %idle"
    return "\n".join([title, "", header, *rows, "Average:     all  60.0  0.00  2.10  37.9", ""])


def iostat(waits_by_device):
    lines = ["Linux 6.1.0 (till-1) \t02/28/2031 \t_x86_64_\t(4 CPU)", ""]
    for n, waits in enumerate(zip(*waits_by_device.values(), strict=True)):
        lines += [
            f"{moment(n):%m/%d/%Y %I:%M:%S %p}",
            "avg-cpu:  %user   %nice %system %iowait  %steal   %idle",
            "          10.00    0.00    2.00    1.00    0.00   87.00",
            "",
            "Device            r/s     rkB/s r_await  %util",
            *(f"{name}  20.00  800.00  {w:.2f}  9.00" for name, w in zip(waits_by_device, waits)),  # noqa: B905
            "",
        ]
    return "\n".join(lines)


GC_LINES = {
    "unified": "[{time:%FT%T}.000+0000][{uptime}.000s][info][gc] GC({n}) Pause {kind}"
    " (G1 Evacuation Pause) 900M->{after}M(1024M) {ms:.3f}ms",
    "JDK 8": "{time:%FT%T}.000+0000: {uptime}.000: [{old_kind} (Allocation Failure) [PSYoungGen:"
    " 5000K->90K(6000K)] 921600K->{kb}K(1048576K), {seconds:.7f} secs]"
    " [Times: user=0.01 sys=0.00, real=0.01 secs]",
    "JDK 8 with ages": "{uptime}.000: [GC (Allocation Failure) {uptime}.000: [ParNew\n"
    "Desired survivor size 524288 bytes, new threshold 1 (max 6)\n"
    "- age   1:     611000 bytes,     611000 total\n"
    ": 5000K->90K(6000K), 0.0010000 secs] 921600K->{kb}K(1048576K), {seconds:.7f} secs]",
    "JDK 8 G1": "{uptime}.000: [GC pause (G1 Evacuation Pause) (young), {seconds:.7f} secs]\n"
    "   [Eden: 24.0M(24.0M)->0.0B(21.0M) Survivors: 0.0B->3072.0K"
    " Heap: 900.0M(1024.0M)->{after}.0M(1024.0M)]",
    "Go": "gc {n} @{uptime}.000s 1%: 0.000+12+{ms:.3f} ms clock, 2+1/9/3+4 ms cpu,"
    " 900->901->{after} MB, 902 MB goal, 0 MB stacks, 0 MB globals, 4 P",
    "Node": "[77:0x39b90530] {uptime}000 ms: Scavenge 900.0 (1024.0) -> {after}.0 (1024.0) MB,"
    " {ms:.2f} / 0.00 ms  (average mu = 0.985, current mu = 0.985) task;",
}


def gc_log(form, heaps, pauses=None, full_from=10**9):
    """`heaps` are in MiB after each collection, and `pauses` in milliseconds."""
    pauses = pauses or steady(size=len(heaps), level=8)
    return "".join(
        GC_LINES[form].format(
            n=n, time=moment(n), uptime=60 * n + 1, after=int(heap), kb=int(heap) * 1024, ms=ms,
            seconds=ms / 1000, kind="Full" if n >= full_from else "Young",
            old_kind="Full GC" if n >= full_from else "GC",
        ) + "\n"
        for n, (heap, ms) in enumerate(zip(heaps, pauses, strict=True))
    )  # fmt: skip


def exposition(failed=0, idle_families=300):
    lines = ["# TYPE till_requests_total counter", 'till_requests_total{code="200"} 9000']
    lines += [f'till_requests_total{{code="503"}} {failed}', "# TYPE till_seconds histogram"]
    buckets = {"0.1": 600, "0.5": 950, "2": 995, "+Inf": 1000}
    lines += [f'till_seconds_bucket{{le="{bound}"}} {count}' for bound, count in buckets.items()]
    lines += ["till_seconds_sum 140.5", "till_seconds_count 1000"]
    for n in range(idle_families):
        lines += [f"# TYPE idle_{n}_errors_total counter", f"idle_{n}_errors_total 0"]
    lines += ["# TYPE disk_write_failures_total counter", "disk_write_failures_total 3"]
    return "\n".join(lines) + "\n"
