import random
import string

import pytest

from tests.support.digests import amid, clock, digest, layout, quoted_lines, requests, text_of, word
from truncation import Digester

BLOCKS = {
    "python": 'Traceback (most recent call last):\n  File "/app/pay.py", line 8, in charge\n'
    "    rate = rates[region]\nKeyError: 'eu'",
    "java": "java.lang.IllegalStateException: no rate\n\tat shop.Pay.charge(Pay.java:8)\n"
    "Caused by: java.io.EOFException\n\tat shop.Rates.load(Rates.java:3)\n\t... 4 more",
    "go": "panic: assignment to entry in nil map\n\ngoroutine 7 [running]:\nmain.charge(0x0)\n"
    "\t/app/pay.go:8 +0x1d\nmain.main()\n\t/app/main.go:3 +0x2",
    "node": "TypeError: rates is not iterable\n    at charge (/app/pay.js:8:3)\n"
    "    at async main (/app/main.js:3:1)",
    "rust": "thread 'main' panicked at src/pay.rs:8:3:\nno rate for the region\nstack backtrace:\n"
    "   0: shop::pay::charge\n             at ./src/pay.rs:8:3",
    "dotnet": "Unhandled exception. System.FormatException: no rate\n"
    "   at Shop.Pay.Charge() in /app/Pay.cs:line 8\n   at Shop.Program.Main()",
    "ruby": "pay.rb:8:in `charge': undefined method `rate' for nil (NoMethodError)\n"
    "\tfrom main.rb:3:in `<main>'",
    "compiler": "pay.c:8:12: error: 'rate' undeclared\n"
    "    8 |     return rate;\n      |            ^~~~",
    "diff": "--- FAIL: TestCharge (0.00s)\n    pay_test.go:8: totals differ:\n"
    "        - 1200\n        + 1020",
}


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_a_failure_is_kept_as_a_block(block):
    lines = block.split("\n")
    made = digest(amid(lines), budget=2000)
    shown, _ = layout(made.text)
    assert [shown.get(1501 + n) for n in range(len(lines))] == lines
    assert set(made.key_lines) & set(range(1501, 1501 + len(lines)))


def test_a_long_java_trace_keeps_its_message_its_causes_and_the_applications_frames():
    library = [f"\tat org.springframework.aop.{word(n)}.invoke(Proxy.java:{n})" for n in range(400)]
    wanted = [
        "java.lang.IllegalStateException: checkout broke",
        "\tat com.shop.Checkout.pay(Checkout.java:41)",
        "Caused by: java.sql.SQLException: the pool is closed",
        "\tat com.shop.Ledger.open(Ledger.java:7)",
    ]
    trace = [
        wanted[0],
        *library[:150],
        wanted[1],
        *library[150:300],
        wanted[2],
        *library[300:],
        wanted[3],
    ]
    text = digest(amid(trace, 30_000), budget=3000).text
    assert [line for line in wanted if line not in text] == []


def test_a_long_python_trace_keeps_its_message_and_the_applications_frames():
    frames = [
        f'  File "/venv/site-packages/web/{word(n)}.py", line 9, in call\n    return {word(n)}()'
        for n in range(200)
    ]
    own = '  File "/app/pay.py", line 8, in charge'
    trace = [
        "Traceback (most recent call last):",
        *frames[:99],
        own,
        *frames[99:],
        "KeyError: 'eu'",
    ]
    text = digest(amid(trace, 30_000), budget=3000).text
    assert own in text
    assert "KeyError: 'eu'" in text


def test_a_thousand_repeats_cost_one_line_and_say_when_they_began():
    flood = [f"{clock(4000 + n)} ERROR request {n} failed: upstream is down" for n in range(1000)]
    flood.insert(500, f"{clock(4500)} ERROR the certificate has expired")
    text = digest([*requests(4000), *flood, *requests(500, 5000)]).text
    assert quoted_lines(text).count("upstream is down") == 1
    assert f"[×1,000, lines 4001-5001, last at {clock(4999)}]" in text
    assert "the certificate has expired" in text
    assert f"1,001 error lines; errors began at {clock(4000)} (line 4001)" in text


