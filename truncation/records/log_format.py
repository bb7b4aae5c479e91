"""The description of one log format: a row of `formats.py`, or one from the user's settings."""

from msgspec import Struct


class LogFormat(Struct, frozen=True):
    """`template` is as in `parsers/template.py`. `{rest}` is whatever a server was told to add."""

    name: str
    template: str
    example: str = ""
    duration: tuple[str, str] | None = None  # the field, and its unit
    wraps: bool = False  # its message is a line of another log
    hint: str = ""  # a regular expression that its lines start with, if the template is loose
