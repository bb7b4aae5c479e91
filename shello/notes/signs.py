"""Which errors are particular enough to know an incident by."""

import re

from truncation.templates import complaint_of

FEWEST_WORDS = 2
# They say that something failed, or join words, and nothing of what failed or why.
EMPTY_WORDS = """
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
"""
BOILERPLATE = r"""(?ix)
    ^\s*(?!\S*(error|exception|fatal))[\w./-]+:\ .*         # any program, of a mistyped name
        (no\ such\ file\ or\ directory|permission\ denied|not\ found|is\ a\ directory)\s*$
  | make(\[\d+\])?:\ \*\*\*\ \[ | waiting\ for\ (other|unfinished)\ jobs
  | \b(re-?run|run\ with|resume\ the\ build|for\ more\ (info|details)|output\ above)  # advice
  | \[help\ \d | complete\ log | debug[-\d]*\.log$
  | \d\ (tests?|examples?|passed)\b.*\d\ (fail|error)       # a tally
  | ^\s*[\w.]*(NullPointer|Assertion|Runtime)(Exception|Error)\s*$
"""


def is_telling(line: str) -> bool:
    line = line[:1000]
    if re.search(BOILERPLATE, line):
        return False
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]{1,2}", complaint_of(line, b""))
    telling = {word.lower() for word in words if len(word) > 1}.difference(EMPTY_WORDS.split())
    return len(telling) >= FEWEST_WORDS
