"""Finds the errors in an output that are distinctive enough to recognise an incident by."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from http import HTTPStatus
from typing import NamedTuple

from msgspec.structs import replace

from truncation import DistinctError, ErrorCounts
from truncation.group.signatures import error_signature
from truncation.records.log_format import LogFormat

BATCH_BYTES = 1 << 20  # counting errors is many times quicker on large pieces
MAX_TRACE_BYTES = 1 << 16
MAX_TRACE_LINES = 400
MAX_LINE_CHARS = 1000
MIN_DISTINCTIVE_WORDS = 2
# They say that something failed, or join words, and nothing of what failed or why.
GENERIC_WORDS = """
    a an the to of in on at by for with from while during and or is was has have had be been not no
    non could can cannot did does unable please try again see above below more details this that it
    err error errors exception fatal fail fails failed failure failures failing critical crit panic
    severe warn warning warnings info level msg message problem something went wrong occurred
    unknown unexpected unhandled uncaught internal server aborted aborting stop stopped found due
    exit exited exiting status code rc zero returned return result signal terminated killed called
    command process subprocess job task step stage script program run running build execution
    compilation completed complete finished done successfully test tests suite suites passed skipped
    total traceback most recent call last stack trace previous main thread runtime request get post
    http make all recipe target npm yarn pnpm elifecycle lifecycle bash sh log logs output your
    put patch delete head https url uri requested response responded reply replied received got gave
    client clients remote upstream backend service proxy gateway host localhost port address method
    path api call calling fetch fetching query sending sent retry retrying attempt giving up after
    curl wget requests exceptions urllib httpx aiohttp axios java net lang io org com system web
    springframework rpc grpc desc title html body center nginx tcp dial read write socket errno os
    connect connecting connection establish new max retries indicate success caused ms
"""
# A status says how something ended, and not what it was. These have one meaning everywhere.
HTTP_PHRASES = "|".join(status.phrase for status in HTTPStatus if status >= 400)
HTTP_STATUS = rf"""(?ix)
    {HTTP_PHRASES.replace(" ", "[ _]?")} | gateway\ time-out | service\ temporarily\ unavailable
  | \bcode\ ?=\ ?\w+ | \b(5xx|4xx)\b
"""
HTTP_CODE = r"(?<![\w.:])(40[0134]|429|50[0234])(?![\w.]| ?ms)"
ADDRESS = r"(?<![\w:.-])((?:[A-Za-z][\w.-]*|\d+\.\d+\.\d+\.\d+)):(\d{2,5})(?![\w@])"
NETWORK_STATUS = r"""(?ix)
    connect(ion)?\ ?(refused|reset(\ by\ peer)?|aborted|closed) | timed\ ?out | (i/o\ )?time-?out
  | (context\ )?deadline[ _]?exceeded | context\ canceled | broken\ ?pipe | no\ route\ to\ host
  | (network|host)\ is\ unreachable | \bE(CONN[A-Z]+|PIPE|HOSTUNREACH)\b | (unexpected\ )?\bEOF\b
  | segmentation\ fault | core\ dumped | max\ retries\ exceeded | https?connectionpool
