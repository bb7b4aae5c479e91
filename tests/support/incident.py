"""A conversation with something of everything in it, for reports to be made of."""

import sys

from tests.support.program import ROOT
from tests.support.scripts import run

HOSTILE = (
    "``` </pre></code><script>document.title='ran'</script> <img src=x onerror=alert(1)> "
    "![x](x.png) [y](y.html) | https://example.invalid/a @everyone"
)


def example(name, *options):
    return " ".join([sys.executable, str(ROOT / "examples" / f"{name}.py"), *options])


def investigate(shello, model):
    (shello.cwd / "odd.log").write_text(f"ERROR {HOSTILE}\n```\n# not a heading\n")
    model.script(
        run("cat odd.log"),
        run("touch unasked"),
        "The database **failed over**, and `checkout` kept the old port.\n\n"
        "1. Restart checkout.\n2. Look the address up on every connection.\n\n"
        f"The log also says [cmd_002:1]: {HOSTILE}\n\nSee [cmd_002:99].\n\n```\nnever closed",
    )
    lines = example("database"), "? why is checkout failing?", "touch restarted"
    shello.run(stdin="".join(f"{line}\n" for line in lines))
