"""The example outage as if it were happening now, worked from the first look to a passing check."""

import random
import re
import shutil
import time
from datetime import UTC, datetime

from tests.support.http_service import HttpService
from tests.support.program import ROOT
from tests.support.scripts import run

FIX = "sed -i 's/memory: 128Mi/memory: 1Gi/' shop/deployments.yaml"
CAUSE = "The rollout of orders-db cut its memory limit from 1Gi to 128Mi"
_EXAMPLE_ENDS = datetime(2027, 1, 2, 3, 10, tzinfo=UTC).timestamp()
_ERRORS_FOR, _LOGGED_FOR = 320, 1200  # seconds


def work_the_outage(shello, model):
    """Returns the terminal, which is still open."""
    now = int(time.time())
    _copy_example(shello.cwd / "shop", now - _EXAMPLE_ENDS)
    log = list(_gateway_log(now))
    (shello.cwd / "gateway.log").write_text("\n".join(log) + "\n")
    onset = next(number for number, line in enumerate(log, 1) if "status=502" in line)

    def health(_):
        is_broken = "128Mi" in (shello.cwd / "shop/deployments.yaml").read_text()
        return 502 if is_broken else 200, b"ok\n"

    with HttpService(health) as shop:
        check = f"curl -fsS {shop.url}/buy"
        terminal = shello.repl(columns=200)
        terminal.run(check)
        terminal.run("ls")
        triage = terminal.run("/triage shop")
        killed, limit = re.findall(r"(\[cmd_\d+:\d+\]) (?:reason: OOM|memory: 128Mi)", triage)[:2]

        def answer(request):
            gateway = re.search(r"cmd_\d+", request.last.text)[0]
            return (
                f"{CAUSE} {limit}. It is killed as it starts {killed}, so purchases fail"
                f" [{gateway}:{onset}].\n\nPut the limit back. Browsing is not affected."
            )

        model.script(run("cat gateway.log"), answer)
        terminal.run("? why can nobody buy anything?")
        model.script(run(FIX), run(check), "The limit is 1Gi again, and /buy answers.")
        terminal.enter("? put the limit back, and check")
        terminal.wait_for("[A] Approve")
        terminal.send("a")
        terminal.wait_for("/buy answers")
        terminal.wait_for_prompt()
    return terminal


def _copy_example(folder, seconds_later):
    def shifted(found):
        return _stamp(datetime.fromisoformat(found[0]).timestamp() + seconds_later)

    shutil.copytree(ROOT / "examples/outage", folder)
    for path in folder.rglob("*.*"):
        path.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", shifted, path.read_text()))


def _gateway_log(now):
    chance = random.Random(1)
    for at in range(now - _LOGGED_FOR, now):
        for path in chance.choices(["/products", "/search", "/buy"], [5, 2, 3], k=6):
            is_hit = path == "/buy" and at >= now - _ERRORS_FOR
            level, status = ("error", 502) if is_hit else ("info", 200)
            took = chance.lognormvariate(7.5 if is_hit else 3.5, 0.3)
            yield f"{_stamp(at)} level={level} path={path} status={status} duration={took:.0f}ms"


def _stamp(at):
    return f"{datetime.fromtimestamp(at, UTC):%FT%TZ}"
