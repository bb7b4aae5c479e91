"""Summaries that follow an output's structure: JSON, kubectl's YAML lists, and tables."""

import re

from truncation.structured.summary import Summary, Text, Unstructured

__all__ = ["Summary", "Unstructured", "claims", "form_of", "size_limit", "summarise"]

_HEAD = 1 << 16
_LIMITS = {"JSON": 256_000_000, "YAML": 80_000_000, "table": 32_000_000}
# What a program says on stderr before its answer, or before a table's header.
_PREAMBLE = rb"(?:(?:(?i:warn(?:ing)?|note)\W|[EWI]\d{4} |Active \w+ connections).{0,400}\n+){0,5}"
_OPENS_JSON = (
    rb'\s*(?:\{\s*"|\[\s*(?:[\[{]\s*["\[\]{}\dtfn-]|"|(?:-?[\d.e+-]+|true|false|null)\s*,))'
)


def claims(head: bytes) -> bool:
    return bool(form_of(head))


def size_limit(head: bytes) -> int:
    return _LIMITS.get(form_of(head), 0)


def form_of(head: bytes) -> str:
    """JSON, YAML, table, or an empty string."""
    head = head[len(_preamble(head)) :]
    first, _, rest = head.lstrip().partition(b"\n")
    if re.match(_OPENS_JSON, head):
        is_closed = first.count(b"{") + first.count(b"[") <= first.count(b"}") + first.count(b"]")
        is_repeated = first.endswith(b"}") and rest.startswith(b"{")
        return "" if rest.strip() and (is_closed or is_repeated) else "JSON"
    if re.match(rb"apiVersion: \S+\nitems:\n- ", head):
        return "YAML"
    if not (first[:1].isupper() or first[:1] in b"%#"):
        return ""
    from truncation.structured.cells import layout_of

    return "table" if layout_of(head) else ""


def summarise(text: Text, budget: int) -> Summary:
    head = bytes(text[:_HEAD])
    form, preamble = form_of(head), _preamble(head)
    lines = preamble.decode(errors="replace").split("\n")[:-1]
    said = "".join(f"{number}: {line}\n" for number, line in enumerate(lines, 1))
    body = text[len(preamble) :] if preamble else text
    if form in ("JSON", "YAML"):
        summary = _summarise_document(body, form, budget - len(said))
    else:
        summary = _summarise_table(body, len(lines) + 1, budget - len(said))
    shown = ((1, len(lines)),) * bool(lines) + summary.shown
    return summary._replace(text=said + summary.text, shown=shown)


def _summarise_document(text: Text, form: str, budget: int) -> Summary:
    from truncation.structured.outline import outline

    if form == "YAML":
        from truncation.structured.yaml_pieces import yaml_pieces

        return Summary(outline(yaml_pieces(text), budget), "yaml", "jq outline")
    from truncation.structured.json_pieces import json_pieces, unindented

    return Summary(
        unindented(text, budget) or outline(json_pieces(text), budget), "json", "jq outline"
    )


def _summarise_table(text: Text, header: int, budget: int) -> Summary:
    from truncation.structured.cells import layout_of
    from truncation.structured.table import summarise_table

    if not (layout := layout_of(bytes(text[:_HEAD]))):
        raise Unstructured("it is not one JSON document, a YAML list or a table")
    return summarise_table(text, layout, header, budget)


def _preamble(head: bytes) -> bytes:
    found = re.match(_PREAMBLE, head)
    return found[0] if found else b""
