"""Summarises structured output: JSON, kubectl's YAML lists, and tables.

A document is parsed in pieces (`json_pieces`, `yaml_pieces`), gathered by jq path (`columns`), and
laid out by `outline`. `tables/` has tables and lists of counters.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from truncation.structured.summary import HEAD_BYTES, Summary, Text, Unstructured
from truncation.structured.tables import is_table, summarise_table

__all__ = [
    "Summary",
    "Unstructured",
    "form_of",
    "is_structured",
    "outline_of_json",
    "size_limit",
    "summarise",
]

_MAX_BYTES = {"JSON": 256_000_000, "YAML": 80_000_000, "table": 32_000_000}
# What a program says on stderr before its answer.
_PREAMBLE = rb"(?:(?:(?i:warn(?:ing)?|note)\W|[EWI]\d{4} ).{0,400}\n+){0,5}"
_OPENS_JSON = (
    rb'\s*(?:\{\s*"|\[\s*(?:[\[{]\s*["\[\]{}\dtfn-]|"|(?:-?[\d.e+-]+|true|false|null)\s*,))'
)


def is_structured(head: bytes) -> bool:
    """Whether an output that starts with these bytes looks like a document or a table."""
    return bool(form_of(head))


def size_limit(head: bytes) -> int:
    """Returns the most bytes of such an output that can be summarised."""
    return _MAX_BYTES.get(form_of(head), 0)


@lru_cache(1)
def form_of(head: bytes) -> str:
    """Returns "JSON", "YAML" or "table" by how an output starts, or else ""."""
    whole, head = head, head[len(_preamble(head)) :]
    first, _, rest = head.lstrip().partition(b"\n")
    if re.match(_OPENS_JSON, head):
        is_closed = first.count(b"{") + first.count(b"[") <= first.count(b"}") + first.count(b"]")
        is_repeated = first.endswith(b"}") and rest.startswith(b"{")
        return "" if rest.strip() and (is_closed or is_repeated) else "JSON"
    if re.match(rb"apiVersion: \S+\nitems:\n- ", head):
        return "YAML"
    return "table" if is_table(whole) else ""


def summarise(text: Text, budget: int) -> Summary:
    """Returns a summary that fits in `budget` with its findings' rows, or raises Unstructured."""
    head = bytes(text[:HEAD_BYTES])
    form, preamble = form_of(head), _preamble(head)
    if form not in ("JSON", "YAML"):
        return summarise_table(text, budget)
    lines = preamble.decode(errors="replace").split("\n")[:-1]
    numbered = "".join(f"{number}: {line}\n" for number, line in enumerate(lines, 1))
    body = text[len(preamble) :] if preamble else text
    summary = _summarise_document(body, form, budget - len(numbered))
    shown = ((1, len(lines)), *summary.shown) if lines else summary.shown
    return summary._replace(text=numbered + summary.text, shown=shown)


def outline_of_json(chunks: Iterable[bytes], budget: int) -> str:
    """Returns the outline of a JSON document however short it is, or "" if it has none."""
    from truncation.structured.json_pieces import json_pieces
    from truncation.structured.outline import outline

    text = bytearray()
    for chunk in chunks:
        text += chunk
        if len(text) > _MAX_BYTES["JSON"]:
            return ""
    del text[: len(_preamble(bytes(text[:HEAD_BYTES])))]
    try:
        return outline(json_pieces(text), len(text), budget)
    except Unstructured:
        return ""


def _summarise_document(text: Text, form: str, budget: int) -> Summary:
    from truncation.structured.outline import outline

    if form == "YAML":
        from truncation.structured.yaml_pieces import yaml_pieces

        return Summary(outline(yaml_pieces(text), len(text), budget), "yaml", "jq outline")
    from truncation.structured.json_pieces import json_pieces, unindented

    return Summary(
        unindented(text, budget) or outline(json_pieces(text), len(text), budget),
        "json",
        "jq outline",
    )


def _preamble(head: bytes) -> bytes:
    found = re.match(_PREAMBLE, head)
    return found[0] if found else b""
