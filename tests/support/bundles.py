"""Triages made-up files in process."""

from truncation.triage.analysers import observe
from truncation.triage.evidence import EvidenceFile
from truncation.triage.render import TriageRenderer


def evidence(files):
    """Takes texts by their names, or files that are evidence already."""
    if isinstance(files, dict):
        return [EvidenceFile(name, text.encode()) for name, text in files.items()]
    return files


def suspects_of(files, baseline=None):
    """Returns the suspects, having checked that each quote starts as the line that it cites."""
    files = evidence(files)
    suspects = TriageRenderer(observe(files, evidence(baseline))).suspects().suspects
    by_name = {file.name: file for file in files}
    for quote in (quote for suspect in suspects for quote in suspect.evidence):
        start = quote.text.strip("…").split()[0][:20]
        assert start in by_name[quote.file].lines[quote.line - 1]
    assert all(suspect.evidence for suspect in suspects)
    return suspects


def names_of(files, baseline=None):
    return [suspect.name for suspect in suspects_of(files, baseline)]
