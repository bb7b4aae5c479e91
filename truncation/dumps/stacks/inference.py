"""Works out the layout of a dump of no known runtime, from its structure alone.

Such a dump is runs of lines that look like code, under headers that share a word.
"""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from truncation.classify.cues import Severity
from truncation.classify.severity import classify_line
from truncation.dumps.stacks.frames import looks_like_frame, read_frame
from truncation.dumps.stacks.runtimes import NEVER, Runtime
from truncation.structured.summary import Unstructured
from truncation.times.prefix import LinePrefix, time_in

MAX_HEADER_LINES = 8  # above the first frame
_MAX_LINE_CHARS = 500
_MAX_BLOCKS = 200
_MIN_BLOCKS = 4
_MIN_SHARE = 0.8
_WORD = re.compile(r"\b(?!0x)\d*[A-Za-z]{2}\w*|[#(\[<]|^[-=]")
_NOUN = re.compile(r"(?i)thread|task|fiber|[cg]oroutine|greenlet|worker|actor|isolate")
_ADDRESS = r"0x[\da-fA-F]+|\b(?=[a-f]*\d)[\da-f`]{7,}\b"
_CRASH = r"\w+ \d+ Crashed"
_STATES = "runnable|running|active|blocked|waiting|sleeping|sleep|suspended|parked|idle|pending"
_STATE_AND_NAME = (
    rf"(?:(?=.{{0,300}}(?<![-\"'])\b(?P<state>(?i:{_STATES}))\b(?![-\"'])))?"
    r"(?:(?=.{0,300}?(?:[\"']|\b[Nn]ame[=:] ?(?![\"' ]))"
    r"(?P<name>[^\"',\n]{1,200}?)(?:[\"',]| \w+=|$)))?"
    r"(?:(?=.{0,300}?\b(?P<current>Crashed)))?.*"
)


class _Block(NamedTuple):
    above: list[str]  # the lines between the stack before and this one
    header: str


def infer_runtime(sample: str) -> Runtime:
    """Returns the layout, or raises Unstructured."""
    lines = [line[:_MAX_LINE_CHARS].rstrip() for line in sample.split("\n")]
    blocks = _blocks(lines)[:_MAX_BLOCKS]
    headers = [block.header for block in blocks]
    words = _shared([_WORD.findall(header) for header in headers])
    if len(blocks) < _MIN_BLOCKS or not words or len(set(headers)) < len(headers) / 4:
        raise Unstructured("it holds no stacks")
    if sum(map(_is_error, blocks)) > (1 - _MIN_SHARE) * len(blocks):
        raise Unstructured("its stacks are those of errors")
    uses = Counter(word for line in lines for word in set(_WORD.findall(line)))
    indent = max(map(indent_of, headers))  # their numbers may be aligned to the right
    blocks_with = _shared([_WORD.findall(" ".join(block.above)) for block in blocks])
    word = min(words, key=lambda one: (len(one) == 1, -blocks_with[one], uses[one]))
    mark = re.escape(word) if len(word) == 1 else rf"\b{word}\b"
    header = (
        rf"(?: {{0,{indent}}}|\t{{0,{indent // 8}}})(?=\S)(?=.{{0,200}}?{mark}){_STATE_AND_NAME}"
    )
    constant = _shared([[line for line in one.above if line != one.header] for one in blocks])
    detail = "|".join(f"{re.escape(line)}$" for line in constant) or NEVER
    noun = _NOUN.search(" ".join(words))
    kind = noun[0].lower() if noun else "thread"
    runtime = Runtime("", header, "", kind, address=_ADDRESS, detail=detail, crash=_CRASH)
    return runtime._replace(is_outermost_first="most recent call last" in headers[0])


def _blocks(lines: list[str]) -> list[_Block]:
    blocks = []
    above: list[str] = []
    frame = ""
    for line, following in pairwise([*filter(None, lines), ""]):
        if _is_frame(line, following, above):
            if header := next(filter(_may_be_header, above[-MAX_HEADER_LINES:]), ""):
                blocks.append(_Block(above[-MAX_HEADER_LINES:], header))
            above, frame = [], line
        elif above or not frame or not indent_of(line) or indent_of(line) < indent_of(frame):
            above.append(line)
    return blocks


def _is_frame(line: str, following: str, above: list[str]) -> bool:
    if looks_like_frame(line):  # a header may say where its thread began
        heads_more = indent_of(following) > indent_of(line) and looks_like_frame(following)
        is_header = heads_more and (not indent_of(line) or _NOUN.match(line.lstrip()))
        return bool(read_frame(line)) or not is_header
    # Whatever is indented under the name of a thread is its stack.
    return len(above) == 1 and indent_of(line) > indent_of(above[0]) and bool(_NOUN.match(above[0]))


def _may_be_header(line: str) -> bool:
    return bool(re.search(r"[\d\"']", line) or _NOUN.match(line))


def _shared(groups: list[list[str]]) -> dict[str, int]:
    """Returns what nearly every group holds, and how many do."""
    counts = Counter(item for group in groups for item in dict.fromkeys(group))
    return {item: count for item, count in counts.items() if count >= _MIN_SHARE * len(groups)}


def _is_error(block: _Block) -> bool:
    """Whether it is a record of a log or of a test report, and no thread."""
    said = (classify_line(line, LinePrefix()) for line in block.above)
    alarms = (one.severity >= Severity.WARNING and "trace_start" not in one.cues for one in said)
    return bool(time_in(block.header)) or any(alarms)


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())
