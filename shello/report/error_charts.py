"""Charts the errors of outputs that have no series. Only this part of a report reads the cache."""

import re
from collections.abc import Iterator
from functools import partial

import truncation
from shello.conversation import CommandRecord
from shello.outputs import Outputs
from shello.report.document import Block, Chart, ChartSeries, InlineCode, Paragraph, TextSpan
from shello.report.incident import Incident
from shello.text import counted, one_line
from truncation import CacheError, DistinctError, ErrorCounts

CHART_COLUMNS = 60
MAX_SERIES = 5
MAX_CHARTS = 6
MAX_OUTPUTS = 200


def error_charts(incident: Incident, outputs: Outputs) -> Iterator[Block]:
    """Yields charts of the outputs with the most errors.

    A command that ran again counts by its worst run.
    """
    # A run on many targets only lists other outputs.
    skipped = {command.started.branch for command in incident.commands.values()}
    charted = {finding.command for finding in incident.findings if finding.series}
    triages = {name for name, command in incident.commands.items() if command.is_triage}
    commands = [
        command
        for name, command in incident.commands.items()
        if triages.isdisjoint((name, command.started.branch))
        if name not in skipped and command.started.command not in charted and _may_be_read(command)
    ]
    worst: dict[str, tuple[int, CommandRecord, ErrorCounts, str]] = {}
    gone, with_errors = 0, set()
    for command in commands[-MAX_OUTPUTS:]:
        try:
            output = outputs.open(command.started.cache_id)
            error_counts = truncation.errors_in(
                output, partial(outputs.masker.stream, output.command), outputs.formats
            )
        except CacheError:
            gone += 1
            continue
        total = sum(error.count for error in error_counts.errors) + error_counts.uncounted
        if total:
            with_errors.add(command.started.command)
        if total > worst.get(command.started.command, (0,))[0]:
            worst[command.started.command] = total, command, error_counts, output.caveat
            worst = dict(sorted(worst.items(), key=lambda item: -item[1][0])[:MAX_CHARTS])
    for total, command, error_counts, caveat in worst.values():
        started = command.started
        yield Paragraph(
            [
                TextSpan(f"{counted(total, 'error')} in {started.cache_id}:"),
                InlineCode(one_line(started.command, 200)),
                TextSpan(caveat, "doubt"),
            ]
        )
        yield _chart(error_counts, _logged_words(incident, command))
    if more := len(with_errors) - len(worst):
        text = f"Not charted: the errors of {counted(more, 'more command')}."
        yield Paragraph([TextSpan(text, "quiet")])
    if gone:
        yield Paragraph(
            [TextSpan(f"Not charted: {counted(gone, 'output')} no longer cached.", "quiet")]
        )
    if len(commands) > MAX_OUTPUTS:
        yield Paragraph([TextSpan(f"Only the last {MAX_OUTPUTS} outputs were searched.", "quiet")])


def _may_be_read(command: CommandRecord) -> bool:
    started, finished = command
    return not started.reads_credentials and bool(finished and finished.total_lines)


def _chart(error_counts: ErrorCounts, logged: set[str]) -> Chart:
    errors = error_counts.errors
    series = [
        ChartSeries(
            _label(error, logged), error.first, error_counts.histogram(error, CHART_COLUMNS)
        )
        for error in errors[:MAX_SERIES]
    ]
    if rest := [error_counts.histogram(error, CHART_COLUMNS) for error in errors[MAX_SERIES:]]:
        counts = list(map(sum, zip(*rest, strict=True)))
        series.append(ChartSeries(counted(len(rest), "other kind"), 0, counts))
    return Chart(error_counts.axis_labels, series)


def _label(error: DistinctError, logged: set[str]) -> str:
    """Returns an error's text, with only the words that the log has too.

    The cache is unmasked, and today's mask may not know a secret that was exported back then.
    """
    words = [word if word in logged else "…" for word in error.text.split()]
    return one_line(re.sub("…( …)+", "…", " ".join(words)), 300)


def _logged_words(incident: Incident, command: CommandRecord) -> set[str]:
    cited = (one for question in incident.questions for one in question.citations)
    lines = [line for c in cited if c.cache_id == command.started.cache_id for line in c.lines]
    digest = command.finished.evidence.text if command.finished else ""
    return set(" ".join([digest, *lines]).split())
