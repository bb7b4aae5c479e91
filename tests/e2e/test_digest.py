import gzip

from tests.support.digests import amid, text_of, word

LOG = text_of(amid(["ERROR the ledger refused the write"], 20_000))


def without_id(text):
    return text.replace("cmd_001", "").replace("cmd_002", "")


def test_the_error_in_the_middle_comes_through_within_the_budget(shello):
    done = shello.run("digest", "--budget", 2000, "--exit-code", 1, stdin=LOG)
    assert len(done.stdout) <= 2000
    assert "10001: ERROR the ledger refused the write" in done.stdout
    assert "exit code 1" in done.stdout


def test_a_packed_windows_file_gives_the_same_digest(shello, tmp_path):
    (tmp_path / "app.log.gz").write_bytes(gzip.compress(LOG.replace("\n", "\r\n").encode("utf-16")))
    plain, packed = shello.run("digest", stdin=LOG), shello.run("digest", "app.log.gz")
    assert "the ledger refused" in packed.stdout
    assert without_id(packed.stdout) == without_id(plain.stdout)


def test_a_baseline_file_brings_out_what_is_new(shello, tmp_path):
    usual = [f"ERROR: plugin {word(n)} failed" for n in range(900)]
    (tmp_path / "good.log").write_text(text_of(usual))
    run = text_of([*usual[:400], "using the spare mirror", *usual[400:]])
    done = shello.run("digest", "--budget", 1000, "--baseline", "good.log", stdin=run)
    assert "401: using the spare mirror" in done.stdout


def test_uncut_output_is_still_masked(shello):
    shello.write_settings("output_management:\n  enabled: false\n")
    lines = [f"item {word(n)}" for n in range(3000)]
    done = shello.run("digest", stdin=text_of([*lines, "DB_PASSWORD=tr0ub4dor-and-3"]))
    assert text_of(lines) in done.stdout
    assert "tr0ub4dor" not in done.stdout
