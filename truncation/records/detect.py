"""Chooses how to cut a sample of lines into fields, by vote."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from truncation.records import levels
from truncation.records.formats import FORMATS, PREFIXES
from truncation.records.inference.lines import infer_template
from truncation.records.inference.requests import infer_trailing_columns
from truncation.records.log_format import LogFormat
from truncation.records.parsers.base import LineParser
from truncation.records.parsers.delimited import find_delimited
from truncation.records.parsers.json_lines import JsonParser
from truncation.records.parsers.pairs import PairParser
from truncation.records.parsers.template import (
    TIME_MARK,
    TemplateError,
    TemplateParser,
    field_names,
    required_text,
)
from truncation.times.forms import FoundTime, TimeForm, find_time

_PREFIXED_SHARE = 0.6
_REPLICA = re.compile(r"[-_]\d+$|/|-[b-df-hj-np-tv-z2-9]{5}$")  # numbered, or a pod
_ROW_SHARE = 0.5  # of the lines whose time has the same form
# Each with whether tabs part its pairs, and how its lines start.
_PAIRS = (
    ("logfmt", False, r"(?:<\d+>)?[\w.@-]+=(?:\"[^\"]*+\"|\S*+) +[\w.]+="),
    ("LTSV", True, r"\w+:[^\t]*+\t\w+:"),
    ("attributes", False, r'<.{0,2000}?\btime="[\d:.+-]++" date="'),
)


class DetectedFormat(NamedTuple):
    name: str
    parser: LineParser
    form: TimeForm | None = None  # of a template's {time}
    duration: tuple[str, str] | None = None
    wraps: bool = False
    loose: str = ""  # a template for the lines of this log that `parser` misses


def detect_table(lines: Sequence[str]) -> DetectedFormat | None:
    """`lines` must follow one another, from the start of an output."""
    parser = find_delimited(lines)
    return DetectedFormat("delimited", parser) if parser else None


def detect_format(
    sample: Sequence[str], own: Sequence[LogFormat], *, text: bool
) -> DetectedFormat | None:
    """Returns the commonest format in a sample. The user's `own` come first.

    Without `text`, only JSON is looked for.
    """
    objects = [line for line in sample if line[:1] == "{" and '":' in line.replace('" :', '":')]
    if text and (found := _own_format(sample, own) or _prefix(sample)):
        return found
    if objects and (not text or len(objects) * 2 >= len(sample)):
        return DetectedFormat("JSON lines", JsonParser())
    if not text:
        return None
    timed = [(line, at) for line in sample if line[:1] != "{" and (at := find_time(line))]
    found = _known_format(timed, FORMATS) or _pairs(sample) or _inferred(timed, len(sample))
    return found or (DetectedFormat("JSON lines", JsonParser()) if objects else None)


def fault_of_format(template: str, example: str) -> tuple[str, str] | None:
    """Returns which of the two is wrong and why, for a format that a user has written."""
    try:
        if not field_names(template):
            return "template", "it names no field; write each as {name}"
    except TemplateError as error:
        return "template", str(error)
    if "\n" in (example := example.rstrip("\n")):
        return "example", "it has several lines; give one"
    if example and not _own_format([example], [LogFormat("", template)]):
        has_time = "{time}" not in template or find_time(example)
        return "example", "the template does not match it" if has_time else "no time is found in it"
    return None


def _own_format(sample: Sequence[str], own: Sequence[LogFormat]) -> DetectedFormat | None:
    for row in own:
        forms: list[TimeForm | None] = [None]
        if "{time}" in row.template:  # it need not be the first in the line
            parts = (line[start:] for line in sample[:10] for start in range(0, len(line[:400]), 8))
            forms = list(dict.fromkeys(at.form for at in map(find_time, parts) if at))
        for form in forms:
            if _matching(row, form, sample):
                return _from_row(row, form, sample)
    return None


def _prefix(sample: Sequence[str]) -> DetectedFormat | None:
    for row in PREFIXES:
        lines = _matching(row, None, sample)
        if len(lines) >= _PREFIXED_SHARE * len(sample):
            sources = TemplateParser(row.template, None).parse(lines, ["source"]).columns["source"]
            is_repeated = len(set(sources)) * 2 <= len(sources) or len(sources) < 4
            are_replicas = sum(map(bool, map(_REPLICA.search, sources))) >= 0.8 * len(sources)
            if (is_repeated or are_replicas) and not levels.are_words(sources):
                return _from_row(row, None, lines)
    return None


def _known_format(
    timed: list[tuple[str, FoundTime]], rows: Sequence[LogFormat]
) -> DetectedFormat | None:
    if not timed:
        return None
    form = Counter(at.form for _, at in timed).most_common(1)[0][0]
    lines = [line for line, at in timed if at.form == form]
    marked = [
        f"{line[: at.start]}{TIME_MARK}{line[at.end :]}" for line, at in timed if at.form == form
    ]
    matches = [(_matching(row, None, lines, marked), row) for row in rows]
    most = max(len(found) for found, _ in matches)
    if most < _ROW_SHARE * len(lines):
        return None
    found, row = next(match for match in matches if len(match[0]) >= 0.9 * most)
    return _from_row(row, form, found)


def _matching(
    row: LogFormat, form: TimeForm | None, sample: Sequence[str], marked: Sequence[str] = ()
) -> list[str]:
    """Returns the lines that are of a row's format. Most rows are ruled out uncompiled.

    `marked` are the same lines with `TIME_MARK` for their times, which is quicker to compile for.
    """
    pairs = list(zip(sample, marked or sample, strict=True))
    for piece in required_text(row.template):
        pairs = [pair for pair in pairs if piece in pair[0]]
    if not pairs or row.template.count(" ") > max(line.count(" ") for line, _ in pairs) + 3:
        return []
    if row.hint and not (pairs := [pair for pair in pairs if re.match(row.hint, pair[0])]):
        return []
    matched, columns = TemplateParser(row.template, form).parse(
        [pair[1] for pair in pairs], ["level"]
    )
    verdicts = zip(pairs, matched, columns.get("level", ["info"] * len(pairs)), strict=True)
    return [line for (line, _), fits, level in verdicts if fits and levels.from_word(level)]


def _from_row(row: LogFormat, form: TimeForm | None, lines: Sequence[str]) -> DetectedFormat:
    template = row.template
    if "{rest}" in template and not row.duration:
        rests = TemplateParser(template, form).parse(lines, ["rest"]).columns["rest"]
        if added := infer_trailing_columns(rests, field_names(template)):
            template = template.replace("{rest}", f"{{?{added}?}}{{rest}}")
    start = re.match(r"\W?\{time\}\W??(?= )", template)
    loose = f"{start[0]} {{message}}" if start else ""
    return DetectedFormat(
        row.name, TemplateParser(template, form), form, row.duration, row.wraps, loose
    )


def _pairs(sample: Sequence[str]) -> DetectedFormat | None:
    for name, tabbed, start in _PAIRS:
        if sum(bool(re.match(start, line)) for line in sample) * 2 >= len(sample):
            return DetectedFormat(name, PairParser(tabbed=tabbed))
    return None


def _inferred(timed: list[tuple[str, FoundTime]], sampled: int) -> DetectedFormat | None:
    if not (found := infer_template(timed, sampled)):
        return None
    parser = TemplateParser(found.template, found.form)
    return DetectedFormat("inferred", parser, found.form, loose=found.loose)
