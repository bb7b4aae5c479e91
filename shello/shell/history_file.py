"""Converts the history file of bash, zsh or fish to one entry a line. No I/O.

Each step is one pass over the whole file, so that a long history costs little.
"""

import re

LINE_BREAK = b"\x1e"  # stands for a newline inside an entry

_BASH_TIME = rb"\n#\d{9,}(?=\n)"
_ZSH_TIME = rb"\n: *\d+:\d+;"
_ZSH_ESCAPED_BYTE = rb"(?s)\x83(.)"
_FISH_ENTRY = rb"\n- cmd: (.*)"


def entries_in(data: bytes, shell: str) -> bytes:
    """Returns the commands in whole lines of a history file, oldest first."""
    data = b"\n" + data.replace(b"\0", b"")
    if shell == "zsh":
        data = re.sub(_ZSH_TIME, b"\n", data.replace(b"\\\n", LINE_BREAK))
        return re.sub(_ZSH_ESCAPED_BYTE, lambda byte: bytes([byte[1][0] ^ 0x20]), data)[1:]
    if shell == "fish":
        data = b"\n".join([*re.findall(_FISH_ENTRY, data), b""])
        return data.replace(b"\\\\", b"\0").replace(b"\\n", LINE_BREAK).replace(b"\0", b"\\")
    return re.sub(_BASH_TIME, b"", data.replace(b"\r\n", b"\n"))[1:]
