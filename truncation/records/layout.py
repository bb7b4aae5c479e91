"""One format as it stands in one output: its parser, and the role of each of its fields."""

from collections.abc import Collection, Sequence
from itertools import compress

from truncation.records import levels
from truncation.records.columns import converted, filled
from truncation.records.detect import DetectedFormat
from truncation.records.field_names import UNNAMED, FieldRole, Samples
from truncation.records.parsers.base import Column, Columns, ParsedLines
from truncation.records.parsers.json_lines import JsonParser
from truncation.records.parsers.pairs import PairParser
from truncation.records.parsers.phrases import PhraseParser
from truncation.records.parsers.template import TemplateParser
from truncation.records.roles import ROLES, find_roles, find_time_fields, roles_as_named
from truncation.records.values import MISSING, to_http_status

BODY = "\0body"  # the column with the text that may hold more fields
HTTP_STATUS = "\0status"  # as `status`, but never a field of that name that means something else
_MAX_SAMPLE = 400
_RESERVED = frozenset({"line", "text", "file"})


def is_field(name: str) -> bool:
    """Whether a column is a field under its own name, and no role."""
    return name not in ROLES and name not in _RESERVED and name[0] != "\0"


class RecordLayout:
    """`roles` limits the parts that its fields may play."""

    def __init__(
        self, detected: DetectedFormat, roles: Collection[str] = ROLES, *, keeps_fields: bool = True
    ) -> None:
        self.name, self.parser, self.form = detected.name, detected.parser, detected.form
        self.wraps = detected.wraps
        self.roles: dict[str, list[FieldRole]] = {}
        self._time_fields = ["time"] if self.form else []
        self._allowed, self._keeps_fields = roles, keeps_fields
        self._units = dict([detected.duration]) if detected.duration else {}
        self._sample: list[str] = []
        self._known: list[str] = []
        self._fields: dict[str, str] = {}  # the parser's name for each field that is passed on

    @property
    def names(self) -> list[str]:
        implied = ["level", HTTP_STATUS] if "status" in self.roles else []
        return [*(["time"] if self.form else []), *self.roles, *implied, *self._fields]

    @property
    def is_timed_text(self) -> bool:
        """Whether it is a text log's, in which a record may run over several lines."""
        is_template = isinstance(self.parser, TemplateParser)
        return is_template and bool(self.form) and "message" in self.roles

    @property
    def notes(self) -> list[str]:
        return [role.note for roles in self.roles.values() for role in roles if role.note]

    def learn(self, lines: Sequence[str]) -> None:
        """Takes in any new fields of these lines, and works out the roles anew if there are."""
        self.parser.learn(lines)
        if self.parser.names == self._known and self._sample:
            return
        self._sample = [*self._sample[: _MAX_SAMPLE // 2], *lines][: _MAX_SAMPLE + len(lines) // 2]
        self._known = list(self.parser.names)
        samples = self._samples()
        if not self.form and "time" in self._allowed and (found := find_time_fields(samples)):
            self._time_fields, self.form = found
            if isinstance(self.parser, JsonParser | PairParser):
                self.parser.required = self._time_fields[0]
        others = {name: column for name, column in samples.items() if name not in self._time_fields}
        found_roles = find_roles(others, self._units)
        if isinstance(self.parser, TemplateParser | PhraseParser):
            found_roles.pop("message", None)
            found_roles |= roles_as_named(self.parser.names)
        self.roles = {role: one for role, one in found_roles.items() if role in self._allowed}
        self.wraps |= "message" in self.roles and not self._has_own_level()
        self._fields = self._passed_on() if self._keeps_fields else {}

    def read(self, lines: Sequence[str], wanted: Collection[str], *, body: bool) -> ParsedLines:
        """Gives `time` as it is written. With `body`, also gives the column `BODY`."""
        roles = {role: fields for role, fields in self.roles.items() if role in wanted}
        if HTTP_STATUS in wanted and "status" in self.roles:
            roles[HTTP_STATUS] = [FieldRole(self.roles["status"][0].field, to_http_status)]
        own = {name: field for name, field in self._fields.items() if name in wanted}
        if isinstance(self.parser, JsonParser | PairParser):  # it may have what no sample showed
            own |= {
                name: name
                for name in wanted
                if is_field(name) and name not in self.parser.names and name not in own
            }
        timed = self._time_fields if "time" in wanted else []
        bodies = self._body_fields() if body else []
        needed = {*own.values(), *bodies, *timed}
        needed |= {one.field for role in roles.values() for one in role}
        matched, raw = self.parser.parse(lines, needed)
        columns = {name: raw[field] for name, field in own.items()}
        if timed:
            columns["time"] = _joined([raw[field] for field in timed])
        for role, fields in roles.items():
            columns[role] = _combined(role, fields, raw)
        if (
            "level" in wanted
            and self.form
            and "status" in self.roles
            and self.roles.keys().isdisjoint(("level", "message"))
        ):
            columns["level"] = [levels.INFO] * len(lines)  # whatever words its URL may hold
        if bodies:
            columns[BODY] = _first_text([raw[field] for field in bodies])
        return ParsedLines(matched, columns)

    def _samples(self) -> Samples:
        matched, columns = self.parser.parse(self._sample, self.parser.names)
        return {
            name: [value for value in compress(column, matched) if value not in MISSING]
            for name, column in columns.items()
            if name != "rest"
        }

    def _has_own_level(self) -> bool:
        """A syslog priority is the transport's: systemd gives all of stdout the same."""
        stated = self.roles.get("level", ())
        return any(role.convert is not levels.from_syslog for role in stated)

    def _body_fields(self) -> list[str]:
        if "rest" in self.parser.names:
            return ["rest"]
        return [role.field for role in self.roles.get("message", ())]

    def _passed_on(self) -> dict[str, str]:
        """A field whose name is taken by a role, or by a column of every log, gets a `_`."""
        playing = {(role, one.field) for role, fields in self.roles.items() for one in fields}
        playing |= {*(("time", field) for field in self._time_fields), ("rest", "rest")}
        playing |= {
            (field, field) for role, field in playing if role != "path" and UNNAMED.fullmatch(field)
        }
        taken = {*self.roles, *_RESERVED, "time", "level", "message", "source", "duration_ms"}
        return {
            f"{field}_" if field.lower() in taken else field: field
            for field in self.parser.names
            if (field.lower(), field) not in playing
        }


def _combined(role: str, fields: list[FieldRole], raw: Columns) -> Column:
    if role == "message":
        return _first_text([raw[one.field] for one in fields])
    columns = [converted(raw[one.field], one.convert) for one in fields]
    if role == "level" and len(columns) > 1:
        return [max(row, key=levels.RANKS.__getitem__) for row in zip(*columns, strict=True)]
    return columns[0]


def _joined(columns: list[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    return [" ".join(map(str, filter(None, parts))) for parts in zip(*columns, strict=True)]


def _first_text(columns: list[Column]) -> Column:
    texts: Column | None = None
    for column in columns:
        texts = filled(texts, column)
    if set(map(type, texts or ())) <= {str}:
        return texts or ()
    return ["" if text is None else str(text) for text in texts or ()]
