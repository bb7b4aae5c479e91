"""The real GNOME keyring, on a session bus of the test's own."""

import os
import signal
import subprocess

import pytest

from tests.support.model_server import KEY, Call, ModelServer

pytestmark = pytest.mark.rig


@pytest.fixture
def daemon(shello, tmp_path_factory):
    runtime = tmp_path_factory.mktemp("run")
    address = f"unix:path={runtime}/bus"
    shello.env |= {"XDG_RUNTIME_DIR": str(runtime), "DBUS_SESSION_BUS_ADDRESS": address}
    piped = {"env": shello.env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    bus = ["dbus-daemon", "--session", "--nofork", "--print-address", f"--address={address}"]
    keyring = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
    started = [subprocess.Popen(bus, **piped)]
    try:
        started[0].stdout.readline()
        started.append(subprocess.Popen(keyring, **piped))
        started[1].stdin.write(b"password")
        started[1].stdin.close()
        owner = ["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]
        owner += ["org.freedesktop.DBus.NameHasOwner", "string:org.freedesktop.secrets"]
        while b"true" not in subprocess.check_output(owner, env=shello.env):
            assert started[1].poll() is None
        yield started[1]
    finally:
        for process in reversed(started):
            process.kill()
            process.wait()


def test_a_key_is_kept_there_and_a_frozen_keyring_is_given_up_on(shello, home, daemon):
    with ModelServer() as server:
        server.respond_with(Call("report_status", status="ready"))
        shello.write_settings(f"base_url: {server.url}\nmodel: m\n")
        assert "the system keyring" in shello.run("config", "set", "api_key", KEY).stdout
        assert not any(KEY.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())
        assert shello.run("doctor").returncode == 0
        assert server.requests[-1].headers["authorization"] == f"Bearer {KEY}"

        os.kill(daemon.pid, signal.SIGSTOP)
        assert "did not answer" in shello.run("-p", "hi").stderr
        assert "keys.json" in shello.run("config", "set", "api_key", "second-key").stdout
        assert shello.run("doctor").returncode == 0
        assert server.requests[-1].headers["authorization"] == "Bearer second-key"
