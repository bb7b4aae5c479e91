"""The environment that Shello was started in, for the programs that it starts."""

import os
import sys


def inherited_environment() -> dict[str, str]:
    """Undoes PyInstaller's changes, which would make every child load the bundle's libraries."""
    env = dict(os.environ)
    if not getattr(sys, "frozen", False):
        return env
    env.pop("LD_LIBRARY_PATH", None)
    if original := env.pop("LD_LIBRARY_PATH_ORIG", None):
        env["LD_LIBRARY_PATH"] = original
    return {name: value for name, value in env.items() if not name.startswith("_PYI_")}
