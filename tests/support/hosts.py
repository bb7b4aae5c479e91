"""Hosts for `/on`: a real sshd on loopback under several names, and pods behind a stand-in."""

import contextlib
import os
import shutil

import psutil

from tests.support.sshd import running_sshd

# Each pod is a folder, and has no variable of the caller's.
KUBECTL = r"""#!/bin/sh
printf '%s\n' "$*" | cut -c1-120 >>"$PODS/calls"
case "$1" in
config) echo "Warning: this is a stand-in" >&2
    printf '{"contexts": [{"name": "%s", "context": {"namespace": "shop"}}]}' \
    "$(cat "$PODS/context")" ;;
exec)
    cd "$PODS/$3" 2>/dev/null || {
        echo "Error from server (NotFound): pods \"$3\" not found" >&2
        exit 1
    }
    while [ "$1" != -- ]; do shift; done
    shift
    exec env -i HOME="$PWD" PATH="$PODS/bin" WHERE=pod "$@" ;;
esac
"""
POD_PROGRAMS = ("env", "ls", "head", "cat", "sleep", "uname", "touch")


class SshHost:
    """`folder` is the HOME of a login, whose rc file exports WHERE."""

    def __init__(self, folder, port):
        self.folder, self.port = folder, port

    @property
    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")

    def drop_connections(self):
        server = psutil.Process(int((self.folder / "pid").read_text()))
        for process in server.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.name().startswith("sshd"):
                    process.kill()

    @contextlib.contextmanager
    def refusing(self):
        keys = self.folder / "id.pub"
        kept = keys.rename(self.folder / "kept")
        yield
        kept.rename(keys)


@contextlib.contextmanager
def ssh_host(folder, env, **sshd):
    """Puts an ssh first in `env` for which every name is this sshd. `behind` takes a jump."""
    (folder / "bin").mkdir(parents=True)
    (folder / ".profile").write_text("export WHERE=host\nalias ll='ls -l'\ncd\n")
    with running_sshd(folder, log=folder / "log", **sshd) as port:
        (folder / "config").write_text(
            f"Host behind\n ProxyJump web4\nHost *\n HostName 127.0.0.1\n Port {port}\n"
            f" IdentityFile {folder}/id\n IdentityAgent none\n StrictHostKeyChecking no\n"
            f" UserKnownHostsFile {folder}/known\n PreferredAuthentications publickey\n"
        )
        ssh = shutil.which("ssh", path=os.defpath)
        _program(folder / "bin/ssh", f'#!/bin/sh\nexec {ssh} -F {folder}/config "$@"\n')
        env["PATH"] = f"{folder}/bin:{env['PATH']}"
        host = SshHost(folder, port)
        try:
            yield host
        finally:
            host.drop_connections()


def pods(folder, env, *names, sh=None):
    """Puts a kubectl first in `env`. Its pods have a few programs, and no bash."""
    for name in ("bin", "client", *names):
        (folder / name).mkdir(parents=True)
    for program in POD_PROGRAMS:
        (folder / "bin" / program).symlink_to(shutil.which(program))
    (folder / "bin/sh").symlink_to(sh or shutil.which("dash") or "/bin/sh")
    (folder / "context").write_text("staging")
    _program(folder / "client/kubectl", KUBECTL)
    env["PODS"], env["PATH"] = str(folder), f"{folder}/client:{env['PATH']}"
    return folder


def _program(path, text):
    path.write_text(text)
    path.chmod(0o755)
