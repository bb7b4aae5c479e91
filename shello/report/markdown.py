"""Renders a report as Markdown. Nothing quoted can become a link, an image, HTML or a heading."""

import re
from collections.abc import Iterable, Sequence
from math import ceil, floor

from markdown_it.tree import SyntaxTreeNode

from shello.conversation.events import Citation
from shello.report.document import (
    Block,
    Chart,
    CodeBlock,
    Collapsible,
    Facts,
    Heading,
    InlineCode,
    ModelMarkdown,
    Paragraph,
    Phrase,
    ReportDocument,
    ReportTable,
    TextSpan,
    TimeCharts,
    TimelineRows,
)
from shello.report.wording import peak_of, utc
from shello.text import printable, visible
from truncation.text.sparkline import sparkline

OPENING = "# Incident report: "
SPARK_COLUMNS, TIME_COLUMNS = 20, 30
# Trackers link addresses and notify @names, and no backslash stops them. Code spans do.
_AUTOLINKED = re.compile(r"(?i)://|www\.|@\w|#\d")
_MARKUP = re.compile(
    r"[\\`*<>|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\[(?!cmd_[\d:-]+\](?![(\[:]))"
)
_BLOCK_START = re.compile(r"^(\d*)([#+=-]|(?<=\d)[.)](?!\S))")


def page(document: ReportDocument) -> str:
    parts = [OPENING + _text(document.title), _text(document.byline)]
    for _, title, blocks in (*document.body, *document.appendix):
        parts += [f"## {title}", *map(_block, blocks)] if blocks else []
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_text(text)}"
        case Paragraph(phrase):
            return _paragraph(_phrase(phrase))
        case ModelMarkdown():
            return _indented("> ", "> ", _nodes(SyntaxTreeNode(block.tokens()).children))
        case CodeBlock(text, is_diff):
            return _fenced(text, "diff" if is_diff else "text")
        case ReportTable(header, rows):
            return _table([header, *(map(_phrase, row) for row in rows)])
        case Facts(items):
            return "\n".join(_fact(label, blocks) for label, blocks in items)
        case TimelineRows(entries):
            cells = ((e.time, _text(e.who), _phrase([*e.phrase, *e.detail])) for e in entries)
            return _table([("UTC", "By", "What"), *cells])
        case TimeCharts():
            return _time_charts(block)
        case Chart():
            return _chart(block)
        case Collapsible(summary, blocks):
            return "\n\n".join([f"### {_phrase(summary)}", *map(_block, blocks)])


def _phrase(phrase: Phrase) -> str:
    parts = []
    for part in phrase:
        if isinstance(part, Citation):
            parts.append(_code(str(part)))
        elif not part.text.strip():
            pass
        elif isinstance(part, InlineCode):
            parts.append(_code(part.text))
        else:
            emphasis = "**" if part.tone in ("good", "bad", "doubt") else ""
            parts.append(emphasis + _text(part.text.strip()) + emphasis)
    return " ".join(parts)


def _fact(label: str, blocks: Sequence[Block]) -> str:
    """Returns a list item, in which each paragraph is a line."""
    text = f"**{label}:**"
    for before, block in zip([None, *blocks], blocks, strict=False):
        is_run_on = isinstance(block, Paragraph) and not isinstance(before, ModelMarkdown)
        text += ("  \n" if before else " ") if is_run_on else "\n\n"
        text += _block(block)
    return _indented("- ", "  ", text)


def _time_charts(charts: TimeCharts) -> str:
    rows = [("Series", f"{utc(charts.start)} → {utc(charts.end)} UTC", "Peak")]
    width = (charts.end - charts.start) / TIME_COLUMNS
    for series, caption in charts.series:
        step = (series.end - series.start) / len(series.values)
        columns: list[float | None] = []
        for column in range(TIME_COLUMNS):
            first = (charts.start + column * width - series.start) / step
            among = series.values[max(0, floor(first)) : max(0, ceil(first + width / step))]
            columns.append(max((one for one in among if one is not None), default=None))
        name = _phrase([TextSpan(series.label), *caption])
        rows.append((name, _code(sparkline(columns)), _text(peak_of(series))))
    return _table(rows)


def _chart(chart: Chart) -> str:
    rows = [("Count", _text(" → ".join(chart.axis)), "First line", "Error")]
    for label, first_line, counts in chart.series:
        step = -(-len(counts) // SPARK_COLUMNS)
        bars = sparkline([sum(counts[n : n + step]) for n in range(0, len(counts), step)])
        name = _code(label) if first_line else label
        rows.append((f"{sum(counts):,}", _code(bars), str(first_line or ""), name))
    return _table(rows if chart.is_drawn else ((row[0], *row[2:]) for row in rows))


def _nodes(nodes: Iterable[SyntaxTreeNode], gap: str = "\n\n") -> str:
    """Writes a model's Markdown anew from its parse, so what was not markup cannot become so."""
    return gap.join(map(_node, nodes))


def _node(node: SyntaxTreeNode) -> str:
    match node.type:
        case "paragraph":
            return _paragraph(_inline(node))
        case "heading":
            return f"**{_inline(node)}**"
        case "fence" | "code_block":
            return _fenced(node.content.removesuffix("\n"), "text")
        case "bullet_list" | "ordered_list":
            return _nodes(node.children, "\n")
        case "list_item":
            marker = f"{node.info}. " if node.info else "- "
            return _indented(marker, " " * len(marker), _nodes(node.children))
        case "blockquote":
            return _indented("> ", "> ", _nodes(node.children))
        case "table":
            return _table(map(_inline, row.children) for row in node.walk() if row.type == "tr")
    return "***"


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return _text(node.content)
        case "code_inline":
            return _code(node.content)
        case "softbreak" | "hardbreak":
            return "  \n"
    parts = [""]
    for part in filter(None, map(_inline, node.children)):
        # Two code spans that touch would be read as one, and a mark could finish a link.
        touching = parts[-1][-1:] + part[0] in ("``", "](", "][", "]:")
        parts.append(f" {part}" if touching else part)
    emphasis = {"strong": "**", "em": "*"}.get(node.type, "")
    return emphasis + "".join(parts) + emphasis


def _paragraph(text: str) -> str:
    return "\n".join(_BLOCK_START.sub(r"\1\\\2", line.lstrip()) for line in text.split("\n"))


def _text(text: str) -> str:
    text = re.sub(r"\s+", " ", printable(text))
    if not _AUTOLINKED.search(text):
        return _MARKUP.sub(r"\\\g<0>", text)
    return " ".join(
        _code(word) if _AUTOLINKED.search(word) else _text(word) for word in text.split(" ")
    )


def _code(text: str) -> str:
    text = visible(text.strip()).replace("\n", " ↵ ") or " "
    ticks = _more_ticks_than(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or text[-1] == "\\" else f"`{text}`"


def _fenced(text: str, language: str) -> str:
    text = printable(text).rstrip("\n")
    fence = _more_ticks_than(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _more_ticks_than(text: str, minimum: int) -> str:
    return "`" * max([minimum, *(len(run) + 1 for run in re.findall("`+", text))])


def _table(rows: Iterable[Iterable[str]]) -> str:
    header, *body = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _indented(first: str, rest: str, text: str) -> str:
    return first + text.replace("\n", f"\n{rest}")
