import json

from tests.support.scripts import run
from tests.support.targets import furnish


def levels(shello, *commands, shell="bash"):
    stdin = "".join(json.dumps(command) + "\n" for command in commands)
    done = shello.run("check", "--shell", shell, "--batch", stdin=stdin)
    assert done.returncode == 0, done.stderr
    return [line.split("\t")[0] for line in done.stdout.splitlines()]


def test_it_gives_the_reason_and_runs_nothing(shello, tmp_path):
    done = shello.run("check", "ls > made")
    assert (done.returncode, done.stdout) == (0, "ask\twrites to made\n")
    assert not (tmp_path / "made").exists()


def test_it_says_which_hosts_would_ask_in_a_conversation(shello):
    said = shello.run("check", "psql -l -h db,db.example.org").stdout
    assert said == "auto\tonly reads; the model must ask until you have named db.example.org\n"


def test_a_batch_gets_one_line_for_each_command(shello):
    commands = ["ls", "", "ls\ntouch 'a\nb' > 'c\nd'", "cat .env", "mkfs.xfs /dev/sdz"]
    assert levels(shello, *commands) == ["auto", "auto", "ask", "ask", "critical"]
    assert levels(shello, "Get-Date", "Stop-Service a", shell="powershell") == ["auto", "ask"]
    assert levels(shello, "dir /b", "del a", shell="cmd") == ["auto", "ask"]


def test_it_honours_the_users_patterns(shello):
    shello.write_settings("command_trust:\n  allowlist: ['git *']\n  denylist: ['git push *']\n")
    commands = ["git pull", "git status && touch x", "ls", "git push origin"]
    assert levels(shello, *commands) == ["auto", "ask", "ask", "critical"]


def test_a_line_that_is_not_json_is_named(shello):
    done = shello.run("check", "--batch", stdin='"ls"\nls\n')
    assert done.returncode == 2
    assert "Line 2" in done.stderr


def test_it_names_the_target_of_a_change(shello, home):
    furnish(home)
    shello.write_settings("command_trust:\n  also_allow: ['helm rollback *']\n")
    assert shello.run("check", "helm rollback web 3").stdout == (
        "auto\tis on the allowlist; target: kubernetes staging/shop\n"
    )
    shello.env["HELM_NAMESPACE"] = "prod"
    said = shello.run("check", "helm rollback web 3").stdout
    assert said.startswith("ask") and said.endswith("PRODUCTION: kubernetes staging/prod\n")


def test_the_dialog_says_unknown_and_offers_no_pattern(shello, model, home):
    furnish(home)
    shello.env |= {"AWS_ACCESS_KEY_ID": "OTHER"}
    (home / ".bashrc").write_text("kubectl() { touch ran; }\n")
    model.script(run("aws ec2 stop-instances"), "Done.")
    terminal = shello.repl()
    terminal.enter("?stop them")
    terminal.wait_for("[D] Deny")
    assert "aws unknown (exported keys)" in terminal.text
    assert "Always allow" not in terminal.text
    terminal.send("d")
    terminal.wait_for_prompt()
    terminal.run("true")
    terminal.enter("kubectl delete ns a")
    terminal.wait_for("kubernetes unknown")
    terminal.send("d")
