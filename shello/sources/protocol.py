"""`SourceApi`, which each service implements, and what it is given and returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import msgspec

from shello.sources.errors import SourceError
from shello.sources.time_range import TimeRange

if TYPE_CHECKING:
    from shello.sources.client import SourceClient

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
MAX_PAGES = 200


class SourceQuery(NamedTuple):
    """A checked request. In a listing, `text` narrows the list, and may be empty."""

    text: str  # in the service's own language
    range: TimeRange
    limit: int  # the most series, records or names to return
    step: int | None = None  # seconds between the points of a series
    instant: bool = False  # only the values at the range's end
    indices: str = ""  # or log groups, to search, with commas between them


class SourceReply(NamedTuple):
    """What a source answered. `data` is in the service's own form, which `truncation` reads.

    A citation names a line, so each record or sample should have one of its own.
    """

    data: bytes
    summary: str  # such as "3 series, every 15 s"
    partial: str = ""  # why it is not all that matched
    covers_range: bool = True  # false, if it is of one moment


class SourceApi(ABC):
    """A service that is only ever read. Its methods raise `SourceError`."""

    def __init__(self, client: "SourceClient"):
        self.client = client

    @abstractmethod
    def query(self, query: SourceQuery) -> SourceReply:
        """Returns what matches in the time range, up to the limit."""

    @abstractmethod
    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        """Lists what a query can name. `kind` is one of the `listings` in the type's row."""

    @abstractmethod
    def check(self) -> str:
        """Proves the address and credentials with a cheap read, and says what answered."""


def reads_unchecked_json(method: Method) -> Method:
    """Blames the reply for a missing or mistyped part, where no shape has checked it first."""

    @wraps(method)
    def checked(self: SourceApi, *arguments: Any) -> Any:
        try:
            return method(self, *arguments)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise self.client.misshapen(f"{type(error).__name__}: {error}") from None

    return cast(Method, checked)


def take_pages(pages: Iterable[list[T]], limit: int, noun: str) -> tuple[list[T], str]:
    """Returns the items of the pages up to the limit, and why they are not all, if they are not.

    No page is asked for once the limit is passed. If a later page fails, the earlier ones are kept.
    """
    items: list[T] = []
    try:
        for number, page in enumerate(pages, 1):
            items += page
            if len(items) > limit:
                return items[:limit], f"there are more {noun} than the limit of {limit:,}"
            if number == MAX_PAGES:
                return items, f"only the first {MAX_PAGES} pages were read"
    except SourceError as error:
        if not items:
            raise
        return items, f"a later page failed: {error}"
    return items, ""


def names_reply(names: Iterable[str], limit: int, noun: str, partial: str = "") -> SourceReply:
    """Returns a listing, with one name on each line. `noun` is a plural."""
    kept, cut = take_pages([list(names)], limit, noun)
    text = "".join(name.replace("\n", r"\n") + "\n" for name in kept)
    return SourceReply(text.encode(errors="replace"), f"{noun}: {len(kept):,}", cut or partial)


def json_lines(items: Iterable[Any]) -> bytes:
    """Returns a JSON array with each item on a line of its own."""
    return b"[\n" + b",\n".join(map(msgspec.json.encode, items)) + b"\n]"
