"""What several slash commands do with their arguments."""

import shlex

from shello.conversation.events import CommandStarted
from shello.errors import ShelloError, UsageError
from shello.repl.session import Session


def split_words(arguments: str) -> list[str]:
    """As a shell would, but a backslash stays: these words are mostly patterns."""
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError as error:
        raise UsageError(f"{error}.") from error


def latest_id(session: Session) -> str:
    """Of the main dialogue: not that of one target of /each, or of a sub-agent."""
    if not (started := session.workspace.log.last(CommandStarted)):
        raise ShelloError("Nothing is cached in this conversation yet.")
    return started.cache_id
