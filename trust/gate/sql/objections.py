"""Defines the reasons why a statement may not run unasked."""

from enum import IntEnum, auto
from typing import NamedTuple


class SqlRisk(IntEnum):
    UNCLEAR = auto()  # may change something: reading a user's view can call any function
    CHANGES = auto()
    CREDENTIALS = auto()
    DESTROYS = auto()


class Objection(NamedTuple):
    reason: str  # completes a sentence whose subject is the statement
    risk: SqlRisk = SqlRisk.UNCLEAR


class UnclearSqlError(Exception):
    """The text is not understood, or the server may read it otherwise. The message is a reason."""
