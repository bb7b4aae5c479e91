"""The words in which findings give shares, counts, spans of time and quotations."""

from truncation.findings.sample import LineSample
from truncation.text.units import format_number

_MAX_QUOTED_CHARS = 80


def percent(share: float) -> str:
    return f"{min(share, 1) * 100:.{0 if share >= 0.0995 or not share else 1 if share >= 0.001 else 3}f}%"


def amount(count: float, sample: LineSample) -> str:
    """Returns how many lines some sampled ones stand for. An estimate has a `~` before it."""
    return f"{count:,.0f}" if sample.is_exact else f"~{float(f'{count * sample.scale:.2g}'):,.0f}"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 5 else f"{ratio:.1f}×"


def span_of(seconds: float) -> str:
    for unit, size in ("d", 86_400), ("h", 3_600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{format_number(seconds)} s"


def quoted(message: str) -> str:
    text = " ".join(message.partition("\n")[0].split())
    return f'"{text[: _MAX_QUOTED_CHARS - 1]}…"' if len(text) > _MAX_QUOTED_CHARS else f'"{text}"'
