"""The words in which findings give shares, factors, rates, spans of time, lists and quotations."""

import re
from collections.abc import Sequence

from truncation.text.units import format_number

_MAX_QUOTED_CHARS = 80
_LOGGER = r"(?!\S*(?:Exception|Error)\b)(?:[a-z]\w*\.){3}\S+"
_THREAD_OR_LOGGER = re.compile(rf"^(?:(?:\[\S+\]|\*|{_LOGGER}|\w+I[Dd]: \*)[ :-]+|- )+")


def percent(share: float) -> str:
    decimals = 0 if share >= 0.0995 or not share else 1 if share >= 0.001 else 3
    return f"{min(share, 1) * 100:.{decimals}f}%"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 5 else f"{ratio:.1f}×"


def span_of(seconds: float) -> str:
    for unit, size in ("d", 86_400), ("h", 3_600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{format_number(seconds)} s"


def record_rates(*per_second: float) -> str:
    """Returns a text such as "12 → 90 records a minute"."""
    unit, seconds = ("minute", 60) if max(per_second) < 10 else ("second", 1)
    return f"{' → '.join(format_number(rate * seconds) for rate in per_second)} records a {unit}"


def the_other(count: int) -> str:
    return "the other one" if count == 1 else f"the other {count}"


def first_few(names: Sequence[str], most: int) -> str:
    """Returns a text such as "a, b, c and 2 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def clipped(text: str, max_chars: int) -> str:
    """Cuts the text to `max_chars`, with an ellipsis if it was longer."""
    return text if len(text) <= max_chars else text[: max_chars - 1] + "…"


def quoted(message: str, max_chars: int = _MAX_QUOTED_CHARS) -> str:
    """Returns the start of a message's first line, in quotes."""
    text = " ".join(message.partition("\n")[0].split())
    text = _THREAD_OR_LOGGER.sub("", text) or text
    return f'"{clipped(text, max_chars)}"'
