"""The tool that searches past conversations and lessons. It reads only what is stored masked."""

import contextlib
import datetime
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from shello.agent.progress import Announcement, Progress
from shello.agent.tool import ToolError, define_tool
from shello.agent.tools.notes import NoteTools, key_of
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.conversation.events import Asked, Event, Replied, ToolReturned
from shello.conversation.store import StoredConversation
from shello.errors import ShelloError
from shello.text import one_line

MAX_WORDS = 8
MAX_READ = 20  # conversations, of those that hold the most words
MAX_SHOWN = 5
MAX_LINES = 3
MAX_LINE_CHARS = 240
MAX_ANSWER_CHARS = 600
NOTHING = "No earlier conversation or lesson has those words."
_CITATION = r" ?\[cmd_\d[^\]\n]*\]"  # here it would name another output


class SearchArguments(Struct):
    words: Annotated[str, Meta(description="A few distinctive words, as of an error or a service")]


def run(arguments: SearchArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    words = list(dict.fromkeys(re.findall(r"\w(?:[\w.-]*\w)?", arguments.words.lower())))
    if not 0 < len(words) <= MAX_WORDS:
        raise ToolError(f"Not run: give 1 to {MAX_WORDS} words.")
    yield Announcement(f"Searching past conversations and lessons: {one_line(' '.join(words), 80)}")
    text = "\n\n".join([*_lessons(words, workspace), *_conversations(words, workspace)])
    evidence = workspace.as_evidence("history", text) if text else None
    yield workspace.log.append(ToolReturned(call_id, "" if text else NOTHING, evidence))


def _lessons(words: Sequence[str], workspace: Workspace) -> list[str]:
    found = [
        (_count(words, f"{note.description}\n{note.body}"), note.seen, note)
        for note in NoteTools(workspace).notes()
        if note.kind == "lesson"
    ]
    found.sort(key=lambda one: one[:2], reverse=True)
    return [
        f"Lesson, {seen or 'undated'}: {_cut(note.description, workspace)} (load {key_of(note)})"
        for count, seen, note in found[:MAX_SHOWN]
        if _is_enough(count, words)
    ]


def _conversations(words: Sequence[str], workspace: Workspace) -> list[str]:
    """Describes the conversations that have the most of the words, the newest first."""
    store, current = workspace.store, workspace.conversation.id
    counts = Counter(
        one for word in words for one in store.conversations(word) if one.id != current
    )
    found = []
    for stored in sorted(counts, key=lambda one: (counts[one], one.updated), reverse=True)[
        :MAX_READ
    ]:
        events = list(store.events(stored.id))
        lines = list(dict.fromkeys(_lines(events)))
        count = _count(words, "\n".join(lines))
        if _is_enough(count, words) and not _must_stay_local(events, workspace):
            best = sorted(lines, key=lambda line: _count(words, line), reverse=True)[:MAX_LINES]
            shown = [line for line in best if _count(words, line)]
            found.append((count, _describe(stored, events, shown, workspace)))
    found.sort(key=lambda one: one[0], reverse=True)
    return [text for _, text in found[:MAX_SHOWN]]


def _lines(events: Sequence[Event]) -> Iterator[str]:
    """Yields what was said, run and printed, but for outputs that a model must ask to read."""
    for event in events:
        if isinstance(event, Asked) and not event.branch:
            yield from event.text.splitlines()
    for answer in _answers(events):
        yield from answer.splitlines()
    for started, finished in commands_in(events).values():
        yield f"$ {started.command}"
        if finished and not started.reads_credentials:
            yield from finished.evidence.text.splitlines()


def _answers(events: Sequence[Event]) -> list[str]:
    messages = (e.message for e in events if isinstance(e, Replied) and not e.branch)
    return [re.sub(_CITATION, "", message.text) for message in messages if not message.calls]


def _must_stay_local(events: Sequence[Event], workspace: Workspace) -> bool:
    """Whether only models on this machine have seen the conversation, and this one is not."""
    if workspace.models.current().local:
        return False
    models = {(event.provider, event.model) for event in events if isinstance(event, Replied)}
    for provider, model in models:
        with contextlib.suppress(ShelloError):  # its provider is no longer set up
            if (endpoint := workspace.settings.endpoint(provider, model)) and not endpoint.local:
                return False
    return bool(models)


def _describe(
    stored: StoredConversation, events: Sequence[Event], lines: Sequence[str], workspace: Workspace
) -> str:
    day = datetime.date.fromtimestamp(stored.started)
    parts = [f"Conversation {stored.id}, {day}: {_cut(stored.title, workspace)}"]
    parts += (f"  {_cut(line, workspace)}" for line in lines)
    if answers := _answers(events):
        parts.append(f"  Its last answer: {_cut(answers[-1], workspace, MAX_ANSWER_CHARS)}")
    return "\n".join(parts)


def _cut(text: str, workspace: Workspace, limit: int = MAX_LINE_CHARS) -> str:
    """Masks before it cuts: more secrets may be known now than when the text was stored."""
    return one_line(workspace.masker.mask(text), limit)


def _count(words: Sequence[str], text: str) -> int:
    text = text.lower()
    return sum(word in text for word in words)


def _is_enough(count: int, words: Sequence[str]) -> bool:
    return count >= math.ceil(len(words) * 2 / 3)


TOOL = define_tool(
    "search_history",
    "Search earlier conversations and saved lessons. What was so then may not be now.",
    SearchArguments,
    run,
    read_only=True,
    on_demand="past conversations and lessons: seen this before?",
)