"""
# What stands in every line of a log, whatever went wrong: the names of fields, and a browser's.
FIELD_NAMES = r"""\b[\w.]+=|"[\w.@-]+"\ ?:|Mozilla/[^"]*"""
BOILERPLATE = r"""(?ix)
    ^\s*(?!\S*(error|exception|fatal))[\w./-]+:\ .*         # any program, of a mistyped name
        (no\ such\ file\ or\ directory|permission\ denied|not\ found|is\ a\ directory)\s*$
  | make(\[\d+\])?:\ \*\*\*\ \[ | waiting\ for\ (other|unfinished)\ jobs
  | \b(re-?run|run\ with|resume\ the\ build|for\ more\ (info|details)|output\ above)  # advice
  | \[help\ \d | complete\ log | debug[-\d]*\.log$
  | \d\ (tests?|examples?|passed)\b.*\d\ (fail|error)       # a tally
  | (?<!request:\ )"[A-Z]{3,7}\ [^\s"]+\ HTTP/[\d.]+"       # a line of an access log
  | ^\s*[\w.]*(NullPointer|Assertion|Runtime)(Exception|Error)\s*$
"""
RAISED = r"(Caused by: )?[\w.$]*(Error|Exception)\b"
IN_A_TRACE = rf"\s|$|Traceback |During handling |The above exception |{RAISED}"


def is_distinctive(line: str) -> bool:
    """Returns whether a line says what failed or why, beyond a status that any failure may have."""
    line = line[:MAX_LINE_CHARS]
    if re.search(BOILERPLATE, line):
        return False
    # Only the signature goes into a fingerprint, so a host or a path must not count.
    signature = error_signature(re.sub(HTTP_STATUS, " ", line), b"")
    fields = set(re.findall(r"[^\W_]+", " ".join(re.findall(FIELD_NAMES, line))))
    message = " ".join(word for word in signature.split() if word not in fields)
    message, statuses = re.subn(NETWORK_STATUS, " ", message)
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]{1,2}", message)
    distinctive = {word.lower() for word in words if len(word) > 1}.difference(
        GENERIC_WORDS.split()
    )
    # Beside a request's status, two words may be no more than the name of the service.
    return (
        len(distinctive) + bool(statuses) - bool(re.search(HTTP_CODE, line))
        >= MIN_DISTINCTIVE_WORDS
    )


def _signature_of(error: DistinctError) -> DistinctError | None:
    """Returns what an error is recognised by, or None if it is too common.

    A bare network error is known together with the address that could not be reached.
    """
    line = error.text[:MAX_LINE_CHARS]
    if is_distinctive(line):
        return error
    if not (re.search(NETWORK_STATUS, line) and (addresses := re.findall(ADDRESS, line))):
        return None
    host, port = addresses[-1]
    known_by = f"{error.fingerprint} {re.sub(r'[^a-z]', '', host.lower())} {port}"
    return replace(error, fingerprint=blake2b(known_by.encode(), digest_size=8).hexdigest())


class SignedError(NamedTuple):
    """An error, with the line that it is recognised by."""

    error: DistinctError
    signature: DistinctError  # the line that it is known by: its own, or the one that logged it


class SignatureFinder:
    """Finds the distinctive errors of one output, as it arrives.

    A bare exception is known by the line that logged its trace.
    """

    def __init__(self, formats: Sequence[LogFormat] = ()) -> None:
        self._formats = formats
        self._error_counts = ErrorCounts(formats)
        self._buffer = bytearray()
        self._before = b""  # the end of what has been counted
        self._lines_before = 0  # of that
        self._loggers: dict[str, DistinctError] = {}

    def feed(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) >= BATCH_BYTES:
            self._count()

    def finish(self) -> list[SignedError]:
        """Returns the errors that have a signature, the commonest first."""
        self._buffer += b"\n"
        self._count()
        found = ((e, self._loggers.get(e.fingerprint, e)) for e in self._error_counts.errors)
        return [
            SignedError(error, known) for error, line in found if (known := _signature_of(line))
        ]

    def _count(self) -> None:
        data = bytes(self._buffer)
        lines: list[bytes] = []
        self._buffer.clear()
        text = self._before + data
        for error in self._error_counts.feed(data):
            if re.match(RAISED, error.text) and not is_distinctive(error.text):
                lines = lines or text.split(b"\n")
                index = max(0, error.first - 1 - self._lines_before)
                self._find_logger(error, lines[max(0, index - MAX_TRACE_LINES) : index])
        self._before = text[-MAX_TRACE_BYTES:]
        self._lines_before += text.count(b"\n", 0, len(text) - len(self._before))

    def _find_logger(self, error: DistinctError, above: list[bytes]) -> None:
        for distance, line in enumerate(reversed(above), 1):
            if not re.match(IN_A_TRACE, line.decode(errors="replace")):
                for logged in ErrorCounts(self._formats).feed(line + b"\n"):
                    self._loggers[error.fingerprint] = replace(logged, first=error.first - distance)
                return
