"""The blocks that a report is made of. They hold plain text, which each format escapes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from shello.text import printable

Tone = Literal["", "good", "bad", "doubt", "quiet"]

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


Phrase = Sequence[TextSpan | InlineCode]


class Heading(NamedTuple):
    level: int
    text: str


class Paragraph(NamedTuple):
    phrase: Phrase


class ModelMarkdown(NamedTuple):
    """A model's Markdown."""

    source: str

    def tokens(self) -> list[Token]:
        return PARSER.parse(printable(self.source))


class CodeBlock(NamedTuple):
    text: str
    is_diff: bool = False


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Phrase]]


class ChartSeries(NamedTuple):
    """The counts of one kind of error, for each column of a chart."""

    label: str
    first_line: int  # 0 for the rest taken together
    counts: Sequence[int]


class Chart(NamedTuple):
    axis: tuple[str, str]
    series: Sequence[ChartSeries]


class Collapsible(NamedTuple):
    """A section that is closed until the reader opens it. Markdown shows it whole."""

    summary: Phrase
    blocks: Sequence["Block"]


Block = Heading | Paragraph | ModelMarkdown | CodeBlock | ReportTable | Chart | Collapsible


class ReportDocument(NamedTuple):
    """A whole report, in no particular format."""

    title: str
    byline: str
    figures: Sequence[tuple[int, str]]
    body: Sequence[Block]
    appendix: Sequence[Block]  # too long for a ticket
