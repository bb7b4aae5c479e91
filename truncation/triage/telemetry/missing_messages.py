"""Finds messages that the baseline has and the logs lack, as when code returns or raises early."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from truncation.compare.significance import Share
from truncation.group.kinds import Words
from truncation.series.stats import mean
from truncation.text.wording import percent
from truncation.triage.observations import ODD, Subject
from truncation.triage.telemetry.error_wording import said
from truncation.triage.telemetry.log_problems import Symptom
from truncation.triage.telemetry.log_summary import LogSummary

_MIN_PAIRS, _MAX_SECONDS_APART = 20, 2.0  # for two messages to be steps of one request
_MIN_SKIPPED, _MIN_SKIPPED_SHARE = 8, 0.2
_GONE, _SKIPPED = ODD + 0.2, ODD + 0.3  # strengths

Logs = Mapping[Subject, Sequence[LogSummary]]


class _Message(NamedTuple):
    """One kind of message of one subject, in all of its replicas."""

    subject: Subject
    kind: Words
    places: list[tuple[LogSummary, list[int]]]

    @property
    def size(self) -> int:
        return sum(len(lines) for _, lines in self.places)

    @property
    def text(self) -> str:
        log, lines = self.places[0]
        return said(log.message_at(lines[0]))

    def times(self) -> list[float]:
        return sorted(time for log, lines in self.places for time in log.times_at(lines))


def missing_messages(logs: Logs, baseline: Logs) -> dict[Subject, Symptom]:
    shared = [subject for subject in logs if subject in baseline]
    now = {one: _messages(one, logs[one]) for one in shared}
    usual = {one: _messages(one, baseline[one]) for one in shared}
    found = {one: gone for one in shared if (gone := _gone(now[one], usual[one], logs[one][0]))}
    counted = [
        one for one in shared if all(n.has_all_messages for n in (*logs[one], *baseline[one]))
    ]
    for steps in _requests([message for one in counted for message in usual[one].values()]):
        for before, step in pairwise(steps):
            earlier = now[before.subject].get(before.kind)
            later = now[step.subject].get(step.kind, step._replace(places=[]))
            if earlier and (symptom := _skipped(earlier, later, step)):
                found[step.subject] = symptom
                break  # the later steps are missing for the same reason
    return found


def _messages(subject: Subject, logs: Sequence[LogSummary]) -> dict[Words, _Message]:
    places = defaultdict(list)
    for log in logs:
        for kind, lines in log.messages.items():
            places[kind].append((log, lines))
    return {kind: _Message(subject, kind, own) for kind, own in places.items()}


def _gone(
    now: dict[Words, _Message], usual: dict[Words, _Message], log: LogSummary
) -> Symptom | None:
    """Returns a common message that is gone, while the subject's other messages go on."""
    total, sizes = sum(one.size for one in now.values()), {k: v.size for k, v in usual.items()}
    if 2 * sum(one.size for kind, one in now.items() if kind in usual) <= total:
        return None  # it does other work now
    for kind, size in Counter(sizes).most_common():
        share = Share(size, sum(sizes.values()))
        if kind not in now and share.exceeds(Share(0, total), 1):
            reason = f"it no longer logs {usual[kind].text}"
            reason += f" ({percent(share.rate)} of its lines in the baseline)"
            return Symptom(reason, log.quote(log.lines, log.text_at(log.lines)), _GONE)
    return None


def _requests(messages: list[_Message]) -> Iterator[list[_Message]]:
    """Yields messages that come equally often and at the same moments, in the order they come."""
    by_size = defaultdict(list)
    for message in messages:
        by_size[message.size].append(message)
    for size, alike in by_size.items():
        if size < _MIN_PAIRS or len(alike) < 2:
            continue
        timed = [(times, one) for one in alike if len(times := one.times()) == size]
        groups: list[tuple[list[float], list[_Message]]] = []
        for times, message in sorted(timed, key=lambda pair: mean(pair[0])):
            if steps := next((own for first, own in groups if _coincide(first, times)), None):
                steps.append(message)
            else:
                groups.append((times, [message]))
        yield from (steps for _, steps in groups)


def _coincide(first: list[float], second: list[float]) -> bool:
    return all(abs(a - b) <= _MAX_SECONDS_APART for a, b in zip(first, second, strict=True))


def _skipped(earlier: _Message, later: _Message, usual: _Message) -> Symptom | None:
    if earlier.size - later.size < max(_MIN_SKIPPED, _MIN_SKIPPED_SHARE * earlier.size):
        return None
    whose = "its" if earlier.subject == later.subject else f"{earlier.subject.name}'s"
    log, lines = earlier.places[0]
    return Symptom(
        f"it logs {usual.text} only {later.size:,} times for {earlier.size:,} of {whose}"
        f" {earlier.text}, which it always follows in the baseline",
        log.quote(lines[-1], log.text_at(lines[-1])),
        _SKIPPED,
    )
