"""`triage`: ranks the suspects of an incident, with no model."""

from typing import Any

from shello.commands.declaration import declare
from shello.commands.invocation import Invocation
from shello.commands.triage_run import carry_out, triage_options


@declare(
    examples=(
        "/triage",
        "/triage -n shop",
        "/triage -H web{1..3},db1",
        "/triage must-gather.tgz",
        "shello triage -A --context staging",
        "shello triage ./incident --baseline ./healthy --format json",
    )
)
@triage_options(with_baseline=True)
def command(invocation: Invocation, **options: Any) -> None:
    """Rank the suspects on this machine, on hosts, in a cluster, or in INPUT. It only reads.

    INPUT is a cache id, a file, a directory or an archive. `shello triage` exits with 0 whatever
    it finds.
    """
    carry_out(invocation, **options)
