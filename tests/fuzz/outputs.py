"""A damaged log, dump or set of metrics must still be digested, compared and read as records."""

import functools

from tests.fuzz.damage import chance_for, damaged
from tests.support import log_formats
from tests.support.digests import digest, text_of
from tests.support.records import records_of
from tests.support.service_logs import FAULTS, LAYOUTS, service_log
from tests.truncation.dumps.test_robustness import SAMPLES as DUMPS
from tests.truncation.metrics.test_damaged_input import OUTPUTS as METRICS
from truncation import difference_between, errors_in
from truncation.lookup.derived import spooled
from truncation.records.detect import fault_of_format
from truncation.records.formats import FORMATS
from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.parsers.template import RESERVED_NAMES

FIELDS = [f"{{{name}}}" for name in (*sorted(RESERVED_NAMES), "duration", "file", "text", "a.b")]
TEMPLATE_PIECES = [*FIELDS, "{?", "?}", "{{", "}}", *' \t"[]()|:-\\^é']


@functools.cache
def logs():
    events = log_formats.events(70)
    made = [one.write(events) for one in log_formats.load()]
    return made + [text_of(service_log(f, form, count=400)) for f in FAULTS for form in LAYOUTS]


def check(whole, spoilt, chance, formats=()):
    data, budget = spoilt.encode(errors="surrogatepass"), chance.choice([0, 200, 1500, 1500, 8000])
    made = digest(data, budget=budget, formats=formats)
    assert len(made.text) <= budget
    assert b"\x1b" not in made.text.encode()
    assert all(1 <= finding.line <= made.total_lines for finding in made.findings)
    after = spooled("after", [data])
    errors_in(after, formats=formats)
    difference_between(spooled("before", [whole.encode()]), after, formats)
    records_of(data.decode(errors="replace"), LogReader("log", formats))


def one_of(outputs, text, number):
    chance = chance_for(text, number)
    whole = chance.choice(list(outputs))
    check(whole, damaged(whole, text, chance), chance)


def log(text, number):
    one_of(logs(), text, number)


def dump(text, number):
    one_of(DUMPS.values(), text, number)


def metrics(text, number):
    one_of(METRICS.values(), text, number)


def own_format(text, number):
    """A template is refused with a reason, or else reads any log."""
    chance = chance_for(text, number)
    known = chance.choice([one for one in FORMATS if one.example])
    pieces = known.template.replace("{", "\0{").replace("}", "}\0").split("\0")
    for _ in range(chance.randint(0, 3)):
        at = chance.randrange(len(pieces) + 1)
        pieces[at : at + chance.choice([0, 1, 1, 2, 99])] = chance.sample(
            [text, *TEMPLATE_PIECES], chance.randint(0, 2)
        )
    template = "".join(pieces)
    fault_of_format(template, chance.choice([known.example, text]))
    if not fault_of_format(template, ""):
        duration = ("duration", "s") if "{duration}" in template else None
        whole = f"{known.example}\n" * 60
        own = LogFormat("own", template, duration=duration)
        check(whole, damaged(whole, text, chance), chance, (own,))
