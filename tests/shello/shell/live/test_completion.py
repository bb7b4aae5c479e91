"""bash's kinds of completion rule and its settings, with no readline to apply them."""

import pytest

from shello.shell.completion import replies
from tests.support.shells import pids_in, wait_until_gone

RULES = """
    complete -W 'web:80 web:443 --level=' -o nospace port
    complete -f -X '!*.log' follow
    complete -C 'sh -c '\\''echo "$COMP_POINT-$2-$3"'\\'' -' outside
    _words() { local IFS=,; COMPREPLY=("${COMP_WORDS[*]}/$COMP_CWORD"); }; complete -F _words words
    _quit() { exit 1; }; complete -o default -F _quit quit
    _odd() { COMPREPLY=($'a\\nrm x' $'a\\e]0;x\\a' 'ab  (about it)'); }; complete -F _odd odd
    _hang() { sh -c 'echo $$ >pid; exec sleep 600'; }; complete -F _hang hang
"""


def test_each_kind_of_rule(live, tmp_path, monkeypatch):
    for name in ("it's here.log", "it.txt"):
        (tmp_path / name).touch()
    shell = live("bash", RULES)
    shell.run("true")

    def offered(line):
        found = shell.shell.complete(line)
        return found and [line[: len(line) - one.replaces] + one.text for one in found]

    assert offered("port --l") == ["port --level="]
    assert offered("a; B='x y' /bin/follow i") == [r"a; B='x y' /bin/follow it\'s\ here.log "]
    assert offered('follow "it') == ['follow "it\'s here.log" ']
    assert offered("echo $(outside one t") == ["echo $(outside one 13-t-one "]
    assert offered("words 2>&1 'a b' --x=y")[0].endswith("'a b',--x,=,y/7 ")
    assert offered("odd a") == ["odd ab "]
    assert offered("quit ") is None and offered("unruled ") is None
    monkeypatch.setattr(replies, "MAX_SECONDS", 1)
    with pytest.raises(TimeoutError):
        offered("hang ")
    wait_until_gone(pids_in(tmp_path / "pid"))
    assert shell.run("echo alive") == "alive\n"


@pytest.mark.parametrize(
    ("name", "rc", "inputrc"),
    [
        ("bash", "bind 'set editing-mode vi'", ""),
        ("bash", "", "set editing-mode vi\n"),
        ("zsh", "set -o vi", ""),
    ],
)
def test_vi_keys_follow_the_shell(live, home, name, rc, inputrc):
    (home / ".inputrc").write_text(inputrc)
    shell = live(name, rc)
    assert shell.shell.preferences(30).vi_keys
    shell.run("set -o emacs")
    assert not shell.shell.preferences().vi_keys
    shell.run("set -o vi")
    assert shell.shell.preferences().vi_keys


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_with_no_rc_file(live, home, monkeypatch, name):
    (home / "exported").write_text("echo earlier\n")
    monkeypatch.setenv("HISTFILE", str(home / "exported"))
    shell = live(name)
    assert "echo earlier" in shell.run("fc -l 1")
    assert shell.shell.preferences().history_file == str(home / "exported")
    assert shell.shell.complete("zzctl ") is None
