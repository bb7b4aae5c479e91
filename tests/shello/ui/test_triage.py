import io

from rich.console import Console

from shello.ui import Screen
from shello.ui.triage import draw_triage

COMMAND = "   Next: kubectl logs " + "a-long-name-" * 8


def drawn(digest, width=40):
    screen, file = Screen(), io.StringIO()
    screen.console = Console(file=file, width=width, force_terminal=True, color_system=None)
    draw_triage(screen, digest)
    return file.getvalue()


def test_a_line_wraps_under_itself_and_a_command_stays_whole():
    reason = "1. api (workload): " + "it fails again " * 5 + "世界" * 30
    *rows, command = drawn(f"{reason}\n{COMMAND}\n").splitlines()
    assert command == COMMAND and all(row.startswith("   ") for row in rows[1:])
    assert "".join("".join(rows).split()) == "".join(reason.split())
    assert max(len(row) + row.count("世") + row.count("界") for row in rows) <= 40


def test_text_from_a_log_stays_text():
    assert drawn("   [a:1] [red]b\x1b]0;c\x07\x1b[2Jd\n") == "   [a:1] [red]bd\n"
