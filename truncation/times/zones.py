"""Time zones as logs write them: offsets, abbreviations and names."""

import re
import time
from datetime import datetime, timedelta, timezone, tzinfo

_HOURS = {
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT",
    -7: "PDT MST",
    -6: "CST MDT",
    -5: "EST CDT COT PET",
    -4: "EDT AST CLT",
    -3.5: "NST",
    -3: "ADT ART BRT CLST UYT",
    -2.5: "NDT",
    -2: "BRST",
    0: "UTC GMT WET",
    1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST",
    3: "EEST MSK EAT IDT TRT",
    4: "GST",
    5: "PKT",
    5.5: "IST",
    5.75: "NPT",
    7: "ICT WIB",
    8: "HKT SGT MYT PHT AWST WITA",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ABBREVIATIONS = {name: hours for hours, names in _HOURS.items() for name in names.split()}
_OTHER_MEANINGS = {"CST": "China", "IST": "Ireland and Israel", "AST": "Arabia"}
_OFFSET = r"[+-](?:[01]\d(?::?[03-4][05])?)(?![\d.:]\d|\w)"
_NAME = r"(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)/[\w/+-]+"

_IN_MINUTES = r"[+-]\d{3}(?![\w.:])"  # as Db2 and WMI write it, straight after the microseconds

ZONE_ALONE = rf"(?:UTC|GMT)?{_OFFSET}|{_NAME}|{'|'.join(_ABBREVIATIONS)}"
ZONE = (
    rf"(?:Z\b|(?<=\.\d{{6}}){_IN_MINUTES}| ?(?:UTC|GMT)?{_OFFSET}| ?(?:UTC|GMT)[+-]\d\b)?+"
    rf"(?: (?=[A-Z]{{3}})(?:{'|'.join(_ABBREVIATIONS)})\b|\[{_NAME}\]| {_NAME})?+"
)


def read_zone(text: str) -> tuple[tzinfo | None, str]:
    """Returns the zone that `text` states, if any, and a note if that had to be guessed."""
    if re.fullmatch(_IN_MINUTES, text):
        return timezone(timedelta(minutes=int(text))), ""
    if offset := re.search(r"(?<![A-Za-z]/GMT)([+-])(\d\d?):?(\d\d)?", text):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span), ""
    if name := re.search(_NAME, text):
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(name[0]), ""
        except (KeyError, ValueError, OSError):
            return None, f"the zone {name[0]} is unknown, so its times are read as local"
    word = next((w for w in re.findall("[A-Z]+", text) if w in _ABBREVIATIONS or w == "Z"), "")
    if not word:
        return None, ""
    zone = timezone(timedelta(hours=_ABBREVIATIONS.get(word, 0)))
    if word not in _OTHER_MEANINGS:
        return zone, ""
    if word in time.tzname:  # the user's own zone is the likeliest
        seconds = time.timezone if word == time.tzname[0] else time.altzone
        zone = timezone(timedelta(seconds=-seconds))
    also = _OTHER_MEANINGS[word]
    return zone, f"{word} has several meanings ({also}, for one), and is read as {zone}"


def local_zone_name() -> str:
    return datetime.now().astimezone().tzname() or "local time"
