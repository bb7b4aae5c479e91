"""Finds fields in text that has no format of its own: a message, or a line that nothing matched."""

from collections.abc import Collection, Sequence

from truncation.records.columns import fill_all
from truncation.records.detect import DetectedFormat
from truncation.records.inference.requests import infer_request_template
from truncation.records.layout import RecordLayout, is_field
from truncation.records.parsers.base import Columns
from truncation.records.parsers.pairs import PairParser
from truncation.records.parsers.phrases import PhraseParser
from truncation.records.parsers.template import TemplateParser
from truncation.records.roles import REQUEST_ROLES


class FreeText:
    """Tries `key=value` pairs, then a request's values in a row, then known phrases."""

    def __init__(self, outer: RecordLayout | None) -> None:
        """`outer` is the layout whose messages these are. What it has is not looked for again."""
        taken = set(outer.roles) - {"message", "level"} if outer else set()
        has_level = bool(outer and not outer.wraps)
        self._roles = (
            {"level", "message", *REQUEST_ROLES} - taken - ({"level"} if has_level else set())
        )
        unwanted = {"level", "duration_ms", *REQUEST_ROLES} - self._roles
        self.layouts = [
            RecordLayout(DetectedFormat("pairs", PairParser()), self._roles),
            RecordLayout(
                DetectedFormat("phrases", PhraseParser(unwanted)), self._roles, keeps_fields=False
            ),
        ]
        self._has_sampled = False

    def learn(self, lines: Sequence[str]) -> None:
        if not self._has_sampled and len(lines) > 2:
            self._has_sampled = True
            if "status" in self._roles and (found := infer_request_template(lines)):
                columns = DetectedFormat("columns", TemplateParser(found.template, None))
                roles = self._roles - {"message", "level"}
                self.layouts.insert(
                    1, RecordLayout(columns, roles, keeps_fields=not found.is_sentence)
                )
        for layout in self.layouts:
            layout.learn(lines)

    def read(self, lines: Sequence[str], wanted: Collection[str]) -> Columns:
        columns: Columns = {}
        for layout in self.layouts:
            offered = {
                *layout.names,
                *(filter(is_field, wanted) if layout is self.layouts[0] else ()),
            }
            open_names = [n for n in wanted if n in offered and not all(columns.get(n, [0]))]
            if open_names:
                fill_all(columns, layout.read(lines, open_names, body=False).columns)
        return columns
