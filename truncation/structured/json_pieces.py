"""Parses JSON a piece at a time. Parsed whole, it can take thirty times its size."""

import json
import re
from collections.abc import Generator, Iterator
from functools import cache
from typing import Any

import msgspec

from truncation.structured.summary import MAX_DEPTH, Piece, Steps, Text, Unstructured

_PIECE_BYTES = 1 << 20
_MAX_VALUE_BYTES = 16_000_000
_MANY_CONTAINERS = 3_000_000  # each takes up to a microsecond
_MIN_BYTES_PER_ARRAY, _MAX_CONTAINERS_PER_VALUE = 8, 4
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_OPENING = re.compile(rb"\s*+(?:(%s)\s*+:\s*+)?([\[{])?" % _STRING, re.DOTALL)
_SCALAR = re.compile(rb'(?:%s|[^"\[\]{},]++)*+' % _STRING, re.DOTALL)
_SEPARATOR = re.compile(rb"\s*+(.?)", re.DOTALL)


def json_pieces(text: Text) -> Iterator[Piece]:
    """Yields a JSON document in pieces of about a megabyte, or raises Unstructured."""
    if len(text) <= _PIECE_BYTES:
        yield Piece((), _decode(text, 0, text))
        return
    _check_density(text)
    end = yield from _container(text, _separator(text, 0)[1] - 1, ())
    if _separator(text, end)[0]:
        raise Unstructured("it is not one JSON document")


def unindented(text: Text, budget: int) -> str:
    """Returns the whole document if only its indentation keeps it from fitting, or else ""."""
    if len(text) > 10 * budget:
        return ""
    try:
        whole = f"All of it, without indentation:\n{msgspec.json.format(text, indent=-1).decode()}"
    except (ValueError, RecursionError):
        return ""
    return whole if len(whole) <= budget else ""


def _check_density(text: Text) -> None:
    """Refuses millions of containers that hold little but each other."""
    start = re.sub(_STRING, b"", text[:_PIECE_BYTES]).partition(b'"')[0]  # text may hold brackets
    is_dense = start.count(b"[") > _PIECE_BYTES // _MIN_BYTES_PER_ARRAY
    if is_dense and text.count(b"[") > max(_MANY_CONTAINERS, len(text) // _MIN_BYTES_PER_ARRAY):
        raise Unstructured("it is millions of nested arrays")
    if _is_hollow(start, 0) and _is_hollow(text, _MANY_CONTAINERS):
        raise Unstructured("it is millions of nested objects and arrays, with few values")


def _is_hollow(text: Text, least: int) -> bool:
    containers, values = text.count(b"[") + text.count(b"{"), text.count(b",") + 1
    return containers > max(least, values * _MAX_CONTAINERS_PER_VALUE)


def _container(text: Text, at: int, steps: Steps) -> Generator[Piece, None, int]:
    """Yields the pieces of the array or object at `at`, and returns the offset after it."""
    if len(steps) > MAX_DEPTH:
        raise Unstructured("it is nested too deeply")
    opening = bytes(text[at : at + 1])
    closing = b"]" if opening == b"[" else b"}"
    yield Piece(steps, [] if opening == b"[" else {}, whole=False)
    at, done, following = at + 1, 0, b","
    while following == b",":
        end = _match(_members(), text, at, at + _PIECE_BYTES).end()
        head = _match(_OPENING, text, at)
        if end > at or not head[2]:
            end = end if end > at else _match(_SCALAR, text, at).end()
            if end - at > _MAX_VALUE_BYTES:
                raise Unstructured(f"one value is over {_MAX_VALUE_BYTES // 1_000_000} MB")
            members = _decode(opening + text[at:end] + closing, at - 1, text)
            yield Piece(steps, members, whole=False, first=done)
            done += len(members)
        elif bool(head[1]) == (opening == b"{"):
            step = _decode(head[1], at, text) if head[1] else done
            end = yield from _container(text, head.start(2), (*steps, step))
            done += 1
        else:
            break
        following, at = _separator(text, end)
    if following != closing:
        raise _broken("a bracket is not closed", at, text)
    return at


@cache
def _members() -> re.Pattern[bytes]:
    """Matches as many whole members as there are."""
    nested = b"(?!)"
    for _ in range(MAX_DEPTH):
        nested = rb'[\[{][^"\[\]{}]*+(?:(?:%s|%s)[^"\[\]{}]*+)*+[\]}]' % (_STRING, nested)
    member = rb'[^"\[\]{},]*+(?:(?:%s|%s)[^"\[\]{},]*+)*+(?=[,\]}])' % (_STRING, nested)
    numbers = rb'(?=[^"\[\]{}]*+\Z).*(?=,)'  # a piece with nothing else, in one step
    return re.compile(rb"%s|(?:,?+%s)*+" % (numbers, member), re.DOTALL)


def _match(pattern: re.Pattern[bytes], text: Text, *span: int) -> re.Match[bytes]:
    found = pattern.match(text, *span)
    assert found, "each of these patterns can match nothing"
    return found


def _separator(text: Text, at: int) -> tuple[bytes, int]:
    found = _match(_SEPARATOR, text, at)
    return bytes(found[1]), found.end()


def _decode(piece: Text, at: int, text: Text) -> Any:
    try:
        try:
            return msgspec.json.decode(piece)
        except ValueError:  # jq also reads NaN, a raw tab in a string, and half a surrogate pair
            return json.loads(piece.decode(errors="replace"), strict=False)
    except RecursionError:
        raise Unstructured("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise Unstructured("it is not one JSON document") from None
        raise _broken(error.msg.removesuffix(" at").lower(), at + error.pos, text) from None
    except ValueError:
        raise Unstructured("a number in it has too many digits") from None


def _broken(cause: str, at: int, text: Text) -> Unstructured:
    line = text.count(b"\n", 0, at) + 1
    return Unstructured(f"the JSON is broken near line {line} ({cause})")
