"""Presses keys at the prompt, and reads the line that is being edited."""

CTRL_R, CTRL_T, CTRL_U, CTRL_G, ESCAPE = "\x12", "\x14", "\x15", "\x07", "\x1b"
UP, DOWN, RIGHT = "\x1b[A", "\x1b[B", "\x1b[C"


def row(terminal, offset=0):
    return terminal.screen.display[terminal.screen.cursor.y + offset].rstrip()


def expect(terminal, keys, line):
    """Presses keys, and waits until the cursor's row holds this input."""
    terminal.send(keys)
    terminal.wait_until(lambda: row(terminal) == f"──└─⟩ {line}".rstrip(), repr(line))
