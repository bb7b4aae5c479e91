"""The ways in which logs write a time, and how to find one in a line."""

import re
from functools import cache
from typing import Literal, NamedTuple

from truncation.times.zones import ZONE

MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "jan ene",
            "feb fév fev",
            "mar mär",
            "apr abr avr",
            "may mai",
            "jun",
            "jul",
            "aug ago",
            "sep set",
            "oct okt",
            "nov",
            "dec dez déc dic",
        ],
        1,
    )
    for name in names.split()
}
_PARTS = {
    "%Y": r"(?:19|20)\d\d",
    "%m": r"[01]\d",
    "%d": r"[0-3]\d",
    "%n": r"[0-3]?\d",  # a day or a month
    "%b": rf"(?i:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?",
    "%a": r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?",
}
DATES = {  # each with an example
    r"%Y[-/.]%n[-/.]%n": "2031-03-14",
    r"%a%n[ /-]%b[ /-](?:%Y|\d\d)": "14/Mar/2031",
    r"%a%b[ /-] ?%n,?[ /-]%Y": "Mar 14, 2031",
    r"%Y[ /-]%b[ /-] ?%n": "2031-Mar-14",
    r"%a%b  ?%n": "Fri Mar 14",
    r"%a%n[ -]%b": "14 Mar",
    r"%n[-/.]%n[-/.]%Y": "14.03.2031",
    r"\d\d?[-/.]%n[-/.]\d\d": "31/03/14",
    r"%Y年%n月%n日": "2031年3月14日",
    r"%Y%m%d": "20310314",
    r"\d\d%m%d": "310314",
    r"%d[-/]%d": "03-14",
    r"%m%d": "0314",
}
_BETWEEN = r"(?: time=|\]\[| at |[T_:@,\t -]{1,3})"
_BEFORE_DATE = r"(?:,? | on | - )"
_HOUR, _SIXTY = r"[0-2]?\d", r"[0-6]\d"
_SECONDS = rf"{_SIXTY}(?:[.,]\d{{1,12}}|:\d{{1,3}}\b)?"
_AFTER = rf"(?: ?[AaPp][Mm]\b)?(?:{ZONE})?"
_YEAR_LAST = rf"(?: {_PARTS['%Y']}\b(?:{ZONE})?)?"  # as `date` and ctime write it
_EPOCH = r"[12]\d{9}(?:\d{9}|\d{6}|\d{3})?(?:\.\d+)?|[12]\.\d{6,20}[eE]\+?0?9"
_UPTIME = r" *\d+\.\d{6}"
WRAPPED_EPOCH = re.compile(r"/Date\((\d{13})(?:[+-]\d{4})?\)/")  # as Windows PowerShell writes JSON
_REACH = 400  # characters of a line that are searched
_MONTH, _WEEKDAY = "Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec", "Mon|Tue|Wed|Thu|Fri|Sat|Sun"
TIME_WORD = f"{_MONTH}|{_WEEKDAY}|[AP]M"
# The parts of a time that are words, with any day that stands among them.
DAY_WORDS = re.compile(
    rf"(?:(?:{_WEEKDAY}),? (?:\d\d? )?)?(?:{_MONTH})(?=[ /-]+\d)|(?<=\d )[AP]M\b".encode()
)


class TimeForm(NamedTuple):
    """One way to write a time. Its parts are regular expressions."""

    kind: Literal["dated", "undated", "epoch", "uptime"]
    date: str = ""
    separator: str | None = ":"  # between hours and minutes; None for a date alone
    is_date_last: bool = False

    @property
    def pattern(self) -> str:
        """Matches a time of this form, and captures nothing."""
        if self.kind in ("epoch", "uptime"):
            return f"(?:{_EPOCH})" if self.kind == "epoch" else _UPTIME
        return self._spelled("(?:")

    @property
    def parts(self) -> str:
        """Captures the date, the hours and minutes, the seconds, and what follows them."""
        return self._spelled("(")

    def _spelled(self, group: str) -> str:
        date = f"{group}{_expand(self.date)})"
        if self.separator is None:
            return date + f"{group})" * 3
        mark, hour = re.escape(self.separator), _HOUR if self.separator else r"[0-2]\d"
        if self.is_date_last:  # the date is looked ahead for, so the groups keep their order
            ahead = f"(?={UNDATED.pattern}{_BEFORE_DATE}{date})"
            clock = UNDATED._spelled(group).removeprefix(f"{group})")
            return f"{ahead}{clock}{_BEFORE_DATE}(?:{_expand(self.date)})"
        between = "" if not self.date else _BETWEEN if mark else f"{_BETWEEN}?"
        after = _AFTER + (_YEAR_LAST if "%b" in self.date and "%Y" not in self.date else "")
        seconds = f"(?:{mark}{group}{_SECONDS}))?"
        return f"{date}{between}{group}{hour}{mark}{_SIXTY}){seconds}{group}{after})"


