"""Compares logs by how often each signature occurs. No two replicas ever log quite the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low

from truncation.classify.cues import Severity
from truncation.compare.significance import Share, far_above_peers
from truncation.fleet.differences import PeerDifference, commonest
from truncation.fleet.peer_output import PeerOutput, SignatureStats
from truncation.fleet.records import PeerRecords
from truncation.text.units import counted

_MIN_LENGTH_RATIO = 10  # for a log to differ by its length alone
_FEW_LOGS_SHARE = 0.1
_MIN_ERRORS = 5
_MIN_LINES = 30
_MAX_LENGTH_RATIO = 2  # for two logs to be of a similar length
_MIN_ROUTINE_SHARE = 0.05  # of a log's lines, for a routine line to matter

_Found = tuple[int, PeerDifference]  # with the index of its log


def differences_in_logs(
    outputs: Sequence[PeerOutput], records: PeerRecords | None
) -> list[list[PeerDifference]]:
    """Returns, for each log, the ways in which it is unlike the others."""
    by_signature: dict[str, dict[int, SignatureStats]] = defaultdict(dict)
    overflowed = any(output.overflowed for output in outputs)
    seen = {signature for output in outputs for signature in output.signatures}
    for index, output in enumerate(outputs):
        for signature, stats in output.signatures.items():
            # A host may be called "db" in a fleet where every log speaks of a db.
            is_a_word = stats.with_name in seen and stats.with_name not in output.signatures
            by_signature[stats.with_name if is_a_word else signature][index] = stats
    found = list(_volumes(outputs))
    for signature, by_log in by_signature.items():
        found += _versions(signature, by_log)
        found += _rates(signature, by_log, outputs, overflowed)
    found += _rarities(
        by_signature, outputs, {(index, f.identity[1]) for index, f in found}, overflowed
    )
    explained = {
        index
        for index, difference in found
        if difference.severity >= Severity.ERROR and not difference.is_occasional
    }
    found += (each for each in _error_rates(outputs) if each[0] not in explained)
    differences: list[list[PeerDifference]] = [[] for _ in outputs]
    for index, difference in found:
        differences[index].append(difference)
    if records:
        _add_from_records(differences, records)
    return differences


def _add_from_records(differences: list[list[PeerDifference]], records: PeerRecords) -> None:
    """Adds what the samples show and the exact counts do not, and when errors set in."""
    has_more = [any(one.identity[0] == "rate" for one in own) for own in differences]
    for index, difference in records.differences():
        is_told = difference.identity[0] == "status" and has_more[index]
        if not is_told and all(one.identity != difference.identity for one in differences[index]):
            differences[index].append(difference)
    surges = records.surges()
    for index, (time, line) in surges.items():
        own = differences[index]
        errors = (at for at, one in enumerate(own) if one.severity >= Severity.ERROR)
        if (at := next(errors, None)) is not None:
            rest = own[at].label.removeprefix("also ").removeprefix("has ")
            label = f"has errors from {time}: {rest}"
            own[at] = own[at]._replace(label=label, is_occasional=False)
        elif 2 * len(surges) <= len(differences):
            label = f"has a surge of errors from {time}, such as"
            own.append(PeerDifference(("errors", ""), label, Severity.ERROR, line))


def _severity(by_log: dict[int, SignatureStats]) -> Severity:
    return next(iter(by_log.values())).severity


def _far_above(counts: Sequence[int], outputs: Sequence[PeerOutput]) -> list[int]:
    pairs = enumerate(zip(counts, outputs, strict=True))
    shares = {index: Share(n, output.lines) for index, (n, output) in pairs if output.lines}
    return far_above_peers(shares) if any(counts) else []


def _usual_rate(times: Sequence[int], outputs: Sequence[PeerOutput]) -> float:
    return median_low(n / p.lines for n, p in zip(times, outputs, strict=True) if p.lines)


def _rates(
    signature: str,
    by_log: dict[int, SignatureStats],
    outputs: Sequence[PeerOutput],
    overflowed: bool,
) -> Iterator[_Found]:
    severity = _severity(by_log)
    is_alarm = severity >= (Severity.ERROR if overflowed else Severity.WARNING)
    if max(stats.times for stats in by_log.values()) < _MIN_ERRORS:
        return
    counts = [by_log[index].times if index in by_log else 0 for index in range(len(outputs))]
    rate = _usual_rate(counts, outputs)
    nearly_all_have_it = len(by_log) >= len(counts) - max(1, 2 * _FEW_LOGS_SHARE * len(counts))
    more, lacking, far = [], [], set(_far_above(counts, outputs))
    for index, (times, output) in enumerate(zip(counts, outputs, strict=True)):
        expected = rate * output.lines
        minimum = _MIN_ERRORS if is_alarm else max(_MIN_LINES, _MIN_ROUTINE_SHARE * output.lines)
        if index in far and times >= minimum:
            more.append(index)
        elif nearly_all_have_it and not (times or output.overflowed) and expected >= _MIN_LINES:
            lacking.append(index)
    for index, figures in _against_usual(more + lacking, counts, outputs):
        label = f"has {figures} like"
        if index in by_log:
            yield index, PeerDifference(("rate", signature), label, severity, by_log[index].first)
        else:
            other, stats = next(iter(by_log.items()))
            yield (
                index,
                PeerDifference(("-", signature), label, Severity.ROUTINE, 0, (other, stats.first)),
            )


def _against_usual(
    odd: list[int], counts: Sequence[int], outputs: Sequence[PeerOutput], noun: str = ""
) -> Iterator[tuple[int, str]]:
    """Words each odd log's count beside that of a real log: the middle one of the rest.

    Rates are what is compared, so the lengths are given too where they are far apart.
    """
    rest = [(counts[at], p.lines) for at, p in enumerate(outputs) if p.lines and at not in odd]
    for index in odd if rest else ():
        (usual, usual_lines), own = median_low(rest), outputs[index]
        times = f"{counts[index]:,}{noun}" if counts[index] else "none"
        times = f"at least {times}" if own.overflowed else times
        fewer, more = sorted((own.lines, usual_lines))
        if usual and more > _MAX_LENGTH_RATIO * fewer:
            length = counted(own.lines, "line")
            yield index, f"{times} in {length} (usual: {usual:,} in {usual_lines:,})"
        else:
            yield index, f"{times} (usual: {usual:,})"


def _rarities(
    by_signature: dict[str, dict[int, SignatureStats]],
    outputs: Sequence[PeerOutput],
    known: set[tuple[int, str]],
    overflowed: bool,
) -> Iterator[_Found]:
    """Yields errors that up to half the logs have, and milder lines unless many have their own."""
    few = max(1, _FEW_LOGS_SHARE * len(outputs))
    rare: dict[Severity, list[_Found]] = defaultdict(list)
    for signature, by_log in by_signature.items():
        severity = _severity(by_log)
        if len(by_log) == len(outputs) or (overflowed and severity < Severity.ERROR):
            continue
        is_rare = len(by_log) <= few or _is_beyond_chance(by_log, len(outputs))
        if is_rare or (severity >= Severity.ERROR and 2 * len(by_log) <= len(outputs)):
            for index, stats in by_log.items():
                at_least = "at least " if outputs[index].overflowed else ""
                label = (
                    "also has" if stats.times == 1 else f"also has {at_least}{stats.times:,} like"
                )
                if (index, signature) not in known:
                    difference = PeerDifference(
                        ("more", signature), label, severity, stats.first, is_occasional=not is_rare
                    )
                    rare[severity].append((index, difference))
    for severity, found in rare.items():
        if severity >= Severity.ERROR or len({index for index, _ in found}) <= few:
            yield from found


def _is_beyond_chance(by_log: dict[int, SignatureStats], logs: int) -> bool:
    """Whether it is a crash, or an error in a minority of a handful of logs."""
    if _severity(by_log) is Severity.CRITICAL:
        return True
    return _severity(by_log) is Severity.ERROR and len(by_log) <= min(3, logs / 2)


def _error_rates(outputs: Sequence[PeerOutput]) -> Iterator[_Found]:
    errors = [output.errors for output in outputs]
    odd = _far_above(errors, outputs)
    for index, figures in _against_usual(odd, errors, outputs, " errors"):
        error_stats = (
            stats
            for stats in outputs[index].signatures.values()
            if stats.severity >= Severity.ERROR
        )
        first = max(error_stats, key=lambda stats: stats.times).first
        yield (
            index,
            PeerDifference(("errors", ""), f"has {figures}, such as", Severity.ERROR, first),
        )


def _volumes(outputs: Sequence[PeerOutput]) -> Iterator[_Found]:
    usual = median_low(output.lines for output in outputs)
    for index, output in enumerate(outputs):
        fewer, more = sorted((output.lines, usual))
        if (more >= _MIN_LINES and more >= _MIN_LENGTH_RATIO * fewer) or (more and not fewer):
            label = f"has {counted(output.lines, 'line')} (usual: {usual:,}), the last"
            identity = "volume", str(output.lines > usual)
            label = label if output.lines else f"is empty (usual: {counted(usual, 'line')})"
            yield index, PeerDifference(identity, label, Severity.WARNING, output.lines)


def _versions(signature: str, by_log: dict[int, SignatureStats]) -> Iterator[_Found]:
    stating = {index: stats for index, stats in by_log.items() if stats.versions}
    counts = Counter(stats.versions for stats in stating.values())
    if len(counts) < 2 or len(counts) > max(3, len(stating) / 4):
        return
    usual, _ = commonest(stats.versions for stats in stating.values())
    other = next((index, k.versions_at) for index, k in stating.items() if k.versions == usual)
    for index, stats in stating.items():
        if stats.versions != usual:
            identity = "version", *stats.versions
            label = "has another version"
            yield index, PeerDifference(identity, label, Severity.WARNING, stats.versions_at, other)
