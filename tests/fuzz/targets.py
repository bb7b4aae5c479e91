"""What must hold for any text. `number` picks among forms, and where a stream is cut."""

import contextlib
import functools
import os
import random
import re

from shello.commands.registry import SLASH_COMMANDS
from shello.errors import ShelloError
from shello.paths import private_dir
from shello.repl.routing import Router
from shello.settings import load_settings
from shello.shell import ShellState
from shello.shell.terminal.stream import OutputChunk, StreamParser, keys_as_text
from tests.fuzz import evidence, outputs
from tests.fuzz.source_replies import source_reply
from tests.support.sql_examples import CLIENTS, examples, piped
from truncation import Digester, OutputCache, QueryError, look_up
from trust import CommandContext, Gate, Masker

MASKER = Masker(b"k" * 32)
GATE = Gate()


def raw(text):
    return text.encode(errors="surrogatepass")


def terminal(text, number):
    def parse(*chunks):
        parser = StreamParser("n0nce")
        events = [event for chunk in chunks for event in parser.feed(chunk)] + [*parser.finish()]
        kept = b"".join(event.kept for event in events if isinstance(event, OutputChunk))
        return kept, [event for event in events if not isinstance(event, OutputChunk)]

    data = raw(text).replace(b"#", b"\x1b]133;D;7;0;n0nce\a")
    cut = number % (len(data) + 1)
    assert parse(data) == parse(data[:cut], data[cut:])
    assert "\x1b" not in keys_as_text(data)


def digest(text, number):
    digester = Digester(("", "pytest", "kubectl get pods", "ls")[number % 4], budget=number)
    digester.feed(raw(text))
    made = digester.finish(number % 3).text
    assert len(made) <= number
    assert b"\x1b" not in made.encode()


@functools.cache
def cached_log():
    cache = OutputCache(private_dir("cache"))
    with cache.writer("fuzz") as writer:
        writer.write(b"".join(b"2027-01-02T03:%02d:00Z line\n" % minute for minute in range(60)))
    return cache.open("fuzz", writer.id)


def ranges(text, number):
    for name in ("lines", "since", "until", "grep"):
        with contextlib.suppress(QueryError):
            assert len(look_up(cached_log(), budget=number, **{name: text}).text) <= number


def gate(text, number):
    """The text is judged, and never run."""
    shell = ("bash", "bash", "powershell", "cmd")[number % 4]
    GATE.decide(GATE.judge(text, CommandContext(os.getcwd(), dict(os.environ), shell)))


def sql(text, number):
    """The text, and examples with their words mixed up, are judged and never run."""
    dialect, chance = list(CLIENTS)[number % 3], random.Random(f"{number}{text!a}")
    known = [re.findall(r"\w+ ?|'[^']*'|\W", sql) for sql in examples(dialect, "auto")]
    mixed = []
    for words in map(list, chance.sample(known, 10)):
        for other in chance.sample([*known, [text]], chance.randint(1, 2)):
            at, start = chance.randrange(len(words) + 1), chance.randrange(len(other))
            words[at : at + chance.randint(0, 3)] = other[start : start + chance.randint(0, 5)]
        mixed.append("".join(words))
    for statement in (text, f"select {text}", *mixed):
        GATE.judge(piped(dialect, statement))
        assert GATE.judge(piped(dialect, f"{statement}\n;delete from users where 1")).level


def mask(text, number):
    def streamed(*chunks):
        stream = MASKER.stream()
        return b"".join(map(stream.feed, chunks)) + stream.finish()

    MASKER.mask(text)
    data = text.encode(errors="replace")
    cut = number % (len(data) + 1)
    assert streamed(data) == streamed(data[:cut], data[cut:])
    assert streamed(data).count(b"\n") == data.count(b"\n")


def router(text, number):
    lanes = Router(ShellState.inherit(), lambda _: frozenset({"cd", "echo"}), SLASH_COMMANDS)
    lanes.route(text, answering=bool(number % 2))


def settings(text, number):
    file = private_dir() / ("user-settings.yml", "user-settings.json")[number % 2]
    file.write_bytes(raw(text))
    try:
        with contextlib.suppress(ShelloError):
            loaded = load_settings()
            Gate(loaded.trust_policy())
            loaded.digest_policy()
            loaded.endpoint()
    finally:
        file.unlink()


TARGETS = {
    "terminal": (terminal, "tests/shello/shell/terminal/test_stream.py"),
    "digest": (digest, "tests/truncation/s*/test_*.py"),
    "ranges": (ranges, "tests/truncation/lookup/test_*.py"),
    "gate": (gate, "tests/trust/gate/test_*.py"),
    "sql": (sql, "tests/trust/gate/test_sql*.py"),
    "mask": (mask, "tests/trust/masking/test_*.py"),
    "router": (router, "tests/shello/repl/test_routing.py"),
    "sources": (source_reply, "tests/shello/sources/test_*.py"),
    "settings": (settings, "tests/shello/settings/**/test_*.py"),
    "logs": (outputs.log, "tests/truncation/records/test_*.py"),
    "own-formats": (outputs.own_format, "tests/truncation/records/test_*.py"),
    "dumps": (outputs.dump, "tests/truncation/dumps/test_*.py"),
    "metrics": (outputs.metrics, "tests/truncation/metrics/test_*.py"),
    "describe": (evidence.described, "tests/truncation/triage/kubernetes/test_*.py"),
    "manifests": (evidence.manifests, "tests/truncation/triage/kubernetes/test_*.py"),
    "host": (evidence.host, "tests/truncation/triage/host/test_*.py"),
    "telemetry": (evidence.telemetry, "tests/truncation/triage/telemetry/test_*.py"),
    "archives": (evidence.archive, "tests/e2e/test_inputs.py"),
}
