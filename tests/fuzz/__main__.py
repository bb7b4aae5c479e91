"""`python -m tests.fuzz TARGET SECONDS` exits 1 with the smallest input that breaks TARGET.

Inputs are spliced from the strings in the target's own tests, so they grow with those.
"""

import ast
import itertools
import os
import resource
import signal
import tempfile
import time

import click
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS
from tests.support.program import ROOT, clean_environment

PUNCTUATION = [*"\n\r\t\0\x1b '\"`\\$(){}[]<>|&;:,.=*?!#~-+/09é²٣🔥\ufeff\u2028\udcff", "9" * 30]
LONGEST_INPUT = 50_000
SLOWEST_SECONDS = 3  # of processor time, for one input
MOST_BYTES = 2 << 30  # of heap


def texts(pattern):
    """Whole strings, parts of them and odd characters, some repeated, joined."""
    nodes = (n for file in ROOT.glob(pattern) for n in ast.walk(ast.parse(file.read_bytes())))
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    strings = {value for value in values if isinstance(value, str)}
    strings |= {v.decode(errors="surrogateescape") for v in values if isinstance(v, bytes)}
    whole = st.sampled_from(sorted(strings, key=lambda text: (len(text), text)))
    part = st.builds(lambda text, a, n: text[a : a + n], whole, *[st.integers(0, 40)] * 2)
    piece = whole | part | st.sampled_from(PUNCTUATION)
    repeated = st.builds(str.__mul__, piece, st.sampled_from([1] * 12 + [2, 30, 3000]))
    return st.lists(repeated, max_size=8).map(lambda pieces: "".join(pieces)[:LONGEST_INPUT])


def too_slow(*_):
    raise AssertionError(f"took over {SLOWEST_SECONDS} s")


@click.command()
@click.argument("target", type=click.Choice(list(TARGETS)))
@click.argument("seconds", type=float)
def fuzz(target, seconds):
    check, pattern = TARGETS[target]
    tried = itertools.count()

    @settings(max_examples=200, deadline=None, database=None, suppress_health_check=[*HealthCheck])
    @given(texts(pattern), st.integers(0, 5000))
    def some_inputs(text, number):
        next(tried)
        signal.setitimer(signal.ITIMER_PROF, SLOWEST_SECONDS)
        try:
            check(text, number)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, too_slow)
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(clean_environment(home))
        os.chdir(home)
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            some_inputs()
    print(f"{target}: nothing found in {next(tried):,} inputs")


fuzz()
