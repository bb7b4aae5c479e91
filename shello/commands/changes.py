"""`changes`: lists what changed, in time order."""

from typing import Any

from shello.commands.declaration import declare
from shello.commands.invocation import Invocation
from shello.commands.triage_run import carry_out, triage_options


@declare(examples=("/changes -n shop", "/changes -H db1", "shello changes sosreport.tar.xz"))
@triage_options(with_baseline=False)
def command(invocation: Invocation, **options: Any) -> None:
    """List what changed on this machine, on hosts, in a cluster, or in INPUT, the latest last.

    INPUT is a cache id, such as that of a triage, or a file, a directory or an archive.
    """
    carry_out(invocation, changes_only=True, **options)
