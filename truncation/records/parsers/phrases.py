"""Finds a level, or the parts of a request, in the words of a message."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from truncation.records.level_phrase import infer_level_phrase
from truncation.records.levels import MNEMONIC, WORDS
from truncation.records.parsers.base import ParsedLines, capture_columns
from truncation.records.values import DURATION, IP, METHOD, STATUS

_RARE_AS_LEVELS = {"log", "system", "normal", "default", "success", "http", "config", "audit"}
_RARE_AS_LEVELS |= {"fail", "failure", "exception", "war", "verb", "context", "statement"}
_RARE_AS_LEVELS |= {"major", "minor", "fault", "fat", "deb", "cri", "tra"}
_LEVEL = "|".join(sorted(WORDS.keys() - _RARE_AS_LEVELS, key=len, reverse=True))
_NOT_PROSE = r"(?:\[[^]\n]*+\] ?|[^\s\d]*+\d\S*+ |[\w-]++[.:]\S*+ |[-|] )"
_CODE = rf"({STATUS})(?![\w.]\d|\w| ?(?:ms|bytes|rows|items|records|%))"

# For each field: patterns with one group, each with a message that it finds the field in.
PHRASES = {
    "level": {
        rf"^{_NOT_PROSE}{{0,4}}?[\[<(*:|#]{{0,3}} ?({_LEVEL.upper()})(?![\w=-])": "[main] WARN x",
        rf"^{_NOT_PROSE}{{0,4}}?[\[<] ?((?i:{_LEVEL})) *[\]>]": "[error] 7#7: no upstream",
        rf"^((?i:{_LEVEL}|fail)):": "warning: disk is nearly full",
        rf"^{_NOT_PROSE}{{0,4}}?(?:: )?({MNEMONIC})": "41: %LINK-3-UPDOWN: Gi0/1 is down",
    },
    "status": {
        rf"HTTP/[\d.]+\"?,? (?:- )?{_CODE}": '"GET / HTTP/1.1" 502 12',
        rf"(?i:\b(?:status|status.?code|http|completed|respon(?:se|ded)|returned))"
        rf"(?: with)?[ :=\[(\"]{{1,3}}{_CODE}": "Completed 500 Internal Server Error",
        rf"\b(?:{METHOD}) \S+(?: [-=]>| -| \|)? [(\[]?{_CODE}": "GET /cart -> 404",
        rf"\b[A-Z_]{{3,}}/{_CODE} .*\b(?:{METHOD}) ": "TCP_MISS/503 12 GET /cart",
        rf"\b{_CODE} (?:\| )?(?:{METHOD}) ": "200 GET /cart",
    },
    "method": {rf"\b({METHOD}) \"?(?:/|https?:)": "Started POST /pay"},
    "path": {
        rf"\b(?:{METHOD}) \"?((?:/|https?:)[^\s\",]*)": 'Started GET "/cart"',
        r"(?<![^ \n])(/[^\s\",]*)(?=.*\b(?:status|code|HTTP)\b)": "Served /cart with status 200",
    },
    "client": {
        rf"\b(?:from|client|remote|peer)[:= ] ?/?({IP})\b": "Failed password from 192.0.2.7",
        rf"\b(?:for|to) ({IP})\b(?!:)": "Served /cart to 192.0.2.7",
        rf"^({IP})[ :,]": '192.0.2.7 "GET / HTTP/1.1"',
    },
    "upstream": {r"\b(?:upstream|backend):? \"?(?:https?://)?([\w.-]+:\d+)": "upstream: web:80"},
    "duration_ms": {
        rf"(?i:\b(?:in|took|duration|latency|elapsed|time|cost)):? \(?({DURATION})": "took 15 ms",
        rf"\b(?!{DURATION})(?:{STATUS})\b.{{0,30}}?[ (]({DURATION})": "GET /cart 200 5.2 ms",
    },
}  # fmt: skip


class PhraseParser:
    """Tries only the phrases that a sample has shown, and always those of a level."""

    def __init__(self, unwanted: Collection[str]) -> None:
        self._phrases = {name: list[str]() for name in PHRASES if name not in unwanted}
        if "level" in self._phrases:
            self._phrases["level"] = list(PHRASES["level"])
        self.names = [name for name, used in self._phrases.items() if used]
        self._has_sampled = False

    def learn(self, lines: Sequence[str]) -> None:
        text = "\n".join(line[:1000] for line in lines)
        for name, used in self._phrases.items():
            if name != "level":
                found = (p for p in PHRASES[name] if p in used or re.search(p, text, re.MULTILINE))
                self._phrases[name] = list(found)
            elif not self._has_sampled and len(lines) > 2:
                self._has_sampled = True
                if not all(self.parse(lines, ["level"]).columns["level"]):
                    used[:0] = filter(None, [infer_level_phrase(lines)])
        self.names = [name for name, used in self._phrases.items() if used]

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        columns = {}
        for name in filter(wanted.__contains__, self.names):
            found = capture_columns(_first_of(*self._phrases[name]), lines)
            columns[name] = found[0] if len(found) == 1 else list(map("".join, zip(*found)))  # noqa: B905
        return ParsedLines([True] * len(lines), columns)


@cache
def _first_of(*phrases: str) -> re.Pattern[str]:
    choices = (phrase[1:] if phrase[0] == "^" else f".{{0,1000}}?{phrase}" for phrase in phrases)
    return re.compile(rf"(?:{'|'.join(choices)}|).*\n", re.MULTILINE)
