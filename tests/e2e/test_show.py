import os
import random
import shutil
import subprocess

import pytest

from tests.support.program import OUTER_ENVIRONMENT, SHELLO


def test_with_no_option_the_bytes_are_exact(shello):
    data = b"\x1b[31mred\r\n\xff\xfe end"
    shello.run("digest", stdin=data)
    assert shello.run("show", "cmd_001", stdin=b"").stdout == data


def test_lines_grep_and_jq(shello):
    shello.run("digest", stdin="".join(f'{{"n":{n}}}\n' for n in range(1, 100)))
    assert shello.run("show", "cmd_001", "--lines", "+1,-1").stdout == '{"n":1}\n{"n":99}\n'
    assert '49-{"n":49}\n50:{"n":50}\n' in shello.run("show", "cmd_001", "--grep", ":50").stdout
    assert shello.run("show", "cmd_001", "--lines", "4-5", "--jq", ".n").stdout == "4\n5\n"


def test_a_bad_range_shows_the_right_form(shello):
    shello.run("digest", stdin="one\n")
    result = shello.run("show", "cmd_001", "--lines", "top")
    assert result.returncode == 2
    assert "+N,-M" in result.stderr


def run_under(shello, wrapper, *args, stdin=""):
    command = [*wrapper, SHELLO, *args]
    return subprocess.run(command, input=stdin, env=shello.env, text=True, capture_output=True)


def with_files_up_to(blocks):
    if "SHELLO" in OUTER_ENVIRONMENT:
        pytest.skip("a binary cannot unpack itself under such a limit")
    return ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh"]


def test_a_disk_that_fills_costs_only_the_rest_of_the_caching(shello):
    noise = random.Random(1).randbytes(4_800_000).hex("\n", 40) + "\n"
    result = run_under(shello, with_files_up_to(6000), "digest", stdin=f"{noise}fatal: the end\n")
    assert result.returncode == 0
    assert "fatal: the end" in result.stdout
    assert "cmd_001 was cached only up to line" in result.stderr
    shown = shello.run("show", "cmd_001")
    assert shown.stdout and noise.startswith(shown.stdout)
    assert "ends early" in shown.stderr


def test_a_full_disk_skips_no_id(shello):
    shello.run("digest", stdin="one\n")
    result = run_under(shello, with_files_up_to(1), "digest", stdin="two\n")
    assert (result.stdout, result.returncode) == ("two\n", 0)
    assert "cmd_002 was not cached" in result.stderr
    shello.run("digest", stdin="three\n")
    assert shello.run("show", "cmd_003").stdout == "three\n"


def test_a_read_only_home_can_still_be_read(shello, home):
    wrapper = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if wrapper and (not shutil.which("setpriv") or subprocess.run([*wrapper, "true"]).returncode):
        pytest.skip("root writes anywhere")
    shello.run("digest", stdin="one\n")
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    result = run_under(shello, wrapper, "digest", stdin="two\n")
    shown = run_under(shello, wrapper, "show", "cmd_001")
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert (result.stdout, result.returncode) == ("two\n", 0)
    assert "cmd_002 was not cached" in result.stderr
    assert shown.stdout == "one\n"
