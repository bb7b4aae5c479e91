import re

import pytest

from tests.support.digests import amid, digest, requests, text_of, word
from tests.support.stack_dumps import (
    WRITERS,
    collapsed,
    contended,
    goroutines,
    healthy,
    jstack,
    perf_script,
    pool,
    shuffled,
)
from truncation.dumps.stacks.frames import FORMS, read_frame
from truncation.dumps.stacks.layout import find_layout
from truncation.dumps.stacks.runtimes import RUNTIMES
from truncation.dumps.stacks.threads import read_threads

FOLDED = "folded stacks"


def said(made):
    return [finding.text for finding in made.findings]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_frame_reads_its_example(form):
    line, function = FORMS[form]
    assert re.fullmatch(form, line)
    assert read_frame(line).function == function


@pytest.mark.parametrize("runtime", RUNTIMES, ids=lambda one: one.name)
def test_each_runtime_reads_its_example(runtime):
    found, text = find_layout(runtime.example)
    read = read_threads(found, text)
    assert found is runtime
    assert [bool(thread.stack.frames) for thread in read.threads] == [True]
    assert not read.others


@pytest.mark.parametrize("kind", WRITERS)
def test_a_pile_up_is_found_and_counted_in_every_kind_of_dump(kind):
    text = WRITERS[kind](contended())
    made = digest(text, budget=4000)
    assert made.strategy == FOLDED
    assert re.match(r"60 of 212 \w+ are blocked.*lookup", said(made)[0])
    assert re.search(r"\[150 \w+ idle", made.text)
    assert "render" in made.text  # the one that runs
    assert "fetch" in made.text  # the one that holds the lock
    lines = text.split("\n")
    for number, row in re.findall(r"(?m)^(\d+): (.*)", made.text):
        assert re.search(r"\w{3,}", row)[0] in lines[int(number) - 1]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_healthy_dump_has_no_finding_and_a_short_digest(kind):
    made = digest(WRITERS[kind](healthy()), budget=4000)
    assert (made.strategy, made.findings) == (FOLDED, ())
    assert len(made.text) < 1000


def test_the_holder_of_a_lock_is_named_with_what_it_does():
    text = jstack(contended())
    made = digest(text)
    assert said(made) == [
        "60 of 212 threads are blocked in shop.App.lookup on Cache 0xc0ffee01,"
        ' held by "refresher-0", which is in java.net.SocketInputStream.socketRead0'
        " from shop.App.fetch (fetch.java:35)"
    ]
    assert text.split("\n")[made.findings[0].line - 1].startswith('"refresher-0"')
    assert '[60 threads blocked: "http-*"' in made.text


def test_a_holder_that_the_dump_does_not_name_is_marked_as_a_guess():
    assert "may hold their lock" in said(digest(goroutines(contended())))[0]


def test_a_deadlock_comes_first_with_those_behind_it():
    threads = [
        *pool("a", 1, "locking", "debit", waits="01", holds="02"),
        *pool("b", 1, "locking", "credit", waits="02", holds="03"),
        *pool("c", 1, "locking", "audit", waits="03", holds="01"),
        *pool("http", 7, "locking", "balance", waits="02"),
    ]
    assert said(digest(jstack(threads + healthy())))[0] == (
        'deadlock: "a-0" waits for "c-0", which waits for "b-0", which waits for "a-0",'
        " at shop.App.debit (debit.java:35); 7 more blocked behind them"
    )


def parked(name, lock, held="None"):
    return (
        f'"{name}" #9 prio=5 tid=0x{name.encode().hex()} nid=0x1 waiting on condition\n'
        "   java.lang.Thread.State: WAITING (parking)\n"
        "\tat jdk.internal.misc.Unsafe.park(Native Method)\n"
        f"\t- parking to wait for  <{lock}> (a java.util.concurrent.locks.ReentrantLock$Sync)\n"
        "\tat java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:322)\n"
        "\tat shop.Ledger.post(Ledger.java:9)\n\n"
        f"   Locked ownable synchronizers:\n\t- {held}\n\n"
    )


def test_owners_of_concurrent_locks_come_from_their_lists_or_the_deadlock_report():
    listed = parked("x", "0x1", "<0x2> (a java.util.concurrent.locks.ReentrantLock$Sync)")
    report = '"y":\n  waiting for ownable synchronizer 0x1, (a Sync),\n  which is held by "y"\n'
    made = digest(jstack(healthy()) + listed + parked("y", "0x2") + report)
    assert said(made)[0].startswith('deadlock: "x" waits for "y", which waits for "x"')


