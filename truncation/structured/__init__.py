"""Summaries that follow an output's structure: JSON, kubectl's YAML lists, and tables."""

import re

from truncation.structured.summary import Summary, Unstructured

__all__ = ["Summary", "Unstructured", "claims", "size_limit", "summarise"]

_LIMITS = {"json": 128_000_000, "yaml": 4_000_000, "table": 8_000_000}


def claims(head: bytes) -> bool:
    return bool(_form(head))


def size_limit(head: bytes) -> int:
    return _LIMITS.get(_form(head), 0)


def summarise(text: bytes, budget: int) -> Summary:
    form = _form(text[:65536])
    if not form:
        raise Unstructured("it is not one JSON document, a YAML list or a table")
    if form == "table":
        from truncation.structured.table import summarise_table

        return summarise_table(text, budget)
    from truncation.structured.documents import parse_json, parse_yaml
    from truncation.structured.outline import outline

    document = parse_json(text) if form == "json" else parse_yaml(text)
    return Summary(outline(document, budget), form, "jq outline")


def _form(head: bytes) -> str:
    first, _, rest = head.lstrip().partition(b"\n")
    if re.match(rb'\s*(?:\{\s*"|\[\s*(?:[\[{"]|-?[\d.]+,\s*-?\d)|\[\n\s+[-\dtfn])', head):
        is_a_record = first.rstrip().endswith((b"}", b"]")) and rest[:1].strip() not in b",]"
        return "" if is_a_record else "json"
    if re.match(rb"apiVersion: \S+\nitems:\n- ", head):
        return "yaml"
    is_header = re.fullmatch(rb"[A-Z%][A-Z\d%()/_+.:\- \t]+", first) and len(first.split()) > 2
    return "table" if is_header and (b"  " in first or b"\t" in first) else ""
