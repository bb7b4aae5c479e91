"""Loads the probes: the reads that triage gathers its evidence with."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from shello.settings import Settings
from shello.settings.schema import PROBE_SECONDS, ProbeTarget


class Probe(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[probe]]` of cluster.toml or host.toml, or one entry of the setting `probes`."""

    name: str  # what it reads, as it stands under "Not looked at"
    command: str  # a shell line
    timeout: float = PROBE_SECONDS
    when: str = ""  # a shell test: where it fails, the probe does not apply and is not named
    exit_codes: tuple[int, ...] = (0,)  # after which the output counts
    each: Literal["", "container", "restarted container"] = ""  # of the pods that are chosen
    is_own: bool = False  # it is from the settings


class _ProbeFile(Struct, forbid_unknown_fields=True):
    probe: tuple[Probe, ...]


@cache
def shipped_probes(target: ProbeTarget) -> tuple[Probe, ...]:
    data = Path(__file__).with_name(f"{target}.toml").read_bytes()
    return msgspec.toml.decode(data, type=_ProbeFile).probe


def probes_for(target: ProbeTarget, settings: Settings) -> list[Probe]:
    """Returns the shipped probes and the user's. One of the user's replaces its namesake."""
    own = (
        Probe(name, probe.command, probe.timeout, probe.when, probe.exit_codes, is_own=True)
        for name, probe in settings.probes.items()
        if probe.target == target
    )
    return list({probe.name: probe for probe in (*shipped_probes(target), *own)}.values())
