"""The live page: a 1 GB output in its viewer, and how soon Chromium shows an event.

An event's delay is the worst of ten, from the start of its write to its text being on the page.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from bench.report import LINES, STORE, write_log
from tests.support.web import WebProcess, all_lines, chromium, lines_reply

COPIES = 10
APPEND = """
import sys, time
from shello.conversation import Store, events as e

store = Store()
for line in sys.stdin:
    name, text = line.split()
    print(time.time(), flush=True)
    store.append(name, store.length(name), [e.Asked(text, "/")])
"""
SHOWN = "text => document.querySelector('.timeline').textContent.includes(text) && Date.now()"


def measure() -> Iterator[Row]:
    yield from _delays()
    yield from _large_output()


def _delays() -> Iterator[Row]:
    with sandbox() as (_, env), chromium() as browser:
        subprocess.run([sys.executable, "-c", STORE], env=env, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            WebProcess(env, "--no-open") as web,
            subprocess.Popen([sys.executable, "-c", APPEND], env=env, **pipes) as writer,
        ):
            page = browser.new_page()
            for turns in 200, 2000:
                page.goto(f"{web.home}/{turns}x")
                delays = []
                for n in range(10):
                    time.sleep(0.5 + n / 30)  # at every phase of the page's polling
                    print(f"{turns}x event{n}", file=writer.stdin, flush=True)
                    written = float(writer.stdout.readline())
                    shown = page.wait_for_function(SHOWN, arg=f"event{n}").json_value() / 1000
                    delays.append(shown - written)
                report = command(f"shello report {turns}x -o report.html", env)
                (theirs,) = best_times(report, rounds=2)
                case = f"An event shows, after {turns:,} questions"
                yield Row(case, max(delays), "shello report", theirs, "under 1 s")


def _large_output() -> Iterator[Row]:
    with sandbox() as (home, env):
        write_log(home / "part", seed=1)
        (home / ".shello_cli").mkdir(mode=0o700)
        (home / ".shello_cli/user-settings.yml").write_text("cache_limit_mb: 1000\n")
        command(f"for n in $(seq {COPIES}); do cat part; done > log; gzip -1k log", env)()
        command("echo cat log | shello", env)()
        middle = LINES * COPIES // 2
        with WebProcess(env, "latest", "--no-open") as web:
            ours, theirs = best_times(
                lambda: lines_reply(web.link, "cmd_001", start=middle),
                command(f"zcat log.gz | head -{middle + 99} | tail -100", env),
                rounds=2,
            )
            yield Row("A masked line in context, in 1 GB", ours, "zcat, head, tail", theirs)
            ours, theirs = best_times(
                lambda: all_lines(web.link, "cmd_001", find="no such words"),
                command("! zgrep -i 'no such words' log.gz", env),
                rounds=1,
            )
            yield Row("Search all of 1 GB, masked", ours, "zgrep -i", theirs)
            window = {"since": 1798855200, "until": 1798855259}
            awk = command("""zcat log.gz | awk '$1 ~ /^2027-01-02T02:00/'""", env)

            def read_window() -> None:
                while not json.loads(lines_reply(web.link, "cmd_001", **window).text)["lines"]:
                    pass

            first, theirs = best_times(read_window, awk, rounds=1)
            yield Row("The first window on 1 GB", first, "zcat, awk", theirs)
            window["since"] += 1
            (later,) = best_times(read_window, rounds=1)
            yield Row("A later window", later, "zcat, awk", theirs)


if __name__ == "__main__":
    print_rows(measure())
