"""Puts a series' names, values, times and changes into words."""

from collections.abc import Collection, Sequence

from truncation.series.change import ChangeType, SeriesChange
from truncation.series.plots import plot_of_samples
from truncation.series.series import Series
from truncation.series.stats import even_parts, mean
from truncation.text.finding import Finding
from truncation.text.sparkline import sparkline
from truncation.text.units import format_bytes, format_duration, format_number
from truncation.text.wording import clipped, span_of
from truncation.times.clock import DAY

_BARS = 24
_MAX_TITLE_CHARS, _MAX_LABEL_CHARS = 200, 70
_MIN_LONG_SPIKE = 4  # samples


def one_line(text: str, max_chars: int) -> str:
    """Returns text from the input, whose escapes may have hidden anything, fit for a sentence."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return clipped(text, max_chars)


def title_of(series: Series, hidden: Collection[str] = ()) -> str:
    """Returns its name and labels, without the `hidden` ones."""
    labels = {key: value for key, value in series.labels.items() if key not in hidden}
    if not series.name and len(labels) == 1:
        return one_line(next(iter(labels.values())), _MAX_TITLE_CHARS)
    pairs = ", ".join(f"{key}={one_line(value, _MAX_LABEL_CHARS)}" for key, value in labels.items())
    title = f"{series.name}{{{pairs}}}" if pairs else series.name
    return one_line(title, _MAX_TITLE_CHARS) or "the series"


def common_labels(group: Sequence[Series]) -> dict[str, str]:
    """Returns the labels that every one of several series has alike."""
    first = group[0].labels if len(group) > 1 else {}
    return {k: v for k, v in first.items() if all(one.labels.get(k) == v for one in group)}


def spell_value(value: float, unit: str) -> str:
    if unit == "ms" and value >= 0:
        return format_duration(value)
    if unit == "bytes" and 1e3 <= value < 1e18:
        return format_bytes(round(value))
    return format_number(value) + (unit if unit[:1] in "%/" else f" {unit}")


def spell_time(series: Series, place: int) -> str:
    if not series.clock:
        return f"sample {series.times[place]:.0f}"
    is_long = series.times[-1] - series.times[0] > 0.9 * DAY
    return series.clock.spell(series.times[place], dated=is_long)


def draw(series: Series, change: SeriesChange | None = None) -> str:
    """Returns its sparkline. Each bar is a mean, but for that of a change too brief to move one."""
    values = series.values
    parts = even_parts(len(values), min(_BARS, len(values)))
    is_brief = (
        change and change.kind is not ChangeType.NOISE and change.end - change.start < parts[0][1]
    )
    shown = change.shown_at if change and is_brief else -1
    return sparkline([values[shown] if a <= shown < b else mean(values[a:b]) for a, b in parts])


def describe(series: Series, change: SeriesChange) -> str:
    """Returns what a series did, as words to follow its name."""
    before, after = (spell_value(value, series.unit) for value in (change.before, change.after))
    start, last = spell_time(series, change.start), spell_time(series, change.end - 1)
    is_open, is_up = change.end == len(series.values), change.rise > 0
    when = f"at {start}" if is_open or start == last else f"between {start} and {last}"
    match change.kind:
        case ChangeType.GAP:
            length = span_of(series.times[change.end] - series.times[change.start])
            return f"has no samples for {length}, from {start} to {spell_time(series, change.end)}"
        case ChangeType.DRIFT:
            verb = "climbs" if is_up else "falls"
            return f"{verb} steadily from {before} to {after} between {start} and {last}"
        case ChangeType.NOISE:
            verb = "became noisier" if is_up else "became steadier" if change.after else "went flat"
            return f"{verb} {when} (it moves by {after} from sample to sample, and did by {before})"
        case ChangeType.STEP:
            text = f"{'rose' if is_up else 'fell'} from {before} to {after} {when}"
        case ChangeType.SPIKE:
            if change.end - change.start < _MIN_LONG_SPIKE:
                when = f"at {spell_time(series, change.shown_at)}"
            text = f"{'spiked' if is_up else 'dipped'} from {before} to {after} {when}"
    return text + (f", and {change.repeats} more times since" if change.repeats else "")


def finding_at(
    series: Series,
    text: str,
    place: int,
    strength: float,
    began: int | None = None,
    *,
    ended: int | None = None,
    title: str = "",
) -> Finding:
    """Returns a finding that cites sample `place`. It set in at `began`, and is gone at `ended`."""
    time = end = plot = None
    if (clock := series.clock) and clock.has_dates:
        plot = plot_of_samples(series, title or one_line(series.name, _MAX_TITLE_CHARS))
        end = None if ended is None else series.times[ended]
        if began is not None:
            time = clock.on_the_wall(series.times[began]).isoformat(timespec="seconds")
    subject = one_line(series.peer or series.name, _MAX_TITLE_CHARS)
    return Finding(text, series.lines[place], time, strength, subject, began is not None, end, plot)
