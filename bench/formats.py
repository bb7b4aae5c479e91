"""How well logs are read, through the installed program: python -m bench.formats [BATCH...]

The formats are the model-written samples of tests/support/log_formats. Each log has a record a
minute for three hours, of which three are errors with a mild message.

times    `show --since --until` gives exactly the ten records of its window, and `query`
         has every record's time right
levels   `errors` counts exactly the three
fields   in a request log, `query` has every record's status, method, path, client, upstream and
         duration right, as far as the format writes them
whole    all of these hold
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from statistics import mean

from bench.harness import sandbox
from tests.support import log_formats
from tests.support.program import SHELLO

WINDOW = ("--since", "2026-03-14T14:00Z", "--until", "2026-03-14T14:09Z")
IN_WINDOW = set(range(120, 130))


def check(format: log_formats.Format) -> dict[str, bool]:
    events = log_formats.events()
    with sandbox() as (home, env):
        (home / "a.log").write_text(format.write(events), "utf-8")

        def run(*args: str) -> str:
            line = [SHELLO, *args, "a.log"]
            return subprocess.run(line, env=env, cwd=home, capture_output=True, text=True).stdout

        shown = {int(n) for n in re.findall(r"mark(\d{3})", run("show", *WINDOW))}
        rows = json.loads(run("query", "--format", "json", "from log order by line") or "[]")
        rows = [row for row in rows if "mark" in row["text"]]
        times = [str(row["time"])[:19] for row in rows]
        held = {"times": shown == IN_WINDOW and times == [f"{e.time:%FT%T}" for e in events]}
        if format.has_level:
            held["levels"] = bool(re.search(r"(?m)^3 errors", run("errors")))
        wrong = log_formats.wrong_fields(format, events, rows)
        if format.fields:
            held["fields"] = not wrong
    if failed := [name for name, holds in held.items() if not holds]:
        print(f"  {format.name}: wrong", *failed, *sorted(wrong), flush=True)
    return held | {"whole": not failed}


def main(wanted: list[str]) -> None:
    batches: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for format in log_formats.load():
        if format.batch in wanted or not wanted:
            for name, holds in check(format).items():
                batches[format.batch][name].append(holds)
    for batch, held in batches.items():
        figures = (f"{name} {mean(each):.2f} of {len(each)}" for name, each in held.items())
        print(f"batch {batch}:", ", ".join(figures))


if __name__ == "__main__":
    main(sys.argv[1:])
