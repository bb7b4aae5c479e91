"""Computes signatures: a line's words without its variables, the same in any process."""

import re
import string

from truncation.group.shapes import codes_in
from truncation.times.forms import TIME_WORD
from truncation.times.prefix import prefix_of

_VERSION = r"(?<![\w.:])(v?\d+\.\d+\.\d+)(?![\w:]|\.\d)"
_IDS_AND_TIMES = re.compile(
    rf"{_VERSION}|(?<![^\W_])(?:"
    r"[A-Za-z]*+\d[A-Za-z\d]*+(?:-[A-Za-z\d]+)*+(?: (?:[nuµm]?s|[kKMGT]?i?B)\b)?"
    r"|(?:[a-f]{6,}|(?<=-)[b-df-hj-np-tv-xz]{5}"  # a hash or a pod's suffix, with no digit by luck
    rf"|{TIME_WORD})\b)"
)
_KEPT_FIELDS = "level|severity|reason|code|err|error|status|state|msg|message|type|exception|event"
_NAMED_THINGS = "user|pod|node|host|tenant|customer|account|client|container|namespace"
_NAMES = re.compile(
    rf"""("?\b(?i:{_KEPT_FIELDS})"?(?:=|": ?)"?[A-Za-z_.]++)"""
    r"""|=[^\s"',;]++|(?<!\w)(?:"[\w/][^\s"]*+"|'[\w/][^\s']*+')"""
    r"""|(?<![^\s(\["'])[\w.:~-]*[/\\@\d][^\s"'=]*+"""
    rf"|(?<=\w )(?i:{_NAMED_THINGS}) [\w.-]++"
)
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "█░━…", " "))
_MIN_WORDS = 3


def line_signature(line: str, shape: bytes) -> str:
    """Returns the line without times, ids and measurements. Versions and codes stay."""
    return " ".join(_words(line)) + codes_in(shape)


def error_signature(line: str, shape: bytes) -> str:
    """Returns a signature without names too, so that one error about many pods or files has one.

    Names stay if they are most of the message.
    """
    message = line[prefix_of(line).length :]
    words = _words(_NAMES.sub(r"\1 ", message))
    return " ".join(words if len(words) >= _MIN_WORDS else _words(message)) + codes_in(shape)


def _words(text: str) -> list[str]:
    return " ".join(filter(None, _IDS_AND_TIMES.split(text))).translate(_PUNCTUATION).split()
