"""Log levels under one set of names, however a logger spells or numbers them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

TRACE, DEBUG, INFO, WARNING, ERROR, FATAL = LEVELS = (
    "trace", "debug", "info", "warning", "error", "fatal",
)  # fmt: skip
RANKS = {level: rank for rank, level in enumerate((None, *LEVELS), -1)}

_SPELLINGS = {
    TRACE: "trace trc trce trac tra verbose verb vrb finest finer silly",
    DEBUG: "debug dbg dbug debu deb fine config debug1 debug2 debug3 debug4 debug5",
    INFO: "info inf information informational notice noti note log system normal default success"
    " http audit statement detail hint context ntc informationen información",
    WARNING: "warning warn wrn war minor warnung avertissement advertencia",
    ERROR: "error err erro eror severe fail failure exception major fault fehler erreur",
    FATAL: "fatal ftl fat fata fatl critical crit cri crt alert emerg emergency panic pani dpanic"
    " kritisch critique",
}
WORDS = {word: level for level, words in _SPELLINGS.items() for word in words.split()}
IN_CAPITALS = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL)\b(?!=)"  # and no variable
_LETTERS = dict(
    zip("TVDINWEFC", (TRACE, TRACE, DEBUG, INFO, INFO, *LEVELS[3:], FATAL), strict=True)
)
_LETTERS |= {f"D{depth}": DEBUG for depth in range(1, 6)}
# Each scale lists the least number of each level, from `trace` on.
_SCALES = {
    "bunyan": (0, 20, 30, 40, 50, 60),
    "python": (0, 10, 20, 30, 40, 50),
    "opentelemetry": (1, 5, 9, 13, 17, 21),
    "monolog": (0, 100, 200, 300, 400, 500),
    "log4j": (0, 10_000, 20_000, 30_000, 40_000, 50_000),
    "zap": (-9, -1, 0, 1, 2, 3),
}
_SYSLOG = (FATAL, FATAL, FATAL, ERROR, WARNING, INFO, INFO, DEBUG)
_WINDOWS = {"0": INFO, "1": FATAL, "2": ERROR, "3": WARNING, "4": INFO, "5": TRACE}
# Network gear puts syslog's severity in the name of a message: %LINK-3-UPDOWN, %%01IFNET/3/DOWN.
MNEMONIC = r"%[%\w-]{2,40}?[-/][0-7][-/]\w"
_GRADES = ("low", "medium", "high")
_MIN_SHARE = 0.9

ToLevel = Callable[[Any], str | None]


@lru_cache(1024)
def from_word(value: Any) -> str | None:
    """Reads `WARN`, `[ info]`, `core:error`, `production.ERROR:` and a lone letter."""
    text = str(value)
    if text[:1] == "%" and (name := re.match(MNEMONIC, text)):
        return _SYSLOG[int(name[0][-3])]
    words = re.findall(r"[^\W\d_]+\d?", text) if len(text) < 40 and value is not None else ()
    if not words or " " in text.strip(" []<>():"):
        return None
    return WORDS.get(words[-1].lower()) or (_LETTERS.get(words[0]) if len(words) == 1 else None)


def from_syslog(value: Any) -> str | None:
    """Reads a severity, or a priority that holds the facility too."""
    is_priority = str(value).isdecimal() and len(str(value)) < 19
    return _SYSLOG[int(value) % 8] if is_priority else from_word(value)


def are_words(values: Sequence[Any]) -> bool:
    """Whether values that nothing calls a level are levels all the same."""
    counts = Counter(map(str, values))
    known = {text: count for text, count in counts.items() if from_word(text)}
    usual = (
        r"(?i)^%|inf|debu|dbg|warn|wrn|err|notice|fatal|crit|trace|severe|(?-i:\b(?:[IDWE]|LOG)\b)"
    )
    # Firewalls mix these in. They say how much an event matters, and not that it failed.
    graded = sum(count for text, count in counts.items() if text.lower() in _GRADES)
    return sum(known.values()) + graded >= _MIN_SHARE * len(values) and bool(
        re.search(usual, " ".join(known))
    )


def reader_for(name: str, values: Sequence[Any], *, is_windows: bool = False) -> ToLevel | None:
    """Returns what reads a field that is named as a level, or None if its values are not levels."""
    if sum(from_word(value) is not None for value in values) * 2 > len(values):
        return from_word
    if not all(re.fullmatch(r"-?\d{1,5}", str(value)) for value in values):
        return None
    numbers = Counter(map(int, values))
    usual = numbers.most_common(1)[0][0]
    if is_windows and name == "level":
        return lambda value: _WINDOWS.get(str(value))
    if "number" in name:
        return _on_scale("opentelemetry")
    if name in ("pri", "priority") or 2 < usual <= 7:
        return from_syslog
    if usual >= 100:
        return _on_scale("monolog" if usual < 1000 else "log4j")
    if usual < 10:
        return _on_scale("zap" if usual <= 2 else "opentelemetry")
    return _on_scale("python" if name == "levelno" else "bunyan")


def _on_scale(name: str) -> ToLevel:
    def read(value: Any) -> str | None:
        if not re.fullmatch(r"-?\d{1,9}", str(value)):
            return from_word(value)
        rank = sum(int(value) >= least for least in _SCALES[name])
        return LEVELS[rank - 1] if rank else None

    return read
