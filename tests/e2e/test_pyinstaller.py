"""What a one-file binary is apt to get wrong. The installed program must pass these as well."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.model_server import APIS, ModelServer
from tests.support.program import SHELLO
from tests.support.scripts import look_up, run
from tests.support.shells import eventually, pids_in, wait_until_gone
from tests.support.sql_examples import CLIENTS, piped

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="holds on Linux only")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(params=[None, pytest.param("/opt/mine/lib", marks=ON_LINUX)])
def spy(request, shello, tmp_path):
    """A program that notes the library path that it was given, and whether Shello starts there."""
    if request.param:
        shello.env["LD_LIBRARY_PATH"] = request.param
    seen = tmp_path / "seen"
    shello.env["PATH"] += f":{tmp_path}"
    notes = f'echo "${{LD_LIBRARY_PATH-None}} $({SHELLO} check ls | cut -c1-4)" >> {seen}'
    script(tmp_path / "spy", notes)
    yield
    assert set(eventually(lambda: seen.exists() and seen.read_text()).splitlines()) == {
        f"{request.param} auto"
    }


def test_commands_get_the_users_library_path(shello, model, spy, tmp_path):
    model.script(run("spy"), "Done.")
    assert shello.run("--yolo", stdin="!spy\n?look\n").returncode == 0
    assert shello.run("run", "--", "spy").returncode == 0
    assert len((tmp_path / "seen").read_text().splitlines()) == 3


def test_the_editor_gets_it(shello, spy):
    shello.env["EDITOR"] = "spy"
    assert shello.run("config", "--edit").returncode == 0


def test_an_aws_credential_helper_gets_it(shello, home, spy, asked_of_aws):
    bedrock_without_keys(shello, home, "credential_process = spy")
    assert shello.run("-p", "hi").returncode == 1


def test_a_vendors_program_gets_it(shello, spy, tmp_path):
    shutil.copy(tmp_path / "spy", tmp_path / "claude")
    shello.env["PATH"] = f"{tmp_path}:/usr/bin:/bin"
    shello.write_settings("provider: claude\n")
    assert shello.run("-p", "hi").returncode == 1


def test_a_job_gets_it_and_outlives_the_unpacked_files(shello, model, spy, tmp_path):
    model.script(run("spy"), "Done.")
    script(tmp_path / "check", "until [ -e go ]; do sleep 0.05; done; ls seen")
    shello.run("--yolo", stdin="/goal look --check ./check &\n")
    (tmp_path / "go").touch()
    eventually(lambda: "done" in shello.run(stdin="/jobs\n").stdout)


def test_the_launchers_variables_reach_no_command(shello):
    names = [line.partition("=")[0] for line in shello.run(stdin="env\n").stdout.splitlines()]
    assert "HOME" in names
    assert [name for name in names if "PYI" in name or "LIBRARY_PATH" in name] == []


@pytest.mark.parametrize("api", APIS)
def test_a_turn_needs_no_python_and_no_download(shello, tmp_path, api):
    for program in ("bash", "cat"):
        (tmp_path / program).symlink_to(shutil.which(program))
    (tmp_path / "pods.json").write_text('{"count": 21}')
    with ModelServer(api) as server:
        server.script(run("cat pods.json"), look_up("cmd_001", jq=".count * 200"), "Enough.")
        shello.env |= server.env | {"PATH": str(tmp_path), "HTTPS_PROXY": server.url}
        result = shello.run("--format", "json", "-p", "how many?")
    assert json.loads(result.stdout)["answer"] == "Enough.", result.stderr
    assert "4200" in server.conversation().results[-1].text
    assert "token" in shello.run("cost", "latest").stdout.lower()


def test_code_in_any_language_is_coloured(shello, model):
    model.script("宽 ✅\n\n```haskell\nimport Data.List\n```")
    terminal = shello.repl()
    assert "宽" in terminal.run("?show me")
    assert re.search(rb"\x1b\[\d+mimport\x1b", terminal.raw)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_process_and_no_unpacked_files(shello, model, tmp_path, send, number):
    (tmp_path / "tmp").mkdir()
    shello.env["TMPDIR"] = str(tmp_path / "tmp")
    model.script(run("echo $$ > pid; exec sleep 600"))
    terminal = shello.spawn("--yolo", "-p", "wait")
    command = pids_in(tmp_path / "pid")
    send(terminal.process.pid, number)
    assert terminal.wait_for_exit() == 128 + number
    wait_until_gone(command)
    assert "Traceback" not in terminal.text
    assert list((tmp_path / "tmp").iterdir()) == []


@ON_LINUX
def test_killing_the_process_that_was_started_ends_shello(shello, tmp_path):
    piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = shello.env | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([SHELLO], env=env, cwd=tmp_path, **piped) as started:
        started.stdin.write(b"!echo $PPID > pid\n")
        started.stdin.flush()
        at_work = pids_in(tmp_path / "pid")
        started.kill()
        wait_until_gone(at_work)


def bedrock_without_keys(shello, home, profile):
    (home / ".aws").mkdir()
    (home / ".aws/config").write_text(f"[default]\nregion = us-east-1\n{profile}\n")
    shello.env |= {"SHELLO_PROVIDER": "bedrock", "SHELLO_MODEL": "m"}


@pytest.fixture
def asked_of_aws(shello):
    """The paths that were requested of an AWS that refuses everything."""
    paths = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path.partition("?")[0])
            self.send_error(403)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        shello.env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
        yield paths
        server.shutdown()


def test_a_role_is_asked_of_sts(shello, home, asked_of_aws):
    (home / "token").write_text("made-up")
    role = "role_arn = arn:aws:iam::123456789012:role/on-call"
    bedrock_without_keys(shello, home, f"{role}\nweb_identity_token_file = {home}/token")
    assert shello.run("-p", "hi").returncode == 1
    assert asked_of_aws[0] == "/"


def test_single_sign_on_is_refreshed_and_asked(shello, home, asked_of_aws):
    session = "[sso-session work]\nsso_region = us-east-1\nsso_start_url = https://sso.example"
    account = "sso_session = work\nsso_account_id = 123456789012\nsso_role_name = on-call"
    bedrock_without_keys(shello, home, f"{account}\n{session}")
    soon = datetime.now(UTC) + timedelta(minutes=14)  # due for a refresh, and still good without
    token = dict.fromkeys(["accessToken", "refreshToken", "clientId", "clientSecret"], "made-up")
    token |= {"expiresAt": soon.isoformat(), "registrationExpiresAt": "2999-01-01T00:00:00Z"}
    (home / ".aws/sso/cache").mkdir(parents=True)
    (home / f".aws/sso/cache/{sha1(b'work').hexdigest()}.json").write_text(json.dumps(token))
    assert shello.run("-p", "hi").returncode == 1
    assert asked_of_aws[:2] == ["/token", "/federation/credentials"]


def test_every_sql_dialect_is_there(shello):
    lines = [json.dumps(piped(dialect, "select version(), 1 + 1")) for dialect in CLIENTS]
    done = shello.run("check", "--batch", stdin="\n".join(lines))
    assert done.stdout == "auto\tonly reads\n" * 3
