"""Renders an incident as HTML: section by section, or as a page that runs and fetches nothing."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path

from shello.conversation.events import Citation
from shello.report import svg
from shello.report.document import (
    PARSER,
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
    PhrasePart,
    ReportDocument,
    ReportTable,
    Section,
    TimeCharts,
    TimelineRow,
    TimelineRows,
)
from shello.report.incident import Incident
from shello.report.sections import byline_of, section_of
from shello.report.wording import peak_of, utc
from shello.text import printable, visible

Link = Callable[[Citation], str]  # returns the address of a citation, or "" if it has none

OPENING = '<!doctype html>\n<html lang="en" data-report="shello">'
_DIFF_TONES = {"+": "good", "-": "bad", "@": "quiet"}
_CITATION = re.compile(r"\[?(cmd_\d+):L?(\d{1,15})(?:[-‑–]L?\d+)?\]?")


def stylesheet() -> str:
    return Path(__file__).with_name("page.css").read_text(encoding="utf-8")


def header_html(incident: Incident) -> str:
    """Returns the `<header>`, with the title."""
    return _header(incident.title, byline_of(incident))


def section_html(name: str, incident: Incident, link: Link, title: str = "") -> str:
    """Returns `<section id="NAME">` for a name that `sections.py` lists, or "" if it is empty."""
    section = section_of(name, incident)
    return _section(section._replace(title=title or section.title), link)


def page(document: ReportDocument) -> str:
    """Returns the whole report. A citation leads to its output's digest in the appendix."""
    blocks = (block for section in document.appendix for block in section.blocks)
    anchors = {block.anchor for block in blocks if isinstance(block, Collapsible)}

    def link(citation: Citation) -> str:
        return f"#{citation.cache_id}" if citation.cache_id in anchors else ""

    style = stylesheet()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    body = "\n".join(_section(section, link) for section in document.body)
    appendix = "\n".join(
        f'<details class="appendix" id="{name}"><summary>{title}</summary>'
        f"{_blocks(own, link)}</details>"
        for name, title, own in document.appendix
        if own
    )
    return f"""{OPENING}
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Incident report: {_text(document.title)}</title>
<style>{style}</style>
</head>
<body>
{_header(document.title, document.byline)}
<main>
{body}
{appendix}
</main>
<footer>Made by Shello from its event log. Secrets are masked.</footer>
</body>
</html>
"""


def _header(title: str, byline: str) -> str:
    return (
        f'<header><p class="kind">Incident report</p><h1>{_text(title)}</h1>'
        f'<p class="quiet">{_text(byline)}</p></header>'
    )


def _section(section: Section, link: Link) -> str:
    name, title, blocks = section
    return f'<section id="{name}"><h2>{title}</h2>\n{_blocks(blocks, link)}</section>' * bool(
        blocks
    )


def _blocks(blocks: Iterable[Block], link: Link) -> str:
    return "\n".join(_block(block, link) for block in blocks)


def _block(block: Block, link: Link) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{_text(text)}</h{level}>"
        case Paragraph(phrase):
            return f"<p>{_phrase(phrase, link)}</p>"
        case ModelMarkdown():
            return f'<div class="prose">{_prose(block, link)}</div>'
        case CodeBlock(text, is_diff):
            return f"<pre>{_diff(text) if is_diff else _text(text)}</pre>"
        case ReportTable(header, rows):
            return _table(header, ((_phrase(cell, link) for cell in row) for row in rows))
        case Facts(items):
            facts = (f"<dt>{label}</dt><dd>{_blocks(own, link)}</dd>" for label, own in items)
            return f'<dl class="facts">{"".join(facts)}</dl>'
        case TimelineRows(entries):
            return f'<ol class="timeline">{"".join(_entry(one, link) for one in entries)}</ol>'
        case TimeCharts():
            return _time_charts(block, link)
        case Chart():
            return _chart(block)
        case Collapsible(summary, blocks, anchor):
            # A browser opens the `details` around the target of a link.
            target = f' id="{escape(anchor)}"' if anchor else ""
            inner = f"<div{target}>{_blocks(blocks, link)}</div>"
            return f"<details><summary>{_phrase(summary, link)}</summary>{inner}</details>"


