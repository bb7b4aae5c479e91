"""Makes the one-file binary behave as the installed program does.

The binary is two processes: a launcher that unpacks the libraries and waits, and this one.
"""

import ctypes
import os
import signal
import sys

from shello.launcher import ignoring_forwarded

PR_SET_PDEATHSIG = 1


def hide_the_launcher() -> None:
    """Keeps the launcher's libraries and forwarded signals from having any effect."""
    _hide_bundled_libraries()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and callable(
            handler := signal.getsignal(number)
        ):
            signal.signal(number, ignoring_forwarded(handler))
    # The launcher's id is the one that a caller knows, and it cannot pass on a SIGKILL.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _hide_bundled_libraries() -> None:
    """Takes the unpacked libraries off the search path that child processes inherit.

    It holds for the whole process, since libraries start programs too: an editor, an AWS helper.
    """
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # such a program may start Shello again
    if sys.platform == "linux":
        # The loader has read it already.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            os.environ["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        # Children inherit the second kind of directory, and not the first.
        os.add_dll_directory(sys.prefix)
        ctypes.windll.kernel32.SetDllDirectoryW(None)
        folders = os.environ.get("PATH", "").split(os.pathsep)  # pywin32's hook has added one
        os.environ["PATH"] = os.pathsep.join(f for f in folders if not f.startswith(sys.prefix))
