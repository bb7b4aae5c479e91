"""Reads an output that describes a state as a tree of keys and values.

One reader of indented lines serves YAML, ini, env, sysctl, nginx and `describe` alike, and takes
any other line as text. So it never fails, and half a document is read too.
"""

import csv
import json
import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from truncation.records.levels import IN_CAPITALS
from truncation.structured.tables.layout import Layout, find_layout, is_header

ITEM = "[]"  # the key of a list's item that has no name
_SETTING = re.compile(
    rf"(?:export )?(?!{IN_CAPITALS})"
    r"""(?P<key>["']?[^\W\d][\w./@()*\[\]-]*+(?: [\w./()-]++){0,3}?["']?)"""
    r"""(?: *+==?|\s*+:(?=\s|$))\s*+(?P<value>.*)"""
)
_SECTION = re.compile(r"\[\[?([\w .:/@\"-]+)\]\]?")
_COMMENT = re.compile(r"#|; |// ")
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{}]|[^\s,\[\]{}]++')
_NAME_KEYS = "name", "id", "key", "type", "mountpath", "path", "host", "alert", "job_name"
_NAME_COLUMNS = "NAME", "NAMES", "Name", "Mounted on", "UNIT", "COMMAND", "CMD"
_MAX_DEPTH = 60
_SAMPLE_ROWS = 50


class KeyedValue(Struct, gc=False):
    """A key with its value and what stands under it. A line of text has no key."""

    key: str
    value: str
    line: int
    children: "list[KeyedValue]" = []
    is_row: bool = False  # of a table: its value is all of it, and its children are its cells


def is_json(text: str) -> bool:
    """Whether it is one JSON document."""
    if text.lstrip()[:1] not in ("{", "["):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def entries_of(text: str) -> list[KeyedValue]:
    if is_json(text):
        return _json_entries(text)
    lines = text.split("\n")
    entries: list[KeyedValue] = []
    rest: list[tuple[int, str]] = []
    for _, group in groupby(enumerate(lines, 1), key=lambda numbered: not numbered[1].strip()):
        paragraph = list(group)
        if layout := table_of([line for _, line in paragraph[:_SAMPLE_ROWS]]):
            entries += _rows(layout, paragraph[1:])
        else:
            rest += paragraph
    return entries + _documents(_indented_entries(rest))


def table_of(lines: list[str]) -> Layout | None:
    """Returns the layout of the table that these lines start, however few its rows."""
    header, *rows = lines
    if not rows or (header[:1] == " " and not header.isupper()):
        return None
    if re.fullmatch(r'"?[A-Za-z][\w ]*"?(?:,"?[A-Za-z][\w ]*"?)+', header) and ", " not in header:
        return Layout(_csv_cells(header), _csv_cells)
    if _SETTING.fullmatch(header):
        return None
    if is_header(header) and (layout := find_layout([header, *rows * 3])) and layout.header == 0:
        return layout
    gap = re.compile(r"\s{2,}")
    if is_header(header) and "MESSAGE" not in header:
        return Layout(gap.split(header.strip()), lambda row: gap.split(row.strip()))
    return None


def _csv_cells(row: str) -> list[str]:
    return next(csv.reader([row[: csv.field_size_limit()]]), [])


def _rows(layout: Layout, rows: list[tuple[int, str]]) -> Iterator[KeyedValue]:
    names = layout.names
    naming = [next((name for name in _NAME_COLUMNS if name in names), names[0])]
    if "NAMESPACE" in names and "NAMESPACE" not in naming:
        naming.insert(0, "NAMESPACE")
    for number, row in rows:
        if len(cells := layout.split(row.rstrip()) or ()) != len(names):
            yield KeyedValue("", row.strip(), number)
            continue
        pairs = list(zip(names, cells, strict=True))
        key = "/".join(cells[names.index(name)] for name in naming)
        others = [KeyedValue(name, cell, number) for name, cell in pairs if name not in naming]
        yield KeyedValue(key, " ".join(cell.value for cell in others), number, others, is_row=True)


