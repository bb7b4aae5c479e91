"""Writes counts and sizes for people to read."""


def format_size(lines: int, size: int) -> str:
    """Returns a text such as "5,501 lines, 364.4 KB"."""
    return f"{counted(lines, 'line')}, {format_bytes(size)}"


def format_bytes(size: int) -> str:
    """Returns a text such as "364.4 KB", in decimal units."""
    for unit, scale in ("GB", 1e9), ("MB", 1e6), ("KB", 1e3):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return counted(size, "byte")


def counted(count: int, noun: str) -> str:
    """Returns a text such as "1 line" or "1,200 lines"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_number(value: float) -> str:
    """Returns about three significant digits, and every digit of a large number."""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-3:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_duration(milliseconds: float) -> str:
    if milliseconds >= 999.5:
        return f"{format_number(round(milliseconds / 1000, 1))} s"
    return f"{format_number(milliseconds)} ms"