def test_a_monitor_that_is_given_up_in_a_wait_is_not_held():
    waiter = (
        '"sleeper" #9 prio=5 tid=0xff nid=0x1 in Object.wait()\n'
        "\tat java.lang.Object.wait(Native Method)\n\t- waiting on <0xc0ffee01> (a shop.Cache)\n"
        "\tat shop.App.nap(App.java:1)\n\t- locked <0xc0ffee01> (a shop.Cache)\n\n"
    )
    assert 'held by "refresher-0"' in said(digest(jstack(contended()) + waiter))[0]


def test_several_dumps_are_counted_apart():
    made = digest(jstack(healthy(), 500) + jstack(contended()))
    assert "[2 dumps, 363 thread entries; in each, 151→212:" in made.text
    assert "[0→60 threads blocked" in made.text
    assert "[150 threads idle" in made.text
    assert said(made)[0].endswith("in dump 2 of 2")
    stuck = digest(jstack(contended()) * 3)
    assert said(stuck)[0].endswith("in dump 3 of 3, and in the other 2 too")


def test_a_panic_stays_first():
    threads = pool("main", 1, "running", "charge") + contended()
    made = digest("panic: assignment to entry in nil map\n\n" + goroutines(threads), budget=1500)
    assert said(made)[0] == (
        'crashed in main.charge (src/charge.go:42): "panic: assignment to entry in nil map"'
    )
    quoted = re.findall(r"(?m)^\d+: .*", made.text)
    assert quoted[:2] == [
        "1: panic: assignment to entry in nil map",
        "4: main.charge (src/charge.go:42)",
    ]


def test_a_leak_of_goroutines_is_no_idle_pool():
    made = digest(goroutines(pool("leak", 900, "idle", "subscribe")))
    assert said(made)[0].startswith("900 of 900 goroutines are waiting (chan receive)")


def test_many_paths_to_one_place_are_one_finding():
    paths = [pool(f"t{n}", 1, "reading", "query", word(n), "route", "serve") for n in range(80)]
    made = digest(jstack(shuffled([one for path in paths for one in path] + healthy())))
    assert said(made)[0].startswith("80 of 231 threads are waiting in java.net.SocketInputStream")
    assert "different paths" in made.text


@pytest.mark.parametrize(
    "prefix", ["app-1  | ", "2031-03-04T10:00:{n:02}.{n}Z ", "Mar  4 10:00:{n:02} web shop[7]: "]
)
def test_a_loggers_prefix_changes_nothing(prefix):
    text = goroutines(contended())
    lines = [prefix.format(n=n % 60) + line for n, line in enumerate(text.splitlines())]
    assert digest(lines).findings == digest(text).findings != ()


def test_a_log_round_a_dump_keeps_its_errors():
    error = "2031-03-04T01:00:00Z ERROR disk /data is full"
    log = [*requests(150), error, *requests(150, 150)]
    head, tail = jstack(contended()).split("\tat java.lang.Thread.run", 1)
    stray = "2031-03-04T01:00:01Z FATAL written amid a stack\n\tat java.lang.Thread.run"
    made = digest(text_of(log) + head + stray + tail)
    assert made.strategy == FOLDED
    assert re.search(r"(?m)^151: .*ERROR disk /data is full", made.text)
    assert "FATAL written amid a stack" in made.text
    assert "[150 threads idle" in made.text


def test_a_long_log_with_a_dump_inside_gets_the_usual_digest_and_the_findings():
    made = digest(jstack(contended()) + text_of(amid(["ERROR disk /data is full"], 6000)))
    assert made.strategy != FOLDED
    assert "ERROR disk /data is full" in made.text
    assert 'held by "refresher-0"' in said(made)[0]


@pytest.mark.parametrize(
    "header",
    [
        "Error: connect ECONNREFUSED 10.0.0.{n}:80",
        'Exception in thread "pool-{n}" java.lang.IllegalStateException',
        "Task {n} failed",
        "http: panic serving 10.0.0.{n}\ngoroutine {n} [select]:",
        "Job {n} ended at 2031-03-04T10:00:00Z",
    ],
)
def test_the_traces_of_errors_are_no_dump(header):
    trace = "\n    at connect (net.js:1:2)\n    at main (app.js:3:4)\n"
    made = digest("".join(header.format(n=n) + trace for n in range(400)))
    assert made.strategy != FOLDED


