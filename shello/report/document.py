"""The blocks that a report is made of. They hold plain text, which each format escapes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from shello.conversation.events import Citation, StoredSeries
from shello.text import printable

Tone = Literal["", "good", "bad", "doubt", "quiet"]

_MIN_BARS = 8  # a shorter output is better read than drawn

# No HTML, link or image: a model's words may come from a log that someone else wrote.
PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference", "entity"])
)


class TextSpan(NamedTuple):
    text: str
    tone: Tone = ""


class InlineCode(NamedTuple):
    """A command, a path or a line of output, within a sentence or a cell."""

    text: str


PhrasePart = TextSpan | InlineCode | Citation
Phrase = Sequence[PhrasePart]


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    phrase: Phrase


class ModelMarkdown(NamedTuple):
    """A model's Markdown, and the citations in it, as they were checked."""

    source: str
    citations: Sequence[Citation] = ()

    def tokens(self) -> list[Token]:
        return PARSER.parse(printable(self.source))


class CodeBlock(NamedTuple):
    text: str
    is_diff: bool = False


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Phrase]]


class Facts(NamedTuple):
    """Short answers, each under its label."""

    items: Sequence[tuple[str, Sequence["Block"]]]


class TimelineRow(NamedTuple):
    at: float
    time: str
    who: str
    kind: str
    phrase: Phrase
    detail: Phrase


class TimelineRows(NamedTuple):
    rows: Sequence[TimelineRow]


class TimeCharts(NamedTuple):
    """Series on one time axis, each under its caption, with numbered moments across them."""

    start: float
    end: float
    series: Sequence[tuple[StoredSeries, Phrase]]
    moments: Sequence[TimelineRow]
    window: tuple[float, float] | None  # of the impact


class ChartSeries(NamedTuple):
    """The counts of one kind of error, for each column of a chart."""

    label: str
    first_line: int  # 0 for the rest taken together
    counts: Sequence[int]


class Chart(NamedTuple):
    axis: tuple[str, str]
    series: Sequence[ChartSeries]

    @property
    def is_drawn(self) -> bool:
        return any(len(one.counts) >= _MIN_BARS for one in self.series)


class Collapsible(NamedTuple):
    """A section that is closed until the reader opens it. Markdown shows it whole."""

    summary: Phrase
    blocks: Sequence["Block"]
    anchor: str = ""


Block = (
    Heading | Paragraph | ModelMarkdown | CodeBlock | ReportTable | Facts | TimelineRows
    | TimeCharts | Chart | Collapsible
)  # fmt: skip


class Section(NamedTuple):
    name: str  # its id on a page
    title: str
    blocks: Sequence[Block]


class ReportDocument(NamedTuple):
    """A whole report, in no particular format."""

    title: str
    byline: str
    body: Sequence[Section]
    appendix: Sequence[Section]
