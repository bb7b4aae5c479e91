"""The user's options, traps and hooks work as in their own shell, and Shello's never show."""

import subprocess

import pytest

from tests.support.shells import pids_in, wait_until_gone
from tests.support.terminal import CTRL_C

both = pytest.mark.parametrize("name", ["bash", "zsh"])

PIPE = {"bash": "${PIPESTATUS[*]}", "zsh": "${pipestatus[*]}"}
LAST_ENTRY = {"bash": "$(history 1 | cut -c8-)", "zsh": "$(fc -ln -1)"}
TITLE = r"""printf '\033]0;%s\007'"""
PRINTS = rf"hook() {{ {TITLE} title; echo hook >&2; false; }}"

SETUPS = [
    *(
        (name, f"set {option}")
        for name in ("bash", "zsh")
        for option in ("-u", "-a", "-v", "-C", "-o pipefail")
    ),
    ("bash", "set -ET; shopt -s extdebug nocasematch nullglob lastpipe; IFS=:"),
    ("bash", "set -o posix"),
    ("bash", "set -T; trap 'echo returned' RETURN"),
    ("bash", f"""trap '{TITLE} "$BASH_COMMAND"; echo "> $BASH_COMMAND"' DEBUG"""),
    (
        "bash",
        f"""set -T; trap '{TITLE} "$BASH_COMMAND" >>$TTY' DEBUG; TTY=$(tty || echo /dev/null)""",
    ),
    ("bash", f"{PRINTS}; PROMPT_COMMAND=(hook 'PS1=mine; hook'); PS0='before\\n'"),
    ("bash", f"{PRINTS}; readonly PROMPT_COMMAND=hook"),
    ("bash", "PROMPT_COMMAND='fi'"),
    ("zsh", "setopt ksh_arrays sh_word_split warn_create_global warn_nested_var rc_quotes"),
    ("zsh", "emulate sh"),
    ("zsh", "typeset -r TMOUT=900 HISTFILE=~/audit"),
    ("zsh", """TRAPDEBUG() { echo "> $ZSH_DEBUG_CMD" }"""),
    ("zsh", f"{PRINTS}; precmd_functions=(hook) preexec_functions=(hook) chpwd_functions=(hook)"),
    ("zsh", f'{PRINTS}; precmd preexec chpwd() {{ hook; echo "$1" }}'),
    ("zsh", "precmd preexec() { : ${missing?} }"),
]


@pytest.mark.parametrize("interactive", [True, False], ids=["terminal", "pipe"])
@pytest.mark.parametrize(("name", "rc"), SETUPS)
def test_only_a_commands_own_output_is_kept(live, name, rc, interactive):
    shell = live(name, rc, interactive=interactive)
    probe = f'echo "$? {PIPE[name]} $_"'
    assert shell.run("cd . && echo '{}' | cat; echo end") == "{}\nend\n"
    assert shell.run("sh -c 'exit 7' word") == ""
    assert shell.result.exit_code == 7
    assert shell.run(probe) == "7 7 word\n"
    shell.run("false | true")
    assert shell.run(f"echo {PIPE[name]}").replace(":", " ") == "1 0\n"
    assert "__shello" not in shell.run("env") + shell.screen
    assert "mine" not in shell.screen


RULES = {
    "bash": "_deploy() { COMPREPLY=(alpha); }; complete -F _deploy deploy",
    "zsh": "autoload -Uz compinit; compinit -u -d $DUMP; compdef 'compadd alpha' deploy",
}


@pytest.mark.parametrize(("name", "rc"), [*SETUPS, ("bash", "set -ex"), ("zsh", "set -ex")])
def test_tab_leaves_no_trace(live, tmp_path_factory, name, rc):
    rule = RULES[name].replace("$DUMP", str(tmp_path_factory.getbasetemp() / "zcompdump"))
    shell = live(name, f"{rule}\n{rc}")
    shell.run("sleep 0 & job=$!; wait; sh -c 'exit 7' word && true")
    for _ in range(2):
        assert [one.text for one in shell.shell.complete("deploy a")] == ["alpha "]
    assert shell.run('echo "$? $_ $(($! - job))"').endswith("7 word 0\n")
    assert "shello" not in shell.screen + shell.run("fc -l 1")


