"""Where lines go. Every line here is only a string: none is run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shello.repl.routing import Lane, Router
from shello.shell import ShellState
from tests.support.routing import install_all, lines


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return install_all(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def route(path, tmp_path):
    state = ShellState(cwd=str(tmp_path), env={"PATH": path})
    vocabulary = frozenset({"k", "gs", "y", "do", "done", "get-childitem"})
    return Router(state, lambda _: vocabulary, ["help", "quit", "show"]).route


def test_nearly_all_hard_commands_run(route):
    commands = lines("commands")
    held = [line for line in commands if route(line).lane is not Lane.SHELL]
    assert len(held) <= len(commands) * 0.01, held


def test_nearly_no_hard_english_runs(route):
    english = lines("english")
    run = [line for line in english if route(line).lane is Lane.SHELL]
    assert len(run) <= len(english) * 0.05, run


@pytest.mark.parametrize(
    ("report", "command"),
    [
        ("curl error 60", "grep error app.log"),
        ("git clone timeout", "git checkout timeout"),
        ("docker login 401", "gh pr view 401"),
        ("wget 403 forbidden", "chmod 403 forbidden.txt"),
        ("ping loss 30%", "ping -c 30 loss"),
        ("docker pull rate limit", "docker exec web timeout 5 date"),
        ("tar checksum error", "tar xf error.tar"),
    ],
)
def test_a_terse_report_of_trouble_does_not_run(route, report, command):
    assert (route(report).lane, route(command).lane) == (Lane.MODEL, Lane.SHELL)


def test_no_english_that_could_do_harm_runs(route):
    harmful = ("kill", "pkill", "rm", "reboot", "shutdown", "halt", "sudo", "mv", "chmod", "chown")
    english = [line for line in lines("english") if line.split()[0] in harmful]
    assert len(english) > 40
    assert [line for line in english if route(line).lane is not Lane.MODEL] == []


@pytest.mark.parametrize(
    "line",
    [
        "print all failing checks",
        "say that more briefly",
        "wall of errors since noon",
        "rm won’t finish",
        "reboot db",
        "reboot ?",
        "kill server",
        "rm db?",
        "rm the db",
        "touch up the dashboard",
    ],
)
def test_files_of_the_same_name_do_not_make_english_run(route, tmp_path, line):
    for name in ("db", "db1", "server", "x"):
        (tmp_path / name).touch()
    assert route(line).lane is Lane.MODEL


def test_words_that_name_files_are_operands(route, tmp_path):
    assert route("cat broken things").lane is Lane.MODEL
    (tmp_path / "broken").touch()
    (tmp_path / "things").touch()
    assert route("cat broken things").lane is Lane.SHELL


def test_what_the_shell_would_find(route, tmp_path):
    assert route("k describe svc web").lane is Lane.SHELL
    assert route("k is not defined").lane is Lane.MODEL
    assert route("Get-ChildItem -Recurse").lane is Lane.SHELL
    assert route("newtool sync").lane is Lane.MODEL

    router = Router(ShellState(cwd=str(tmp_path), env={"PATH": "."}), lambda _: frozenset(), [])
    assert router.route("newtool sync").lane is Lane.MODEL
    (tmp_path / "newtool").touch(0o755)
    assert router.route("newtool sync").lane is Lane.SHELL


def test_a_plain_command_of_a_missing_program_is_the_shells_to_refuse(tmp_path):
    route = Router(ShellState(str(tmp_path), {"PATH": "."}), lambda _: frozenset(), []).route
    commands = ["helm list -A", "terraform plan", "A=1 stern -n prod api | wc", "htop"]
    commands += ["dig example.com", "helm upgrade web \\\n  --atomic"]
    requests = ["helm upgrade stuck", "explain helm list -A", "helm list -A shows nothing"]
    requests += ["checkout pods in -n prod", "aws costs", "postgres", "worker -q 1\ntouch x"]
    assert [line for line in commands if route(line).lane is not Lane.SHELL] == []
    assert [line for line in requests if route(line).lane is not Lane.MODEL] == []


def test_a_file_alone_is_shown_to_the_model(route, tmp_path):
    (tmp_path / "dashboard.png").touch()
    assert route("@dashboard.png").lane is Lane.MODEL
    assert route("@Tr0ub4dor.png").lane is Lane.NOWHERE


def test_the_words_of_a_search_are_no_question(tmp_path):
    state = ShellState(str(tmp_path), {"PATH": "."})
    route = Router(state, lambda _: frozenset({"shello"}), []).route
    assert route("shello source brave too many clients").lane is Lane.SHELL
    assert route("shello is too slow for me").lane is Lane.MODEL


@pytest.mark.parametrize("autocd", [True, False])
def test_a_folder_alone(path, tmp_path, autocd):
    (tmp_path / "logs").mkdir()
    state = ShellState(str(tmp_path), {"PATH": path})
    route = Router(state, lambda _: frozenset(), [], lambda: autocd).route
    assert {route(line).lane for line in ("logs/", "..", "../", "~")} == {Lane.SHELL}
    assert route("logs").lane is (Lane.SHELL if autocd else Lane.MODEL)
    assert {route("logs", answering=True).lane, route("logs are gone").lane} == {Lane.MODEL}


@pytest.mark.parametrize(
    ("question", "command"),
    [
        ("ls -l 为什么这么慢", "ls -l 日志"),
        ("ls -l为什么", "mkdir -p 项目文档资料"),
        ("df -h 磁盘快满了", "git commit -m 修复登录页面问题"),
        ("kubectl get pods -A 为什么有502", "grep -i 为什么超时 app.log"),
        ("ls -l なぜ遅いのですか", "tail -f 应用程序日志.log"),
    ],
)
def test_a_question_without_spaces_after_an_option(route, question, command):
    assert (route(question).lane, route(command).lane) == (Lane.MODEL, Lane.SHELL)


def test_only_a_possible_alias_waits_for_the_rc_files(path, tmp_path):
    waits = []

    def vocabulary(wait):
        waits.append(wait)
        return frozenset({"k"} if wait else ())

    route = Router(ShellState(cwd=str(tmp_path), env={"PATH": path}), vocabulary, []).route
    route("ls -l"), route("why is it slow"), route("k get svc", patient=False)
    assert not any(waits)
    assert route("k get svc").lane is Lane.SHELL


@pytest.mark.parametrize(
    ("line", "lane", "text"),
    [
        ("!why not", Lane.SHELL, "why not"),
        ("! test -e lock", Lane.SHELL, "! test -e lock"),
        ("?ls -l", Lane.MODEL, "ls -l"),
        ("? rm -r x\nls | wc", Lane.MODEL, "rm -r x\nls | wc"),
        ("?S3cr3t!pw", Lane.MODEL, "S3cr3t!pw"),
        ("?", Lane.SLASH, "/help"),
        ("/show cmd_001 --grep the", Lane.SLASH, "/show cmd_001 --grep the"),
        ("/hlep", Lane.SLASH, "/hlep"),
        ("/usr/bin/ls", Lane.SHELL, "/usr/bin/ls"),
        ("/metrics is empty", Lane.MODEL, "/metrics is empty"),
        ("exit", Lane.SLASH, "/quit"),
        ("quit ", Lane.SLASH, "/quit"),
        ("touch a\\ ", Lane.SHELL, "touch a\\ "),
        ("  ", Lane.NOWHERE, ""),
    ],
)
def test_prefixes(route, line, lane, text):
    assert route(line)[:2] == (lane, text)


@pytest.mark.parametrize("word", ["yes", "y", "no", "continue", "wait", "reboot", "test", "Yes."])
def test_one_word_after_a_question_is_an_answer(route, word):
    assert route(word, answering=True).lane is Lane.MODEL


@pytest.mark.parametrize("line", ["ls", "gs", "git status", "wait %1", "yes | head -1", "!wait"])
def test_commands_still_run_after_a_question(route, line):
    assert route(line, answering=True).lane is Lane.SHELL


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("kubcetl get svc", "kubectl get svc"),
        ("kubctl logs api", "kubectl logs api"),
        ("gti diff", "git diff"),
        ("sl", "ls"),
        ("grpe -r x . | wc -l", "grep -r x . | wc -l"),
        ("A=1 dockr ps", "A=1 docker ps"),
        ("stop nginx", ""),
        ("get logs", ""),
        ("cart service down", ""),
        ("dokcer is down", ""),
    ],
)
def test_typos(route, line, meant):
    assert (route(line).lane, route(line).suggestion) == ("nowhere" if meant else "model", meant)


@pytest.mark.parametrize(
    "token",
    ["winter2031", "Pa$$word", "w&9Kd!x2Qp", "x7;ls;Q2", "$ecret99X", "q8Zr1TnVb2==", "492817"],
)
def test_a_password_goes_nowhere(route, token):
    assert route(token).lane is Lane.NOWHERE
    assert route(token).private
    assert token not in route(token).reason
    assert route("!" + token).private


@pytest.mark.parametrize(
    "token",
    [
        "why?",
        "为什么",
        "почему?",
        "thanks!",
        "CrashLoopBackOff?",
        "INC-2041?",
        "502",
        "Summarize.",
        "elaborate",
        "mitigations",
        "hello",
        "?correct-horse-battery-staple",
    ],
)
def test_other_lone_words_are_sent(route, token):
    assert route(token).lane is Lane.MODEL


@pytest.mark.parametrize(
    "token",
    [
        *("correct-horse-battery-staple", "correct_horse.battery", "CorrectHorseBatteryStaple"),
        *("letmein", "Tigerlily", "iloveyou!", "xkqjzpwm", "4821", "ab!cd", "grüne-wiese"),
        *("WRXT-2291-PLMQ", "blue/moon/river", "sam@orchard.lane", "the;pumpkin", "winter2031?"),
    ],
)
def test_a_bare_token_is_not_sent(route, token):
    assert (route(token).lane, route(token).private) == (Lane.NOWHERE, True)
    assert token not in route(token).reason


@pytest.mark.parametrize("token", ["eu-west-2", "INC-2041", "cmd_003", "checkout", "2"])
def test_a_name_is_sent_as_a_reply(route, token):
    assert route(token, answering=True).lane is Lane.MODEL


@pytest.mark.parametrize(
    "token", ["^hi^bye", "md5sum", "N=Ab3dE9xx", "./Run2.sh", "ls|md5sum", "$EDITOR"]
)
def test_a_lone_command_is_no_password(route, token):
    assert route(token).lane is Lane.SHELL


def test_a_question_at_the_end_of_a_long_paste_holds_all_of_it_back(route):
    script = "touch /tmp/a\n" * 5000
    assert route(script).lane is Lane.SHELL
    assert route(script + "is this safe to run").lane is Lane.MODEL


pieces = st.sampled_from(
    [*" \n\t'\"`\\$()<>|&;#?!=-/*é\0", "ls", "sudo", "for", "in", "<<E", "the"]
)


@given(st.lists(pieces, max_size=25).map("".join) | st.text())
def test_any_text_has_a_route_and_a_private_one_is_never_sent(route, text):
    assert route(text).reason.isprintable()
    assert route(" " + text).private
    assert route(" " + text).lane is not Lane.MODEL


def test_less_doubt_holds_back_a_command_that_deletes(route):
    assert route("mkdir -p app cache files").lane is Lane.SHELL
    assert route("rm -rf app cache files").lane is Lane.MODEL
