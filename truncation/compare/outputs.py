"""Reads two outputs, and compares them as what they are: states, logs or metrics."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from truncation.compare.difference import Difference
from truncation.compare.entries import is_json, table_of
from truncation.compare.joined_logs import JoinedLogs, add_to_profile
from truncation.compare.key_values import compare_states
from truncation.compare.line_kinds import LineKinds, compare_kinds
from truncation.compare.logs import compare_logs
from truncation.compare.metrics import compare_series, series_in
from truncation.findings.error_lines import ErrorFinder
from truncation.findings.log_findings import MIN_RECORDS
from truncation.findings.rates import rate_findings
from truncation.findings.silences import silence_findings
from truncation.group.record_blocks import RecordBlock, RecordBlocks
from truncation.profile.profile import Profile
from truncation.profile.sampled_log import SampledLog
from truncation.records.levels import IN_CAPITALS
from truncation.records.log_format import LogFormat
from truncation.text.finding import Finding
from truncation.text.lines import LineBlock
from truncation.text.units import format_bytes
from truncation.times.prefix import is_log

MAX_STATE_BYTES = 16_000_000
_HEAD_BYTES = 1 << 16
_MIN_LOG_LINES = 4
_MAX_SHORT_LINES = 200
_MIN_REPEATS = 10  # of each kind of line on average, in an output that is a log for want of times
_STATES_A_LEVEL = re.compile(rf"(?m)^\W?{IN_CAPITALS}".encode())
_SETTING = re.compile(rb"(?m)^[ \t-]*[\w./ -]{1,60}(?:: |:$| ?=)")
_INDENTED_SETTING = re.compile(rb"(?m)^ +[A-Z][A-Za-z ]{2,12}: ")
_STATUS_BYTES = 600


class ComparedOutput:
    """Takes an output's cleaned text, and keeps what a comparison needs, in bounded memory."""

    def __init__(
        self, formats: Sequence[LogFormat] = (), earlier: "ComparedOutput | None" = None
    ) -> None:
        """`earlier` is the output that this one will be compared with."""
        self.profile = Profile()
        self.kinds: LineKinds = LineKinds(earlier.kinds if earlier else None)
        self.head = b""
        self.text: bytearray | None = bytearray()  # all of it, unless it is too long
        self.checksum = blake2b()
        self.blocks = RecordBlocks(formats)
        self._finder = ErrorFinder()

    def feed(self, text: bytes) -> None:
        self.head += text[: _HEAD_BYTES - len(self.head)]
        self.checksum.update(text)
        if self.text is not None:
            self.text += text
            self.text = self.text if len(self.text) <= MAX_STATE_BYTES else None
        self._add(self.blocks.feed(text))

    def finish(self) -> None:
        self._add(self.blocks.flush())

    def read(self, blocks: Iterable[LineBlock]) -> "ComparedOutput":
        """Takes all of an output, from which lines may be gone."""
        expected = 1
        for line, text in blocks:
            if line != expected:
                self.finish()
                self.blocks.total = line - 1
            self.feed(text)
            expected = line + text.count(b"\n")
        self.finish()
        return self

    @property
    def has_requests(self) -> bool:
        return 2 * self.profile.statuses.total() > self.kinds.lines >= MIN_RECORDS

    def _add(self, blocks: Iterable[RecordBlock]) -> None:
        for block in blocks:
            add_to_profile(self.profile, block, self._finder)
            self.kinds.add(block)


def looks_like_log(text: bytes) -> bool:
    """Whether a whole output is a series of records, and no document, table or short answer."""
    head = text[:_HEAD_BYTES]
    lines = head.decode(errors="replace").split("\n")[:-1]
    if len(lines) < _MIN_LOG_LINES:
        return False
    if not (is_log(head) or 2 * len(_STATES_A_LEVEL.findall(head)) > len(lines)):
        return False
    if len(_INDENTED_SETTING.findall(head, 0, _STATUS_BYTES)) >= _MIN_LOG_LINES - 1:
        return False  # a status that ends with a few records, as systemd prints it
    is_table = "," not in lines[0] and table_of(lines[:_MAX_SHORT_LINES])
    return not (is_table or is_json(text.decode(errors="replace")))


def compare_outputs(
    before: ComparedOutput, after: ComparedOutput, *, with_silences: bool = True
) -> Difference:
    """Returns how `after` differs from `before`. A digest finds the silences by itself."""
    if before.checksum.digest() == after.checksum.digest():
        return Difference(is_identical=True)
    if (old := series_in(before.head, before.text)) and (new := series_in(after.head, after.text)):
        return compare_series(old, new)
    if before.text is not None and after.text is not None and not _are_logs(before, after):
        return compare_states(
            *(text.decode(errors="replace") for text in (before.text, after.text))
        )
    silences = _silences(before, after) if with_silences else []
    logs = JoinedLogs([after.profile, before.profile], [after.blocks.reader, before.blocks.reader])
    is_understood = logs.records.is_log and all(len(p.rows) >= MIN_RECORDS for p in logs.parts)
    difference = compare_kinds(before.kinds, after.kinds, by_count=not is_understood)
    changes = compare_logs(logs)
    if any(change.topic[0] == "rate" for change in changes):
        silences = [finding for finding in silences if not finding.text.startswith("the rate")]
    difference.findings += [*(change.finding for change in changes), *silences]
    difference.findings.sort(key=lambda finding: -finding.strength)
    if is_understood:
        difference.set_aside.append("rates and distributions that moved only a little")
    elif logs.records.is_log:
        difference.caveats.append(
            f"Rates and numbers were not compared: that takes {MIN_RECORDS} records in each."
        )
    elif before.text is None or after.text is None:
        limit = format_bytes(MAX_STATE_BYTES)
        difference.caveats.append(f"Values were not compared: this is no log, and over {limit}.")
    else:
        difference.caveats.append("Numbers were not compared: few lines are records with times.")
    return difference


def _are_logs(before: ComparedOutput, after: ComparedOutput) -> bool:
    """A long output that keeps repeating a few messages is a log too, with times or without."""
    texts = [bytes(one.text or b"") for one in (before, after)]
    if before.has_requests or after.has_requests or any(map(looks_like_log, texts)):
        return True
    longer, text = max(zip((before, after), texts, strict=True), key=lambda pair: len(pair[1]))
    repeats = 1 if longer.blocks.reader.format_names else _MIN_REPEATS
    if longer.kinds.lines < max(_MAX_SHORT_LINES, repeats * len(longer.kinds.kinds)):
        return False
    head = longer.head.decode(errors="replace").split("\n")
    if table_of(head[:_MAX_SHORT_LINES]) or is_json(text.decode(errors="replace")):
        return False
    if 2 * len(_SETTING.findall(longer.head)) > len(head) > _MAX_SHORT_LINES // 2:
        return False
    old, new = (set(one.split(b"\n")) for one in texts)
    return len(old) < _MAX_SHORT_LINES or 2 * len(old & new) < len(old)  # else it was edited


def _silences(before: ComparedOutput, after: ComparedOutput) -> list[Finding]:
    """Returns where a log fell silent or slowed down part-way, unless the usual one does."""

    def of(output: ComparedOutput) -> list[Finding]:
        if not output.blocks.reader.format_names:
            return []
        records = SampledLog(output.profile, output.blocks.reader)
        if not (records.is_timed and len(records.rows) >= MIN_RECORDS and records.is_routine):
            return []
        return silence_findings(records) or [
            f for f in rate_findings(records) if " fell " in f.text
        ]

    return found if (found := of(after)) and not of(before) else []
