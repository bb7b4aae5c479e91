"""Ctrl-O, which puts a command that the model's answer suggests on the prompt, and runs nothing."""

from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from shello.repl.prompt.line import InputLine


def add_suggested_key(keys: KeyBindings, line: InputLine) -> None:
    @keys.add("c-o")
    def insert_or_cycle(_: KeyPressEvent) -> None:
        commands, buffer = line.suggested, line.buffer
        if buffer.text in commands:
            buffer.document = Document(commands[(commands.index(buffer.text) + 1) % len(commands)])
        elif commands:
            buffer.insert_text(commands[0])
