"""`RemoteHost`: the host or pod that commands run on, and what both lanes share there."""

import fnmatch
import shlex
from dataclasses import dataclass, field

from shello.conversation.events import HostAddress, Moved
from shello.remote.connection import HostConnection, connection_to
from shello.shell import ShellState
from trust import CommandContext, Gate, Target, named_target


@dataclass
class RemoteHost:
    """A host, with the directory and variables there. `local` is where ssh or kubectl starts.

    Making one connects to nothing. Until the user's shell there has reported, little is known.
    """

    address: HostAddress
    local: ShellState
    connection: HostConnection
    cwd: str = ""  # empty for the one that a login starts in
    env: dict[str, str] = field(default_factory=dict)
    unset: frozenset[str] = frozenset()  # the variables of a login that the user has removed
    system: str = ""  # such as "bash Linux x86_64"
    programs: frozenset[str] = frozenset()  # with the shell's own words
    files: frozenset[str] = frozenset()  # the first names in `cwd`

    @classmethod
    def at(cls, address: HostAddress, local: ShellState) -> "RemoteHost":
        return cls(address, local, connection_to(address, local))

    @property
    def name(self) -> str:
        return str(self.address)

    @property
    def location(self) -> str:
        """The host and the directory, as scp writes them."""
        return f"{self.name}:{self.cwd}"

    def arrival(self) -> Moved:
        """Returns the event that says that commands run here."""
        return Moved(self.address, self.location, self.system)

    def return_to(self, location: str) -> bool:
        """Takes the directory of an earlier `location`, and says whether that is on this host."""
        if is_here := location.startswith(f"{self.name}:"):
            self.cwd = location.removeprefix(f"{self.name}:")
        return is_here

    def may_have(self, path: str) -> bool:
        """Guesses whether a path or a pattern names a file, without asking the host."""
        first = path.partition("/")[0]
        return bool(path) and (first in ("", "~") or bool(fnmatch.filter(self.files, first)))

    def targets(self, gate: Gate) -> tuple[Target, ...]:
        """Returns what the gate calls the host: as it would in an ssh or kubectl line."""
        address = self.address
        argv = self.connection.argv(":") if address.is_pod else ("ssh", "--", address.name, ":")
        context = CommandContext(self.local.cwd, self.local.env)
        found = gate.judge(shlex.join(argv), context).targets
        own = named_target("pod" if address.is_pod else "ssh", address.name, gate.policy)
        return (own, *found) if address.is_pod or not found else found

    def shown_targets(self, gate: Gate) -> tuple[Target, ...]:
        """Returns those that say more than its name. This machine's own do not apply there."""
        return tuple(t for t in self.targets(gate) if t.production or t.name != self.address.name)
