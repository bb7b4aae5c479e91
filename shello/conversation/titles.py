"""Says in a line what a conversation was about, with no model call."""

import re
from collections.abc import Iterable

from shello.conversation.commands import CommandRecord, commands_in
from shello.conversation.events import Asked, Event, Told
from shello.text import one_line

MAX_TITLE_CHARS = 200
MAX_COMMAND_CHARS = 50  # where what it found comes after it

# A question made of these alone could be asked in any incident.
_GENERAL_WORDS = """
a about again all an and any anything are at be been broke broken can cause caused check could debug
did didn do does doesn error errors everything explain fail failed failing fails failure find fix
for go going good happen happened happening has have hello help here hey hi how i in investigate is
isn issue it just last line lines look looks m matter me mean means morning my next no not now of ok
okay on one out output please problem re result root s see should show so still summarise summarize
t tell thanks that the there these this those to up ve was we went what whats when where which who
why with work working would wrong yes you
"""
_GENERAL = frozenset(_GENERAL_WORDS.split())


def names_a_subject(question: str) -> bool:
    """Whether a question makes a title by itself, as "why did that fail?" does not."""
    return not _GENERAL.issuperset(re.findall(r"\w+", question.lower()))


def title_of(events: Iterable[Event]) -> str:
    """Returns the first question that names a subject, or else the most telling command."""
    main = [event for event in events if not event.branch]
    questions = [event.text for event in main if isinstance(event, Asked)]
    jobs = [event.text for event in main if isinstance(event, Told) and event.job]
    commands = list(commands_in(main).values())
    titles = [
        *filter(names_a_subject, questions),
        *filter(None, map(_with_what_it_found, commands)),
        *(f"$ {command.started.command}" for command in commands if not command.is_empty),
        *jobs,
        *questions,
        *(f"$ {command.started.command}" for command in commands),
    ]
    return one_line(titles[0], MAX_TITLE_CHARS) if titles else ""


def _with_what_it_found(command: CommandRecord) -> str:
    started, finished = command
    if not finished or started.reads_credentials or finished.exit_code in (126, 127):  # a typo
        return ""
    found = finished.findings[0].text if finished.findings else finished.headline
    return found and f"$ {one_line(started.command, MAX_COMMAND_CHARS)} → {found}"