def test_tasks_that_hang_in_the_kernel():
    lines = []
    for n in range(40):
        lines += [
            f"INFO: task rsync:{n + 90} blocked for more than 120 seconds.",
            "      Not tainted 6.8.0 #1",
            f"task:rsync           state:D stack:0     pid:{n + 90}  ppid:1   flags:0x00004002",
            *["Call Trace:", " <TASK>", " __schedule+0x27c/0x6b0", " ? ttwu+0x1/0x2"],
            *[" io_schedule+0x46/0x80", " nfs_wait_on_request+0x2f/0x40 [nfs]", " </TASK>"],
        ]
    made = digest([f"[{990 + n / 9:12.6f}] {line}" for n, line in enumerate(lines)], budget=4000)
    assert said(made) == [
        "40 of 40 tasks are blocked in io_schedule from nfs_wait_on_request (nfs)"
    ]
    assert "blocked for more than 120 seconds" in made.text


def test_a_stack_that_is_printed_outermost_first_is_turned_round():
    stack = '  File "/srv/app.py", line 1, in <module>\n    main()\n'
    stack += '  File "/srv/app.py", line 9, in charge\n    with lock:\n'
    made = digest("".join(f"# ThreadID: {n}\n{stack}\n" for n in range(200)))
    assert said(made) == ["200 of 200 threads are in charge (srv/app.py:9)"]


def test_the_source_under_a_frame_heads_no_thread():
    stack = "".join(f"    {name} at threading.zz:1\n        go()\n" for name in ("serve", "charge"))
    made = digest("".join(f"Fiber {n} (most recent call last):\n{stack}\n" for n in range(200)))
    assert said(made) == ["200 of 200 fibers are in charge (threading.zz:1)"]


def test_an_erlang_process_with_a_full_mailbox():
    processes = (
        f"=proc:<0.{n}.0>\nState: Waiting\nName: p{n}\nMessage queue length: {9000 * (n == 7)}\n"
        "Program counter: 0x01 (gen_server:loop/7 + 360)\n"
        for n in range(200)
    )
    made = digest("=erl_crash_dump:0.5\nSlogan: no memory\n" + "".join(processes) + "=end\n")
    assert said(made) == [
        'crashed: "Slogan: no memory"',
        '"p7" has 9,000 messages queued, and is in gen_server:loop/7',
    ]


def test_a_thread_that_keeps_a_core_busy_between_two_dumps():
    def dump(cpu, elapsed):
        times = f"cpu={cpu}.0ms elapsed={elapsed}.0s tid="
        return re.sub(r'(?m)^("report.*)tid=', rf"\1{times}", jstack(healthy()))

    assert said(digest(dump(50, 900))) == []
    assert said(digest(dump(50, 900) + dump(9550, 910)))[0].startswith(
        '"report-0" used 95% of a core for 10 s, and is in shop.App.render'
    )


def test_a_class_histogram_is_summarised_as_a_table():
    rows = [f"{n:4}: {9000 - n:9} {(9000 - n) * 24:11}  shop.{word(n)}" for n in range(2, 900)]
    table = [" num     #instances         #bytes  class name", "-" * 40, "   1: 9 999999 [C", *rows]
    made = digest(jstack(healthy()) + text_of(table))
    assert "[150 threads idle" in made.text
    assert re.search(r"999999 +\[C", made.text)


@pytest.mark.parametrize("write", [perf_script, collapsed])
def test_a_profile_names_its_hot_function(write):
    weights = {(word(n), "route", "main"): 2 for n in range(150)}
    weights |= {("deflate", "compress", "main"): 600, ("do_idle", "start", "cpu"): 100}
    made = digest(write(weights), budget=2000)
    assert said(made) == ["60% of 1,000 samples are in deflate, under compress"]
    assert "10% idle" in made.text
    assert "route [300, 30%]" in made.text


def test_a_flat_profile_has_no_finding():
    made = digest(perf_script({(word(n), "main"): 10 for n in range(50)}))
    assert (made.strategy, made.findings) == (FOLDED, ())