def test_a_debug_trap_in_zsh(live):
    shell = live("zsh", """trap 'echo "> $ZSH_DEBUG_CMD"' DEBUG""")
    assert shell.run("echo a; false") + shell.run("echo $?") == "a\n1\n"
    assert "> echo a" in shell.screen and "shello" not in shell.screen


@both
@pytest.mark.parametrize("option", ["x", "v", "xv"])
def test_tracing_shows_only_the_users_commands(live, name, option):
    shell = live(name, "hook() { :; }; PROMPT_COMMAND=hook precmd_functions=(hook)")
    for line in (f"set -{option}", "false | true", "false", "echo $nope )", "echo a\necho b # c"):
        shell.run(line)
    assert "echo traced" in shell.run("echo traced") + shell.screen
    assert option[0] in shell.run("echo $-").splitlines()[-1]
    shell.run("set +xv")
    assert shell.run("echo quiet") == "quiet\n"
    assert "shello" not in shell.screen


LINES = [
    "echo one two",
    "sh -c 'exit 7' word",
    "true | false | true",
    "false | (exit 3)",
    "false && true",
    "cat <<< here | grep -c x",
    "for n in 1 2; do false; done",
    "cd /usr",
]
LOGGERS = [
    ("bash", f"""PROMPT_COMMAND='echo "$? {PIPE["bash"]} $_ {LAST_ENTRY["bash"]}" >>~/log'"""),
    ("bash", f"""log() {{ echo "$? {PIPE["bash"]}" >>~/log; }}; PROMPT_COMMAND=(log false log)"""),
    ("bash", f"""readonly PROMPT_COMMAND='echo "$? {LAST_ENTRY["bash"]}" >>~/log'"""),
    ("bash", """PROMPT_COMMAND='history -a; history -c; history -r; fc -ln -1 >>~/log'"""),
    ("bash", """PS0='$(history 1 >>~/log)'"""),
    ("bash", """trap 'echo "$? $BASH_COMMAND" >>~/log' ERR"""),
    ("bash", """trap 'echo "$? $BASH_COMMAND" >>~/log' DEBUG; PROMPT_COMMAND='true hook'"""),
    (
        "bash",
        """trap '[ "$BASH_COMMAND" = "$PROMPT_COMMAND" ] || history 1 >>~/log' DEBUG
PROMPT_COMMAND='true hook'""",
    ),
    ("zsh", f"""precmd() {{ echo "$? {PIPE["zsh"]} {LAST_ENTRY["zsh"]}" >>~/log }}"""),
    (
        "zsh",
        """h() { echo "$? $1" >>~/log; false }; preexec_functions=(h) precmd_functions=(h h)""",
    ),
    (
        "zsh",
        """chpwd() { echo $PWD >>~/log }; more() { echo more >>~/log }; chpwd_functions=(more)""",
    ),
    ("zsh", """TRAPZERR() { echo $? >>~/log }"""),
]


@pytest.mark.parametrize(("name", "rc"), LOGGERS)
def test_hooks_see_what_they_see_in_the_shell_alone(live, home, name, rc):
    lines = [": >~/log", *LINES, "cp ~/log ~/seen"]
    shell = live(name, rc)
    for line in lines:
        shell.run(line)
    seen = (home / "seen").read_text()
    script = "\n".join(lines) + "\n"
    subprocess.run([name, "-i"], input=script.encode(), capture_output=True, start_new_session=True)
    assert seen == (home / "seen").read_text() != ""


@both
def test_the_last_background_job_and_errexit(live, name):
    shell = live(name, "hook() { :; }; PROMPT_COMMAND=hook precmd_functions=(hook)")
    shell.run("sh -c 'echo $$ >pid; exit 4' &")
    shell.run("false | false")
    assert shell.run("wait $! 2>/dev/null; [ $! = $(cat pid) ] && echo same").endswith("same\n")
    shell.run("set -e")
    shell.run("false && true")
    assert shell.run("echo $?") == "1\n"
    assert shell.run("false; echo survived") == ""
    assert "ended" in shell.result.notice


