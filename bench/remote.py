"""A trivial command on a host, behind a real sshd on loopback, over a connection that is open."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

from bench.harness import Row, print_rows, sandbox
from bench.shell import DONE, SAY_DONE, at_prompt
from shello.conversation.events import HostAddress
from shello.remote.execution import RemoteExecution
from shello.remote.host import RemoteHost
from shello.shell import ShellState
from tests.support.hosts import ssh_host
from tests.support.program import PROMPT, SHELLO

ROUNDS = 30


def measure() -> Iterator[Row]:
    with sandbox() as (home, env), ssh_host(home / "host", env), at_prompt([SHELLO], env) as shello:
        shello.send("/on web4\r")
        shello.wait_for("On web4")
        shello.wait_for(PROMPT)
        host = RemoteHost.at(HostAddress("web4"), ShellState(str(home), env))
        shared = ["-oControlMaster=auto", f"-oControlPath={home}/socket", "-oControlPersist=10"]

        def plain_ssh() -> bytes:
            argv = ["ssh", "-q", *shared, "web4", SAY_DONE]
            return subprocess.run(argv, env=env, input=b"", capture_output=True).stdout

        def as_the_model() -> bytes:
            with RemoteExecution(SAY_DONE, host, deadline=None) as execution:
                return b"".join(execution)

        times = [
            (shello.run(SAY_DONE), _seconds(as_the_model), _seconds(plain_ssh))
            for _ in range(ROUNDS)
        ]
        host.connection.close()
    typed, model, plain = map(statistics.median, zip(*times, strict=True))
    baseline = "ssh with ControlMaster"
    yield Row("`echo` on a host, from Enter to the next prompt", typed, baseline, plain)
    yield Row("The model's `echo` there, without gate and record", model, baseline, plain)


def _seconds(run: Callable[[], bytes]) -> float:
    start = time.perf_counter()
    output = run()
    assert DONE.encode() in output, output
    return time.perf_counter() - start


if __name__ == "__main__":
    print_rows(measure())
