"""Lists a folder of a host, for Tab."""

import os
import shlex

from shello.remote.execution import RemoteExecution
from shello.remote.host import RemoteHost

_MAX_NAMES = 1000
_SECONDS = 3


def names_in(host: RemoteHost, lead: str, folder: str, prefix: str) -> list[str]:
    """Returns the names that start with `prefix`, with a slash after each folder's.

    `lead` is a `~/` or `$NAME/` for the host to expand, and `folder` is what follows it.
    """
    command = (
        f"cd -- {lead}{shlex.quote(folder or '.')} && for name in {shlex.quote(prefix)}*; do"
        ' if [ -d "$name" ]; then printf "%s/\\n" "$name";'
        ' elif [ -e "$name" ]; then printf "%s\\n" "$name"; fi; done'
    )
    quiet = f"{{ {command}; }} 2>/dev/null | head -n {_MAX_NAMES}"
    with RemoteExecution(quiet, host, deadline=_SECONDS, moves=False) as listing:
        return os.fsdecode(b"".join(listing)).splitlines()
