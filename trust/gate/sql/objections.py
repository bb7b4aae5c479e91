"""Defines the reasons why a statement may not run unasked."""

from enum import Enum, auto
from typing import NamedTuple


class SqlRisk(Enum):
    CHANGES = auto()  # or may: reading a user's view can call any function
    CREDENTIALS = auto()
    DESTROYS = auto()


class Objection(NamedTuple):
    reason: str  # completes a sentence whose subject is the statement
    risk: SqlRisk = SqlRisk.CHANGES


class UnclearSqlError(Exception):
    """The text is not understood, or the server may read it otherwise. The message is a reason."""
