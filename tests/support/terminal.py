"""A real PTY with an emulated screen, to drive a program and see what a person would."""

import contextlib
import os
import select
import signal
import time

import psutil
import ptyprocess
import pyte

PATIENCE = 30
CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"


class Terminal:
    def __init__(self, argv, env, cwd, rows=40, columns=100):
        self.process = ptyprocess.PtyProcess.spawn(
            argv, env=env, cwd=str(cwd), dimensions=(rows, columns), preexec_fn=_default_signals
        )
        self.process.delayafterclose = 0
        self.raw = bytearray()
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.screen.write_process_input = self.send
        self._stream = pyte.ByteStream(self.screen)
        self._entered_on_row = -1

    @property
    def text(self):
        """The scrollback and the screen."""
        columns = range(self.screen.columns)
        scrolled = ["".join(row[x].data for x in columns) for row in self.screen.history.top]
        return "\n".join(row.rstrip() for row in scrolled + self.screen.display).rstrip()

    def send(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self.process.fd, data[:1024]) :]
            if data:
                self.pump(0)

    def enter(self, line):
        self._entered_on_row = self._cursor_row()
        self.send(line + "\r")

    def run(self, line):
        """Enters a line, waits for the next prompt, and returns what came between."""
        self.enter(line)
        self.wait_for_prompt()
        return "\n".join(self.text.split("\n")[self._entered_on_row + 1 : self._cursor_row()])

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text, repr(text))

    def wait_for_prompt(self):
        def at_new_prompt():
            before_cursor = self.screen.display[self.screen.cursor.y].partition("⟩")
            is_prompt = before_cursor[1] and before_cursor[0].endswith("─")
            return is_prompt and self._cursor_row() > self._entered_on_row

        self.wait_until(at_new_prompt, "a prompt")

    def wait_until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"never saw {what} on:\n{self.text[-4000:]}"
            self.pump()

    def wait_for_exit(self):
        self.wait_until(lambda: not self.process.isalive(), "the exit")
        while self.pump():
            pass
        return self.process.exitstatus

    def pump(self, timeout=0.02):
        """Reads what has been printed. Returns whether there was anything."""
        if not select.select([self.process.fd], [], [], timeout)[0]:
            return False
        try:
            data = os.read(self.process.fd, 1 << 16)
        except OSError:  # Linux reports a closed terminal as EIO
            data = b""
        self.raw += data
        self._stream.feed(data)
        return bool(data)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def close(self):
        if self.process.isalive():
            root = psutil.Process(self.process.pid)
            for process in [root, *root.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
        self.process.close()

    def _cursor_row(self):
        return len(self.screen.history.top) + self.screen.cursor.y


def _default_signals():
    # A test run in the background inherits ignored signals, which a person's terminal does not.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
