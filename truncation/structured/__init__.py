"""Summaries that follow an output's structure: JSON, kubectl's YAML lists, and tables."""

import re

from truncation.structured.summary import Summary, Text, Unstructured

__all__ = ["Summary", "Unstructured", "claims", "size_limit", "summarise"]

_HEAD = 1 << 16
_LIMITS = {"json": 256_000_000, "yaml": 80_000_000, "table": 40_000_000}
_OPENS_JSON = (
    rb'\s*(?:\{\s*"|\[\s*(?:[\[{]\s*["\[\]{}\dtfn-]|"|(?:-?[\d.e+-]+|true|false|null)\s*,))'
)


def claims(head: bytes) -> bool:
    return bool(_form(head))


def size_limit(head: bytes) -> int:
    return _LIMITS.get(_form(head), 0)


def summarise(text: Text, budget: int) -> Summary:
    head = bytes(text[:_HEAD])
    form = _form(head)
    if form == "json":
        from truncation.structured.json_pieces import json_pieces as pieces
    elif form == "yaml":
        from truncation.structured.yaml_pieces import yaml_pieces as pieces
    else:
        return _summarise_table(text, head, budget)
    from truncation.structured.outline import outline

    return Summary(outline(pieces(text), budget), form, "jq outline")


def _summarise_table(text: Text, head: bytes, budget: int) -> Summary:
    from truncation.structured.cells import layout_of
    from truncation.structured.table import summarise_table

    if not (layout := layout_of(head)):
        raise Unstructured("it is not one JSON document, a YAML list or a table")
    return summarise_table(text, layout, budget)


def _form(head: bytes) -> str:
    first, _, rest = head.lstrip().partition(b"\n")
    if re.match(_OPENS_JSON, head):
        is_closed = first.count(b"{") + first.count(b"[") <= first.count(b"}") + first.count(b"]")
        is_repeated = first.endswith(b"}") and rest.startswith(b"{")
        return "" if rest.strip() and (is_closed or is_repeated) else "json"
    if re.match(rb"apiVersion: \S+\nitems:\n- ", head):
        return "yaml"
    if not (first[:1].isupper() or first[:1] in b"%#"):
        return ""
    from truncation.structured.cells import layout_of

    return "table" if layout_of(head) else ""
