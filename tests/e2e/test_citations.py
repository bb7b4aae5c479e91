"""A citation is judged by what the log says was shown, whatever has become of the cache."""

import json
import shutil

from tests.support.scripts import ERROR, run, write_log


def citations(shello, *options):
    result = json.loads(shello.run(*options, "-p", "why?", "--format", "json").stdout)
    return [(c["first"], c["last"], c["doubt"] or c["lines"]) for c in result["citations"]]


def test_with_no_cache_the_lines_come_from_the_log(shello, model, home, tmp_path):
    (home / ".shello_cli").mkdir()
    (home / ".shello_cli/cache").write_text("not a folder")
    write_log(tmp_path / "app.log", 5000)
    model.script(run("cat app.log"), "[cmd_001:2500], [cmd_001:1000], [cmd_001:9000], [cmd_007:1]")
    shown, unseen, beyond, unknown = (outcome for *_, outcome in citations(shello))
    assert ERROR in shown[0]
    assert unseen == "the model was not shown this"
    assert beyond == "cmd_001 has lines 1 to 5,000"
    assert unknown == "there is no cmd_007 in this conversation"


def test_after_eviction_and_resuming(shello, model, home):
    model.script(run(r"printf 'one\n\n7: three\n'"), "Read.", "It says [cmd_001:1-3].")
    shello.run("-p", "read")
    shutil.rmtree(home / ".shello_cli/cache")
    assert citations(shello, "--resume", "latest") == [(1, 3, ["one", "", "7: three"])]


def test_every_citation_is_checked_however_it_is_written(shello, model, tmp_path):
    write_log(tmp_path / "app.log", 5000)
    forms = "[cmd_001:2,500] (cmd_2:L9-L10) `cmd_001:1000` [cmd_002:3,700] [cmd_001:2-1]"
    many = " ".join(f"[cmd_002:{n}]" for n in range(1, 52))
    model.script(run("cat app.log"), run("seq 50"), f"{forms} {many}")
    checked = [(a, b, isinstance(outcome, list)) for a, b, outcome in citations(shello)]
    assert checked[:3] == [(2500, 2500, True), (9, 10, True), (1000, 1000, False)]
    assert checked[3:6] == [(3, 3, True), (700, 700, False), (2, 1, False)]
    assert checked[-2:] == [(50, 50, True), (51, 51, False)]
