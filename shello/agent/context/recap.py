"""Shortens the older part of a conversation to a bounded text, with no model call."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from shello.agent.untrusted import mark_untrusted
from shello.conversation import CommandRecord
from shello.conversation.events import (
    VERIFY_CALL_ID,
    Asked,
    CommandStarted,
    Condensed,
    Edited,
    Event,
    Evidence,
    Replied,
    Told,
    is_plan_call,
    is_tool_call,
)
from shello.text import clip, one_line

MAX_RECAP_ENTRIES = 40
MAX_ENTRY_CHARS = 600
CHARS_PER_ENTRY = 100  # of the first question and of a summary, for each entry that is allowed
MAX_QUESTION_CHARS = 12_000


def recap(
    events: Sequence[Event],
    commands: Mapping[str, CommandRecord],
    max_entries: int = MAX_RECAP_ENTRIES,
) -> str:
    """Returns what came before the last cut: its first question, summary and last entries."""
    cuts = [event for event in events if isinstance(event, Condensed)]
    older = events[: cuts[-1].upto]
    summarised = next((cut for cut in reversed(cuts) if cut.summary), Condensed(0))
    questions = [event.text for event in older if isinstance(event, Asked) and not event.mid_turn]
    ids = [event.cache_id for event in older if isinstance(event, CommandStarted)]
    entries = list(_entries(older[summarised.upto :], commands))

    lines = ["[Earlier in this conversation, shortened.]"]
    is_mid_turn = _ends_inside_a_turn(events, len(older))
    if questions:
        limit = (
            MAX_QUESTION_CHARS
            if is_mid_turn and len(questions) == 1
            else max_entries * CHARS_PER_ENTRY
        )
        lines.append(f"The user's first question: {clip(questions[0], limit)}")
    if summarised.summary:
        lines.append(f"Your summary: {clip(summarised.summary, max_entries * CHARS_PER_ENTRY)}")
    if len(entries) > max_entries:
        lines.append(f"({len(entries) - max_entries} entries are left out here.)")
    lines += entries[-max_entries:]
    if ids:
        lines.append(f"get_cached_output still reads {ids[0]} to {ids[-1]}.")
    if len(questions) > 1 and is_mid_turn:
        lines.append(f"The question in hand: {clip(questions[-1], MAX_QUESTION_CHARS)}")
    if is_mid_turn and (added := _added_to_last_question(older)):
        lines.append(f"The user added: {clip(added, MAX_QUESTION_CHARS)}")
    return "\n".join(lines)


def describe_command(command: CommandRecord) -> str:
    """Returns the command in a line, marked if /execute or /verify ran it."""
    call_id = command.started.call_id
    if call_id == VERIFY_CALL_ID:
        return f"[/verify] {command.describe()}"
    if is_plan_call(call_id):
        return f"[plan, {call_id}] {command.describe()}"
    return command.describe()


def _entries(events: Sequence[Event], commands: Mapping[str, CommandRecord]) -> Iterator[str]:
    for event in events:
        match event:
            case Asked():
                yield f"User: {one_line(event.text, MAX_ENTRY_CHARS)}"
            case Told():
                yield f"Shello: {one_line(event.text, MAX_ENTRY_CHARS)}"
            case Replied(message=message) if not message.calls:
                yield f"You: {one_line(message.text, MAX_ENTRY_CHARS)}"
            case Edited():
                yield f"You edited {event.path}."
            case CommandStarted():
                yield _command_entry(commands[event.cache_id])


def _command_entry(command: CommandRecord) -> str:
    started, finished = command
    # Only a command of the model's has shown it the output that a headline is taken from.
    if not (is_tool_call(started.call_id) and finished and finished.headline):
        return describe_command(command)
    headline = mark_untrusted(Evidence(started.cache_id, finished.headline))
    return f"{command.describe()} {one_line(headline, MAX_ENTRY_CHARS)}"


def _added_to_last_question(events: Sequence[Event]) -> str:
    asked = (event for event in reversed(events) if isinstance(event, Asked))
    added = [event.text for event in takewhile(lambda event: event.mid_turn, asked)]
    return "\n".join(reversed(added))


def _ends_inside_a_turn(events: Sequence[Event], upto: int) -> bool:
    following = next((e for e in events[upto:] if isinstance(e, Asked | Replied)), None)
    return not isinstance(following, Asked) or following.mid_turn
