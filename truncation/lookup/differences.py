"""Compares cached outputs and files: one with another, or those of two directories by name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import product, takewhile
from typing import NamedTuple

from truncation.cache import CachedOutput
from truncation.compare.difference import Difference
from truncation.compare.outputs import ComparedOutput, compare_outputs
from truncation.compare.volatile import without_suffix
from truncation.lookup.derived import as_records, joined
from truncation.lookup.ranges import LineSpan
from truncation.lookup.view import View
from truncation.records.log_format import LogFormat
from truncation.records.log_reader import without_rotation
from truncation.text.lines import LineBlock


class FilePair(NamedTuple):
    """A file of two directories. None stands for the one that lacks it."""

    name: str
    before: CachedOutput | None
    after: CachedOutput | None


def difference_between(
    before: CachedOutput, after: CachedOutput, formats: Sequence[LogFormat] = ()
) -> Difference:
    """Compares two cached outputs. The result is unmasked, and so for the user's screen only."""
    caveats = list(filter(None, (before.caveat, after.caveat)))
    if before.total_bytes == after.total_bytes and _checksum(before) == _checksum(after):
        difference = Difference(is_identical=True)
    elif before.is_binary or after.is_binary:
        return Difference(caveats=[*caveats, "They differ, and binary files are not compared."])
    else:
        old = ComparedOutput(formats).read(_blocks(before))
        difference = compare_outputs(old, ComparedOutput(formats, old).read(_blocks(after)))
        if difference.is_identical:
            difference = Difference(set_aside=["colours, line ends and encodings"])
    difference.caveats[:0] = caveats
    if difference.is_identical and (caveats or _stands_for_binary(after)):
        return Difference(caveats=[*caveats, "What could be read of them is the same."])
    return difference


def pair_files(
    before: Sequence[CachedOutput], after: Sequence[CachedOutput], names: tuple[str, str]
) -> list[FilePair]:
    """Pairs files by their paths. If no paths agree, each side is one output under its name."""
    old, new = max(
        product(_by_path(before), _by_path(after)), key=lambda both: len(both[0].keys() & both[1])
    )
    if len(before) == len(after) == 1 or old.keys().isdisjoint(new):
        return [FilePair("", _as_one(names[0], before), _as_one(names[1], after))]
    return [
        FilePair(path, _as_one(path, old.get(path, ())), _as_one(path, new.get(path, ())))
        for path in sorted({*old, *new})
    ]


def _by_path(outputs: Sequence[CachedOutput]) -> Iterator[dict[str, list[CachedOutput]]]:
    """Yields the files by their paths, and again without each folder that holds them all.

    The rotated files of a log have one path, and so have those of a pod's replicas.
    """
    paths = [output.id.replace("\\", "/").split("/") for output in outputs]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    for root in range(len(list(takewhile(lambda names: len(set(names)) == 1, levels))) + 1):
        named = defaultdict(list)
        for output, (*folders, name) in zip(outputs, paths, strict=True):
            parts = *folders[root:], without_rotation(name) if "log" in name else name
            plain = (".".join(map(without_suffix, part.split("."))) for part in parts)
            named["/".join(plain)].append(output)
        yield named


def _as_one(name: str, outputs: Sequence[CachedOutput]) -> CachedOutput | None:
    return joined(name, outputs) if outputs[1:] else next(iter(outputs), None)


def _blocks(output: CachedOutput) -> Iterator[LineBlock]:
    records = as_records(output, None, always=True)
    return View(records, None).blocks(LineSpan(1, records.total_lines))


def _checksum(output: CachedOutput) -> bytes:
    checksum = blake2b()
    for chunk in output.chunks():
        checksum.update(chunk)
    return checksum.digest()


def _stands_for_binary(output: CachedOutput) -> bool:
    """Of a binary file in a directory or an archive, only a description is read."""
    return output.total_lines == 1 and next(output.chunks()).startswith(b"[binary file")
