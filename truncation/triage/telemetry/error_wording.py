"""Reads what an error's words say: that a peer is out of reach, or that a resource has run out."""

import re

from truncation.text.wording import quoted
from truncation.triage.evidence import shortened
from truncation.triage.observations import Subject
from truncation.triage.telemetry.subjects import SubjectNames

UNREACHABLE = re.compile(
    r"(?i)connection (?:refused|timed out|failure|error)|connect(?:ion)? ?(?:timeout|exception)"
    r"|(?:can(?:no|')t|could ?n[o']t|unable to|failed to|not possible to) (?:connect|reach|dial)"
    r"|E(?:CONNREFUSED|TIMEDOUT|HOSTUNREACH)|no route to host|unreachable|dial tcp|i/o timeout"
    r"|no (?:healthy|live) upstream|upstream (?:connect|timed out)|deadline ?exceeded"
    r"|code ?= ?unavailable|service unavailable|link failure|(?:read|request) timed out"
)
UNRESOLVED = re.compile(
    r"(?i)no such host|unknown ?host|ENOTFOUND|EAI_AGAIN|name or service not known"
    r"|name resol|(?:not|n't|unable to|failed to) (?:resolve|translate host)|server misbehaving"
    r"|lookup \S+ on \S+:53\b"
)
EXHAUSTED = re.compile(
    r"(?i)no space left|disk (?:is )?full|disk quota exceeded|out of memory|\bOutOfMemoryError"
    r"|cannot allocate memory|too many (?:open files|connections|clients)|read-only file system"
    r"|pool (?:is )?exhausted|certificate (?:has |is )?expired"
)
# What a server answers when it is full or takes no writes, by what such a server may be called.
_REFUSALS = {
    r"mysql|maria|percona|galera|(?:^|-)db(?:-|$)": (
        r"too many connections|'max_user_connections'|--(?:super-)?read-only option"
    ),
    r"postgres|pgbouncer|patroni|(?:^|-)(?:pg|db)(?:-|$)": (
        r"too many clients already|remaining connection slots|in a read-only transaction"
    ),
    r"redis|valkey|cache": (
        r"max number of clients reached|against a read only (?:replica|slave)"
        r"|OOM command not allowed|MISCONF "
    ),
    r"mongo": r"NotWritablePrimary|not master and slaveOk",
    r"elastic|opensearch": r"cluster_block_exception",
}
REFUSED = re.compile("(?i)" + "|".join(_REFUSALS.values()))
FATAL = re.compile(r"\b(?:FATAL|PANIC|CRITICAL|[Ff]atal|panic:|Segmentation fault|Traceback)")
RAISED = re.compile(r"Caused by: |[\w.$ >-]*\w(?:Error|Exception)\b")

_MAX_SAID_CHARS, _MAX_SEARCHED_CHARS = 160, 2_000
_HOST = r"[a-z][a-z\d-]*(?:\.[a-z\d-]+)*|\d{1,3}(?:\.\d{1,3}){3}"
_ADDRESS = re.compile(
    rf"(?<![\w.-])(?<!client: )(?:\w+://(?:[^\s/@]+@)?({_HOST})|({_HOST}):\d{{2,5}}(?![\w:]*->))"
)
_SOURCE_FILE = re.compile(r".*\.(?:go|java|py|[jt]s|rb|rs|c[cs]?|cpp|php|kt|scala|exs?)")
_LOCAL = re.compile(r"localhost|127\..*|0\.0\.0\.0|line|code|status|port|pid")
_NAME = re.compile(r"(?<![\w./-])[a-z][a-z\d-]+(?![\w-])")
_IDS = re.compile(r"(?i)\b(?:trace|span|request)[_ ]?id[:=] ?[\da-f-]{8,} ?")


def said(message: str) -> str:
    """Returns a message in quotes. A long one keeps its end, where the cause stands."""
    text = quoted(_IDS.sub("", message), _MAX_SEARCHED_CHARS)
    return shortened(text, _MAX_SAID_CHARS)


def refusing_engine(message: str) -> re.Pattern[str] | None:
    """Returns a pattern for the names of the servers that refuse a client with these words."""
    names = (name for name, words in _REFUSALS.items() if re.search(words, message, re.IGNORECASE))
    return next(map(re.compile, names), None)


def peer_named(message: str, writer: Subject, subjects: SubjectNames) -> Subject | None:
    """Returns the other subject that an error names by its address, or by a name that is known."""
    message = message[:_MAX_SEARCHED_CHARS]
    hosts = [url or bare for url, bare in _ADDRESS.findall(message)]
    hosts = [one for one in hosts if not (_SOURCE_FILE.fullmatch(one) or _LOCAL.fullmatch(one))]
    # A chain of errors ends with the peer that failed.
    known = (subjects.known(name, writer.scope) for name in (*_NAME.findall(message), *hosts))
    peers = [*(subjects.addressed(host, writer.scope) for host in hosts), *known]
    return next((one for one in reversed(peers) if one and one != writer), None)
