"""Builds ssh's command lines for hosts. Keys and jump hosts come from the user's ssh config."""

import re
from collections.abc import Iterable, Iterator

from shello.errors import UsageError
from shello.fleet.request import Remote, check_count
from shello.text import clip

_OPTIONS = (
    "ConnectTimeout=8",
    "LogLevel=ERROR",  # banners are not the command's output
    # These two undo what a config sets up for logins, as scp does.
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
)
# Nothing that a shell reads as syntax: a ProxyCommand puts the name into a shell line.
_DESTINATION = r"(ssh://)?(\w[\w.+-]*@)*(\w[\w.:%-]*|::[\w.:]+|\[[\w.:%]+\](:\d+)?)"
_MAX_WORD_CHARS = 300  # longer than any host's name, and it bounds the recursion
_RANGE = r"\{(\d{1,9})\.\.(\d{1,9})\}"


def host_remotes(names: Iterable[str], command: str) -> list[Remote]:
    """Returns a target for each host. Each of `names` may be a list, and may hold ranges.

    A host that is named twice runs once.
    """
    hosts: dict[str, None] = {}
    for word in (word for name in names for word in name.replace(",", " ").split()):
        for host in _expanded(word):
            if not re.fullmatch(_DESTINATION, host, re.ASCII):
                raise UsageError(f"{clip(word, 80)!r} is not the name of a host.")
            hosts[host] = None
            check_count(len(hosts), "host")
    if not hosts:
        raise UsageError("The list of hosts is empty.")
    return [Remote(host, ssh_argv(host, command)) for host in hosts]


def ssh_argv(host: str, command: str, *, terminal: bool = False) -> tuple[str, ...]:
    """With no terminal, ssh fails where it would ask for a password, or about a new host key."""
    mode = ("-tt",) if terminal else ("-T", "-o", "BatchMode=yes")
    options = (word for option in _OPTIONS for word in ("-o", option))
    return "ssh", *mode, *options, "--", host, command


def _expanded(word: str) -> Iterator[str]:
    found = re.search(_RANGE, word) if len(word) < _MAX_WORD_CHARS else None
    if not found or int(found[1]) > int(found[2]):
        yield word
        return
    width = len(found[1]) if found[1].startswith("0") else 0
    for number in range(int(found[1]), int(found[2]) + 1):
        for rest in _expanded(word[found.end() :]):
            yield f"{word[: found.start()]}{number:0{width}}{rest}"
