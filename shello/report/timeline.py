"""Builds a timeline that joins what the system did with what people, models and jobs did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import (
    Alerted,
    Asked,
    Checked,
    Citation,
    Cited,
    CommandStarted,
    Edited,
    Event,
    JobEnded,
    JobNotice,
    JobSet,
    Judged,
    Moved,
    Planned,
    StoredSuspect,
    Undone,
    is_plan_call,
)
from shello.report.checks import CheckRun
from shello.report.document import InlineCode, Phrase, PhrasePart, TextSpan, Tone
from shello.report.findings import (
    CHRONIC_SECONDS,
    SAME_TROUBLE_SECONDS,
    STRONG,
    headline_of,
    topic_of,
)
from shello.report.incident import EntryKind, IncidentAction, IncidentFinding, TimelineEntry
from shello.report.wording import quiet
from shello.text import clip, counted, one_line

SYSTEM = "system"
MAX_ACTION_CHARS = 2_000
MAX_ONSETS, MAX_SUSPECTS, MAX_SPELLS = 6, 3, 4
_APPROVALS: dict[str, tuple[str, Tone]] = {
    "approved": ("approved", "good"),
    "edited": ("edited by the user", "doubt"),
    "denied": ("denied", "bad"),
    "refused": ("refused", "bad"),
    "unattended": ("refused, with nobody to ask", "bad"),
}


def commands_to_report(
    events: Sequence[Event], open_since: float | None
) -> dict[str, CommandRecord]:
    """Returns the commands, but for the likes of `clear` and ssh attempts that were retried."""
    commands = commands_in(events, open_since)
    last = {(c.started.branch, c.started.command): name for name, c in commands.items()}

    def counts(command: CommandRecord) -> bool:
        started = command.started
        if started.branch in commands:  # one target of many
            return last[started.branch, started.command] == started.cache_id
        return not command.is_trivial

    return {name: command for name, command in commands.items() if counts(command)}


def system_entries(
    alerts: Sequence[Alerted],
    findings: Sequence[IncidentFinding],
    suspects: Sequence[StoredSuspect],
    commands: Iterable[CommandRecord],
    began: float,
) -> Iterator[TimelineEntry]:
    """Yields the alerts, onsets and rollouts. What is weak, or long before `began`, is routine."""
    earliest = began - SAME_TROUBLE_SECONDS
    for alert in {(one.name, one.since): one for one in alerts}.values():
        what = TextSpan(f"Alert {alert.name} fired"), Citation(alert.cache_id, 1, 1)
        yield TimelineEntry(alert.since, SYSTEM, "trouble", what)
    onsets = [(one.began, one) for one in findings if one.began and one.strength >= STRONG]
    for at, one in [(at, one) for at, one in onsets if at >= earliest][:MAX_ONSETS]:
        topic = topic_of(one.text)
        yield TimelineEntry(at, SYSTEM, "trouble", [TextSpan(f"Onset: {topic}"), one.citation])
        if one.ended:
            yield TimelineEntry(one.ended, SYSTEM, "recovery", [TextSpan(f"Ended: {topic}")])
    for suspect in suspects[:MAX_SUSPECTS]:
        if suspect.since and suspect.since >= earliest:
            words = TextSpan(f"Onset: {headline_of(suspect)}")
            yield TimelineEntry(suspect.since, SYSTEM, "trouble", [words, *suspect.citations[:1]])
    changes = [change for _, end in commands if end for change in end.system_changes]
    changes += (suspect.change for suspect in suspects if suspect.change)
    suspected = {suspect.name for suspect in suspects[:MAX_SUSPECTS]}
    # Two triages work out the time of one change from its age, so they may differ by a little.
    for change in {(one.name, one.text): one for one in changes}.values():
        is_near = change.at >= (began - CHRONIC_SECONDS if change.name in suspected else earliest)
        phrase: Phrase = [TextSpan(f"{change.name}: {change.text}"), *change.citations[:1]]
        yield TimelineEntry(change.at, SYSTEM, "rollout" if is_near else "routine", phrase)


def with_checks(work: Sequence[TimelineEntry], runs: Sequence[CheckRun]) -> list[TimelineEntry]:
    """Adds the checks' results. One that a command gave takes the place of that command."""
    entries = list(work)
    places = {(one.at, one.what[0]): n for n, one in enumerate(work) if one.kind != "change"}
    for result, started in _check_results(runs):
        place = places.get((started.at, _command(started))) if started else None
        if place is None:
            entries.append(result)
        else:
            remarks = (part for part in result.detail if not isinstance(part, InlineCode))
            detail = [*work[place].detail, *remarks]
            entries[place] = result._replace(who=work[place].who, detail=detail)
    return entries


