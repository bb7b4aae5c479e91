"""Asks all the sources of alerts what is firing."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from shello.errors import ShelloError, UsageError
from shello.settings import Settings
from shello.settings.schema import SourceConfig
from shello.sources.alerts import AlertApi, SourceAlert
from shello.sources.protocol import SourceQuery
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import HOW_TO_ADD, open_source, sources_of
from shello.sources.time_range import time_range

_URGENCY = {"critical": 0, "page": 0, "high": 1, "error": 1, "low": 3, "info": 4, "none": 5}
_USUAL_URGENCY = 2


class FiringAlerts(NamedTuple):
    alerts: list[SourceAlert]  # the most severe first, and then the newest
    asked: list[str]
    failures: list[str]
    gaps: list[str]


def promql_sources(settings: Settings) -> dict[str, SourceConfig]:
    metrics = sources_of("metrics", settings).items()
    return {name: one for name, one in metrics if SOURCE_TYPES[one.type].language == "PromQL"}


def firing_alerts(settings: Settings, env: Mapping[str, str]) -> FiringAlerts:
    """Asks them at once. Prometheus is asked only where there is no other: it knows no silences."""
    if not (sources := sources_of("alerts", settings) or promql_sources(settings)):
        raise UsageError(
            f"No source has alerts: Alertmanager, PagerDuty or Prometheus. {HOW_TO_ADD}"
        )

    def ask(name: str) -> tuple[list[SourceAlert], str]:
        with open_source(name, sources[name], env) as source:
            assert isinstance(source, AlertApi)
            return source.alerts(SourceQuery("", time_range(), source.client.type.max_limit))

    pool, firing = ThreadPoolExecutor(len(sources)), FiringAlerts([], list(sources), [], [])
    answers = {name: pool.submit(ask, name) for name in sources}
    pool.shutdown(wait=False)  # Ctrl-C must not wait for a source that hangs
    for name, answer in answers.items():
        try:
            alerts, partial = answer.result()
        except ShelloError as error:
            firing.failures.append(str(error))
        else:
            firing.alerts.extend(alerts)
            firing.gaps.extend([f"The list of {name} is partial: {partial}"] if partial else [])
    firing.alerts.sort(key=_order)
    return firing


def _order(alert: SourceAlert) -> tuple[int, float, str]:
    urgency = _URGENCY.get(alert.severity.lower(), _USUAL_URGENCY)
    return urgency, -alert.since.timestamp(), str(sorted(alert.labels.items()))
