"""Recognises and converts the values of a request: statuses, durations, addresses and paths."""

import re
from collections.abc import Callable, Sequence
from typing import Any

METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|CONNECT|TRACE|PROPFIND"
STATUS = r"10[0-3]|20[0-8]|30[0-8]|4[01]\d|42[0-9]|431|44[04]|451|46[0-4]|49[4-9]|5[0-3]\d|56[12]"
_IPV6 = (  # six groups with no gap are a MAC address
    r"(?:[\da-fA-F]{1,4}:){7}[\da-fA-F]{1,4}"
    r"|(?:[\da-fA-F]{1,4}:){0,6}[\da-fA-F]{0,4}::(?:[\da-fA-F]{1,4}:){0,6}[\da-fA-F.]{1,15}"
)
IP = rf"\d{{1,3}}(?:\.\d{{1,3}}){{3}}|{_IPV6}"
ADDRESS = rf"(?:{IP})(?::\d+)?|\[(?:{IP})\](?::\d+)?"
REQUEST_LINE = rf"(?:{METHOD}) \S+(?: .*)?"
PATH = r"(?:https?://[^/\s]*)?/\S*"
CLOCK_SPAN = r"0+:\d\d:\d\d\.\d+"  # as .NET and Python write a duration
NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_METHOD = re.compile(rf"(?i:{METHOD})(?![^ ])|[A-Z]+(?=$| /)")
MILLISECONDS_IN = {
    **dict.fromkeys(["ns", "nanos", "nanoseconds", "nsec", "nano"], 1e-6),
    **dict.fromkeys(["us", "µs", "μs", "micros", "microseconds", "usec", "usecs", "micro"], 1e-3),
    **dict.fromkeys(["ms", "millis", "milliseconds", "msec", "msecs", "milli"], 1.0),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1e3),
    **dict.fromkeys(["m", "min", "mins", "minutes"], 6e4),
    **dict.fromkeys(["h", "hours"], 3.6e6),
}
_UNIT = "|".join(sorted(MILLISECONDS_IN, key=len, reverse=True))
_SHORT_UNIT = "|".join(unit for unit in _UNIT.split("|") if MILLISECONDS_IN[unit] <= 1e3)
DURATION = rf"(?:\d+h)?(?:\d+m(?!s))?\d+(?:\.\d+)? ?(?:{_SHORT_UNIT})\b"
NO_STATUS = -1  # of a request that got no reply: curl logs 000, Envoy 0 and HAProxy -1
MISSING = frozenset({None, "", "-"})

_AMOUNT = re.compile(rf"({NUMBER}) ?({_UNIT})?")
_CLOCK_SPAN = re.compile(r"(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")
_MIN_SHARE = 0.9


def mostly(pattern: str, values: Sequence[Any]) -> bool:
    """Whether nearly all the values match the pattern whole."""
    matches = re.compile(pattern).fullmatch
    return 0 < _MIN_SHARE * len(values) <= sum(bool(matches(str(value))) for value in values)


def are_versions(name: str, values: Sequence[Any]) -> bool:
    """Whether what look like addresses are versions: by name, or as `1.1.7.2` and `1.1.7.3` do."""
    if re.search(r"(?i)version|release|build|firmware|(?<![a-z])(?:ver|fw)$", name):
        return True
    series = {str(value).rsplit(".", 2)[0] for value in values}
    return len(series) == 1 and mostly(r"\d\.\d\d?\.\d+\.\d+", values)


def to_status(value: Any) -> int | None:
    """Reads `502`, `502 Bad Gateway`, and the last of several tries."""
    found = re.findall(r"(?<![\d.])[1-5]\d\d(?!\d)", str(value))
    return int(found[-1]) if found else None


def to_http_status(value: Any) -> int | None:
    """As `to_status`, but gives `NO_STATUS` where the log says that there was none."""
    return to_status(value) or (NO_STATUS if str(value) in ("0", "000", "-1") else None)


def is_refusal(status: int) -> bool:
    """Whether a request failed, though not on the server."""
    return status == NO_STATUS or status // 100 == 4


def to_milliseconds(scale: float) -> Callable[[Any], float | None]:
    """Returns what reads a duration, where a bare number is `scale` milliseconds."""

    def read(value: Any) -> float | None:
        try:
            number = float(value) * scale
        except (ValueError, TypeError):
            if span := _CLOCK_SPAN.fullmatch(str(value)):
                return (int(span[1]) * 3600 + int(span[2]) * 60 + float(span[3])) * 1e3
            if not (parts := _AMOUNT.findall(str(value))):
                return None
            number = sum(float(n) * MILLISECONDS_IN.get(unit, scale) for n, unit in parts)
        return round(number, 6) if 0 <= number < 1e15 else None  # -1 stands for "never"

    return read


def to_method(value: Any) -> str | None:
    """Reads a method, or takes it from a request line."""
    found = _METHOD.match(str(value))
    return found[0].upper() if found else None


def to_path(value: Any) -> str | None:
    """Takes the path from a URL or a request line, without the query."""
    text = str(value)
    if text[:1] != "/":
        words = text.split(" ")
        if len(words) > 1:
            text = words[1] if _METHOD.match(text) else ""
        if "://" in text:
            text = "/" + text.partition("://")[2].partition("/")[2]
    return text.partition("?")[0] or None


def to_client(value: Any) -> str | None:
    """Reads an address without its port, or the first of a list."""
    text = str(value).partition(",")[0].removeprefix("::ffff:").lstrip("/")
    if text[:1] == "[":
        return text[1:].partition("]")[0]
    return text.partition(":")[0] if text.count(":") == 1 else text
