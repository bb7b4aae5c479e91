"""A series: times and numbers with labels, and the lines that they stand on."""

from collections.abc import Mapping, Sequence
from itertools import islice
from math import inf, isfinite
from operator import le, lt
from typing import NamedTuple

from truncation.times.clock import Clock

_MIN_COUNTER_POINTS = 5
_PEER_LABELS = (
    *("pod", "pod_name", "kubernetes_pod_name", "instance", "InstanceId", "instance_id"),
    *("host", "Host", "hostname", "node", "server", "replica", "backend", "upstream", "broker"),
    *("shard", "device", "Device", "DEV", "disk", "cpu", "CPU"),
)
_IDENTITY_LABELS = {*_PEER_LABELS, "id", "uid", "name", "ip", "pod_ip", "container_id"}


class Series(NamedTuple):
    """With no `clock`, the times only give the order, and a finding names lines instead."""

    name: str
    times: Sequence[float]  # in seconds
    values: Sequence[float]
    lines: Sequence[int]  # from 1
    clock: Clock | None = None
    labels: Mapping[str, str] = {}
    unit: str = ""  # "ms" and "bytes" are scaled for people, and any other is written as it is
    is_counter: bool = False  # a running total, of which the rate matters
    min_change: float = 0.0  # a smaller one is of no consequence, however sure it is
    rises_only: bool = False  # a fall is no news
    is_regular: bool = True  # it is sampled whether or not anything happens, so a gap is news

    @property
    def peer(self) -> str:
        """The host, pod or device that it measures, if its labels name one."""
        return next((self.labels[key] for key in _PEER_LABELS if key in self.labels), "")

    @property
    def family(self) -> tuple[object, ...]:
        """What it shares with the series that measure the same thing on its peers."""
        others = (pair for pair in self.labels.items() if pair[0] not in _IDENTITY_LABELS)
        return self.name, self.unit, *sorted(others)

    def tidied(self) -> "Series":
        """Returns it in order of time, without NaN and infinities, and a counter as its rate."""
        series = self
        if not (isfinite(sum(self.values)) and all(map(lt, self.times, self.times[1:]))):
            known = (n for n, value in enumerate(self.values) if abs(value) < 1e300)
            series = self.take(sorted(known, key=self.times.__getitem__))
            # What is left out as infinite was sampled, and so is no gap.
            series = series._replace(is_regular=self.is_regular and inf not in self.values)
        return series._as_rate() if series.is_counter and series._counts_up() else series

    def take(self, places: Sequence[int]) -> "Series":
        return self._replace(
            times=[self.times[n] for n in places],
            values=[self.values[n] for n in places],
            lines=_Taken(self.lines, places),
        )

    def _counts_up(self) -> bool:
        """A counter's name may outlive `rate()` or an export, so its values must agree."""
        values = self.values
        falls = len(values) - 1 - sum(map(le, values, islice(values, 1, None)))
        return len(values) > 1 and falls <= max(
            len(values) >= _MIN_COUNTER_POINTS, len(values) // 20
        )

    def _as_rate(self) -> "Series":
        """A fall is a restart. What was counted across it is unknown, so it is left out."""
        times, values = self.times, self.values
        places = [
            n
            for n in range(1, len(times))
            if values[n] >= values[n - 1] and times[n] > times[n - 1]
        ]
        rates = [(values[n] - values[n - 1]) / (times[n] - times[n - 1]) for n in places]
        unit = "/s" if self.clock else "a sample"
        return self.take(places)._replace(values=rates, unit=unit, is_counter=False)


class _Taken(Sequence[int]):
    """Some of a series' lines. They may be costly to find, and few are ever cited."""

    def __init__(self, lines: Sequence[int], places: Sequence[int]) -> None:
        self._lines, self._places = lines, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: int) -> int:  # type: ignore[override]
        return self._lines[self._places[place]]
