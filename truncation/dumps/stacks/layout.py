"""Finds which lines of a text head its stacks, by a known runtime or else by structure."""

import re
from collections import Counter
from collections.abc import Iterator

from truncation.classify.cues import Severity
from truncation.classify.severity import severity_of
from truncation.dumps.stacks.frames import read_frame
from truncation.dumps.stacks.runtimes import RUNTIMES, Runtime
from truncation.structured.summary import Unstructured
from truncation.times.prefix import prefix_of, time_in

_SAMPLE_CHARS = 1 << 17
_MAX_HEADER_CHARS = 500
_MIN_HEADERS = 4
_MIN_SHARE = 0.8
_THREAD_WORD = re.compile(
    r"(?i)\b(thread|task|fiber|coroutine|greenlet|process|actor|isolate|worker|tid|lwp|pid|stack)"
)
_CODE = re.compile(r"\w\.\w{1,6}(?::|, | line |\()\d|\w\(.{0,200}\)$|\+ ?0x|\w::\w")
_STATES = (
    "runnable|running|active|blocked|waiting|sleeping|sleep|suspended|parked|idle|pending|crashed"
)
_ANY_HEADER = (
    rf"(?:(?=.*?\b(?P<state>(?i:{_STATES}))\b(?![-_\"'])))?"
    r"(?:(?=.*?(?:[\"']|\b[Nn]ame[=:] ?(?![\"' ]))(?P<name>[^\"',\n]+?)(?:[\"',]| \w+=|$)))?.*"
)


def find_layout(text: str) -> tuple[Runtime, str]:
    """Returns the text's runtime, and the text without what a logger put before each line."""
    sample = text[:_SAMPLE_CHARS]
    if runtime := _known_runtime(sample):
        return runtime, text
    for prefix in _prefixes(sample):
        if runtime := _known_runtime(prefix.sub("", sample)):
            return runtime, prefix.sub("", text)
    return _inferred_runtime(sample.split("\n")), text


def _known_runtime(sample: str) -> Runtime | None:
    counts = {one: len(re.findall(f"(?m)^(?:{one.header})", sample)) for one in RUNTIMES}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


def _prefixes(sample: str) -> Iterator[re.Pattern[str]]:
    """Yields a pattern for what stands before a header: a time, a container, or indentation."""
    if not (
        found := re.search(r'(?m)^(.{1,200}?)(?:goroutine \d|task:|".+ prio=|Thread )', sample)
    ):
        return
    for prefix in dict.fromkeys([found[1], found[0][: prefix_of(found[0]).length]]):
        parts = re.split(r" *\d+", prefix.removesuffix(" "))
        yield re.compile("(?m)^" + r" *\d+".join(map(re.escape, parts)) + " ?")


def _inferred_runtime(lines: list[str]) -> Runtime:
    """Returns a runtime whose headers have the word that most of those here share."""
    headers, bodies = _blocks(lines)
    words = Counter(
        word
        for line in headers
        for word in dict.fromkeys(re.findall(r"[A-Za-z]{2,}|[#=(\[]", line))
    )
    shared = [word for word, count in words.items() if count >= _MIN_SHARE * len(headers)]
    noun = next(filter(_THREAD_WORD.fullmatch, shared), "")
    has_frames = (
        sum(bool(_CODE.search(line) or read_frame(line)) for line in bodies) >= len(bodies) / 2
    )
    if len(headers) < _MIN_HEADERS or not shared or not (noun or has_frames):
        raise Unstructured("it holds no stacks")
    if _are_errors(headers[:50]):
        raise Unstructured("its stacks are those of errors")
    indent = Counter(map(_indent, headers)).most_common(1)[0][0]
    word = re.escape(noun or shared[0])
    header = rf"[ \t]{{{indent}}}(?=[^\s#]|#\d+ \")(?=.{{0,200}}?{word})(?=.*?[\d\"']){_ANY_HEADER}"
    noun = noun.lower() if noun.lower() in ("task", "fiber", "coroutine", "worker") else "thread"
    return Runtime("", header, "", noun)


def _blocks(lines: list[str]) -> tuple[list[str], list[str]]:
    """Returns the lines that have a stack below them, and the lines of those stacks."""
    headers: list[str] = []
    bodies: list[str] = []
    header, body = "", list[str]()
    for line in [*lines, ""]:
        if header and line.strip() and (_indent(line) > _indent(header) or read_frame(line)):
            body.append(line)
            continue
        if body and len(header) < _MAX_HEADER_CHARS and re.search(r"[\d\"']", header):
            headers.append(header)
            bodies += body
        header, body = line.rstrip(), []
    return headers, bodies


def _are_errors(headers: list[str]) -> bool:
    """Whether they are records of a log or a test report, which has no threads to fold."""
    alarms = sum(bool(time_in(line)) or severity_of(line) >= Severity.WARNING for line in headers)
    return alarms > (1 - _MIN_SHARE) * len(headers) or len(set(headers)) < len(headers) / 4


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