def _check_results(
    runs: Sequence[CheckRun],
) -> Iterator[tuple[TimelineEntry, CommandStarted | None]]:
    """Yields each result that differs from the last. Of a check that flaps, most are routine."""
    by_command = defaultdict[str, list[CheckRun]](list)
    for run in runs:
        by_command[run.command].append(run)
    for command, own in by_command.items():
        spells = [list(spell) for _, spell in groupby(own, lambda run: run.passed)]
        for number, spell in enumerate(spells):
            at, passed = spell[0].at, spell[0].passed
            kind: EntryKind = "trouble" if not passed else "recovery" if number else "work"
            is_amid = MAX_SPELLS // 2 <= number < len(spells) - MAX_SPELLS // 2
            verb = TextSpan("Check passes:" if passed else "Check fails:")
            why = next((run.headline for run in spell if run.headline), "")
            detail: list[PhrasePart] = [InlineCode(one_line(why, 160))]
            if len(spells) > MAX_SPELLS and number == len(spells) - 1:
                detail.append(quiet(f"Its result changed {number:,} times."))
            what = verb, InlineCode(one_line(command, 200))
            entry = TimelineEntry(at, SYSTEM, "routine" if is_amid else kind, what, detail)
            yield entry, spell[0].started


def work_entries(
    events: Sequence[Event],
    job: str,
    actions: Sequence[IncidentAction],
    open_since: float | None,
) -> Iterator[TimelineEntry]:
    """Yields what was done or stopped in a conversation, or in the background job `job`."""
    commands, reported = commands_in(events, open_since), commands_to_report(events, open_since)
    approvals = dict(approvals_by_index(events))
    acted_on = {id(judged) for judged in approvals.values()}
    kinds = _kinds_of_commands(events, commands, actions)
    has_checks = any(isinstance(event, Checked) for event in events)
    for index, event in enumerate(events):
        who, judged = who_did(event, job), approvals.get(index)
        match event:
            case CommandStarted() if event.cache_id in reported:
                command = commands[event.cache_id]
                if not (event.branch in commands and _is_a_passed_read(command)):
                    kind = kinds.get(event.cache_id, "routine")
                    what = [_command(event)]
                    yield TimelineEntry(event.at, who, kind, what, _outcome(command, judged, job))
            case Edited():
                edit = TextSpan("Created" if event.created else "Edited"), InlineCode(event.path)
                yield TimelineEntry(event.at, who, "change", edit, _approval(judged))
            case Judged() if id(event) not in acted_on:
                yield _judged(event, who)
            case JobSet() if index:  # it is set again as its process starts
                pass
            case JobNotice(kind="failure" | "recovery" | "result") if has_checks:
                pass  # the check's own entry says so
            case _ if milestone := _milestone(event, job):
                yield TimelineEntry(event.at, who, *milestone)


def _command(started: CommandStarted) -> InlineCode:
    return InlineCode(clip(started.command, MAX_ACTION_CHARS))


def who_did(event: Event, job: str) -> str:
    call_id = getattr(event, "call_id", "")
    match event:
        case _ if job and not isinstance(event, JobSet):
            return f"job {job[:6]}"
        case _ if event.branch:
            return event.branch
        case _ if is_plan_call(call_id):
            return f"plan, {call_id}"
        case CommandStarted():
            return "Shello" if event.by == "pipe" else event.by
        case JobNotice() | JobEnded():
            return "Shello"
    return "model" if call_id or isinstance(event, Edited | Planned) else "user"


def targets_of(started: CommandStarted) -> tuple[str, ...]:
    """Returns what a command acted on. The gate names an ssh host itself, but not a container."""
    is_named = any(target.split()[1:2] == [started.host] for target in started.targets)
    return (started.host, *started.targets) if started.host and not is_named else started.targets


def result_of(command: CommandRecord) -> TextSpan:
    """Returns a command's status, in the tone that suits it."""
    end = command.finished
    if end is None or end.stopped:
        return TextSpan(command.status, "doubt")
    return TextSpan(end.status, "bad" if end.failed else "quiet")


