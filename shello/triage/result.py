"""Turns what was observed into the result that a request asks for."""

from collections.abc import Mapping

from shello.triage.request import TriageRequest
from truncation.triage.observations import Observations
from truncation.triage.render import ChangeRow, SuspectRow, TriageDigest, TriageRenderer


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
    return TriageRenderer(seen, f"Triage of {place}", cache_ids).suspects(budget)


def as_data(digest: TriageDigest) -> dict[str, object]:
    """Returns what `--format json` prints."""
    return {
        "text": digest.text,
        "suspects": list(map(_row_data, digest.suspects)),
        "changes": list(map(_row_data, digest.changes)),
    }


def _row_data(row: SuspectRow | ChangeRow) -> dict[str, object]:
    return row._asdict() | {"evidence": [quote._asdict() for quote in row.evidence]}
