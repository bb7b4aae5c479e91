"""Gathers the findings and the suspects of an incident, and works out its impact."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from shello.conversation import CommandRecord
from shello.conversation.events import Alerted, Citation, StoredSuspect
from shello.report.document import InlineCode, Phrase, TextSpan
from shello.report.incident import Check, Impact, IncidentFinding

STRONG = 2.5  # a finding of this strength is a sign of trouble
SAME_ONSET_SECONDS = 120
SAME_TROUBLE_SECONDS = 3600  # signs that lie further apart are not taken for one incident
CHRONIC_SECONDS = 24 * 3600
MAX_IMPACT_FINDINGS = 2
MAX_HEADLINE_CHARS = 90

_SPARKLINE = r" ?[▁-█][▁-█· ]*[▁-█]"
_TIME = r"(?:about )?(?:(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d|line \d+|sample \d+)"
_WHEN = rf",?(?: began| came)? (?:at|from|between) {_TIME}(?: (?:to|and) {_TIME})?"
_QUOTED = r'"[^"]*"'
_WILDCARDS = r'(?<![^\s"=])\*( \*)*(?![^\s"])'
_AMOUNTS = rf" \((?:{_QUOTED}|[^()])*\)| ×~?[\d,]+|, as did .*|; .*|{_SPARKLINE}"


def without_times(text: str) -> str:
    """Returns a finding without its times, which are in its output's zone and not in UTC."""
    return re.sub(f"({_QUOTED})|{_WHEN}", r"\1", text)


def topic_of(text: str) -> str:
    """Returns a finding without its times and counts, such as `503s on /checkout`."""
    return re.sub(f"({_QUOTED})|{_WHEN}|{_AMOUNTS}", r"\1", text)


def headline_of(suspect: StoredSuspect) -> str:
    """Returns a suspect's name, and as many clauses of its first reason as are short."""
    reason = re.sub(rf"({_QUOTED})|; .*| \([^()]*\)", r"\1", suspect.reason)
    while len(reason) > MAX_HEADLINE_CHARS and ": " in reason:
        reason = reason.rpartition(": ")[0]
    opens_with_verb = re.match(r"(is|has|was|cannot|does|keeps|fails) ", reason)
    return f"{suspect.name}{' ' if opens_with_verb else ': '}{reason}"


def findings_of(commands: Iterable[CommandRecord]) -> list[IncidentFinding]:
    """Returns the findings, the strongest first. One that was seen again is told as last seen."""
    by_topic: dict[str, list[IncidentFinding]] = {}
    for finding in (one for command in commands for one in _findings_in(command)):
        topic = re.sub(r"(?<!\S)[\d.,]*\d(?=[ %×/]|$)", "", topic_of(finding.text))
        others = (one for one in by_topic.get(topic, ()) if not _is_same_onset(one, finding))
        by_topic[topic] = [*others, finding]
    found = (one for alike in by_topic.values() for one in alike)
    return sorted(found, key=lambda one: -one.strength)


def _findings_in(command: CommandRecord) -> Iterator[IncidentFinding]:
    started, finished = command
    for one in finished.findings if finished else ():
        assert finished
        quoted = re.search(rf"(?m)^{one.line}[:-] (.*)", finished.evidence.text)
        citation = Citation(started.cache_id, one.line, one.line, (quoted[1],) if quoted else ())
        text = re.sub(_SPARKLINE, "", one.text) if one.series else one.text
        if one.series:
            one = replace(one, series=replace(one.series, label=_with_ellipses(one.series.label)))
        # An onset after it was read is by another clock or zone, and so cannot be placed.
        if one.began and one.began > finished.at + SAME_ONSET_SECONDS:
            one = replace(one, began=None, ended=None)
        yield IncidentFinding(
            _with_ellipses(text),
            started.command,
            finished.at,
            citation,
            one.strength,
            one.began,
            one.ended,
            one.series,
        )


def _with_ellipses(text: str) -> str:
    """Returns a finding with `…` where its message varies, as few readers know a pattern's `*`."""
    return re.sub(_QUOTED, lambda quoted: re.sub(_WILDCARDS, "…", quoted[0]), text)


def _is_same_onset(one: IncidentFinding, other: IncidentFinding) -> bool:
    if one.began is None or other.began is None:
        return one.began == other.began and one.command == other.command
    return abs(one.began - other.began) <= SAME_ONSET_SECONDS


