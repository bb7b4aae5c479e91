"""Reads an input of triage as masked evidence: a bundle's files, or cached outputs."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from shello.text import counted
from truncation import CachedOutput, CacheError
from truncation.text.units import format_bytes
from truncation.triage.bundle import MAX_FILE_BYTES, Bundle, masked_text
from truncation.triage.evidence import EvidenceFile
from trust import Masker
from trust.masking.origins import is_credentials_file

if TYPE_CHECKING:
    from shello.conversation.events import Event


def bundle_evidence(bundle: Bundle, masker: Masker) -> Iterator[EvidenceFile]:
    for name, chunks in bundle:
        yield EvidenceFile(name, masked_text(chunks, masker.stream(secret_reader(bundle, name))))


def outputs_evidence(
    cache_id: str,
    open_output: Callable[[str], CachedOutput],
    record: Sequence["Event"],
    masker: Masker,
    skipped: list[str],
) -> Iterator[EvidenceFile]:
    """Yields a cached output or, if `each` or a triage made it, the outputs that it gathered."""
    branch = [event for event in record if event.branch == cache_id]
    origins = _gathered_under(cache_id, branch, skipped) if branch else {cache_id: ""}
    for name, origin in origins.items():
        try:
            output = open_output(name)
        except CacheError as error:
            skipped.append(str(error).rstrip("."))
            continue
        if output.total_bytes > MAX_FILE_BYTES:
            skipped.append(f"{name} (over {format_bytes(MAX_FILE_BYTES)})")
            continue
        skipped += filter(None, [output.caveat])
        data = masked_text(output.chunks(), masker.stream(output.command))
        yield EvidenceFile(name, data, masker.mask(output.command), origin)


def _gathered_under(cache_id: str, branch: Sequence["Event"], skipped: list[str]) -> dict[str, str]:
    """Returns the host or pod of each output in a command's branch of the log, by cache id."""
    from shello.conversation import commands_in

    origins, failed = {}, 0
    for started, finished in commands_in(branch).values():
        if not finished or finished.stopped or (finished.note and finished.exit_code):
            failed += 1
        elif not finished.note:
            found = (re.match(r"(?:ssh|host|pod) (\S+)", target) for target in started.targets)
            origins[started.cache_id] = next((one[1] for one in found if one), "")
    if failed:
        skipped.append(f"{counted(failed, 'command')} that had failed (see {cache_id})")
    return origins


def path_of(bundle: Bundle, name: str) -> str:
    """Returns a file's full path. That of an archive's member lies under the archive's."""
    top = os.path.abspath(bundle.path)
    return top if bundle.is_one_file else os.path.join(top, name)


def secret_reader(bundle: Bundle, name: str) -> str:
    """Returns a command that would print the file if it holds credentials, to warn the mask."""
    paths = filter(is_credentials_file, (name, path_of(bundle, name)))
    return next((f"cat {shlex.quote(os.path.join('/', path))}" for path in paths), "")
