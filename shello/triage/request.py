"""The request for a triage."""

import re
import shlex
from typing import Annotated

from msgspec import Meta, Struct

from shello.errors import UsageError
from shello.paths import TRIAGE_COMMANDS
from shello.text import clip

_NAMESPACE = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


class TriageRequest(Struct, frozen=True):
    """What to look at; with nothing, this machine. These are also the arguments of the tool."""

    input: Annotated[str, Meta(description="A cache id, file, directory or archive")] = ""
    namespace: str = ""
    all_namespaces: bool = False
    context: Annotated[str, Meta(description="Of kubectl; by default the current one")] = ""
    hosts: Annotated[tuple[str, ...], Meta(description="For ssh")] = ()
    baseline: Annotated[str, Meta(description="An input from a healthy time")] = ""
    changes_only: Annotated[bool, Meta(description="List all changes, and no suspects")] = False

    @property
    def is_for_cluster(self) -> bool:
        return bool(self.namespace or self.all_namespaces)

    def check(self) -> None:
        """Raises UsageError if the options do not go together."""
        if sum(map(bool, (self.input, self.namespace, self.all_namespaces, self.hosts))) > 1:
            raise UsageError("Give only one of: an input, a namespace, all namespaces, or hosts.")
        if self.context and not self.is_for_cluster:
            raise UsageError("A context goes with a namespace (-n), or with all of them (-A).")
        if self.namespace and not re.fullmatch(_NAMESPACE, self.namespace):
            raise UsageError(f"{clip(self.namespace, 80)!r} is not the name of a namespace.")

    def line(self) -> str:
        """Returns the `shello` line that does the same again."""
        options = {
            "-n": self.namespace,
            "--context": self.context,
            "-H": ",".join(self.hosts),
            "--baseline": self.baseline,
        }
        words = [self.input] if self.input else ["-A"] if self.all_namespaces else []
        words += (word for option in options.items() if option[1] for word in option)
        return " ".join([TRIAGE_COMMANDS[self.changes_only], *map(shlex.quote, words)])
