"""Sorts the outputs of one command into those that are alike, and those that are not."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from truncation.classify.cues import Severity
from truncation.fleet.differences import PeerDifference, commonest
from truncation.fleet.logs import differences_in_logs
from truncation.fleet.peer_output import PeerOutput
from truncation.fleet.records import PeerRecords
from truncation.fleet.states import differences_in_states
from truncation.records.log_format import LogFormat

_KINDS_CAVEAT = "Compared by kinds of line only: their numbers, rates and times were not compared."
_SAMPLE_CAVEAT = "Every line was counted by its kind. Numbers and times are from a sample."
_OVERFLOW_CAVEAT = "There were very many kinds of line: rare routine ones were not compared."


class Member(Struct, frozen=True):
    """One target's output. With no `output` it did not answer, and `ending` says why."""

    name: str
    ending: str  # such as "exit code 0"
    failed: bool = False
    cache_id: str = ""
    output: PeerOutput | None = None
    last_line: int = 0
    target: str = ""  # the pod, where this is the output of one of its containers
    part: str = ""  # that container


class PeerGroup(NamedTuple):
    """Members that differ from the rest in the same way.

    The differences are those of the first member, the most severe first.
    """

    members: list[Member]
    differences: list[PeerDifference]

    @property
    def severity(self) -> Severity:
        worst = self.differences[0].severity if self.differences else Severity.ROUTINE
        return max(worst, Severity.ERROR if self.members[0].failed else Severity.ROUTINE)

    @property
    def is_occasional(self) -> bool:
        """Whether all that sets it apart is an error that comes now and then in many logs."""
        return bool(self.differences) and all(one.is_occasional for one in self.differences)


class Comparison(NamedTuple):
    """The members of a fleet, sorted by how their outputs compare."""

    answered: list[Member]  # a difference's `usual` holds an index into this list
    alike: list[Member]
    different: list[PeerGroup]
    unanswered: list[Member]
    caveat: str

    @property
    def occasional(self) -> list[Member]:
        groups = (group for group in self.different if group.is_occasional)
        return [member for group in groups for member in group.members]


def compare_fleet(
    members: Sequence[Member], formats: Sequence[LogFormat] = (), *, quick: bool = False
) -> Comparison:
    """Sorts members into the usual group, the groups that differ, and those with no answer.

    A `quick` comparison reads no records, and so compares no numbers or times of logs.
    """
    answered = [member for member in members if member.output]
    unanswered = [member for member in members if not member.output]
    outputs = [member.output for member in answered if member.output]
    if not outputs:
        return Comparison([], [], [], unanswered, "")
    differences, caveat = _differences(outputs, None if quick else formats)
    groups: dict[tuple[str, frozenset[object]], PeerGroup] = {}
    ending, _ = commonest(member.ending for member in answered)
    for member, own in zip(answered, differences, strict=True):
        if member.ending != ending or member.failed:
            own = [difference._replace(is_occasional=False) for difference in own]
        own.sort(key=lambda difference: (difference.is_occasional, -difference.severity))
        identities = frozenset(d.identity for d in [d for d in own if not d.is_occasional] or own)
        groups.setdefault((member.ending, identities), PeerGroup([], own)).members.append(member)
    ordered = sorted(
        groups.values(),
        key=lambda group: (group.is_occasional, -group.severity, len(group.members)),
    )
    plain = [group for group in ordered if not group.differences]
    usual = max(plain, key=lambda group: (len(group.members), -group.severity), default=None)
    different = [group for group in ordered if group is not usual]
    return Comparison(answered, usual.members if usual else [], different, unanswered, caveat)


def _differences(
    outputs: list[PeerOutput], formats: Sequence[LogFormat] | None
) -> tuple[list[list[PeerDifference]], str]:
    """Returns each output's differences, and a caveat on how they were found.

    If most are short they are compared line by line, and a long one is set against them all.
    """
    indexes: dict[bool, list[int]] = defaultdict(list)
    for index, output in enumerate(outputs):
        indexes[output.text is not None].append(index)
    if not indexes[False]:
        return differences_in_states(outputs), ""
    records = PeerRecords(outputs, formats) if formats is not None and outputs[1:] else None
    differences = differences_in_logs(outputs, records)
    if len(indexes[True]) > len(indexes[False]):
        short = indexes[True]
        for index, own in zip(
            short, differences_in_states([outputs[p] for p in short]), strict=True
        ):
            differences[index] = [
                f._replace(usual=f.usual and (short[f.usual[0]], f.usual[1])) for f in own
            ]
    if len(outputs) == 1:
        return differences, ""
    caveats = []
    if not (records and records.compared):
        caveats.append(_KINDS_CAVEAT)
    elif any(len(output.sample) < output.lines for output in outputs):
        caveats.append(_SAMPLE_CAVEAT)
    if any(output.overflowed for output in outputs):
        caveats.append(_OVERFLOW_CAVEAT)
    return differences, " ".join(caveats)