def _prose(prose: ModelMarkdown, link: Link) -> str:
    tokens = prose.tokens()
    for token in tokens:
        token.attrs = {"start": token.attrs["start"]} if "start" in token.attrs else {}
        if token.type.startswith("heading"):  # beneath the report's own
            token.tag = "h4"
    checked = {(one.cache_id, one.first): one for one in prose.citations}

    def linked(found: re.Match[str]) -> str:
        citation = checked.get((found[1], int(found[2])))
        return _citation(citation, found[0], link) if citation else found[0]

    # The rendered text is escaped, and no attribute in it holds a model's words.
    return _CITATION.sub(linked, PARSER.renderer.render(tokens, PARSER.options, {}))


def _phrase(phrase: Phrase, link: Link) -> str:
    return " ".join(filter(None, (_part(part, link) for part in phrase)))


def _part(part: PhrasePart, link: Link) -> str:
    if isinstance(part, Citation):
        return _citation(part, str(part), link)
    if not part.text:
        return ""
    return _code(part.text) if isinstance(part, InlineCode) else _toned(part.text, part.tone)


def _code(text: str) -> str:
    return f"<code>{escape(visible(text))}</code>"


def _citation(citation: Citation, text: str, link: Link) -> str:
    if citation.doubt:
        return f'<span class="cite doubt">{_text(text)}</span>'
    if address := link(citation):
        return f'<a class="cite" href="{escape(address)}">{_text(text)}</a>'
    return f'<span class="cite">{_text(text)}</span>'


def _entry(row: TimelineRow, link: Link) -> str:
    detail = _phrase(row.detail, link)
    return (
        f'<li class="{row.kind}" data-at="{row.at:.3f}"><time>{row.time}</time>'
        f'<span class="who">{_text(row.who)}</span><div>{_phrase(row.phrase, link)}'
        f"{f' <small>{detail}</small>' * bool(detail)}</div></li>\n"
    )


def _time_charts(charts: TimeCharts, link: Link) -> str:
    plots = (
        f'<p class="series"><b>{_text(series.label)}</b> <span class="quiet">peak'
        f" {_text(peak_of(series))}</span> {_phrase(caption, link)}</p>{svg.plot(series, charts)}"
        for series, caption in charts.series
    )
    moments = "".join(
        f'<li class="{one.kind}"><time>{one.time}</time> {_phrase(one.phrase, link)}</li>'
        for one in charts.moments
    )
    shaded = " The impact's window is shaded." * bool(charts.window)
    return (
        f'<figure class="charts">{"".join(plots)}{svg.moment_numbers(charts)}{svg.axis(charts)}'
        f'<figcaption><ol class="moments">{moments}</ol>'
        f"<p>{utc(charts.start)} to {utc(charts.end)} UTC.{shaded}</p></figcaption></figure>"
    )


def _diff(text: str) -> str:
    return "\n".join(_toned(line, _DIFF_TONES.get(line[:1], "")) for line in text.splitlines())


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{_text(title)}</th>" for title in header)
    body = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead>\n{body}</table></div>'


def _chart(chart: Chart) -> str:
    legend = (
        (
            f'<i class="k{kind}"></i>{sum(counts):,}',
            str(first_line or ""),
            _code(label) if first_line else _text(label),
        )
        for kind, (label, first_line, counts) in enumerate(chart.series)
    )
    columns = list(zip(*(series.counts for series in chart.series), strict=True))
    picture = _bars(columns, *map(_text, chart.axis)) if chart.is_drawn else ""
    table = _table(("Count", "First line", "Error"), legend)
    return f'<figure class="errors">{picture}{table}</figure>'


def _bars(columns: list[tuple[int, ...]], start: str, end: str) -> str:
    peak, bars = max(map(sum, columns)), []
    for x, counts in enumerate(columns):
        top = 100.0
        for kind, count in enumerate(counts):
            if count:
                height = max(1.5, 90 * count / peak)  # one error beside a million still shows
                top -= height
                bars.append(
                    f'<rect class="k{kind}" x="{x}.08" y="{top:.1f}" width="0.84" '
                    f'height="{height:.1f}"><title>{count:,}</title></rect>'
                )
    return (
        f'<svg viewBox="0 0 {len(columns)} 100" preserveAspectRatio="none" role="img" '
        f'aria-label="Errors from {start} to {end}">{"".join(bars)}</svg><figcaption>'
        f"<span>{start}</span><span>tallest bar: {peak:,}</span><span>{end}</span></figcaption>"
    )


def _toned(text: str, tone: str) -> str:
    return f'<span class="{tone}">{_text(text)}</span>' if tone else _text(text)


def _text(text: str) -> str:
    return escape(printable(text))
