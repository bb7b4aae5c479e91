"""The error of a source that could not answer."""

from shello.errors import ShelloError


class SourceError(ShelloError):
    """The message names the source, and holds the service's own words but no credential."""

    def __init__(self, message: str, status: int | None = None):
        super().__init__(message)
        self.status = status  # of HTTP, if the service answered
