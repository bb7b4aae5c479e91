"""The environment that Shello was started in: its variables, its user and its host."""

import os

_PYINSTALLER_PREFIXES = ("_PYI_", "PYINSTALLER_RESET_ENVIRONMENT")  # of the one-file binary


def inherited_environment() -> dict[str, str]:
    """Returns a copy of the environment, without the variables of the binary's launcher."""
    return {
        name: text
        for name, text in os.environ.items()
        if not name.startswith(_PYINSTALLER_PREFIXES)
    }


def user_at_host() -> str:
    import getpass
    import platform

    try:
        return f"{getpass.getuser()}@{platform.node()}"
    except (KeyError, OSError):  # a container's user may have no name
        return platform.node()
