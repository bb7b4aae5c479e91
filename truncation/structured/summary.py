"""The types that the summarisers of documents and tables share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from truncation.text.finding import Finding
from truncation.text.lines import Ranges

if TYPE_CHECKING:
    from truncation.series.series import Series

MAX_DEPTH = 64
HEAD_BYTES = 1 << 16  # by which an output's form is told

Text = bytes | bytearray
Steps = tuple[str | int, ...]  # the keys and indexes that lead to a value


class Piece(NamedTuple):
    """A whole document, or some members of a large container, which first comes empty."""

    steps: Steps
    value: Any
    whole: bool = True
    first: int = 0  # the index of its first member


class Summary(NamedTuple):
    """The text of a summary, how it was made, and which lines it shows."""

    text: str
    form: str
    strategy: str
    shown: Ranges = ()
    findings: tuple[Finding, ...] = ()
    series: "Sequence[Series]" = ()  # of metrics, for comparing with others


class Unstructured(Exception):
    """The text cannot be summarised by its structure. The message says why."""
