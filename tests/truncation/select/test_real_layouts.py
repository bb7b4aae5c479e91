"""Digests of busy outputs, held to what an engineer would want to read."""

import json
import random
import string

import pytest

from tests.support.digests import amid, clock, digest, layout, quoted_lines, requests, word

TRACE = [
    "Traceback (most recent call last):",
    '  File "/app/pay.py", line 8, in charge',
    "    ledger.connect()",
    "ConnectionRefusedError: [Errno 111] Connection refused",
]


def busy(count=12_000, **often):
    """Requests whose ids no shape folds. Each of `often` is (first line, every how many, text)."""
    r, lines = random.Random(3), []
    for n, text in enumerate(requests(count)):
        for first, every, form in often.values():
            if n >= first and n % every == 0:
                text = f"{clock(n)} {form}"
        request = "".join(r.choices(string.ascii_lowercase + string.digits, k=10))
        lines.append(text.replace("{name}", word(r.randrange(30))) + f" req={request}")
    return lines


def missing(wanted, text):
    return [part for part in wanted if part not in text]


def test_a_recurring_trace_is_shown_once_and_whole_where_it_first_stood():
    lines = requests(2000)
    lines[100::170] = [f"{clock(n)} ERROR avatars timed out" for n in range(100, 2000, 170)]
    lines.append(f"{clock(2000)} WARN the primary moved")
    for n in range(2001, 2900, 6):
        lines += [f"{clock(n)} ERROR cannot reach the ledger", *TRACE, *requests(5, n + 1)]
    text = digest(lines, exit_code=1).text
    shown, _ = layout(text)
    assert [shown.get(n) for n in range(2001, 2007)] == lines[2000:2006]
    assert text.count("ledger.connect()") == 1
    assert f"began at {clock(100)} (line 101), and surged at {clock(2001)} (line 2002)" in text


def test_it_says_when_an_error_that_was_always_there_became_a_flood():
    lines = requests(9000)
    for n in [*range(50, 7000, 400), *range(7000, 9000, 3)]:
        lines[n] = f"{clock(n)} ERROR query {n} timed out"
    assert f"(line 51), and surged at {clock(7000)} (line 7001)" in digest(lines).text


def test_errors_at_a_steady_pace_do_not_surge():
    r = random.Random(1)
    lines = [f"{line} ERROR" if r.random() < 0.05 else line for line in requests(9000)]
    text = digest([line.replace("INFO ", "") for line in lines]).text
    assert "errors come throughout" in text and "surged" not in text


def test_a_trace_takes_its_time_from_the_record_above():
    assert f"errors began at {clock(1499)} (line 1501)" in digest(amid(TRACE)).text


@pytest.mark.parametrize("budget", [1000, 15_000])
def test_a_flood_under_many_names_folds_and_the_rare_line_before_it_stays(budget):
    lines = busy(flood=(8000, 4, "ERROR the cart of {name} was not saved"))
    lines[7950] = f"{clock(7950)} INFO promoted replica db-2 to primary"
    lines[11_900] = f"{clock(11_900)} ERROR avatars timed out"
    made = digest(lines, budget=budget)
    text = made.text
    assert "was not saved" in made.headline
    assert "promoted replica" in text
    assert "8001: " in text and "[≥999 alike, lines 8001-11997]" in text
    assert quoted_lines(text).count("was not saved") <= 3
    assert len(text) < 4000


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("ERROR cannot reach cache-main for {name}", "ERROR cannot reach ledger-east for gggii"),
        ("ERROR the upstream gave status=503", "ERROR the upstream gave status=507"),
        ("ERROR declined with reason=timeout", "ERROR declined with reason=fraud"),
    ],
)
def test_the_odd_one_out_is_not_folded_into_its_flood(usual, odd):
    assert odd in digest(busy(flood=(0, 7, usual), odd=(4001, 4001, odd))[:8000]).text


def test_rare_warnings_are_not_folded_into_a_loud_one_that_reads_alike():
    lines = [f"{clock(n)} WARN disk scratch is nearly full" for n in range(3000)]
    lines[100:1300:100] = [f"{clock(n)} WARN disk {word(n)} is nearly full" for n in range(12)]
    assert missing([word(n) for n in range(12)], digest(lines).text) == []


LONG_TRACES = {
    "java, unknown libraries": (
        ["java.lang.IllegalStateException: no rate", "\tat com.shop.Pay.charge(Pay.java:8)"],
        "\tat io.{lib}.core.{name}.call(Core.java:9)",
    ),
    "dotnet": (
        ["System.FormatException: no rate", "   at Shop.Pay.Charge() in /app/Pay.cs:line 8"],
        "   at {lib}.Core.{name}.Call(Token token)",
    ),
    "rust": (
        ["thread 'main' panicked at src/pay.rs:8:3:", "  90: shop::pay::charge"],
        "   7: tokio::{name}\n             at /home/app/.cargo/registry/src/tokio/{name}.rs:9:1",
    ),
    "go": (
        ["panic: assignment to entry in nil map", "main.charge(0x0)"],
        "grpc.(*Server).{name}(0x1)\n\t/go/pkg/mod/grpc@v1.6.0/{name}.go:9 +0x1d",
    ),
    "rails": (
        ["NoMethodError (undefined method `rate'):", "app/models/pay.rb:8:in `charge'"],
        "rack (3.0.8) lib/rack/{name}.rb:9:in `call'",
    ),
    "node": (
        ["TypeError: no rate", "    at charge (/app/pay.js:8:3)"],
        "    at {name} (/app/node_modules/web/{name}.js:9:1)",
    ),
}


