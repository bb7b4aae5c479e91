"""Spells times and values for a report. Every time is UTC."""

import time
from collections.abc import Iterable

from shello.conversation.events import StoredSeries
from shello.report.document import TextSpan
from truncation.series.wording import spell_value


def utc(moment: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(form, time.gmtime(moment))


class TimeFormat:
    """Spells the times of one report, with their dates if they are not all of one day."""

    def __init__(self, moments: Iterable[float]) -> None:
        days = {moment // 86_400 for moment in moments}
        years = {time.gmtime(day * 86_400).tm_year for day in days}
        date = "%Y-%m-%d " if len(years) > 1 else "%d %b " if len(days) > 1 else ""
        self._form = f"{date}%H:%M:%S"

    def __call__(self, moment: float) -> str:
        return utc(moment, self._form)


def peak_of(series: StoredSeries) -> str:
    known = [value for value in series.values if value is not None]
    return spell_value(max(known, default=0), series.unit).strip()


def quiet(text: str) -> TextSpan:
    return TextSpan(text, "quiet")
