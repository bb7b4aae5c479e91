"""Summarises the text that a `/metrics` endpoint serves: failures first, and zeros last."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf, isfinite
from typing import NamedTuple

from truncation.metrics.names import labels_in, unit_of
from truncation.metrics.report import MAX_QUOTED_LINES, STRATEGY, findings_only, fitting
from truncation.series.wording import one_line, spell_value
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.finding import Finding
from truncation.text.lines import line_ranges
from truncation.text.units import counted, format_number
from truncation.text.wording import percent

_SAMPLE = re.compile(
    r"([a-zA-Z_:][\w:]*)(?:\{(.*?)\})?[ \t]+([-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|Inf)|NaN)"
    r"(?: +-?[\d.e+]+)?(?: # \{.*)? *"
)
_FAILURE_NAME = re.compile(
    r"(?:^|_)(?:err(?:or)?s?|fail(?:ed|ures?|s)?|drop(?:ped|s)?|timeouts|timed_?out|terminations"
    r"|reject(?:ed|ions)|unavailable|unhealthy|oom|panics?|refused|denied|evict(?:ed|ions)|throttled"
    r"|aborte?d?s?|exceptions?|restarts|corrupt\w*|overflows?)(?:_|$)"
)
_FAILURE_LABEL = re.compile(
    r'(?i)(?:code|status|result|outcome)\w*="(?:5\d\d|5xx|429|[\w ]*(?:error|fail|timeout)\w*'
    r'|unavailable|internal|deadline_?exceeded)"'
)
_PARTS = ("_bucket", "_sum", "_count", "_total", "_created")
_MIN_SHARE = 0.8  # of the lines, that are samples or comments
_MIN_FAILURES, _MIN_FAILED_SHARE = 10, 0.05
_MAX_PER_FAMILY, _MAX_LINE_CHARS = 3, 260
_FAILURE_STRENGTH = 1.5


class _Sample(NamedTuple):
    line: int
    name: str
    labels: str
    value: float


_Families = dict[str, list[_Sample]]


def summarise(text: Text, budget: int) -> Summary:
    lines = text.decode(errors="replace").split("\n")
    families, types, others = _read(lines)
    count = sum(map(len, families.values()))
    if count <= _MIN_SHARE * (count + len(others)):
        raise Unstructured("it is not in the exposition format")
    failures = {name: failed for name, own in families.items() if (failed := _failures(name, own))}
    findings = tuple(_findings(families, failures, types))
    if len(others) > MAX_QUOTED_LINES:
        return findings_only(findings)
    live = {name: own for name, own in families.items() if any(one.value for one in own)}
    heading = (
        f"[Prometheus exposition: {len(families):,} families, {counted(count, 'sample')};"
        f" {len(families) - len(live):,} families are all zero. Counters are totals since start]"
    )
    turns = (
        one.line
        for n in range(_MAX_PER_FAMILY)
        for own in failures.values()
        for one in own[n : n + 1]
    )
    numbers = [*others, *turns]
    quotes = fitting(
        (f"{n}: {one_line(lines[n - 1], _MAX_LINE_CHARS)}" for n in numbers), budget * 3 // 10
    )
    kept = sorted(zip(numbers, quotes, strict=False))
    body = "".join(fitting([heading], budget // 2))
    if quotes:
        body += "[not zero, and named like failures]\n" * bool(failures) + "".join(
            q for _, q in kept
        )
    body += _family_rows(live, families, types, budget - len(body))
    shown = line_ranges(number for number, _ in kept)
    return Summary(body if len(body) <= budget else "", STRATEGY, STRATEGY, shown, findings)


def _read(lines: list[str]) -> tuple[_Families, dict[str, str], list[int]]:
    """Returns the samples by family, each family's type, and the lines that are neither."""
    samples: dict[tuple[str, str], _Sample] = {}  # of several scrapes, the last counts
    types, others = {}, []
    for number, line in enumerate(lines, 1):
        if found := _SAMPLE.fullmatch(line):
            name, labels, value = found.groups("")
            samples[name, labels] = _Sample(number, name, labels, float(value))
        elif line.startswith("# TYPE ") and len(words := line.split()) == 4:
            types[words[2]] = words[3]
        elif line.strip() and line[0] != "#":
            others.append(number)
    owners = {name + part: name for name in types for part in _PARTS} | {n: n for n in types}
    families = defaultdict(list)
    for sample in samples.values():
        if isfinite(sample.value) and not (sample.name.endswith("_created") and sample.value > 1e9):
            families[owners.get(sample.name, sample.name)].append(sample)
    return families, types, others


def _counts(samples: list[_Sample]) -> list[_Sample]:
    """Returns the samples that count events: of a histogram or a summary, its `_count`."""
    return [one for one in samples if one.name.endswith("_count")] or samples


def _failures(name: str, samples: list[_Sample]) -> list[_Sample]:
    if name == "up" or name.endswith("_up"):
        return [one for one in samples if not one.value]
    is_named = _FAILURE_NAME.search(name) and "timestamp" not in name
    failed = (
        s for s in _counts(samples) if s.value > 0 and (is_named or _FAILURE_LABEL.search(s.labels))
    )
    return sorted(failed, key=lambda one: -one.value)


