"""Turns what was observed into the result that a request asks for."""

import re
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from shello.triage.request import TriageRequest
from truncation.triage.evidence import Quote
from truncation.triage.observations import Observations
from truncation.triage.render import ChangeRow, SuspectRow, TriageDigest, TriageRenderer

_FOR_REPORTS = "since", "effects", "change"


def digest_of(
    seen: Observations,
    request: TriageRequest,
    place: str,
    budget: int,
    cache_ids: Mapping[str, str] = {},
) -> TriageDigest:
    """Returns the digest, under a title that names the `place` that was looked at."""
    if request.changes_only:
        return TriageRenderer(seen, f"Changes in {place}", cache_ids).changes(budget)
    look_up = partial(_command_to_read, request.input)
    return TriageRenderer(seen, f"Triage of {place}", cache_ids, look_up).suspects(budget)


def _command_to_read(bundle: str, quote: Quote) -> str:
    """Returns a command that reads more of the output or file that a line was quoted from."""
    if re.fullmatch(r"cmd_\d+", quote.file):
        return f"shello digest {quote.file}"
    if bundle in ("", "-"):
        return ""
    path = Path(bundle).expanduser()
    if path.is_dir():
        return shlex.join(["shello", "digest", str(path / quote.file)])
    if path.name == Path(quote.file).name:
        return shlex.join(["shello", "digest", str(path)])
    return shlex.join(["shello", "show", str(path), "--grep", f"^{re.escape(quote.file)} "])


def as_data(digest: TriageDigest) -> dict[str, object]:
    """Returns what `--format json` prints."""
    return {
        "text": digest.text,
        "suspects": list(map(_row_data, digest.suspects)),
        "changes": list(map(_row_data, digest.changes)),
    }


def _row_data(row: SuspectRow | ChangeRow) -> dict[str, object]:
    fields = {key: value for key, value in row._asdict().items() if key not in _FOR_REPORTS}
    return fields | {"evidence": [quote._asdict() for quote in row.evidence]}
