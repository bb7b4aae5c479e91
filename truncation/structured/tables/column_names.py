"""What a column's name says of its values. Each pattern matches a whole name, in any case."""

import re


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


PROCESS_ID = _names(r"pid")
# Numbers that name something, and are never added or ranked.
IDENTIFIER = _names(
    r"(?:[a-z]{0,4}|.*[ _.-])id(?:#2)?|lwp|num|#|sl|fd|node|i-?node|device|.*port(?:#2)?|shard"
    r"|partition|pri?|ni|f|psr|prot|db|mark|zone|revision|version|.*offset|.*code|status"
)
# Values that differ from row to row, or that mislead, and say nothing by their counts.
INCIDENTAL = _names(
    r"age|created|start(?:ed)?|stime|.*_(?:start|change)|tty?|ports|ip|vsz|virt|shr|sz|size/off"
    r"|ppid|tid|taskcmd|lwp|fd|device|sport|dport#2|.*free|refcnt|links|modified"
)
STATE = _names(r"s|.*stat(?:e|us)?|ready|active|sub|phase|health|wait_event_type")
COMMAND = _names(r"command|cmd|args|comm")
# Which column names a row, the best first.
SUBJECTS = tuple(
    map(
        _names,
        (
            r"query|info|mounted on|names|class name.*|index|unit|pod",
            r"command|cmd|args|comm|pid/program name|process",
            r"name|.*[ _]name|local address.*|addr|topic|node|host",
        ),
    )
)
# Who holds the rows. One with most of them stands apart.
OWNER = _names(
    r"pid|pid/program name|process|program|src|client_addr|application_name"
    r"|(?:peer|foreign|addr|host|client).* host|peer"
)
ADDITIVE = _names(
    r"(?!.*(?:avg|mean|max|min|limit|per|obj.?size|rat[ei]))"
    r".*(?:bytes|size|store|used|rss|mem|cpu|count|instances|pkts|packets|docs|restarts|-q|calls"
    r"|objs|rows|lag|buf|total|errors|drop).*|res|c|pids|threads|nlwp"
)
KIBIBYTES = _names(r"res|rss|swap")  # unless a cell has a unit of its own
FULLNESS = _names(
    r"%?i?used?%?|capacity|(?:disk|heap)[._]\w*percent|memory ?\(?%\)?|mem %|cpu\(?%\)?"
)
TIME = _names(r"time\+?")
QUEUE = _names(r"recv-q|send-q")
LOAD = _names(r".*(?:bytes|cpu|store|memory).*|rss|res|size")  # ranked before other amounts
TRAFFIC = _names(r"pkts|packets")

# The least that a value must be to stand apart, by its column. Other columns have no such rows.
MIN_TO_STAND_APART = (
    (_names(r"%cpu|cpu %|c"), 80),
    (_names(r"cpu.*"), 1),  # cores
    (_names(r"%mem"), 50),
    (_names(r"restarts"), 10),
    (_names(r"rss|res|mem(?:ory)?\b.*|.*store.*|disk.*"), 500e6),
    (_names(r".*(?:xact|query|wait|run).*(?:age|time)|duration|elapsed"), 60),  # seconds
    (_names(r"send-q"), 100_000),  # a listening socket's backlog is less
    (_names(r"recv-q|.*lag|.*count|#?instances|threads|nlwp|pids|queue|rejected"), 1000),
    (_names(r".*(?:bytes|size)"), 100e6),
    (_names(r".*(?:mem|buf)"), 5e6),
)
