"""Runs SQL over files and cached outputs, for the user and for a model."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from msgspec.structs import replace

from shello import __version__
from shello.queries.storage import store_folder, unpacked
from shello.settings import Settings
from truncation.lookup.ranges import QueryError
from truncation.sql.messages import SqlRequest, TableSource
from truncation.sql.names import names_in
from truncation.sql.runner import SqlProcess, preload, start_spare, stop_preloading

if TYPE_CHECKING:
    from truncation import CachedOutput
    from trust import Masker

USER_SECONDS, MODEL_SECONDS = 120, 20  # once the tables are loaded
MAX_SQL_CHARS = 100_000
PRELOADED_BYTES = range(2_000_000, 300_000_000)

QueryInput: TypeAlias = "CachedOutput | TableSource"


class Query:
    """One query, whose `columns`, `notes` and `gaps` are known once it has been entered.

    With a `masker` it is a model's: it sees only masked text, and has less time. `table_names`
    are all that it could have named.
    """

    def __init__(
        self,
        sql: str,
        tables: Mapping[str, Sequence[QueryInput]],
        settings: Settings,
        process: SqlProcess,
        *,
        table_names: Sequence[str] = (),
        masker: "Masker | None" = None,
    ) -> None:
        if not sql.strip():
            raise QueryError("Give a query, such as: select level, count(*) from log group by 1")
        if len(sql) > MAX_SQL_CHARS:
            raise QueryError(f"A query may have {MAX_SQL_CHARS:,} characters.")
        self._tables, self._process, self._masker = tables, process, masker
        self._caveats: dict[str, None] = {}
        self._request = SqlRequest(
            sql.encode(errors="replace").decode(),
            {},
            store_folder(),
            settings.cache_limit,
            MODEL_SECONDS if masker else USER_SECONDS,
            __version__,
            settings.log_formats(),
            tuple(table_names),
        )

    def __enter__(self) -> Self:
        stop_preloading()
        with ExitStack() as stack:
            inputs = dict.fromkeys(one for many in self._tables.values() for one in many)
            sources = {one: self._sources(one, stack) for one in inputs}
            stack.callback(self._process.close)
            tables = {
                name: [source for one in many for source in sources[one]]
                for name, many in self._tables.items()
            }
            self._request = replace(self._request, tables=tables)
            self._process.send(self._request)
            self._batches = self._process.batches()
            next(self._batches)
            self._stack = stack.pop_all()
        self.columns, self.notes = self._process.columns, self._process.notes
        self.gaps = [*self._caveats, *self._process.gaps]  # what the answer does not cover
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __iter__(self) -> Iterator[list[list[Any]]]:
        return self._batches

    @property
    def partial(self) -> str:
        """Why the answer may not be whole, or ""."""
        return "; ".join(gap.removesuffix(".") for gap in self.gaps)

    @property
    def remarks(self) -> list[str]:
        """What a reader of the answer must know, as sentences."""
        warning = [f"The answer is partial: {self.partial}."] if self.gaps else []
        return [*warning, *(f"Note: {note}." for note in self.notes)]

    def prepare_next(self) -> None:
        """Starts the next query's process, and loads the other columns in the background."""
        paths = {source.path for many in self._request.tables.values() for source in many}
        with suppress(OSError, QueryError):
            start_spare()
            if sum(map(os.path.getsize, paths)) in PRELOADED_BYTES:
                preload(replace(self._request, sql=""))

    def _sources(self, one: QueryInput, stack: ExitStack) -> list[TableSource]:
        if isinstance(one, TableSource):
            return [one]
        from truncation.lookup.view import View

        masker = self._masker
        view = View(one, partial(masker.stream, one.command) if masker else None)
        self._caveats |= dict.fromkeys(filter(None, [view.caveat]))
        mask = masker.known_secrets if masker else None  # text is masked anew when one is learnt
        return stack.enter_context(unpacked(one, view, mask, self._request.store_limit))


def cache_ids_in(sql: str) -> list[str]:
    """Returns the cached outputs that a query names as tables."""
    return sorted(name for name in names_in(sql) if re.fullmatch(r"cmd_\d+", name))
