import pytest

from shello.triage.probes import shipped_probes
from trust import CommandContext, Gate, Level

FILLED = {"{scope}": "--namespace=shop", "{namespace}": "shop", "{pod}": "a", "{container}": "b"}
PROBES = [*shipped_probes("cluster"), *shipped_probes("host")]


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_a_shipped_probe_is_a_read_that_runs_unasked_and_ends(probe):
    for line in filter(None, (probe.command, probe.when)):
        for placeholder, value in FILLED.items():
            line = line.replace(placeholder, value)
        verdict = Gate().judge(line, CommandContext(known_hosts=frozenset()))
        assert verdict.level is Level.AUTO, verdict.reason
        assert not (verdict.changes or verdict.follows or verdict.reads_credentials)


@pytest.mark.parametrize("target", ["cluster", "host"])
def test_no_two_probes_share_a_name(target):
    names = [probe.name for probe in shipped_probes(target)]
    assert len(set(names)) == len(names)
