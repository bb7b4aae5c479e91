"""Whatever a log or a model says, neither format gains a link, an image, HTML or a section."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from shello.report import html, markdown
from shello.report.document import (
    CodeBlock,
    Facts,
    Heading,
    InlineCode,
    ModelMarkdown,
    Paragraph,
    ReportDocument,
    ReportTable,
    Section,
    TextSpan,
    TimelineRow,
    TimelineRows,
)

PIECES = [
    *"`\\|*_[]()!<>#&:-=~\n\r\t ",
    *(
        "```",
        "~~~",
        "\n\n",
        "    ",
        "1. ",
        "- ",
        "> ",
        "## ",
        "\n---\n",
        "\n|-|-|\n",
        "word",
        "\x1b[2J",
    ),
    *("<img src=x>", "<!--", "</pre>", "![a](b)", "[a]: b", "[cmd_001:2]", "(b)", "<http://a.b>"),
    *("http://a.b", "@all", "&lt;b&gt;", "`<b>`"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
VIEWER = MarkdownIt("commonmark").enable("table")
HARMLESS = {"p", "h1", "h2", "h3", "pre", "code", "strong", "em", "br", "hr", "blockquote"}
HARMLESS |= {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"}


def document_of(text):
    phrase = [TextSpan(text), InlineCode(text), TextSpan(text, "bad")]
    table = ReportTable(["a", "b"], [[phrase, [TextSpan("last cell")]]])
    body = [
        Heading(3, text),
        Paragraph(phrase),
        ModelMarkdown(text),
        CodeBlock(text),
        Facts([("Cause", [Paragraph(phrase), ModelMarkdown(text), *[Paragraph(phrase)] * 2])]),
        TimelineRows([TimelineRow(0, "00:00", text, "work", phrase, phrase)]),
        table,
        Heading(2, "End"),
    ]
    return ReportDocument(text, "", [Section("s", "Start", body)], [])


def tags(page):
    return re.findall(r"<([^\s/>]+)", page)


@settings(max_examples=500)
@given(texts)
def test_in_markdown(text):
    source = markdown.page(document_of(text))
    seen = VIEWER.render(source)
    assert set(tags(seen)) <= HARMLESS
    assert [tag for tag in tags(seen) if re.fullmatch(r"h\d", tag)] == ["h1", "h2", "h3", "h2"]
    assert seen.endswith("<td>last cell</td>\n</tr>\n</tbody>\n</table>\n<h2>End</h2>\n")
    assert "\x1b" not in source
    assert not re.search(r"://|@all", re.sub(r"(?s)<code.*?</code>", "", seen))


@settings(max_examples=200)
@given(texts)
def test_in_html(text):
    body = html.page(document_of(text)).partition("<main>")[2]
    assert set(tags(body)) <= HARMLESS | {
        "div",
        "span",
        "h4",
        "footer",
        "section",
        "dl",
        "dt",
        "dd",
        "time",
        "small",
    }


def test_a_model_s_formatting_is_kept():
    answer = (
        "**Cause**: `a|b` is *full* [cmd_001:2]\n\n1. one\n2. two\n\n| a | b |\n|-|-|\n| 1 | 2 |"
    )
    source = markdown.page(ReportDocument("", "", [Section("s", "S", [ModelMarkdown(answer)])], []))
    assert VIEWER.render(answer) in VIEWER.render(source)
