"""Reads one file's records: learns its formats, and gives its fields as columns."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from http import HTTPStatus
from itertools import compress, count
from typing import NamedTuple

from truncation.records import levels
from truncation.records.columns import Assembly, fill_all, filled, spread_sample, varied_sample
from truncation.records.detect import DetectedFormat, detect_format, detect_table
from truncation.records.field_names import FieldRole
from truncation.records.free_text import FreeText
from truncation.records.inference.requests import are_requests
from truncation.records.layout import BODY, HTTP_STATUS, RecordLayout, is_field
from truncation.records.log_format import LogFormat
from truncation.records.parsers.base import Column, Columns
from truncation.records.parsers.delimited import DelimitedParser
from truncation.records.parsers.pairs import PairParser
from truncation.records.parsers.template import TemplateParser
from truncation.records.roles import ROLES
from truncation.text.clean import without_colours
from truncation.times.clock import Clock
from truncation.times.forms import TimeForm

# A column that is true where a line starts a record, False where it continues one, and None
# where it is no part of any, as a CSV's header is not.
STARTS = "\0starts"

_VOTERS = 100  # lines of a sample that chooses a format
_GLANCE = 6  # lines of each later block that are looked at for new fields
_BLOCKS_BETWEEN_LOOKS = 16  # at messages that have had nothing to give
_MAX_LAYOUTS = 12
_MAX_SOURCES = 24  # kinds of source that have a reader of their own
_MAX_DEPTH = 3  # envelopes within envelopes
_REPLICA = re.compile(r"-[b-df-hj-np-tv-z2-9]{5,10}\b|\d+")
_MAY_START = re.compile(r"\S| {1,6}\d+:\d")  # a process id may be padded
_CONTINUES = re.compile(
    r"\s|$|Caused by: |Traceback \(|During handling of|The above exception|goroutine \d+ \["
    r"|created by |(?=.*\)$)[\w./*()-][\w./*)-]*+\(|(?:[\w$]+\.)*\w*(?:Error|Exception)(?::|$)"
)


class LevelSources(NamedTuple):
    """Where levels and statuses are read from. While it stays equal, a line keeps its reading."""

    layouts: int
    levels: list[FieldRole]
    statuses: list[FieldRole]
    are_words: bool  # and so no numbers, nor cells of a CSV, which may span lines


class RecordReader:
    """Reads the lines of one output, a block at a time and in order.

    A column has one value for each line, and None or "" where the line has none. The columns are
    `time` (Unix seconds), `level`, `source`, `message`, those of a request, `STARTS`, and each
    field under its own name.
    """

    def __init__(
        self,
        formats: Sequence[LogFormat] = (),
        outer: RecordLayout | None = None,
        depth: int = 0,
        *,
        reads_free_text: bool = True,
    ):
        """`formats` are the user's own. `outer` is the layout whose messages this reader reads.

        Without `reads_free_text`, a line of no format has no fields, which is far quicker.
        """
        self._reads_free_text = reads_free_text
        self._formats, self._outer, self._depth = formats, outer, depth
        self._layouts: list[RecordLayout] = []
        self._loose: dict[
            str, RecordLayout
        ] = {}  # for lines that have a format's time, and no more
        self._inner: dict[tuple[RecordLayout, str], RecordReader] = {}
        self._clocks: dict[TimeForm, Clock] = {}
        self._free_text = FreeText(outer)
        self._blocks = self._next_try = self._failures = 0
        self._is_text_log = False

    @property
    def names(self) -> list[str]:
        """The columns that there are, the roles first."""
        return [name for name in self._columns() if name != HTTP_STATUS]

    def _columns(self) -> list[str]:
        found = dict.fromkeys(name for layout in self._all_layouts() for name in layout.names)
        return [*filter(found.__contains__, ROLES), *(name for name in found if name not in ROLES)]

    @property
    def format_names(self) -> list[str]:
        inner = (name for reader in self._inner.values() for name in reader.format_names)
        return list(dict.fromkeys([*(layout.name for layout in self._layouts), *inner]))

    @property
    def clocks(self) -> list[Clock]:
        """Those that give records their times, the main one first."""
        inner = (reader for (layout, _), reader in self._inner.items() if not layout.form)
        return [*self._clocks.values(), *(clock for reader in inner for clock in reader.clocks)]

    @property
    def unit_notes(self) -> list[str]:
        return list(dict.fromkeys(note for layout in self._all_layouts() for note in layout.notes))

    @property
    def level_sources(self) -> LevelSources:
        layouts = list(self._all_layouts())
        stated, statuses = (
            [role for one in layouts for role in one.roles.get(name, ())]
            for name in ("level", "status")
        )
        are_words = not self._is_table() and all(one.convert is levels.from_word for one in stated)
        return LevelSources(len(layouts), stated, statuses, are_words)

    def learn(self, lines: Sequence[str]) -> None:
        """Looks closely at these lines for formats and fields. The first must start the output."""
        self._read(lines, {"time"}, closely=True)
        for clock in self.clocks:
            clock.rewind()

    def learn_fields(self, lines: Sequence[str]) -> None:
        """The same for lines from further on. It leaves the clocks where they are."""
        self._read(lines, set(), closely=True)

    def read(self, lines: Sequence[str], wanted: Collection[str]) -> Columns:
        """Returns the wanted columns for the next lines, with None for any that they lack."""
        asked = {*wanted, HTTP_STATUS} if "level" in wanted else set(wanted)
        columns = self._read(lines, asked, closely=not self._blocks)
        if "level" in wanted and HTTP_STATUS in columns:
            columns["level"] = _with_statuses(columns.get("level"), columns[HTTP_STATUS])
        return {name: columns.get(name) or [None] * len(lines) for name in wanted}

    def _all_layouts(self) -> Iterator[RecordLayout]:
        yield from self._layouts
        for reader in self._inner.values():
            yield from reader._all_layouts()
        yield from self._free_text.layouts

    def _read(self, lines: Sequence[str], wanted: set[str], closely: bool) -> Columns:
        """Each layout takes the lines that are of its format, and leaves the others to the next."""
        if not (self._blocks or self._outer or self._formats) and (table := detect_table(lines)):
            self._add(table, lines[:_VOTERS])
        self._blocks += 1
        assembly = Assembly(lines)
        for layout in self._layouts:
            self._apply(layout, assembly, wanted, closely)
        while assembly.rest and (closely or self._blocks >= self._next_try):
            before = len(assembly.rest)
            if found := self._detect(assembly.rest):
                self._apply(found, assembly, wanted, closely=True)
            if len(assembly.rest) == before:
                self._failures += 1
                self._next_try = self._blocks + min(self._failures**2, 16)
                break
        for layout in self._loose.values():
            self._apply(layout, assembly, wanted, closely)
        if closely and self._layouts and self._layouts[0].is_timed_text:
            others = sum(not _CONTINUES.match(line) for line in assembly.rest)
            self._is_text_log |= len(lines) - len(assembly.rest) >= others / 2
        if rest := assembly.rest:
            assembly.add(self._read_unmatched(rest, wanted, closely), [True] * len(rest))
        return assembly.columns

    def _detect(self, lines: Sequence[str]) -> RecordLayout | None:
        if len(self._layouts) >= _MAX_LAYOUTS or self._is_table():
            return None
        sample = spread_sample([line for line in lines if _MAY_START.match(line)], _VOTERS)
        may_be_text = self._depth < _MAX_DEPTH and (not self._outer or self._outer.wraps)
        found = sample and detect_format(sample, self._formats, text=may_be_text)
        if not found and self._formats and self._blocks == 1 and not (self._outer or self._layouts):
            found = detect_table(lines)
        return self._add(found, sample) if found else None

    def _add(self, found: DetectedFormat, sample: Sequence[str]) -> RecordLayout | None:
        layout = RecordLayout(found)
        layout.learn(sample)
        if isinstance(found.parser, PairParser) and not layout.form:
            return None  # with no time, pairs are found in any text
        if not any(layout.read(sample, (), body=False).matched):
            return None
        self._layouts.append(layout)
        if found.loose and found.loose not in self._loose:
            parser = TemplateParser(found.loose, found.form)
            self._loose[found.loose] = RecordLayout(DetectedFormat(found.name, parser, found.form))
        return layout

    def _is_table(self) -> bool:
        return bool(self._layouts) and isinstance(self._layouts[0].parser, DelimitedParser)

    def _apply(
        self, layout: RecordLayout, assembly: Assembly, wanted: set[str], closely: bool
    ) -> None:
        if not (lines := assembly.rest):
            return
        layout.learn(varied_sample(lines) if closely else spread_sample(lines, _GLANCE))
        within = self._wanted_within(layout, wanted, closely)
        asked = wanted | {"source"} if within and layout.wraps else wanted
        matched, columns = layout.read(lines, asked, body=bool(within))
        if not any(matched):
            return
        if not all(matched):
            columns = {name: list(compress(column, matched)) for name, column in columns.items()}
        if layout.form and "time" in columns:
            clock = self._clocks.setdefault(layout.form, Clock(layout.form))
            columns["time"] = clock.read(columns["time"])
        if BODY in columns:
            self._open(layout, columns, within, closely)
        if STARTS in wanted and STARTS not in columns:
            columns[STARTS] = [True] * sum(map(bool, matched))
        assembly.add(columns, matched)

    def _wanted_within(self, layout: RecordLayout, wanted: set[str], closely: bool) -> set[str]:
        """Returns what is worth looking for in a layout's messages."""
        if self._depth >= _MAX_DEPTH:
            return set()
        within = wanted - set(layout.names) | wanted & {"message"}
        if layout.wraps:
            return within | wanted & {"level"} or ({"message"} if closely else set())
        within -= {"level", "time", "source", STARTS}
        inner = self._inner.get((layout, ""))
        if closely or not inner or self._blocks % _BLOCKS_BETWEEN_LOOKS == 0:
            return within or {"message"}
        offered = inner._columns()
        return {name for name in within if name in offered or is_field(name)}

    def _open(
        self, layout: RecordLayout, columns: Columns, wanted: set[str], closely: bool
    ) -> None:
        """Adds what the messages hold. Their level and message beat those of an envelope."""
        bodies, is_folded = _as_lines(columns.pop(BODY))
        groups = _by_source(columns["source"]) if layout.wraps and "source" in columns else None
        assembly = Assembly(bodies)
        for source, places in (groups or {"": list(range(len(bodies)))}).items():
            if (layout, source) not in self._inner and len(self._inner) >= _MAX_SOURCES:
                source = ""
            if (layout, source) not in self._inner:
                self._inner[layout, source] = RecordReader(self._formats, layout, self._depth + 1)
            reader = self._inner[layout, source]
            lines = [bodies[place] for place in places] if groups else bodies
            assembly.put(reader._read(lines, wanted, closely or not reader._blocks), places)
        inner = assembly.columns
        inner.pop(STARTS, None) if layout.form or not layout.wraps else None
        if STARTS in wanted and layout.wraps and STARTS not in inner and any(bodies):
            inner[STARTS] = [
                not _CONTINUES.match(body) or bool(layout.form and body.startswith("Error:"))
                for body in bodies
            ]
            if not isinstance(layout.parser, TemplateParser):  # a record may lack a message
                inner[STARTS] = [a or not b for a, b in zip(inner[STARTS], bodies, strict=True)]
        if "message" in wanted and "message" in layout.roles:
            messages = filled(inner.pop("message", None), bodies)
            columns["message"] = (
                [m.replace("\r", "\n") for m in messages] if is_folded else messages
            )
        if "level" in inner:
            columns["level"] = filled(
                inner.pop("level"), columns.get("level") or [None] * len(bodies)
            )
        fill_all(columns, inner)

    def _read_unmatched(self, lines: Sequence[str], wanted: set[str], closely: bool) -> Columns:
        if self._layouts and isinstance(table := self._layouts[0].parser, DelimitedParser):
            return {STARTS: [None if table.is_heading(line) else False for line in lines]}
        if closely and (self._is_text_log or not self._layouts) and not self._reads_free_text:
            self._reads_free_text = are_requests(spread_sample(lines, _VOTERS))
        if not self._reads_free_text and wanted <= {"level", HTTP_STATUS, "time"}:
            return {}
        self._free_text.learn(varied_sample(lines) if closely else spread_sample(lines, _GLANCE))
        if STARTS not in wanted:
            return self._free_text.read(lines, wanted)
        columns = self._free_text.read(lines, wanted | {"level"})
        starts = [not _CONTINUES.match(line) for line in lines]
        if self._is_text_log:  # a line with no time is part of a record, unless both have levels
            stated = columns.get("level") if "level" in self._layouts[0].roles else None
            starts = list(map(all, zip(starts, stated or [None] * len(lines), strict=True)))
        return columns | {STARTS: starts}