EPOCH, UPTIME, UNDATED = TimeForm("epoch"), TimeForm("uptime"), TimeForm("undated")


class FoundTime(NamedTuple):
    form: TimeForm
    start: int
    end: int
    has_seconds: bool = True


_CLOCK = re.compile(
    rf"(?<![\d.]){_HOUR}(?P<colon>:){_SIXTY}(?!\d)"
    rf"|(?<=\d[T _:-])[0-2]\d(?P<mark>[.-]?){_SIXTY}(?P=mark){_SIXTY}(?!\d)"
    rf"|(?<![\w.])(?P<compact>20\d\d[01]\d[0-3]\d)[0-2]\d{_SIXTY}{_SIXTY}(?!\w)"
    rf"|(?<![\w./-])(?P<epoch>{_EPOCH})(?![\w/-])|(?<=\[)(?P<uptime>{_UPTIME})(?=\])"
)
_LATEST_EPOCH = "21"  # how the Unix times of 2036 start


def find_time(line: str) -> FoundTime | None:
    """Returns the first time in a line, with its form."""
    position = 0
    while clock := _CLOCK.search(line, position, _REACH):
        if found := _around(clock, line):
            return found
        position = clock.start() + 1
    return None


def form_of_value(value: object) -> TimeForm | None:
    """Returns the form of a value that is a time and nothing else. A date alone will do."""
    text = str(value).strip()
    if WRAPPED_EPOCH.fullmatch(text):
        return EPOCH
    found = find_time(text) if 5 <= len(text) <= 60 else None
    if found and found.start == 0 and len(text) - found.end <= 5:
        return found.form
    date = _dates().fullmatch(text + " ") if not text.isdigit() else None
    pattern = _date_of(date) if date else ""
    return TimeForm("dated", pattern, None) if "%Y" in pattern else None


def _around(clock: re.Match[str], line: str) -> FoundTime | None:
    if clock["uptime"]:
        return FoundTime(UPTIME, *clock.span())
    if clock["epoch"]:
        is_plausible = clock["epoch"].replace(".", "") < _LATEST_EPOCH
        return FoundTime(EPOCH, *clock.span()) if is_plausible else None
    start, separator = clock.start(), clock["colon"] or clock["mark"] or ""
    if clock["compact"]:
        form = TimeForm("dated", "%Y%m%d", "")
    elif date := _dates().search(line, max(0, start - 40), start):
        form, start = TimeForm("dated", _date_of(date), separator), date.start()
        if form.date == "%m%d" and (not separator or line[start - 1 : start] not in "IWEF"):
            form, start = UNDATED, clock.start()  # four digits are a date in klog alone
    else:
        form = UNDATED
    whole = _compiled(form).match(line, start)
    if not whole or (form is UNDATED and not _is_bare_clock(whole, line)):
        return None
    if form is UNDATED and (date := _dates_after().match(line, whole.end())):
        form = TimeForm("dated", _date_of(date), ":", is_date_last=True)
        return FoundTime(form, start, date.end())
    return FoundTime(form, start, whole.end(), bool(whole[3]))


def _is_bare_clock(found: re.Match[str], line: str) -> bool:
    """With no date, only hh:mm:ss will do, and not as a part of a MAC address."""
    before, after = line[found.start() - 1 : found.start()], line[found.end() : found.end() + 3]
    return bool(found[3]) and before != ":" and not re.fullmatch(r":[\da-fA-F]{2}", after)


def _date_of(found: re.Match[str]) -> str:
    return list(DATES)[(found.lastindex or 1) - 1]


def _expand(date: str) -> str:
    return re.sub(r"%[a-zA-Z]", lambda part: _PARTS[part[0]], date)


@cache
def _dates() -> re.Pattern[str]:
    """Matches a date that ends the text. The leftmost match is the fullest."""
    choices = "|".join(f"({_expand(date)})" for date in DATES)
    return re.compile(rf"(?<![\da-z])(?:(?<!\d[.:])|(?=20\d{{6}}))(?:{choices}){_BETWEEN}\Z")


@cache
def _dates_after() -> re.Pattern[str]:
    """Matches a date that follows a time of day, if it has its year and its marks."""
    choices = (f"({_expand(d)})" if "%Y" in d and d != "%Y%m%d" else "((?!))" for d in DATES)
    return re.compile(rf"{_BEFORE_DATE}(?:{'|'.join(choices)})(?!\w|[ T]\d\d:)")


@cache
def _compiled(form: TimeForm) -> re.Pattern[str]:
    return re.compile(form.parts)
