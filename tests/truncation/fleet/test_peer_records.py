import re
from itertools import cycle

import pytest

from tests.support import fleet_logs
from tests.support.differences import text_of
from tests.support.service_logs import LAYOUTS, service_log
from truncation import OutputCache
from truncation.fleet import MaskedOutputs, Member, PeerReader, compare_fleet, digest_fleet

FAULTS = [
    ("slow", 0, r"has duration.* \d+× higher \(median"),
    ("slow", 0.6, r"× higher from (about )?02:1[78]"),
    ("slow route", 0, "× higher for one path"),
    ("errors", 0.6, r"has errors from (about )?02:1[89]"),
    ("refusals", 0, "401"),
    ("surge", 0, r"logs \d+ records a minute \(usual: "),
    ("slump", 0, r"has \d\d lines \(usual: "),
    ("gap", 0.5, "was silent from 02:14:.. to 02:18"),
]


@pytest.fixture
def digest_of(tmp_path):
    cache = OutputCache(tmp_path)

    def digest(logs, peers=1):
        members = []
        for number, log in enumerate(logs):
            data = log if isinstance(log, bytes) else text_of(log).encode()
            reader = PeerReader(f"web-{number}", peers)
            reader.feed(data)
            with cache.writer("c") as writer:
                writer.write(data)
            output = reader.finish()
            members.append(Member(output.name, "done", False, writer.id, output, output.lines))
        sources = MaskedOutputs(lambda cache_id: cache.open("c", cache_id))
        return digest_fleet(compare_fleet(members), sources, budget=8000, noun="pod").text

    return digest


def healthy(layout, count=3):
    return [service_log("", layout, seed=seed, count=600) for seed in range(count)]


def different_in(text):
    return text.partition("\nDifferent")[2]


@pytest.mark.parametrize(("case", "layout"), list(zip(FAULTS, cycle(LAYOUTS))))
def test_the_odd_peer_is_named_with_how_and_when(digest_of, case, layout):
    fault, onset, words = case
    odd = service_log(fault, layout, seed=9, count=600, onset=onset)
    text = digest_of([*healthy(layout), odd])
    assert re.search(rf"web-3 \(cmd_004\)\n(  .*\n)*  .*{words}", different_in(text)), text


def test_a_peer_that_stopped_early(digest_of):
    logs = healthy("logfmt", 4)
    text = digest_of([*logs[:3], logs[3][:400]])
    assert re.search(r"stopped at 02:\S+, \d+ min before the rest, after \[cmd_004:400\]", text)


def test_a_small_sample_still_shows_a_slow_peer_and_cites_its_true_line(digest_of):
    logs = [fleet_logs.service_log(seed, slowness=3 if seed == 2 else 1) for seed in range(8)]
    text = digest_of(logs, peers=1000)
    assert text.startswith("7 of 8 pods alike, 1 different.\nEvery line was counted")
    number, line = re.search(r"as in \[cmd_003:(\d+)\] (.*)", text).groups()
    assert logs[2].decode().split("\n")[int(number) - 1] == line


def test_an_occasional_error_is_neither_alike_nor_an_alarm(digest_of):
    error = "ERROR the ledger refused a write"
    logs = [fleet_logs.service_log(n, 300, errors=0, odd=error * (n > 5)) for n in range(10)]
    text = digest_of(logs)
    assert text.startswith("6 of 10 pods alike, 4 with an occasional error.")
    assert re.search(rf"With an occasional error \(4\).*\n.*{error}", text)
    logs[1:6] = logs[6:7] * 5
    assert re.search(rf"9 of these have errors like .*{error}", digest_of(logs))


def test_what_could_not_be_compared_is_said(digest_of):
    logs = [[f"step {n} of the job, took {ms}" for n in range(9000)] for ms in (1, 1, 900)]
    assert "were not compared" in digest_of(logs)
