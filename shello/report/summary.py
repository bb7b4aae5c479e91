"""Words the opening of a report: status, impact, cause, what was done, and the check."""

from collections.abc import Iterator

from shello.conversation import CommandRecord
from shello.report.document import (
    Block,
    Facts,
    InlineCode,
    ModelMarkdown,
    Paragraph,
    Phrase,
    PhrasePart,
    TextSpan,
)
from shello.report.findings import untimed_signs, without_times
from shello.report.incident import Check, Incident, IncidentAction
from shello.report.timeline import result_of, targets_of
from shello.report.wording import TimeFormat, quiet
from shello.text import clip, counted, one_line
from truncation.text.wording import span_of

MAX_CAUSE_CHARS = 700
MAX_ACTIONS, MAX_CHECKS = 5, 3
MAX_COMMAND_CHARS = 200
_APPROVALS = {
    "approved": ", with approval",
    "edited": ", as the user edited it",
    "unasked": ", without asking",
}


def summary_of(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    yield Facts(
        [
            ("Status", [Paragraph(_status(incident, when))]),
            ("Impact", list(map(Paragraph, _impact(incident, when)))),
            ("Cause", list(_cause(incident, when))),
            ("Done", list(map(Paragraph, _done(incident, when)))),
            ("Check", list(map(Paragraph, _checks(incident, when)))),
        ]
    )
    if (draft := incident.draft) and draft.answer:
        by = f"by {draft.answer.model}, from the record up to {when(draft.opening.at)}."
        yield Paragraph(
            [TextSpan("Draft summary", "doubt"), quiet(f"{by} Only its citations were checked.")]
        )
        if any(e.at > draft.answer.at and e.kind != "routine" for e in incident.timeline):
            yield Paragraph([TextSpan("More has happened since it was written.", "doubt")])
        yield ModelMarkdown(draft.answer.message.text, draft.citations)
        for doubted in (one for one in draft.citations if one.doubt):
            yield Paragraph([doubted, TextSpan("unverified:", "doubt"), TextSpan(doubted.doubt)])


def _status(incident: Incident, when: TimeFormat) -> Phrase:
    checks, changed = incident.checks, incident.changed or 0
    failing = [check for check in checks if not check.passed]
    match incident.status:
        case "recovered":
            at = max(check.passing_since or 0 for check in checks)
            return TextSpan("Recovered", "good"), TextSpan(f"by {when(at)} UTC.")
        case "passing":
            words = "It was never seen to fail, so this does not show a recovery."
            return TextSpan("The check passes.", "good"), TextSpan(words)
        case "failing":
            words = f"at the last check on record, {when(failing[-1].at)} UTC."
            return TextSpan("Still failing", "bad"), TextSpan(words)
    if not checks:
        why = "No check is on record."
    elif checks[-1].at < changed:
        why = "No check is on record since the last change."
    elif any(check.is_named for check in failing):
        why = "A check that failed has no result since the last change."
    else:
        why = "There was new trouble after the last check."
    return TextSpan("Unknown.", "doubt"), TextSpan(why)


def _impact(incident: Incident, when: TimeFormat) -> Iterator[Phrase]:
    impact = incident.impact
    sizes = (impact and impact.findings) or untimed_signs(incident.findings)
    if not impact:
        yield (
            TextSpan("Window unknown.", "doubt"),
            TextSpan("The record gives the trouble no time."),
        )
        yield from ((TextSpan(one.text), one.citation) for one in sizes)
        return
    if impact.ended:
        length = span_of(max(1, round(impact.ended - impact.began)))
        window = f"from {when(impact.began)} to {when(impact.ended)} UTC"
        yield [TextSpan(f"{length} on record: {window}, {impact.last_sign}.")]
    else:
        yield [TextSpan(f"From {when(impact.began)} UTC, with no end on record.")]
    if impact.earlier:
        since, what = impact.earlier
        lead = TextSpan("It may be much longer.", "doubt")
        yield lead, TextSpan(f"Since {when(since)}, and not seen to end:"), *what
    for one in sizes:
        seen = min(one.series.end, one.read_at) if one.series and one.began else None
        so_far = quiet(f"as of {when(seen)}" if seen and not one.ended else "")
        yield TextSpan(without_times(one.text)), so_far, one.citation
    if effects := incident.suspects and incident.suspects[0].effects:
        yield [TextSpan(f"Also affected, by the triage: {one_line(', '.join(effects), 300)}.")]
    if not (sizes or impact.earlier):
        yield [TextSpan("The record does not show how many requests or users it hit.")]
    if not any(one.citation in impact.first_sign for one in impact.findings):
        yield quiet("First sign:"), *map(_quieted, impact.first_sign)


def _quieted(part: PhrasePart) -> PhrasePart:
    return quiet(part.text) if isinstance(part, TextSpan) else part


def _cause(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    cause = incident.cause
    if cause and cause.answer:
        yield ModelMarkdown(_opening_of(cause.answer.message.text), cause.citations)
        doubted = sum(bool(one.doubt) for one in cause.citations)
        if doubted or not cause.citations:
            caveat = f"It has {counted(doubted, 'unverified citation')}."
            note = TextSpan(caveat if doubted else "It cites no evidence.", "doubt")
        else:
            note = quiet("The lines that it cites were checked, and not its reasoning.")
        yield Paragraph([quiet(f"In the words of {cause.answer.model}."), note])
    for top in incident.suspects[:1]:
        words = TextSpan(f"First suspect of the triage: {top.name} ({top.kind}): {top.reason}")
        lead = TextSpan("" if cause else "Not established.", "doubt")
        yield Paragraph([lead, words, *top.citations[:1]])
        if change := top.change:
            words = TextSpan(f"Just before, at {when(change.at)}: {change.text}")
            yield Paragraph([words, *change.citations[:1]])
    if not (cause or incident.suspects):
        yield Paragraph([TextSpan("Unknown.", "doubt"), TextSpan("The record names none.")])


def _opening_of(answer: str) -> str:
    """Returns an answer up to the end of its first paragraph that is no heading or lead-in."""
    kept = []
    for paragraph in answer.strip().split("\n\n"):
        kept.append(paragraph)
        is_heading = "\n" not in paragraph and paragraph.startswith("#")
        if not (is_heading or paragraph.rstrip("* ").endswith(":") or len(paragraph.split()) < 4):
            break
    return clip("\n\n".join(kept), MAX_CAUSE_CHARS)


def _done(incident: Incident, when: TimeFormat) -> Iterator[Phrase]:
    changes = [action for action in incident.actions if action.is_certain]
    others = [action for action in incident.actions if not action.is_certain]
    if len(changes) > MAX_ACTIONS:
        yield [quiet(f"{counted(len(changes) - MAX_ACTIONS, 'earlier change')}, and then:")]
    for action in changes[-MAX_ACTIONS:]:
        yield quiet(when(action.at)), *_action(action)
    if others:
        lead = "" if changes else "No known change. "
        yield [TextSpan(f"{lead}{counted(len(others), 'command')} of unknown effect ran:")]
        for action in others[-max(1, MAX_ACTIONS - len(changes)) :]:
            yield quiet(when(action.at)), *_action(action)
    if not incident.actions:
        yield [TextSpan("No change is on record.")]
    for job in incident.lost_jobs:
        yield [TextSpan(f"Job {job} has been deleted, so what it did is unknown.", "doubt")]


def _action(action: IncidentAction) -> Phrase:
    leave = "" if action.who == "user" else _APPROVALS.get(action.approval or "", "")
    by = quiet(f"by {'the ' * (action.who in ('user', 'model'))}{action.who}{leave}")
    if not isinstance(what := action.what, CommandRecord):
        verb = TextSpan("Created" if what.created else "Edited")
        return verb, InlineCode(what.path), by, TextSpan("undone since" * action.is_undone, "doubt")
    command = InlineCode(one_line(what.started.command, MAX_COMMAND_CHARS))
    targets = ", ".join(targets_of(what.started))
    where = quiet(f"on {targets}" * bool(targets))
    passed = what.finished and what.finished.passed
    return command, where, by, TextSpan("") if passed else result_of(what)


def _checks(incident: Incident, when: TimeFormat) -> Iterator[Phrase]:
    changed = incident.changed or 0
    by_weight = sorted(incident.checks, key=lambda one: (not one.passed, bool(one.first_failed)))
    for check in reversed(by_weight[-MAX_CHECKS:]):
        yield InlineCode(one_line(check.command, MAX_COMMAND_CHARS)), *_result(check, changed, when)
    if not incident.checks:
        yield [TextSpan("None is on record.")]


def _result(check: Check, changed: float, when: TimeFormat) -> Phrase:
    at = check.passing_since if check.passing_since and check.passing_since > changed else check.at
    order = f", {'after' if at >= changed else 'before'} the last change" if changed else ""
    first = when(check.first_failed or at)
    before = f" It first failed at {first}." * (first != when(at))
    verdict = TextSpan("passed", "good") if check.passed else TextSpan("failed", "bad")
    return verdict, TextSpan(f"at {when(at)}{order}.{before}")
