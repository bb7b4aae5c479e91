"""`shello diff`, /diff and `--baseline`, through the installed program."""

import json
import shutil

from tests.support.differences import text_of
from tests.support.service_logs import ODD_ROUTE, service_log


def test_the_files_of_a_directory_and_an_archive_are_compared_by_name(shello, tmp_path):
    runs = {"good": ("", 3, "old.txt"), "bad": ("slow route", 0, "new.txt")}
    for seed, (name, (fault, replicas, own)) in enumerate(runs.items()):
        (folder := tmp_path / name).mkdir()
        log = text_of(service_log(fault, seed=seed, onset=0, count=600))
        (folder / f"shop-7d9f8b6c5-x7k{seed + 4}p.log").write_text(log)
        (folder / "values.yaml").write_text(f"shop:\n  replicas: {replicas}\n")
        (folder / "same.txt").write_text("same\n")
        (folder / own).write_text("mine\n")
    shutil.make_archive(tmp_path / "bad", "gztar", tmp_path, "bad")
    shown = shello.run("diff", "good", "bad.tar.gz").stdout
    assert f"for {ODD_ROUTE}/* (median " in shown.partition("shop.log\n")[2]
    assert "values.yaml\nChanged\n~ 2 │ shop.replicas: 3 → 0\n" in shown
    assert shown.endswith(
        "Only in bad.tar.gz: new.txt\nOnly in good: old.txt\nIdentical: same.txt\n"
    )


def test_diff_on_a_terminal_says_what_it_set_aside(shello, tmp_path):
    terminal = shello.repl()
    for restarts, age in (0, "5m"), (0, "6m"), (57, "7m"):
        table = f"NAME   READY   RESTARTS   AGE\nweb    1/1     {restarts:<8}   {age}\n"
        (tmp_path / "pods").write_text(table)
        terminal.run("cat pods")
        if age == "6m":
            shown = terminal.run("/diff")
            assert "No change found." in shown and "Set aside: ages." in shown
    assert "web RESTARTS: 0 → 57" in terminal.run("/diff")


def test_a_baseline_gives_findings_and_keeps_its_secrets(shello, tmp_path):
    (tmp_path / ".env").write_text("DB_CONN=app/tiger123@orcl\n")
    (tmp_path / "good.yaml").write_text("replicas: 3\n")
    done = shello.run("digest", "--baseline", "good.yaml", "--format", "json", stdin="replicas: 0")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["text"], finding["line"]) == ("against the baseline, replicas: 3 → 0", 1)
    shown = shello.run("digest", "--baseline", ".env", stdin="DB_CONN=none\n").stdout
    assert "against the baseline, DB_CONN: " in shown and "tiger123" not in shown
