"""Reads objects from JSON and YAML: single ones, lists, and several in a row."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple

from truncation.triage.evidence import EvidenceFile, Quote, shortened
from truncation.triage.kubernetes.objects import Form, KubeObject, Listing, Path, TextLine

_decode = json.JSONDecoder(strict=False).raw_decode
_PUNCTUATION = re.compile(r"[\s,:]*")
_JSON_START = re.compile(r"^[ \t]*(?=\{)|^==== START logs for ", re.MULTILINE)
_YAML_SEPARATOR = re.compile(r"^---.*\n", re.MULTILINE)
_YAML_ITEMS = re.compile(r"^items: *\n( *)(?=- )", re.MULTILINE)
_MASK_IN_YAML = re.compile(r"(?<=[:-] )\[(\w+:[^\s\]]+)\]")
_MAX_EXCERPT_CHARS = 20_000
_NAME_PATH = "metadata", "name"


class BrokenManifest(ValueError):
    """The rest of a file cannot be parsed."""


class _Member(NamedTuple):
    key: str | int
    start: int  # of the key
    value_start: int
    end: int
    value: Any


class _Span(ABC):
    """The part of a file that holds one object."""

    def __init__(self, file: EvidenceFile, start: int, end: int, line: int) -> None:
        self.file, self.start, self.end, self.line = file, start, end, line

    def quote(self, path: Path) -> Quote:
        """Quotes a whole member on one line, as `"probe": {` alone would say nothing."""
        text = self.file.text
        last = (path := path or _NAME_PATH)[-1]
        span = (
            self._locate_line(path[:-1], last) if isinstance(last, TextLine) else self.locate(path)
        )
        start, end = span or self.locate(_NAME_PATH) or (self.start, self.start)
        excerpt = text[start : min(end, start + _MAX_EXCERPT_CHARS)]
        if excerpt.startswith("{"):
            inside = excerpt[1:].lstrip()
            start, excerpt = start + len(excerpt) - len(inside), inside.removesuffix("}")
        line = self.line + text.count("\n", self.start, start)
        return Quote(self.file.name, line, shortened(excerpt))

    def _locate_line(self, path: Path, line: TextLine) -> tuple[int, int] | None:
        """Returns where one line of a value is, or the whole value if escapes hide that."""
        if not (whole := self.locate(path)):
            return None
        forms = map(re.escape, (line.text, json.dumps(line.text)[1:-1]))
        found = re.compile("|".join(forms)).finditer(self.file.text, *whole)
        return next((one.span() for one in islice(found, line.repeats, None)), whole)

    @abstractmethod
    def locate(self, path: Path) -> tuple[int, int] | None:
        """Returns the start and end of a field, if the object has it."""


class _JsonSpan(_Span):
    def locate(self, path: Path) -> tuple[int, int] | None:
        at, span = self.start, None
        for step in path:
            members = _members(self.file.text, at) if self.file.text[at] in "{[" else ()
            try:
                member = next(one for one in members if one.key == step)
            except (StopIteration, ValueError):
                return None
            at, span = member.value_start, (member.start, member.end)
        return span


class _YamlSpan(_Span):
    @cached_property
    def _root(self) -> Any:
        import yaml

        text = _parsable(self.file.text[self.start : self.end])
        try:
            root: Any = yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        except yaml.YAMLError:
            return None
        return root.value[0] if root.id == "sequence" else root

    def locate(self, path: Path) -> tuple[int, int] | None:
        first = node = self._root
        for step in path:
            if node and node.id == "mapping":
                first, node = next((one for one in node.value if one[0].value == step), (None,) * 2)
            elif node and node.id == "sequence" and isinstance(step, int):
                first = node = node.value[step]
            else:
                return None
        return (
            (self.start + first.start_mark.index, self.start + node.end_mark.index)
            if node
            else None
        )


class _Builder:
    """Makes the objects of one file, in order, and counts its lines on the way."""

    def __init__(self, file: EvidenceFile, span_type: type[_Span]) -> None:
        self._file, self._span_type = file, span_type
        self._at, self._line = 0, 1

    def listing(self, items: list[tuple[Any, int, int]], list_kind: object = None) -> Listing:
        """Each item is a value with its start and end. Those of a PodList state no kind."""
        objects = []
        for value, start, end in items:
            if type(value) is not dict or type(value.get("metadata")) is not dict:
                continue
            self._line += self._file.text.count("\n", self._at, start)
            self._at = start
            kind = str(value.get("kind") or str(list_kind or "").removesuffix("List"))
            if kind == "Secret":
                value = _without_secret_values(value)
            span = self._span_type(self._file, start, end, self._line)
            objects.append(KubeObject(kind, value, span, Form.MANIFEST))
        return Listing(objects, is_complete=bool(list_kind))


def read_json(file: EvidenceFile) -> Iterator[Listing]:
    """Yields each document. It passes over the logs that `cluster-info dump` puts among them."""
    text, at, builder = file.text, 0, _Builder(file, _JsonSpan)
    while found := _JSON_START.search(text, at):
        if found[0].startswith("="):
            at = text.find("\n==== END logs for ", found.end()) + 1 or len(text)
            continue
        items: list[tuple[Any, int, int]] = []
        try:
            document, at = _json_document(text, found.end(), items)
        except (ValueError, IndexError, RecursionError):
            if items:
                yield builder.listing(items)
            raise BrokenManifest from None
        if _is_list(document):
            yield builder.listing(items, document["kind"])
        elif "metadata" in document:
            yield builder.listing([(document, found.end(), at)])
        else:
            return


def read_yaml(file: EvidenceFile) -> Iterator[Listing]:
    """Yields each document. A list is parsed item by item, to know where each one is."""
    text, builder = file.text, _Builder(file, _YamlSpan)
    edges = [0, *(at for found in _YAML_SEPARATOR.finditer(text) for at in found.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        items, rest = [], text[start:end]
        if found := _YAML_ITEMS.search(text, start, end):
            indent = found[1]
            after = re.compile(r"^[^-\s#]", re.MULTILINE).search(text, found.end(), end)
            stop = after.start() if after else end
            dashes = re.compile(f"^{indent}- ", re.MULTILINE).finditer(text, found.start(), stop)
            for first, last in pairwise([*(dash.start() for dash in dashes), stop]):
                items += [(item, first, last) for item in _yaml(text[first:last], list)[:1]]
            rest = text[start : found.start()] + text[stop:end]
        document = _yaml(rest, dict)
        if found or _is_list(document):
            yield builder.listing(items, document.get("kind"))
        elif "metadata" in document:
            yield builder.listing([(document, start, end)])


def _is_list(document: dict[str, Any]) -> bool:
    return str(document.get("kind")).endswith("List")


def _without_secret_values(secret: dict[str, Any]) -> dict[str, Any]:
    """Drops the annotations too: `kubectl apply` keeps a copy of the values in one."""
    return {"metadata": secret["metadata"] | {"annotations": None}, "type": secret.get("type")}


def _parsable(text: str) -> str:
    """Changes the brackets of a mask, which YAML would take for a list. Nothing moves."""
    return _MASK_IN_YAML.sub(r"(\1)", text)


def _yaml(text: str, expected: type) -> Any:
    from truncation.structured.summary import Unstructured
    from truncation.structured.yaml_pieces import yaml_documents

    try:
        documents = yaml_documents(_parsable(text).encode())
    except Unstructured:
        raise BrokenManifest from None
    return documents[0] if documents and type(documents[0]) is expected else expected()


def _json_document(
    text: str, start: int, items: list[tuple[Any, int, int]]
) -> tuple[dict[str, Any], int]:
    """Returns an object and its end. Its `items` are added to the list as they are parsed."""
    document, at = {}, _skip(text, start + 1)
    while text[at] != "}":
        key, at = _decode(text, at)
        at = _skip(text, at)
        if key == "items" and text[at] == "[":
            end = at + 1
            for item in _members(text, at):
                items.append((item.value, item.start, end := item.end))
            at = _skip(text, end) + 1
        else:
            document[str(key)], at = _decode(text, at)
        at = _skip(text, at)
    return document, at + 1


def _members(text: str, start: int) -> Iterator[_Member]:
    """Yields the members of the JSON object or array at `start`."""
    at, index = _skip(text, start + 1), 0
    while text[at] not in "}]":
        key, value_start = index, at
        if text[start] == "{":
            key, key_end = _decode(text, at)
            value_start = _skip(text, key_end)
        value, end = _decode(text, value_start)
        yield _Member(key, at, value_start, end, value)
        at, index = _skip(text, end), index + 1


def _skip(text: str, at: int) -> int:
    found = _PUNCTUATION.match(text, at)
    return found.end() if found else at
