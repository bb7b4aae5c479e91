"""From Tab to the completed word, beside the same shell with the same rules. Medians of 15.

It needs the rigs, for kubectl.
"""

import contextlib
import shutil
import statistics
import time
from collections.abc import Iterator

from bench.harness import Row, print_rows, sandbox
from bench.shell import RawTerminal, at_prompt
from tests.support.program import PROMPT, RIGS, SHELLO
from tests.support.shells import COMPLETION_RULES, RC_FILES

CASES = {"git cherry-pi": "ck", "ssh we": "b-quartz", "kubectl port-f": "orward"}
POSIX_PROMPT = f"PS1='{PROMPT} '"
FISH_PROMPT = f"function fish_prompt; echo '{PROMPT} '; end; set -g fish_autosuggestion_enabled 0"
CTRL_U = "\x15"


def time_tab(terminal: RawTerminal, typed: str, rest: str) -> float:
    terminal.send(CTRL_U + typed)
    terminal.skip_output(0.1)
    start = time.perf_counter()
    terminal.send("\t")
    terminal.wait_for(rest)
    seconds = time.perf_counter() - start
    terminal.skip_output(0.1)
    return seconds


def measure() -> Iterator[Row]:
    for name, rules in COMPLETION_RULES.items():
        with sandbox() as (home, env), contextlib.ExitStack() as stack:
            env["SHELL"] = shutil.which(name) or name
            env["PATH"] = f"{RIGS / 'bin'}:{env['PATH']}"
            (home / ".ssh").mkdir()
            (home / ".ssh/config").write_text("Host web-quartz\n")
            (home / ".local/share/fish/generated_completions").mkdir(parents=True)
            rc_file = home / RC_FILES[name]
            rc_file.parent.mkdir(parents=True, exist_ok=True)
            prompt = FISH_PROMPT if name == "fish" else POSIX_PROMPT
            rc_file.write_text(f"{rules}\n{prompt}\nkubectl completion {name} >~/k; source ~/k\n")
            peer, shello = (stack.enter_context(at_prompt([one], env)) for one in (name, SHELLO))
            shello.run("echo finished-$(expr 6 \\* 7)")  # the rc files have loaded
            for typed, rest in CASES.items():
                pairs = [[time_tab(one, typed, rest) for one in (shello, peer)] for _ in range(15)]
                ours, theirs = map(statistics.median, zip(*pairs, strict=True))
                yield Row(f"`{typed}`", ours, name, theirs, "≤ 50 ms more")


if __name__ == "__main__":
    print_rows(measure())