@pytest.mark.parametrize("count", [1000, 12_000])
@pytest.mark.parametrize(
    ("form", "usual", "odd"),
    [
        ('10.0.0.1 - - "GET /cart HTTP/1.1" {} 512', 200, 403),
        ('{{"path":"/cart","status":{},"ms":3}}', 200, 502),
        ("ERROR the upstream answered with code {}", 500, 503),
        ("ERROR write failed, errno={} on the volume", 11, 28),
    ],
)
def test_lines_that_differ_only_in_a_code_are_different(form, usual, odd, count):
    lines = [form.format(usual)] * count
    lines[count // 3] = form.format(odd)
    assert form.format(odd) in digest(lines, "docker logs web").text


def test_a_code_on_every_line_is_counted_as_one_shape_across_blocks():
    lines = [f"{clock(n)} ERROR upstream gave status=503 for request {n}" for n in range(20_000)]
    assert "[×20,000, lines 1-20000" in digest(lines).text


@pytest.mark.parametrize("random_words", [False, True])
@pytest.mark.parametrize("warnings", [0, 300])
def test_a_rare_line_with_no_error_word_is_kept(random_words, warnings):
    r, lines = random.Random(1), requests(30_000)
    if random_words:
        lines = [f"{line} user={''.join(r.choices(string.ascii_letters, k=9))}" for line in lines]
    for n in range(warnings):
        lines[n * 97] = f"{clock(n)} WARN the query on {word(n)} was slow"
    lines[:60] = [f"{clock(0)} INFO loaded {word(n)}{' and more' * (n % 9)}" for n in range(60)]
    lines[17_000] = f"{clock(17_000)} INFO promoted replica db-2 to primary"
    assert lines[17_000][21:] in digest(lines, budget=4000).text


def test_one_fatal_line_survives_a_flood_of_distinct_errors():
    lines = [f"{clock(n)} ERROR no cart for {word(n)}" for n in range(30_000)]
    lines[20_000] = f"{clock(20_000)} FATAL the ledger is read-only"
    lines[25_000] = f"{clock(25_000)} ERROR disk is now full"
    text = digest(lines).text
    assert "the ledger is read-only" in text
    assert "disk is now full" in text
    assert "[30,000 error lines; errors began at 2031-03-04T00:00:00Z (line 1)]" in text


def test_it_says_how_many_distinct_errors_had_no_room():
    text = digest(amid([f"ERROR the {word(n)} job broke" for n in range(300)]), budget=2000).text
    shown = quoted_lines(text).count("job broke")
    assert f"; {300 - shown} more distinct errors not shown" in text


def test_a_baseline_pushes_the_usual_errors_down():
    usual = [f"ERROR: plugin {word(n)} failed: cannot find its settings" for n in range(400)]
    news = "ERROR: plugin gjoin failed: cannot find its settings"
    run = [*usual[:200], news, *usual[200:]]
    good = [text_of(usual).encode()]
    assert news in digest(run, budget=1000, exit_code=1, baseline=good).text
    assert news not in digest(run, budget=1000, exit_code=1).text


def test_a_digest_leaves_spare_budget_unused():
    assert len(digest(["heartbeat"] * 50_000).text) < 400
    assert len(digest(requests(50_000), "kubectl logs web").text) < 4000


def test_the_last_line_and_the_exit_code_survive_long_lines():
    lines = [*(word(n) * 600 for n in range(30)), "link failed"]
    for command in "", "ls", "make":
        for budget in 200, 1000, 8000:
            text = digest(lines, command, budget=budget, exit_code=1).text
            assert "link failed" in text
            assert "exit code 1" in text


def test_all_of_a_large_output_is_scanned_and_its_true_size_stated():
    lines = ["." * 99] * 50_000
    lines[30_000] = "error: the archive is truncated".ljust(99)
    text = digest(lines).text
    assert "30001: error: the archive is truncated" in text
    assert "50,000 lines, 5.0 MB" in text


def test_a_failure_that_no_pattern_knows_is_still_shown():
    lines = [*(f"building {word(n)}" for n in range(3000)), "the moon is in the wrong phase", "bye"]
    assert "wrong phase" in digest(lines, "make", exit_code=2).text
    assert digest("no such target\n", "make", exit_code=2).text == "[exit code 2]\nno such target\n"


def test_a_log_with_no_errors_shows_real_lines():
    assert (
        "5000: rows=45999"
        in digest([f"rows={41_000 + n}" for n in range(5000)], "docker logs etl").text
    )


@pytest.mark.parametrize("side", [1500, 262_140, 1_000_000])
def test_a_giant_line_shows_a_window_round_its_error(side):
    text = digest(f"{'é' * (side // 2)} read ECONNRESET at last {'z' * side}", budget=1500).text
    _, window, _ = text.split("[…]")
    assert "read ECONNRESET at last" in window
    assert "\ufffd" not in text


def test_a_table_of_events_keeps_each_kind_of_warning():
    row = "{:<10}{:<10}{:<14}{:<24}{}".format
    rows = [row("4m", "Normal", "Pulled", f"pod/{word(n)}", "Image is present") for n in range(900)]
    for n in range(0, 900, 3):
        rows[n] = row("4m", "Warning", "Unhealthy", f"pod/web-{word(n)}", "Readiness probe failed")
    rows[500] = row("1m", "Warning", "Unhealthy", "pod/pay", 'Error: secret "ledger" not found')
    text = digest(
        [row("LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"), *rows], "kubectl get events"
    ).text
    assert all(part in text for part in ["LAST SEEN", 'secret "ledger" not found', "probe failed"])


def test_the_headline_is_the_error_that_explains_most():
    stray = [f"{clock(1)} ERROR avatars timed out"]
    outage = [*BLOCKS["python"].split("\n"), f"{clock(2)} INFO retrying"] * 30
    assert digest(amid([*stray, *outage]), exit_code=1).headline == "KeyError: 'eu'"


@pytest.mark.parametrize(
    ("text", "exit_code", "headline"),
    [
        ("cc pay.c\npay.c:8: error: no rate\nmake: *** Error 1\n", 2, "pay.c:8: error: no rate"),
        ("looking\nnothing to commit\n\n", 1, "nothing to commit"),
        ("all is well\n", 0, ""),
        ("served in 3 ms\n" * 5000, 0, ""),
    ],
    ids=["error", "ending", "short", "long"],
)
def test_only_a_failure_has_a_headline(text, exit_code, headline):
    assert digest(text, exit_code=exit_code).headline == headline


def test_a_headline_is_short():
    headline = digest("a " * 900 + "error: no rate" + " b" * 900, exit_code=1).headline
    assert len(headline) <= 300 and "error: no rate" in headline


def test_an_error_is_found_among_lines_that_are_all_unlike():
    r = random.Random(1)
    lines = ["".join(r.choices("ghijklmnop=:[](){}, ", k=60)) for _ in range(30_000)]
    lines[20_001] = "ERROR the pool is closed"
    assert layout(digest(lines).text)[0][20_002] == "ERROR the pool is closed"


@pytest.mark.parametrize(
    ("usual", "rare"), [("idle", "failed"), ("bad", "dead"), ("on sda", "on sdb"), ("id", "died")]
)
def test_words_that_look_like_parts_of_hex_ids_tell_lines_apart(usual, rare):
    lines = [f"{clock(n)} volume {n * 7919:08x} {usual} since {n}" for n in range(9000)]
    lines[4000] = lines[4000].replace(usual, rare)
    assert layout(digest(lines).text)[0][4001] == lines[4000]


def test_key_lines_name_each_alarm_once():
    lines = [f"2031-03-04T01:00:{n % 60:02}Z INFO served request {n}" for n in range(3000)]
    for index, user in enumerate(["omar", "li", "ann", "kim", "joy", "sam", "uli"], 1):
        lines[index * 100] = f"2031-03-04T01:00:00Z ERROR web: the avatar store is slow for {user}"
    lines[2000] = "2031-03-04T01:00:00Z WARNING db: the primary has moved"
    digester = Digester()
    digester.feed("\n".join(lines).encode())
    told = [lines[number - 1] for number in digester.finish(1).key_lines]
    assert [line.split()[1] for line in told] == ["ERROR", "WARNING"]