def _kinds_of_commands(
    events: Sequence[Event],
    commands: Mapping[str, CommandRecord],
    actions: Sequence[IncidentAction],
) -> dict[str, EntryKind]:
    """Returns the commands that are no routine: changes, and the first run of a telling read."""
    cited = {c.cache_id for e in events if isinstance(e, Cited) for c in e.citations if c.lines}
    cited |= {  # a failure that was asked about
        name
        for event in events
        if isinstance(event, Asked)
        for name in event.attached
        if name in commands and (end := commands[name].finished) and end.failed
    }
    telling: dict[str, str] = {}
    for name, (started, end) in commands.items():
        if end and not started.branch and (end.findings or end.suspects or name in cited):
            telling.setdefault(started.command, name)
    kinds: dict[str, EntryKind] = dict.fromkeys(telling.values(), "work")
    for action in actions:
        if (
            isinstance(one := action.what, CommandRecord)
            and commands.get(one.started.cache_id) == one
        ):
            kinds[one.started.cache_id] = "change" if action.is_certain else "work"
    return kinds


def _is_a_passed_read(command: CommandRecord) -> bool:
    started, finished = command
    return not started.changes and bool(finished and not finished.failed and not finished.stopped)


def approvals_by_index(events: Sequence[Event]) -> Iterator[tuple[int, Judged]]:
    """Yields the index of each command and edit that was let through, with its judgement."""
    latest: dict[tuple[str, str], Judged] = {}
    for index, event in enumerate(events):
        if isinstance(event, Judged) and event.went_ahead:
            latest[event.branch, event.call_id] = event
        elif isinstance(event, CommandStarted | Edited):
            key = event.branch, event.call_id
            # One call may run on many targets. A typed command's approval is its own.
            if judged := latest.get(key) if event.call_id else latest.pop(key, None):
                yield index, judged


def _outcome(command: CommandRecord, judged: Judged | None, job: str) -> Phrase:
    started, finished = command
    parts: list[PhrasePart] = [*_targets(targets_of(started) or (judged.targets if judged else ()))]
    parts += *_approval(judged), result_of(command), quiet("" if job else started.cache_id)
    if finished and finished.failed and finished.headline:
        parts.append(InlineCode(one_line(finished.headline, 160)))
    return parts


def _judged(judged: Judged, who: str) -> TimelineEntry:
    not_run = judged.outcome == "edited" or not judged.went_ahead
    return TimelineEntry(
        judged.at,
        who,
        "routine" if judged.went_ahead else "work",
        [TextSpan("Not run:" * not_run), InlineCode(clip(judged.action, MAX_ACTION_CHARS))],
        [*_targets(judged.targets), *_approval(judged)],
    )


def _targets(targets: Sequence[str]) -> Phrase:
    return [quiet(f"on {', '.join(targets)};")] if targets else []


def _approval(judged: Judged | None) -> Phrase:
    if judged is None or (judged.outcome == "unasked" and judged.level == "auto"):
        return ()
    critical = "critical: " if judged.level == "critical" else ""
    why = quiet(f"({critical}{judged.reason.replace('`', '')})")
    return TextSpan(*_APPROVALS.get(judged.outcome, ("not asked, by the mode", "doubt"))), why


def _milestone(event: Event, job: str) -> tuple[EntryKind, Phrase] | None:
    match event:
        case Asked():
            kind: EntryKind = "routine" if job or event.branch else "work"
            return kind, [TextSpan(f"Asked: {one_line(event.text, 120)}")]
        case Moved(host=host):
            return "work", [TextSpan(f"Moved to {host}" if host else "Came back from the host")]
        case Undone():
            return "change", [TextSpan("Undid the edit of"), InlineCode(event.path)]
        case Planned() if event.steps and not job:
            return "work", [TextSpan(f"Wrote a plan of {counted(len(event.steps), 'step')}")]
        case JobSet():
            words = TextSpan(f"Started a {event.kind}: {one_line(event.text, 120)}".strip())
            return "work", [words, InlineCode(event.command), quiet(f"(job {job})" * bool(job))]
        case JobNotice() if event.kind != "answer":
            return "work", [TextSpan(one_line(event.text, 300))]
        case JobEnded(state="cancelled"):
            return "routine", [TextSpan("Job cancelled.")]
        case JobEnded():
            return "work", [TextSpan(f"Job {event.state}. {one_line(event.detail, 300)}")]
    return None
