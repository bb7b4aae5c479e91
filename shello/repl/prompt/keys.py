"""The keys that differ from prompt_toolkit's Emacs and vi sets."""

from collections.abc import Callable

from prompt_toolkit.filters import Condition, emacs_mode
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from shello.repl.prompt.line import InputLine
from shello.repl.prompt.suggested_key import add_suggested_key
from shello.repl.prompt.vi_keys import add_vi_keys


def key_bindings(line: InputLine, is_finished: Callable[[str], bool]) -> KeyBindings:
    """Returns the bindings. They end the prompt with the text, "" on Ctrl-C, or EOFError."""
    keys = KeyBindings()
    _add_ending(keys, line, is_finished)
    _add_editing(keys, line)
    _add_recall(keys, line)
    _add_search(keys, line)
    add_suggested_key(keys, line)
    add_vi_keys(keys, line)
    return keys


def _add_ending(keys: KeyBindings, line: InputLine, is_finished: Callable[[str], bool]) -> None:
    @keys.add("enter")
    def submit(event: KeyPressEvent) -> None:
        menu = line.buffer.complete_state
        line.buffer.complete_state = None
        line.recall.end_search()
        if (menu and menu.current_completion) or line.expand_last():
            return
        if is_finished(line.text):
            event.app.exit(result=line.text)
        else:
            line.buffer.cursor_position = len(line.buffer.text)
            line.buffer.insert_text("\n")

    @keys.add("c-c")
    def abandon(event: KeyPressEvent) -> None:
        line.reset()
        event.app.exit(result="")

    @keys.add("c-d", filter=Condition(lambda: not line.buffer.text))
    def leave(event: KeyPressEvent) -> None:
        event.app.exit(exception=EOFError)


def _add_editing(keys: KeyBindings, line: InputLine) -> None:
    buffer = line.buffer
    keys.add("c-t")(lambda _: line.toggle_route())
    keys.add("c-x", "c-e")(lambda _: line.open_in_editor())
    keys.add("escape", "enter", filter=emacs_mode)(lambda _: buffer.insert_text("\n"))
    keys.add(Keys.BracketedPaste)(lambda event: line.paste(event.data))
    keys.add("tab")(lambda _: buffer.complete_next() if buffer.complete_state else line.complete())
    keys.add("s-tab")(lambda _: buffer.complete_previous())
    keys.add("c-z")(lambda _: None)


def _add_recall(keys: KeyBindings, line: InputLine) -> None:
    buffer, recall = line.buffer, line.recall

    @keys.add("up")
    @keys.add("c-p")
    def up(_: KeyPressEvent) -> None:
        if buffer.complete_state or not (buffer.document.on_first_line or recall.is_browsing):
            buffer.auto_up()
        else:
            recall.older()

    @keys.add("down")
    @keys.add("c-n")
    def down(_: KeyPressEvent) -> None:
        if buffer.complete_state or not buffer.document.on_last_line:
            buffer.auto_down()
        else:
            recall.newer()

    is_suggesting = Condition(lambda: bool(recall.suggestion()))
    for key in ("right", "end", "c-e", "c-f"):
        keys.add(key, filter=is_suggesting)(lambda _: buffer.insert_text(recall.suggestion()))
    keys.add("escape", ".", filter=emacs_mode)(lambda _: buffer.insert_text(recall.last_word()))


def _add_search(keys: KeyBindings, line: InputLine) -> None:
    recall = line.recall
    searching = Condition(lambda: recall.query is not None)
    keys.add("c-r")(lambda _: recall.search(""))

    # Eager, so that these come before every ordinary meaning of a key.
    @keys.add(Keys.Any, filter=searching, eager=True)
    def search(event: KeyPressEvent) -> None:
        press, query = event.key_sequence[0], recall.query or ""
        if press.key == Keys.ControlR:
            recall.older()
        elif press.key == Keys.ControlS:
            recall.newer()
        elif press.key == Keys.Backspace:
            recall.search(query[:-1])
        elif press.key == Keys.BracketedPaste or not isinstance(press.key, Keys):
            recall.search(query + press.data)
        else:
            recall.end_search(restore=press.key == Keys.ControlG)
            if press.key not in (Keys.ControlG, Keys.Escape):
                event.key_processor.feed(press, first=True)
