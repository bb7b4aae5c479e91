"""The environment that Shello was started in, for the programs that it starts."""

import os

_LAUNCHERS_OWN = ("_PYI_", "PYINSTALLER_RESET_ENVIRONMENT")  # of the one-file binary


def inherited_environment() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if not name.startswith(_LAUNCHERS_OWN)}
