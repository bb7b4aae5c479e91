"""Collects the objects of all files, each one once, and knows which lists are complete."""

import re
from collections import defaultdict
from collections.abc import Iterator

from truncation.triage.kubernetes.objects import CLUSTER_KINDS, Form, KubeObject, Listing

Key = tuple[str, str]  # a namespace and a name

_ALL = "*"
_GET = re.compile(r"\bget ([a-z,]+)(?= -|$)")
_NAMESPACE_FLAG = re.compile(r" (?:-n|--namespace)[= ]([\w-]+)")
_ALL_FLAG = re.compile(r" (?:-A|--all-namespaces)\b")
_SELECTOR_FLAG = re.compile(r" (?:-l|--selector|--field-selector)")


class Inventory:
    """The objects by kind. One that was printed in several forms is kept in the fullest."""

    def __init__(self, listings: list[tuple[Listing, str]]) -> None:
        """Each listing comes with the command that printed it, where that is known."""
        self.objects = defaultdict[str, dict[Key, KubeObject]](dict)
        self.copies: list[KubeObject] = []  # in a lesser form, which may still add an age
        self.events: list[KubeObject] = []
        self._listed: set[Key] = set()  # a kind's plural and a namespace
        self._namespaces = defaultdict[Key, set[str]](set)  # of each kind and name
        every = (one for listing, _ in listings for one in listing.objects)
        for one in every:
            if one.namespace and one.kind != "Event":
                self._namespaces[one.kind.lower(), one.name].add(one.namespace)
        known = set[str]().union(*self._namespaces.values())
        self._sole_namespace = known.pop() if len(known) == 1 else ""
        for listing, command in listings:
            self._add(listing, command)

    def is_listed(self, kind: str, namespace: str) -> bool:
        """Whether every object of this kind in the namespace is known."""
        plural = _plural(kind)
        return (plural, namespace) in self._listed or (plural, _ALL) in self._listed

    def _add(self, listing: Listing, command: str) -> None:
        flag = _NAMESPACE_FLAG.search(command)
        namespace = flag[1] if flag else self._usual_namespace(listing)
        for one in filter(lambda one: one.is_valid, listing.objects):
            if one.kind in CLUSTER_KINDS:
                one.namespace = ""
            elif one.form < Form.MANIFEST:
                one.namespace = one.namespace or namespace
            if one.kind == "Event":
                self.events.append(one)
            else:
                self._keep(one)
        if listing.is_complete and not _SELECTOR_FLAG.search(command):
            self._listed.update(_lists_in(listing, command, namespace))

    def _keep(self, one: KubeObject) -> None:
        kept = self.objects[one.kind].setdefault((one.namespace, one.name), one)
        if one.form > kept.form:
            self.objects[one.kind][one.namespace, one.name] = one
            self.copies.append(kept)
        elif one is not kept:
            self.copies.append(one)

    def _usual_namespace(self, listing: Listing) -> str:
        """A table names no namespace, so it gets the one that most of its rows are known in."""
        votes = defaultdict[str, int](int)
        for one in listing.objects:
            if not one.namespace:
                about = one["involvedObject"]
                key = about["kind"].text or one.kind, about["name"].text or one.name
                for namespace in self._namespaces.get((key[0].lower(), key[1]), ()):
                    votes[namespace] += 1
        return max(sorted(votes), key=votes.__getitem__, default=self._sole_namespace)


def _lists_in(listing: Listing, command: str, namespace: str) -> Iterator[Key]:
    yield from {(_plural(one.kind), one.namespace) for one in listing.objects}
    if asked := _GET.search(command):
        scope = _ALL if _ALL_FLAG.search(command) else namespace
        cluster_wide = set(map(_plural, CLUSTER_KINDS))
        yield from ((one, _ALL if one in cluster_wide else scope) for one in asked[1].split(","))


def _plural(kind: str) -> str:
    kind = kind.lower()
    return f"{kind[:-1]}ies" if kind.endswith("y") else kind + ("es" if kind.endswith("s") else "s")
