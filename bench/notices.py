"""How soon a failing check is posted to a webhook on loopback, and what waiting for news costs."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from bench.harness import Row, best_times, print_rows, sandbox
from shello.conversation import Store, events
from shello.jobs.feed import JobFeed
from tests.support.channels import ChannelServer, end_processes_of, settings_for
from tests.support.program import Program


def _delay(home: Path, hook: ChannelServer, flag: str, word: str) -> float:
    """Returns the best time from the check's starting to fail until the webhook has been told."""
    best = float("inf")
    for _ in range(2):  # a third round would be flapping
        time.sleep(1.5)
        hook.messages.clear()
        start = time.perf_counter()
        (home / flag).touch()
        hook.wait_for(word)
        best = min(best, time.perf_counter() - start)
        (home / flag).unlink()
    return best


def _idle_feed(store: Store, name: str, runs: int) -> JobFeed:
    started = [events.CommandStarted(f"cmd_{n:03}", "true", "/", "user") for n in range(runs)]
    store.append(name, 0, [events.JobSet("watch", "/"), *started], leased=True)
    store.followers.follow(name, 1)
    return JobFeed(store, adopts=True)


def measure() -> Iterator[Row]:
    with sandbox() as (home, env), ChannelServer() as hook:
        shello = Program(env, home)
        shello.write_settings(settings_for(team=hook))
        shello.run(stdin="/watch --every 0.1 test ! -e a &\n")
        ours = _delay(home, hook, "a", "Failing")
        end_processes_of(home)
        post = f"""curl -s --json '{{"text": "down"}}' {hook.url}"""
        loop = f"while sleep 0.1; do test ! -e b || {post}; done"
        with subprocess.Popen(["sh", "-c", loop], cwd=home, env=env) as peer:
            theirs = _delay(home, hook, "b", "down")
            peer.kill()
        yield Row("From a failure to the webhook", ours, "a shell loop with curl", theirs)

    looks = []
    for runs in 1_000, 10_000:
        with sandbox() as (_, env), patch.dict(os.environ, env):
            looks += best_times(_idle_feed(Store(), "job", runs).has_news, rounds=20)
    yield Row(
        "The prompt's look at a job of 10,000 quiet runs", looks[1], "1,000", looks[0], "≤ 10×"
    )


if __name__ == "__main__":
    print_rows(measure())
