"""Checks the lines that an answer cites against what the model was really shown."""

import re
from collections.abc import Iterator, Sequence

from shello.agent.workspace import Workspace
from shello.conversation.events import (
    Asked,
    Citation,
    Cited,
    CommandFinished,
    Event,
    Evidence,
    Told,
    ToolReturned,
)
from truncation import CacheError

# Models also gather several in one pair of brackets: [cmd_003:12, 40-42; cmd_004:7].
BRACKETS = re.compile(r"\[(cmd_\d+:[-–,;:_ cmd\d]{1,400})\]")
SPAN = re.compile(r"(?:(cmd_\d+): ?)?(?<![\d_])(\d{1,15})(?: ?[-–] ?(\d{1,15}))?")
MOST_CITATIONS = 40
MOST_LINES = 12


def check_citations(answer: str, workspace: Workspace) -> tuple[Citation, ...]:
    cited = list(dict.fromkeys(_cited_in(answer)))[:MOST_CITATIONS]
    seen = list(_seen_in(workspace.conversation.record, workspace.log.branch)) if cited else []
    seen += [part for evidence in seen for part in evidence.parts]
    return tuple(_check(citation, seen, workspace) for citation in cited)


def _cited_in(answer: str) -> Iterator[Citation]:
    for inside in BRACKETS.findall(answer):
        cache_id = ""
        for named, first, last in SPAN.findall(inside):
            cache_id = named or cache_id
            yield Citation(cache_id, int(first), int(last or first))


def _seen_in(record: Sequence[Event], branch: str) -> Iterator[Evidence]:
    """What this dialogue was shown, and the lines that a side inquiry has reported back."""
    own = [event for event in record if event.branch == branch]
    attached = {name for event in own if isinstance(event, Asked) for name in event.attached}
    for event in record:
        match event:
            case Cited():
                verified = (citation for citation in event.citations if not citation.doubt)
                yield from (Evidence(c.cache_id, "", ((c.first, c.last),)) for c in verified)
            case Told(evidence=Evidence() as evidence) if event.branch == branch:
                yield evidence
            case CommandFinished() if event.cache_id in attached:
                yield event.evidence
            case CommandFinished() | ToolReturned() if event.branch == branch and event.call_id:
                yield from filter(None, [event.evidence])


def _check(citation: Citation, seen: list[Evidence], workspace: Workspace) -> Citation:
    cache_id, first, last = citation.cache_id, citation.first, citation.last
    try:
        total = workspace.outputs.open(cache_id).total_lines
    except CacheError as error:
        return Citation(cache_id, first, last, doubt=str(error))
    if not 1 <= first <= last <= total:
        return Citation(cache_id, first, last, doubt=f"{cache_id} has lines 1 to {total:,}")
    shown = [span for evidence in seen if evidence.cache_id == cache_id for span in evidence.shown]
    if not _covers(shown, first, last):
        return Citation(cache_id, first, last, doubt="the model was not shown this")
    lines = workspace.outputs.masked_lines(cache_id, first, min(last, first + MOST_LINES - 1))
    return Citation(cache_id, first, last, lines)


def _covers(spans: list[tuple[int, int]], first: int, last: int) -> bool:
    needed = first
    for start, end in sorted(spans):
        if start <= needed <= end:
            needed = end + 1
    return needed > last