def _findings(families: _Families, failures: _Families, types: dict[str, str]) -> Iterator[Finding]:
    """A total says nothing of when, so only what is down or fails often is a finding."""
    for name, failed in failures.items():
        worst = failed[0]
        title = one_line(f"{worst.name}{{{worst.labels}}}".removesuffix("{}"), _MAX_LINE_CHARS)
        labelled = sum(one.value for one in failed if _FAILURE_LABEL.search(one.labels))
        total = sum(one.value for one in _counts(families[name]) if one.value > 0)
        if not worst.value:
            text = f"{title} is 0" + f", as are {len(failed) - 1} more" * (len(failed) > 1)
        elif types.get(name) != "gauge" and labelled >= max(
            _MIN_FAILURES, _MIN_FAILED_SHARE * total
        ):
            share = f", {percent(labelled / total)} of all" * (labelled < total)
            text = (
                f"{title} is {format_number(worst.value)}"
                f" ({format_number(labelled)} failures since start{share})"
            )
        else:
            continue
        yield Finding(text, worst.line, None, _FAILURE_STRENGTH, name, is_change=False)


def _family_rows(live: _Families, families: _Families, types: dict[str, str], budget: int) -> str:
    """Gives a row to as many families as leave room to name the rest. Zeros are named last."""
    order = {"histogram": 0, "counter": 1}
    by_type = defaultdict(list)
    for name in sorted(live, key=lambda name: -sum(one.value for one in _counts(live[name]))):
        by_type[order.get(types.get(name, ""), 2)].append(name)
    ranks = {
        name: (rank, kind) for kind, names in by_type.items() for rank, name in enumerate(names)
    }
    names = sorted(live, key=lambda name: (name.startswith(("go_", "promhttp_")), ranks[name]))
    reserve = min(len(_listed("", sorted(families))), budget * 6 // 10)
    rows = fitting((_row(name, live[name]) for name in names), budget - reserve)
    text = "".join(sorted(rows))
    for title, rest in (
        ("other families", names[len(rows) :]),
        ("all zero", families.keys() - live.keys()),
    ):
        if rest and (room := budget - len(text) - 1) > len(title) * 3:
            text += one_line(_listed(title, sorted(rest)), room) + "\n"
    return text


def _listed(title: str, names: list[str]) -> str:
    """Writes each shared start once, as a shell's braces do."""
    groups = defaultdict(list)
    for name in names:
        start = re.match(r"(?:[^_]+_){1,2}(?=.)|", name)
        groups[start[0] if start else ""].append(name)
    parts = (
        f"{start}{{{','.join(name[len(start) :] for name in own)}}}" if len(own) > 1 else own[0]
        for start, own in groups.items()
    )
    return f"{title} ({len(names):,}): {' '.join(parts)}"


def _row(name: str, samples: list[_Sample]) -> str:
    buckets: Counter[float] = Counter()
    for sample in samples:
        if sample.name.endswith("_bucket") and (
            bound := re.search(r'\ble="([-+\deE.]+|\+Inf)"', sample.labels)
        ):
            buckets[_bound(bound[1])] += sample.value  # type: ignore[assignment]
    if total := buckets[inf]:
        quantiles = ", ".join(f"p{p} {_quantile(buckets, total * p / 100)}" for p in (50, 90, 99))
        return f"{name}: {format_number(total)} observed, {quantiles}"
    if quantiles := ", ".join(_stated_quantiles(samples)):
        return (
            f"{name}: {format_number(sum(s.value for s in _counts(samples)))} observed, {quantiles}"
        )
    samples = _counts(samples)
    top, unit = max(samples, key=lambda one: abs(one.value)), unit_of(name)
    labels = ",".join(f"{key}={value}" for key, value in labels_in(top.labels).items() if value)
    value = spell_value(top.value, unit) + f" {{{one_line(labels, 90)}}}" * bool(labels)
    return (
        f"{name}: {value}" if len(samples) == 1 else f"{name}: {len(samples):,} series, max {value}"
    )


def _bound(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Unstructured(f"a bucket's bound is {text}") from None


def _quantile(buckets: Counter[float], rank: float) -> str:
    """Returns the bound that the quantile is within, as no more is known of it."""
    bounds = sorted(bound for bound in buckets if bound != inf)
    within = next((bound for bound in bounds if buckets[bound] >= rank), None)
    return (
        f"> {format_number(max(bounds, default=0))}"
        if within is None
        else f"≤ {format_number(within)}"
    )


def _stated_quantiles(samples: list[_Sample]) -> Iterator[str]:
    """A summary's quantiles cannot be merged, so each is the greatest among its series."""
    greatest: dict[str, float] = {}
    for sample in samples:
        if found := re.search(r'\bquantile="([\d.]{1,8})"', sample.labels):
            greatest[found[1]] = max(sample.value, greatest.get(found[1], -inf))
    return (f"q{share} up to {format_number(value)}" for share, value in list(greatest.items())[:6])