def _json_entries(text: str) -> list[KeyedValue]:
    stack, key, line, done = [KeyedValue("", "", 1)], ITEM, 1, 0
    too_deep = 0
    for token in _JSON_TOKEN.finditer(text):
        line, done = line + text.count("\n", done, token.start()), token.start()
        if token[2]:
            key = token[1][1:-1]
            continue
        if token[0] not in ("]", "}"):
            opens = token[0] in ("[", "{")
            value = "" if opens else token[1][1:-1] if token[1] else token[0]
            stack[-1].children.append(entry := KeyedValue(key, value, line))
            if opens and len(stack) < _MAX_DEPTH:
                stack.append(entry)
            elif opens:
                too_deep += 1
        elif too_deep:
            too_deep -= 1
        else:
            _name_item(stack.pop())
        key = ITEM
    return stack[0].children[0].children


def _indented_entries(lines: list[tuple[int, str]]) -> list[KeyedValue]:
    root = KeyedValue("", "", 1)
    stack: list[tuple[float, KeyedValue]] = [(-2, root)]
    items: list[KeyedValue] = []
    value_column = -1  # of the line before

    def add(depth: float, entry: KeyedValue) -> None:
        while stack[-1][0] >= depth or len(stack) > _MAX_DEPTH:
            stack.pop()
        stack[-1][1].children.append(entry)
        stack.append((depth, entry))

    for number, line in lines:
        text = line.strip()
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        if not text.strip("{};") or _COMMENT.match(text):
            continue
        if indent == value_column and (above := stack[-1][1]).value:
            # `describe` starts a list on the line of its key.
            above.children.append(_entry(above.value, above.line))
            above.value = ""
        if section := _SECTION.fullmatch(line.rstrip()):
            add(-1, KeyedValue(section[1], "", number))
            continue
        if text.startswith("- "):  # a list may be indented no further than its key
            add(indent + 0.5, item := KeyedValue(ITEM, "", number))
            items.append(item)
            text, indent = text[2:].lstrip(), indent + 2
            if not re.match(r"\S+:(?: |$)", text):
                item.value = text
                continue
        add(indent, entry := _entry(text, number))
        is_padded = text.startswith(f"{entry.key}:  ")
        value_column = indent + len(text) - len(entry.value) if is_padded else -1
    for item in items:
        _name_item(item)
    return root.children


def _entry(text: str, number: int) -> KeyedValue:
    if setting := _SETTING.fullmatch(text):
        value = setting["value"].partition(" # ")[0].rstrip()
        return KeyedValue(setting["key"].strip("\"'"), value, number)
    if text.endswith("{"):
        return KeyedValue(text[:-1].strip(), "", number)
    return KeyedValue("", text, number)


def _documents(entries: list[KeyedValue]) -> list[KeyedValue]:
    """Groups the entries of each YAML document, or of each object that `describe` prints."""
    opens = entries[0].key if entries and entries[0].key in ("Name", "apiVersion") else None
    starts = [n for n, one in enumerate(entries) if one.key == opens or one.value == "---"]
    documents = []
    for start, end in zip([0, *starts], [*starts, len(entries)], strict=True):
        if own := [entry for entry in entries[start:end] if entry.value != "---"]:
            documents.append(KeyedValue(ITEM, "", own[0].line, own))
            _name_item(documents[-1])
    return documents if len(documents) > 1 or opens else entries


def _name_item(item: KeyedValue) -> None:
    """Keys a list's item by its name, so that it is found wherever it stands in the list."""
    if item.key != ITEM or not item.children:
        return
    own = {child.key.lower(): child for child in item.children}
    if (metadata := own.get("metadata")) and "kind" in own:
        names = [child.value for child in metadata.children if child.key == "name"]
        item.key = f"[{'/'.join([own['kind'].value, *names])}]"
        return
    keys = [*_NAME_KEYS, *(one.key.lower() for one in item.children if one.key.endswith("Name"))]
    if key := next((key for key in keys if key in own and own[key].value), None):
        item.key = f"[{own[key].value}]"
        item.children.remove(own[key])
