"""`SourceRequest`: what the user or a model asks of a source, and how it is checked and sent."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import tzinfo
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from shello.errors import UsageError
from shello.paths import SOURCE_COMMAND
from shello.settings import Settings
from shello.settings.schema import SourceConfig
from shello.sources.registry import SOURCE_TYPES, SourceType

if TYPE_CHECKING:
    from shello.sources.protocol import SourceApi, SourceQuery, SourceReply

HOW_TO_ADD = "`shello setup source` adds one."


class SourceRequest(Struct, frozen=True):
    name: str
    query: str = ""
    list: Annotated[str, Meta(description="A kind of name to list. `query` then narrows it")] = ""
    since: Annotated[str, Meta(description="Such as 30m, or 2027-01-02T03:10Z. Default: 1h")] = ""
    until: str = ""
    step: Annotated[str, Meta(description="Between points, such as 1m")] = ""
    instant: Annotated[bool, Meta(description="Only the values at `until`, or now")] = False
    limit: Annotated[int, Meta(description="The most series, records or names")] = 0
    index: Annotated[str, Meta(description="Indices or log groups, with commas")] = ""

    def line(self) -> str:
        """Returns the command line that asks the same."""
        words = [self.name, *filter(None, [self.query])]
        for option in ("list", "index", "since", "until", "step", "limit"):
            words += [f"--{option}", str(value)] if (value := getattr(self, option)) else []
        return f"{SOURCE_COMMAND} {shlex.join(words)}" + " --instant" * self.instant

    def checked(self, kind: SourceType, zone: tzinfo | None = None) -> "SourceQuery":
        """Returns it as a service takes it, or raises UsageError."""
        from shello.sources.protocol import SourceQuery
        from shello.sources.time_range import step_seconds, time_range

        is_plain_search = self.query.strip() and not (self.list or self.since or self.until)
        if kind.holds == "web" and not is_plain_search:
            raise UsageError(f"{self.name} takes words to search for, and no time range or list.")
        if self.list and self.list not in kind.listings:
            raise UsageError(f"{self.name} can list: {', '.join(kind.listings)}.")
        if kind.needs_query and not (self.list or self.query.strip()):
            raise UsageError(
                f"Give a query ({kind.language}), or list: {', '.join(kind.listings)}."
            )
        if self.index and not kind.has_indices:
            raise UsageError(f"{self.name} has no indices or log groups to choose among.")
        if len(self.query) > kind.max_query_chars:
            raise UsageError(f"The query is over the limit of {kind.max_query_chars:,} characters.")
        if not 0 <= self.limit <= kind.max_limit:
            raise UsageError(f"The limit for {self.name} is at most {kind.max_limit:,}.")
        return SourceQuery(
            self.query.strip(),
            time_range(self.since, self.until, zone),
            self.limit or (kind.max_limit if self.list else kind.default_limit),
            step_seconds(self.step) if self.step else None,
            self.instant,
            self.index.strip(),
        )


def config_of(name: str, settings: Settings) -> SourceConfig:
    """Returns a source's settings, or raises UsageError with the names that there are."""
    if name not in (sources := settings.document.sources):
        known = f"The sources are: {', '.join(sources)}." if sources else HOW_TO_ADD
        waiting = " This project's settings wait for `shello config accept`."
        raise UsageError(
            f"There is no source named {name[:60]!r}. {known}{waiting * bool(settings.unaccepted)}"
        )
    return sources[name]


def sources_of(holds: str, settings: Settings) -> dict[str, SourceConfig]:
    """Returns the sources of metrics, logs, traces, alerts or the web, by name."""
    sources = settings.document.sources.items()
    return {name: one for name, one in sources if SOURCE_TYPES[one.type].holds == holds}


@contextmanager
def open_source(
    name: str,
    config: SourceConfig,
    env: Mapping[str, str],
    check_interrupt: Callable[[], None] = lambda: None,
) -> Iterator["SourceApi"]:
    """Yields the service, with a client that lasts for the block. Nothing is sent yet."""
    from shello.sources.client import SourceClient

    module, _, attribute = SOURCE_TYPES[config.type].implementation.partition(".")
    service = getattr(import_module(f"shello.sources.services.{module}"), attribute)
    with closing(SourceClient(name, config, env, check_interrupt)) as client:
        yield service(client)


def ask_source(
    request: SourceRequest,
    settings: Settings,
    env: Mapping[str, str],
    check_interrupt: Callable[[], None] = lambda: None,
    zone: tzinfo | None = None,
) -> "SourceReply":
    """Sends the request. The reply's summary ends with the time range, as it was understood."""
    config = config_of(request.name, settings)
    kind = SOURCE_TYPES[config.type]
    query = as_sent(request, settings, env).checked(kind, zone)
    with open_source(request.name, config, env, check_interrupt) as source:
        reply = source.names(request.list, query) if request.list else source.query(query)
        is_timed = reply.covers_range and not (
            request.list or request.instant or kind.holds == "alerts"
        )
        return reply._replace(
            data=source.client.without_secrets(reply.data),
            summary=f"{reply.summary}, {query.range}" if is_timed else reply.summary,
        )


def as_sent(request: SourceRequest, settings: Settings, env: Mapping[str, str]) -> SourceRequest:
    """Takes the secrets out of a web search, and masks too, which an engine would look for."""
    if request.name not in sources_of("web", settings) or not request.query.strip():
        return request
    from shello.outputs import open_masker
    from trust import without_masks

    masker = open_masker(settings)
    masker.learn(env)
    if not (words := without_masks(masker.mask(request.query)).split()):
        raise UsageError("The query is all secret, so it was not sent.")
    return replace(request, query=" ".join(words))
