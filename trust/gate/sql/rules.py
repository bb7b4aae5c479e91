"""Defines and loads `rules/sql/`: what may be read and called in each dialect.

A list of names is one string, with spaces between. `unconfirmed` names are those that the test
servers lack, such as an older version's. Examples are SQL, and the tests judge them.
"""

import functools
from typing import Literal

import msgspec
from msgspec import Struct

from trust.gate import rulebook

FOLDER = rulebook.FOLDER / "sql"

DialectName = Literal["postgres", "mysql", "clickhouse"]


class SqlRule(Struct, kw_only=True, forbid_unknown_fields=True):
    auto: list[str] = []
    ask: list[str] = []
    critical: list[str] = []


class CatalogRule(SqlRule):
    """Tables and views that describe the server, and hold no rows of its users."""

    schema: str
    tables: str
    unconfirmed: str = ""
    implicit: bool = False  # found without the schema's name


class FunctionRule(SqlRule):
    """Functions that change nothing, and read no file or table that their arguments name."""

    names: str
    unconfirmed: str = ""
    bounded: bool = False  # its result grows with its arguments, so these must be small
    takes_lambda: bool = False  # its first argument must be one
    reads_setting: bool = False  # its first argument names a setting


class EffectRule(SqlRule):
    """Words the reason for some functions that are not listed as harmless."""

    functions: str
    why: str


class SecretTableRule(SqlRule):
    """Catalogues that hold credentials or users' data, wholly or in some columns."""

    tables: str
    why: str
    columns: str = ""  # if given, the others may be read
    # By column, the values that the secret rows have. A filter that excludes them frees the rest.
    rows: dict[str, list[str]] = {}


class StatementRule(SqlRule):
    """A statement other than a query, as a regex for its lower-case tokens with spaces between.

    NAME stands for any name, which may be qualified, and STRING for a string. Named groups are
    checked further: `query` as a query, `plan` as one that is only planned, `tree_plan` and
    `json_plan` as plans that can print values, `where` as a condition, and `setting` as a
    setting's name. `database` becomes the current one.
    """

    form: str
    why: str = ""  # if given, the statement asks
    risk: Literal["CHANGES", "CREDENTIALS", "DESTROYS"] = "CHANGES"


class DialectRules(Struct, eq=False, forbid_unknown_fields=True):
    name: DialectName
    secret_settings: str  # a regex to find in a setting's name
    types: str = ""  # besides those that sqlglot knows
    columns: str = ""  # PostgreSQL reads `t.f` as `f(t)`, so there `f` must be a known column
    query_settings: str = ""  # for ClickHouse's SETTINGS clause
    catalog: list[CatalogRule] = []
    function: list[FunctionRule] = []
    effect: list[EffectRule] = []
    secret: list[SecretTableRule] = []
    statement: list[StatementRule] = []


@functools.cache
def dialect_rules(name: DialectName) -> DialectRules:
    return msgspec.toml.decode((FOLDER / f"{name}.toml").read_bytes(), type=DialectRules)


@functools.cache
def names_in(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).lower().split())


def function_rule(rules: DialectRules, name: str) -> FunctionRule | None:
    return next((r for r in rules.function if name in names_in(r.names, r.unconfirmed)), None)
