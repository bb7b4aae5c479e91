"""One run of a vendor's program: from a prompt, through its calls, to its answer."""

import contextlib
import json
import queue
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Generator
from concurrent.futures import InvalidStateError
from pathlib import Path
from typing import IO

import psutil

from shello.environment import inherited_environment
from shello.messages import AssistantMessage, Request, ToolResult
from shello.paths import private_dir
from shello.providers.diagnosis import OUTAGE_REMEDY, quote
from shello.providers.draft import EARLY_STOPS, Draft
from shello.providers.failures import ProviderError
from shello.providers.protocol import Notice, Reply, TextDelta
from shello.providers.subscriptions.bridge import Bridge, Pending
from shello.providers.subscriptions.vendor import Brief, Step, Vendor

# Text and calls come by different ways. This long a quiet after a call means that both are in.
SETTLE_SECONDS = 0.1


class Run:
    def __init__(self, program: str, vendor: Vendor, silence: float) -> None:
        self._program = program
        self._vendor = vendor
        self._silence = silence
        self._arrivals: queue.SimpleQueue[bytes | Pending | None] = queue.SimpleQueue()
        self._pending: list[Pending] = []
        self._cleanup = contextlib.ExitStack()

    def start(self, model: str | None, request: Request, prompt: str) -> None:
        home = private_dir("subscriptions")
        temporary = tempfile.TemporaryDirectory(dir=home, ignore_cleanup_errors=True)
        folder = Path(self._cleanup.enter_context(temporary))
        bridge = Bridge(request.tools, self._arrivals.put)
        self._cleanup.callback(bridge.close)
        system_file, prompt_file, self._errors = (folder / n for n in ("system", "in", "errors"))
        system_file.write_bytes((request.system or "Be helpful.").encode())
        prompt_file.write_bytes(prompt.encode())
        brief = Brief(model, system_file, request.tools, bridge.url, bridge.authorization, folder)
        launch = self._vendor.launch(brief)
        with prompt_file.open("rb") as stdin, self._errors.open("wb") as stderr:
            # In a session of its own, it has no terminal to ask on and gets no Ctrl-C.
            process = psutil.Popen(
                [locate(self._program), *launch.arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=home,
                env=_environment(home) | launch.env,
                start_new_session=True,
            )
        self._cleanup.callback(_stop, process)
        threading.Thread(target=self._listen, args=[process.stdout], daemon=True).start()

    def next_reply(self) -> Generator[TextDelta | Notice, None, Reply]:
        """Reads until the model calls a tool or has finished."""
        step, draft = Step(), Draft()
        while not step.is_finished:
            self._pending = [each for each in self._pending if not each.result.done()]
            is_ready = bool(self._pending) and not step.is_speaking
            try:
                arrival = self._arrivals.get(timeout=SETTLE_SECONDS if is_ready else self._silence)
            except queue.Empty:
                if is_ready:
                    break
                reason = f"{self._program} said nothing for {self._silence:g} s."
                raise ProviderError(reason, f"Its quota may be spent. {OUTAGE_REMEDY}") from None
            if arrival is None:
                raise self._ended_early()
            if isinstance(arrival, Pending):
                self._pending.append(arrival)
            elif text := self._read(arrival, step):
                yield TextDelta(draft.add_text(text))
        if cut_short := step.stop in EARLY_STOPS:
            yield Notice(f"The reply is incomplete: {EARLY_STOPS[step.stop]}.")
        calls = () if step.is_finished else tuple(each.call for each in self._pending)
        return Reply(AssistantMessage(draft.message().text, calls), step.usage, cut_short)

    def hand_over(self, results: list[ToolResult]) -> bool:
        """False if the program has stopped waiting for them."""
        try:
            for pending, result in zip(self._pending, results, strict=True):
                pending.result.set_result(result)
        except InvalidStateError:
            return False
        return True

    def close(self) -> None:
        self._cleanup.close()

    def _listen(self, stdout: IO[bytes]) -> None:
        with stdout:
            for line in stdout:
                self._arrivals.put(line)
        self._arrivals.put(None)

    def _read(self, line: bytes, step: Step) -> str:
        if not line.startswith(b"{"):
            return ""
        try:
            return self._vendor.read(json.loads(line), step)
        except (LookupError, TypeError, AttributeError, ValueError):
            reason = f"{self._program} printed something that Shello does not understand."
            raise ProviderError(reason, "Update both, or use an API key.") from None

    def _ended_early(self) -> ProviderError:
        said = self._errors.read_bytes()[-400:].decode(errors="replace")
        return ProviderError(
            f"{self._program} ended with no answer{quote(said, [])}",
            f"Check that it is up to date and signed in. {self._vendor.sign_in}",
        )


def locate(program: str) -> str:
    if path := shutil.which(program):
        return str(Path(path).absolute())
    raise ProviderError(f"{program} is not on PATH.", "Install it, or run `shello setup`.")


def _environment(cwd: Path) -> dict[str, str]:
    env = inherited_environment()
    # Results must reach the program directly, whatever proxy it uses for its model.
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return env | {"NO_PROXY": direct, "no_proxy": direct, "PWD": str(cwd)}


def _stop(process: psutil.Popen) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()