def _as_lines(bodies: Column) -> tuple[Sequence[str], bool]:
    """Returns each text as one line, with CR for its line ends, and whether any had them."""
    joined = "\0".join(bodies)
    if "\x1b" in joined:
        bodies = list(map(without_colours, bodies))
    if "\n" not in joined:
        return bodies, False
    return [body.rstrip("\r\n").replace("\r", "").replace("\n", "\r") for body in bodies], True


def _by_source(sources: Column) -> dict[str, list[int]]:
    """Groups lines by what logged them. The replicas of one program are one group."""
    kinds = {source: _REPLICA.sub("", source or "") for source in set(sources)}
    if len(set(kinds.values())) == 1:
        return {next(iter(kinds.values())): list(range(len(sources)))}
    groups = defaultdict(list)
    for place, source in enumerate(sources):
        groups[kinds[source]].append(place)
    return groups


def _with_statuses(stated: Column | None, statuses: Column) -> Column:
    """A request that failed on the server is an error, at whatever level it was logged."""
    failed = {
        status for status in set(statuses) if status and status >= HTTPStatus.INTERNAL_SERVER_ERROR
    }
    found = list(stated or [None] * len(statuses))
    for index in compress(count(), map(failed.__contains__, statuses)) if failed else ():
        found[index] = max(found[index], levels.ERROR, key=levels.RANKS.__getitem__)
    return found
