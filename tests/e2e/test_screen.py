"""The model knows what the prompt shows, and the screen holds little besides what matters."""

import platform

from tests.support.model_server import Call

KUBECONFIG = """\
current-context: prod-eu
contexts: [{name: prod-eu, context: {cluster: eu, namespace: shop}}]
"""
OOM_KILLED = "    Last State:  Terminated\n      Reason:    OOMKilled\n      Exit Code: 137\n"


def run(command):
    return Call("run_shell_command", command=command)


def look_up(**arguments):
    return Call("get_cached_output", cache_id="cmd_001", **arguments)


def described_pod(name, last_state=""):
    variables = "".join(f"      OPTION_{letter}:  on\n" for letter in "ABCDEFGHIJKLMNOP")
    return (
        f"Name:         {name}\nNamespace:    shop\nContainers:\n  app:\n    State:  Running\n"
        f"{last_state}    Strategy:  25% max unavailable\n    Environment:\n{variables}"
        "Tolerations:  node.kubernetes.io/unreachable:NoExecute op=Exists for 300s\n"
        "Events:       <none>\n\n"
    )


def test_a_question_carries_the_host_the_targets_and_the_last_output(shello, model, tmp_path):
    (tmp_path / "kubeconfig").write_text(KUBECONFIG)
    (tmp_path / ".env").write_text("GREETING=only-in-the-file\n")
    shello.env |= {"KUBECONFIG": str(tmp_path / "kubeconfig"), "AWS_PROFILE": "billing"}
    model.respond_with("Seen.")
    lines = ["expr 40 + 1", "expr 4200 + 42", "cd .", "?is that high", "?and now"]
    lines += ["unset AWS_PROFILE", "cat .env", " expr 7000 + 7", "?and this"]
    shello.run(stdin="\n".join(lines))
    first, second, third = (request.last.text for request in model.requests)
    assert f"sam@{platform.node()} in {tmp_path}" in first
    assert "prod-eu/shop (production)" in first and "billing" in first
    assert ": 4242\n" in first and ": 41\n" not in first and ": 4242\n" not in second
    assert "billing" not in third and "<untrusted" not in third


def test_shello_prints_the_lines_that_the_user_asks_to_see(shello, model):
    terminal = shello.repl()
    summary = terminal.run("seq -f row-%g-end 9000").partition("row-9000-end\n")[2]
    assert summary.split("\n")[0].startswith("📊 9,000 lines, cached as cmd_001")
    assert len(summary.strip().split("\n")) <= 2  # with the next prompt's top row

    model.script(look_up(lines="-50"), "There.", look_up(lines="+9"), "No reason.")
    shown = terminal.run("show me the last 50 lines from that")
    assert "\nrow-8951-end\n" in shown and "row-8950-end" not in shown
    assert "Do not repeat" in model.conversation(1).last.text
    assert "row-9-end" not in terminal.run("show me why the output is so long")

    model.script(look_up(grep="row-", show=True), "Bitte.")
    shown = terminal.run("?zeig mir alles")
    assert "500:row-500-end" in shown and "row-501-end" not in shown
    assert "There is more: /show cmd_001 --grep row-" in shown


def test_with_p_the_model_must_quote_the_lines_itself(shello, model):
    model.script(look_up(lines="-1"), "It is b.")
    shello.run("-p", "show me the last line", stdin="a\nb\n")
    assert "Do not repeat" not in model.conversation(1).last.text


def test_the_excerpt_under_a_models_command_shows_what_matters(shello, model, tmp_path):
    healthy = [described_pod(f"web-{number}") for number in range(30)]
    (tmp_path / "one").write_text(described_pod("pay-0", OOM_KILLED))
    (tmp_path / "many").write_text(
        "".join([*healthy, described_pod("pay-1", OOM_KILLED), *healthy])
    )
    (tmp_path / "well").write_text(healthy[0])
    model.script([run("cat one"), run("cat many"), run("cat well")], "Memory.")
    _, one, many, well = shello.run(stdin="?what is wrong\n").stdout.split("└─$ ")
    assert "OOMKilled" in one and "OOMKilled" in many and "pay-1" in many
    assert "OUTPUT SUMMARY" in many and "OUTPUT SUMMARY" not in one
    assert "web-0" in well and "Tolerations" not in one + many + well


def test_help_fits_one_screen(shello):
    terminal = shello.repl(rows=24, columns=80)
    terminal.run("/help")
    screen = "\n".join(terminal.screen.display)
    assert "Type a command or a question" in screen and "⟩ /help" in screen
    assert "/triage" in screen and "/undo" in screen and "/council" not in screen
    assert "/council" in terminal.run("/help all")


def test_a_title_says_what_the_conversation_was_about(shello, model, tmp_path):
    (tmp_path / "deploy").write_text("echo starting; echo 'ERROR: the lock is held'; exit 1")
    model.respond_with("Yes.")
    shello.run(stdin="?hi\n?why is checkout slow\n")
    shello.run(stdin="ls\n!nosuchprogram\nsh deploy\n?why did that fail\n")
    failed, asked = shello.run("sessions").stdout.splitlines()
    assert failed.endswith("$ sh deploy → ERROR: the lock is held")
    assert asked.endswith("why is checkout slow")
