"""Turns what the user names, a cache id, a file, a directory or an archive, into outputs."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shello.commands.invocation import Invocation
from shello.errors import ShelloError
from truncation.text.inputs import STDIN

if TYPE_CHECKING:
    from truncation import CachedOutput


def is_cache_id(invocation: Invocation, name: str) -> bool:
    """Whether a name means a cached output. A file that is called `3` beats cmd_003."""
    if re.fullmatch(r"(?i)cmd_\d+", name.strip()):
        return True
    if name == STDIN or os.path.lexists(invocation.path(name)):
        return False
    if not name.strip().isdecimal():
        raise ShelloError(f"{name[:200]!r} is not a file, and not a cache id such as cmd_001.")
    return True


def expanded(invocation: Invocation, names: Sequence[str]) -> list[str]:
    """Expands patterns such as `*.log`, as no shell has read a slash command."""
    found: list[str] = []
    for name in filter(None, names):
        if cache_id := invocation.fetched(name):
            found.append(cache_id)
            continue
        is_pattern = re.search(r"[*?[]", name) and not os.path.lexists(invocation.path(name))
        matches = is_pattern and glob.glob(os.path.expanduser(name), root_dir=invocation.cwd)
        found += sorted(matches or [name])
    return found


def open_each(
    invocation: Invocation, names: Sequence[str], conversation: str | None
) -> list[CachedOutput]:
    """Returns an output for each id and each file. With no name, it is the latest output."""
    outputs: list[CachedOutput] = []
    for name in expanded(invocation, names):
        if is_cache_id(invocation, name):
            outputs.append(invocation.open_output(name, conversation))
        else:
            from truncation.lookup.derived import open_files

            outputs += open_files(invocation.input_path(name), name)
    return outputs or [invocation.open_output(None, conversation)]


def open_joined(
    invocation: Invocation, names: Sequence[str], conversation: str | None
) -> CachedOutput:
    """Returns the inputs as one output, each under a line that names it."""
    if len(outputs := open_each(invocation, names, conversation)) == 1:
        return outputs[0]
    from truncation.lookup.derived import joined

    return joined(" ".join(names), outputs)


def open_merged(
    invocation: Invocation, names: Sequence[str], conversation: str | None
) -> CachedOutput:
    """Returns the inputs as one output, in the order of their records' times."""
    if len(outputs := open_each(invocation, names, conversation)) == 1:
        return outputs[0]
    from truncation.lookup.derived import merged

    return merged(" ".join(names), outputs, invocation.settings.log_formats(), invocation.warn)
