"""Reads what a metric's name says, by Prometheus's conventions."""

import re

_SELECTOR = re.compile(r"([\w:.]*)\{(.*)\}")
_LABEL = re.compile(r'([\w.]+)\s*=\s*"((?:[^"\\]|\\.)*)"')


def is_counter(name: str) -> bool:
    return name.endswith(("_total", "_sum", "_count", "_bucket"))


def unit_of(name: str) -> str:
    return "bytes" if name.endswith("_bytes") else ""


def labels_in(text: str) -> dict[str, str]:
    """Reads `a="b",c="d"`. Escapes stay as they are."""
    return dict(_LABEL.findall(text))


def split_selector(text: str) -> tuple[str, dict[str, str]]:
    """Returns the name and labels of `name{a="b"}`. Any other text is a name."""
    if not (found := _SELECTOR.fullmatch(text)) or not (labels := labels_in(found[2])):
        return text, {}
    return labels.pop("__name__", found[1]), labels