@both
def test_a_finished_job_is_reported_and_is_no_part_of_the_next_output(live, name, tmp_path):
    shell = live(name)
    shell.run("mkfifo go; cat go & echo $! >pid")
    (tmp_path / "go").write_text("")
    wait_until_gone(pids_in(tmp_path / "pid"))
    assert shell.run("sh -c 'echo mine'") == "mine\n"
    assert "done" in shell.screen.lower()


@both
@pytest.mark.parametrize("line", ["touch ran; }", "touch ran;;", "touch ran; }; {", "touch ran &&"])
def test_a_stray_word_runs_nothing_more_than_in_the_shell(live, name, line, tmp_path):
    shell = live(name)
    shell.run(line)
    (tmp_path / "alone").mkdir()
    subprocess.run([name, "-c", line], cwd=tmp_path / "alone", capture_output=True)
    assert (tmp_path / "ran").exists() <= (tmp_path / "alone/ran").exists()
    assert "shello" not in shell.screen


def test_an_alias_counts_from_the_next_line_of_a_paste(live):
    assert live("bash").run("alias hi='echo hello'\nhi") == "hello\n"


@both
@pytest.mark.parametrize("options", ["-u", "-x", "-v"])
def test_after_ctrl_c_hooks_run_once_and_are_not_kept(live, home, name, options):
    hook = "hook() { echo $? >>~/log; echo hook; PS1=mine; }"
    shell = live(name, f"{hook}; PROMPT_COMMAND=hook precmd_functions=(hook); set {options}")
    shell.run(": >~/log")
    kept = shell.run("sh -c 'echo in-$((6*7)); exec sleep 99'", {"in-42": CTRL_C})
    assert "hook" not in kept
    assert (home / "log").read_text() == "0\n130\n"
    assert shell.run("echo $? $-").splitlines()[-1].startswith("130 ")
    assert options[1] in shell.run("echo $-").splitlines()[-1]
    assert "shello" not in shell.screen and "mine" not in shell.screen


def test_a_framework_may_take_the_hooks_into_its_own(live, home):
    shell = live("bash", "PROMPT_COMMAND='echo $? >>~/log'")
    shell.run("""theirs() { eval "$old"; PS1=mine; }; old=$PROMPT_COMMAND PROMPT_COMMAND=theirs""")
    shell.run(": >~/log; sh -c 'exit 7'")
    assert shell.run("echo $?") == "7\n"
    assert (home / "log").read_text() == "7\n0\n"
    assert "mine" not in shell.screen


@both
def test_the_history_file_is_only_read(live, home, name):
    old = "".join(f"echo old{n}\n" for n in range(50))
    (home / "history").write_text(old)
    rc = """
        HISTFILE=~/history HISTSIZE=100 SAVEHIST=100
        PROMPT_COMMAND='history -n; history -w; history -c; history -r'
        [ -z "$ZSH_VERSION" ] || setopt share_history
    """
    shell = live(name, rc)
    for line in ("echo typed", f". ~/.{name}rc", "echo again", "exec true"):
        shell.run(line)
    shell.shell.close()
    assert (home / "history").read_text() == old


@both
def test_variables_follow_a_directory_that_the_model_has_changed(live, tmp_path, name):
    hook = 'hook() { export TARGET="${PWD##*/}"; }; PROMPT_COMMAND=hook precmd_functions=(hook)'
    shell = live(name, hook)
    shell.run("mkdir prod staging; cd prod; (exit 7)")
    shell.state.cwd = str(tmp_path / "staging")
    shell.state.run_directory_hooks()
    assert shell.state.env["TARGET"] == "staging"
    shell.state.cwd = str(tmp_path / "prod")
    assert shell.run("echo $? $TARGET") == "7 prod\n"


def test_output_that_is_dropped_while_idle_is_counted(live, tmp_path):
    shell = live("bash", interactive=False)
    shell.run("mkfifo go; { cat go; head -c 400000 /dev/zero; echo $BASHPID >pid; } &")
    (tmp_path / "go").write_text("")
    pids_in(tmp_path / "pid")
    assert "earlier bytes from background jobs were dropped" in shell.screen
