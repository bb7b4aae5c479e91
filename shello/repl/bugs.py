"""What to do about a fault in Shello itself."""

from collections.abc import Callable

from shello.paths import private_dir


def report_bug(error: Exception, mask: Callable[[str], str]) -> str:
    """Keeps the traceback in a file, and returns what to tell the user."""
    import traceback

    message = f"That failed through a bug in Shello ({error!r:.200}). Your shell is intact."
    try:
        path = private_dir() / "last-bug.txt"
        path.write_text(mask("".join(traceback.format_exception(error))), "utf-8", "replace")
    except OSError:
        return message
    return f"{message} The details are in {path}."
