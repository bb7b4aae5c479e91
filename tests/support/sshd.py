"""A real sshd on loopback."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess

import pytest

from tests.support.shells import eventually

USER = pwd.getpwuid(os.getuid()).pw_name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running_sshd(folder, passphrase="", options=(), log=None):
    """Gives its port. In `folder`, `host` is its key, and `id` is the key that logs in."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/bin") or pytest.skip("sshd is not installed")
    for name, phrase in (("host", ""), ("id", passphrase)):
        keygen = ["ssh-keygen", "-qt", "ed25519", "-N", phrase, "-f", folder / name]
        subprocess.run(keygen, check=True)
    port = free_port()
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    options = [*options, f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={folder}/id.pub"]
    options += ["StrictModes=no", "UsePAM=yes", f"PidFile={folder}/pid", "AcceptEnv=RIG_*"]
    options.append(f"SetEnv=HOME={folder}")  # or a login would read the real start-up files
    argv = [sshd, "-D", "-f", os.devnull, "-h", folder / "host", *(f"-o{o}" for o in options)]
    argv += ["-E", log] if log else []
    with subprocess.Popen(argv) as server:
        try:
            eventually((folder / "pid").exists)
            yield port
        finally:
            server.terminate()
