"""Tells which host or node each file is about."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from truncation.triage.observations import Subject

_NAMED = re.compile(
    r"(?:^|/)(?:(?:nodes|hosts)/([^/]+)|sosreport-([^/]+?)(?:-\d+)?-\d{4}-?\d\d-?\d\d[^/]*)/"
)
UNNAMED = Subject("host", "")


def find_hosts(files: Sequence[tuple[str, str]], names: Mapping[str, Subject]) -> list[Subject]:
    """Returns a subject for each path and origin. `names` has those of a cluster's nodes."""
    nodes = {name: one for name, one in names.items() if one.kind == "node"}
    longest_first = "|".join(map(re.escape, sorted(nodes, key=len, reverse=True))) or "(?!)"
    node_in = re.compile(rf"(?<![A-Za-z0-9])(?:{longest_first})(?![A-Za-z0-9])").search
    folders = _folders_of_peers([path for path, _ in files])
    subjects = []
    for path, origin in files:
        named, node = _NAMED.search(path), node_in(path)
        name = origin or (named and (named[1] or named[2])) or (node and node[0])
        name = name or folders.get(path, "")
        subjects.append(nodes.get(name) or Subject("host", name))
    return subjects


def _folders_of_peers(paths: Sequence[str]) -> dict[str, str]:
    """Returns each path's folder, where folders side by side hold files of the same names."""
    top = posixpath.commonpath([posixpath.dirname(path).lstrip("/") for path in paths])
    parts = {path: path.lstrip("/")[len(top) :].lstrip("/").partition("/") for path in paths}
    folders = defaultdict(set)
    for folder, _, rest in parts.values():
        folders[rest].add(folder)
    peers = {one for rest, some in folders.items() if rest and len(some) > 1 for one in some}
    return {path: folder for path, (folder, _, _) in parts.items() if folder in peers}
