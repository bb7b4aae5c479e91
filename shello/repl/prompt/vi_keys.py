"""The keys of vi's command mode that reach history and the editor, as in bash."""

from prompt_toolkit.filters import vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from shello.repl.prompt.line import InputLine


def add_vi_keys(keys: KeyBindings, line: InputLine) -> None:
    buffer, recall = line.buffer, line.recall

    @keys.add("k", filter=vi_navigation_mode)
    def up(_: KeyPressEvent) -> None:
        if buffer.document.on_first_line:
            recall.older(by_prefix=False)
            buffer.cursor_position = 0
        else:
            buffer.cursor_up()

    @keys.add("j", filter=vi_navigation_mode)
    def down(_: KeyPressEvent) -> None:
        if buffer.document.on_last_line:
            recall.newer()
        else:
            buffer.cursor_down()

    keys.add("/", filter=vi_navigation_mode)(lambda _: recall.search(""))
    keys.add("v", filter=vi_navigation_mode)(lambda _: line.open_in_editor())
