"""What counts as the latest output, as a title, and as something to list."""

import re


def test_an_empty_output_is_not_the_latest_nor_a_title_nor_a_row(shello):
    lines = ["clear", "cd .", "echo 'ERROR disk is full'", "clear", "echo", "/errors", "/show"]
    shown = shello.run(stdin="\n".join([*lines, "touch made", "false\n"])).stdout
    assert "1 error of 1 kind in cmd_003" in shown and "The latest output is cmd_003" in shown
    assert shello.run("sessions").stdout.endswith("$ echo 'ERROR disk is full'\n")
    report = shello.run("report").stdout
    rows = re.findall(r"\| user \| `(.*?)`", report.partition("## Timeline")[2])
    assert rows == ["touch made", "echo 'ERROR disk is full'", "false"]
    assert "clear" not in shello.run("report", "--format", "html").stdout.partition("<body")[2]


def test_a_command_that_has_gone_quiet_is_still_compared(shello, tmp_path):
    (tmp_path / "log").write_text("ERROR disk is full\n")
    shown = shello.run(stdin="cat log\n: >log\ncat log\nclear\n/diff\n").stdout
    assert "Gone since cmd_001: 1 kind" in shown


def test_what_digest_and_run_keep_is_listed_and_deleted(shello):
    shello.run("digest", stdin="private\n")
    shello.run("run", "--", "echo", "ledger")
    shello.run(stdin="echo mine\n")
    assert re.search(r"mine\nstandalone .* 2 cached outputs", shello.run("sessions").stdout)
    assert shello.run("sessions", "LEDGER").stdout.startswith("standalone")
    assert "no conversation, only the outputs" in shello.run("report", "standalone").stderr
    assert shello.run("sessions", "delete", "standalone").stdout == "Deleted standalone.\n"
    assert "standalone" not in shello.run("sessions").stdout
    shello.run("digest", stdin="later\n")
    assert shello.run("show", "cmd_001", "--conversation", "standalone").returncode == 1


def test_outputs_whose_log_is_lost_can_be_deleted_too(shello, home):
    shello.run(stdin="echo mine\n")
    for file in (home / ".shello_cli").glob("conversations.db*"):
        file.unlink()
    name, *_ = shello.run("sessions").stdout.split()
    shello.run("sessions", "delete", name[:6])
    assert "No conversations yet" in shello.run("sessions").stderr


def test_a_search_reads_the_text_in_any_case_and_not_the_fields(shello):
    shello.run(stdin="echo Échec du DÉPÔT\n")
    assert shello.run("sessions", "échec du dépôt").stdout
    assert not shello.run("sessions", "total_bytes").stdout


def test_resuming_says_that_variables_are_not_restored(shello):
    shello.run(stdin="cd . && export KUBECONFIG=staging\n")
    assert "not restored. It had run: export KUBECONFIG" in shello.run("--resume", "latest").stdout
