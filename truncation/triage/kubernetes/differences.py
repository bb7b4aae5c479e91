"""Says how two versions of a pod template, or of any object, differ."""

from collections.abc import Iterator
from typing import NamedTuple

from truncation.triage.evidence import shortened
from truncation.triage.kubernetes.objects import Field

# What controllers and the API server fill in, and so differs though nobody changed it
_GENERATED = frozenset(
    {"pod-template-hash", "controller-revision-hash", "creationTimestamp", "$patch"}
    | {"clusterIP", "clusterIPs", "nodePort", "volumeName", "uid", "resourceVersion"}
)
_UNSPOKEN = frozenset({"spec", "template", "metadata", "resources", "containers", "value", "data"})
_WORD_LISTS = "command", "args"
_MAX_DEPTH, _MAX_VALUE_CHARS, _MAX_SHOWN = 12, 60, 3


class FieldDifference(NamedTuple):
    path: tuple[str, ...]
    before: str | None
    after: str | None
    line: Field  # in the later version, unless it is gone from that

    def __str__(self) -> str:
        name = " ".join(step for step in self.path if step not in _UNSPOKEN)
        before, after = self.before, self.after
        if before is None or after is None:
            value = shortened(after or before or "", _MAX_VALUE_CHARS)
            return f"{name} {'added' if before is None else 'removed'} ({value})"
        if "\n" in before + after:
            old, new = before.split("\n"), after.split("\n")
            before, after = _first_not_in(old, new), _first_not_in(new, old)
        elif (
            self.path[-1] == "image" and before.rpartition(":")[0] == after.rpartition(":")[0] != ""
        ):
            before, after = before.rpartition(":")[2], after.rpartition(":")[2]
        return (
            f"{name} {shortened(before, _MAX_VALUE_CHARS)} → {shortened(after, _MAX_VALUE_CHARS)}"
        )


def differences(before: Field, after: Field) -> list[FieldDifference]:
    old = {path: (text, line) for path, text, line in _leaves(before, ())}
    new = {path: (text, line) for path, text, line in _leaves(after, ())}
    found = [
        FieldDifference(path, old[path][0] if path in old else None, text, line)
        for path, (text, line) in new.items()
        if path not in old or old[path][0] != text
    ]
    found += (
        FieldDifference(path, text, None, line)
        for path, (text, line) in old.items()
        if path not in new
    )
    return sorted(found, key=lambda one: (one.path[-1:] != ("image",), "metadata" in one.path))


def spell_differences(found: list[FieldDifference]) -> str:
    more = f", and {len(found) - _MAX_SHOWN} more" if len(found) > _MAX_SHOWN else ""
    return ", ".join(map(str, found[:_MAX_SHOWN])) + more


def _first_not_in(lines: list[str], others: list[str]) -> str:
    known = set(others)
    return next((line for line in lines if line not in known), "(no line)")


def _leaves(field: Field, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Field]]:
    """Yields each plain value. The items of a list go by their names, not their order."""
    if len(path) > _MAX_DEPTH or not field.exists:
        return
    if type(field.value) is dict:
        for key, member in field.members():
            if key not in _GENERATED and (key, member.text) != ("name", *path[-1:]):
                yield from _leaves(member, (*path, key))
    elif type(field.value) is not list:
        yield path, field.text or str(field.value).lower(), field
    elif path and path[-1] in _WORD_LISTS:
        yield path, " ".join(field.texts), field
    else:
        for index, item in enumerate(field, 1):
            yield from _leaves(item, (*path, item["name"].text or str(index)))