def suspects_of(commands: Iterable[CommandRecord], changed_at: float) -> list[StoredSuspect]:
    """Returns the suspects of the last triage before the first change, then any new ones.

    What a triage sees after a fix is no longer what broke.
    """
    found = [end for _, end in commands if end and end.suspects]
    before = [end for end in found if end.at < changed_at]
    suspects: dict[tuple[str, str], StoredSuspect] = {}
    for end in [*reversed(before), *found[len(before) :]]:
        for suspect in end.suspects:
            suspects.setdefault((suspect.kind, suspect.name), suspect)
    return list(suspects.values())


class _Sign(NamedTuple):
    began: float
    last_seen: float
    phrase: Phrase


def impact_of(
    checks: Sequence[Check],
    alerts: Sequence[Alerted],
    findings: Sequence[IncidentFinding],
    suspects: Sequence[StoredSuspect],
) -> Impact | None:
    """Returns the window around the surest sign of trouble, if any sign has a time."""
    strong = [one for one in findings if one.strength >= STRONG and one.began]
    signs = [*map(_sign_of_alert, alerts), *_signs_of_checks(checks), *map(_sign_of, strong)]
    unended: list[tuple[float, Phrase]] = [
        (one.began, [TextSpan(without_times(one.text)), one.citation])
        for one in strong
        if one.began and not one.ended
    ]
    for top in suspects[:1]:
        if since := top.since:
            phrase: Phrase = [TextSpan(f"trouble in {top.name}"), *top.citations[:1]]
            unended.append((since, phrase))
            if not signs or signs[0].began - since < CHRONIC_SECONDS:
                signs.append(_Sign(since, max(since, signs[0].began if signs else 0), phrase))
    if not signs:
        return None
    strong = [one for one in strong if _are_close(_sign_of(one), signs[0])]
    first = min((one for one in signs if _are_close(one, signs[0])), key=lambda one: one.began)
    ended, last_sign = _end(checks, strong, last_onset(alerts, strong))
    ended = ended if ended and ended >= first.began else None
    earlier = next((one for one in unended if one[0] < first.began), None)
    sizes = strong[:MAX_IMPACT_FINDINGS]
    return Impact(first.began, first.phrase, ended, last_sign, sizes, earlier)


def untimed_signs(findings: Sequence[IncidentFinding]) -> list[IncidentFinding]:
    return [one for one in findings if one.strength >= STRONG and not one.began][:1]


def last_onset(alerts: Sequence[Alerted], findings: Sequence[IncidentFinding]) -> float:
    """Returns when the latest trouble began, of those that are not known to have ended."""
    going = (one for one in findings if one.strength >= STRONG and not one.ended)
    onsets = (min(one.began or 0, one.read_at) for one in going)
    return max([0, *onsets, *(min(one.since, one.at) for one in alerts)])


def _end(
    checks: Sequence[Check], strong: Sequence[IncidentFinding], onset: float
) -> tuple[float | None, str]:
    """Returns the end that the outputs show, or else the time when the checks passed again."""
    recovered = max((check.passing_since or 0 for check in checks), default=0)
    if any(not one.passed and (one.is_named or one.at > recovered) for one in checks):
        return None, ""
    if strong and all(one.ended for one in strong):
        last = max(strong, key=lambda one: one.ended or 0)
        failed = max((check.first_failed or 0 for check in checks), default=0)
        if last.ended and last.ended >= max(failed, onset):
            return last.ended, f"when it ended in {last.citation.cache_id}"
    return (recovered, "when the check passed again") if recovered > onset else (None, "")


def _sign_of_alert(alert: Alerted) -> _Sign:
    return _Sign(alert.since, alert.at, [TextSpan(f"the alert {alert.name} fired")])


def _signs_of_checks(checks: Sequence[Check]) -> Iterator[_Sign]:
    for check in reversed(checks):
        if check.first_failed:
            phrase = InlineCode(check.command), TextSpan("failed, so it may have begun earlier")
            yield _Sign(check.first_failed, check.passing_since or check.at, phrase)


def _sign_of(finding: IncidentFinding) -> _Sign:
    began = finding.began or 0
    last_seen = finding.ended or (finding.series.end if finding.series else began)
    return _Sign(began, last_seen, [TextSpan(topic_of(finding.text)), finding.citation])


def _are_close(one: _Sign, other: _Sign) -> bool:
    apart = max(one.began, other.began) - min(one.last_seen, other.last_seen)
    return apart <= SAME_TROUBLE_SECONDS