@pytest.mark.parametrize(("wanted", "frame"), LONG_TRACES.values(), ids=LONG_TRACES)
def test_a_long_trace_keeps_the_applications_frame_among_other_errors(wanted, frame):
    frames = [frame.format(lib=word(n % 5), name=word(n)) for n in range(180)]
    lines = busy(noise=(0, 200, "ERROR no avatar for {name}"))
    lines[3000:3000] = [wanted[0], *frames[:90], wanted[1], *frames[90:]]
    assert missing(wanted, digest(lines, budget=2000).text) == []


def test_a_python_trace_behind_a_containers_name_ends_in_its_exception():
    frames = [
        f'  File "/lib/site-packages/{word(n)}.py", line 9, in go\n    go()' for n in range(99)
    ]
    trace = "\n".join([*TRACE[:3], *frames, "rates.NoRate: none for XOF"]).split("\n")
    text = digest([f"web-1  | {line}" for line in amid(trace)], budget=1000).text
    assert missing(["/app/pay.py", "ledger.connect()", "none for XOF"], text) == []


def test_a_trace_inside_a_json_record_keeps_its_root_cause():
    frames = "\n\tat org.web.Filter.call(Filter.java:9)" * 200
    stack = f"a.Error: lost{frames}\nCaused by: a.PoolError: empty{frames}\nCaused by: a dead link"
    assert "a dead link" in digest(amid([json.dumps({"level": "error", "stack": stack})])).text


def test_the_root_cause_comes_before_the_exceptions_that_wrap_it():
    frames = [f"\tat org.hibernate.{word(n)}.open(Pool.java:9)" for n in range(30)]
    trace = [f"a.BeanException: {'cannot create the bean, ' * 9}", *frames]
    for layer in range(4):
        trace += [f"Caused by: a.{word(layer)}Exception: {'cannot open it, ' * 9}", *frames]
    trace += ["Caused by: a.LinkException: it broke", "", "No packet came back.", *frames]
    trace += ["Caused by: java.net.UnknownHostException: orders-db", *frames]
    assert "UnknownHostException: orders-db" in digest(amid(trace), budget=500).text


def test_a_failed_test_is_named_among_the_errors_that_passing_tests_log():
    lines = [f"java.lang.{word(n)}Exception: cannot reach {word(n)}" for n in range(300)]
    lines[70] = "- adds tax *** FAILED ***"
    assert lines[70] in digest(lines, "sbt test", budget=1500, exit_code=1).text


def test_a_caret_still_points_and_a_flood_of_warnings_is_three_examples():
    error = ["pay.c:8:12: error: no 'rate'", "    8 |     return rate;", "      |            ^~~~"]
    warning = "{0}.c:3:9: warning: unused variable '{0}'\n    3 |     int {0};"
    warnings = [warning.format(word(n)) for n in range(300)]
    for budget in 900, 8000:
        text = digest([*warnings[:150], *error, *warnings[150:]], "make", budget=budget).text
        assert missing(error, text) == []
        assert text.count("unused variable") <= 3


def test_what_a_passing_go_test_logs_is_no_failure():
    passing = "=== RUN   Test{0}\n    a_test.go:9: error: no {0}\n--- PASS: Test{0} (0.00s)"
    tests = [passing.format(word(n)) for n in range(300)]
    tests[150] = "    pay_test.go:8: totals differ\n--- FAIL: TestPay (0.00s)"
    text = digest(tests, "go test -v", exit_code=1).text
    assert "totals differ" in text and "[1 error line;" in text
    assert len(text) < 2000


def test_requests_are_no_news_just_because_a_baseline_has_other_ids():
    good = ["\n".join([*busy(2000), "ready"]).replace("req=", "req=z").encode()]
    lines = ["ready", *busy()]
    lines[5000] = f"{clock(5000)} INFO using the fallback resolver"
    text = digest(lines, baseline=good, exit_code=1).text
    assert "fallback resolver" in text
    assert text.count(" GET ") < 25


def test_search_results_are_listed_from_the_start_without_folding():
    lines = [f"src/{word(n)}.py:8: the call failed for {word(n)}" for n in range(3000)]
    shown, gaps = layout(digest(lines, "sudo grep -rn failed src").text)
    assert len(shown) > 150 and len(gaps) == 1


@pytest.mark.parametrize("budget", [200, 300, 500])
def test_a_tiny_budget_goes_to_the_exception_and_the_last_line(budget):
    text = digest([*amid(TRACE * 9), "giving up"], budget=budget, exit_code=1).text
    assert missing(["exit code 1", "ConnectionRefusedError", "giving up"], text) == []
