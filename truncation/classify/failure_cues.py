"""The tables of cues that make a line a warning or worse. The tests run every example."""

from truncation.classify.cues import Cue, Severity, cue

ROUTINE, WARNING, ERROR, CRITICAL = Severity


def _level(name: str, severity: Severity, words: str, pino: str, syslog: str) -> Cue:
    """Builds the cue for one log level, as plain text, logfmt, JSON, klog and syslog write it."""
    word, klog = words.partition("|")[0], name[0].upper()
    priorities = [str(8 * facility + int(level)) for facility in range(24) for level in syslog]
    examples = {
        rf"(?:^|[\s\[(<|:.])(?:{words.upper()})(?:$|[\s\])>|:!,])": f"[main] {word.upper()} up",
        rf'(?i)(?:level|lvl|severity|levelname)"?\s?[=:]\s?"?(?:{words})\b': f"level={word} up",
        rf"(?i)[\[<:](?:{words}) ?[\]>]|\t(?:{words})\t|^::(?:{words})\b": f"[{word}] up",
        rf"\b(?:kern|daemon|user|local\d)\.(?:{words})\b": f"web1 daemon.{word} up",
        rf"(?:^|\s){klog}\d{{4}} \d\d:": f"{klog}0102 10:00:00.1 7 sync.go:9] up",
        rf'"level": ?[{pino}]0\b': f'{{"level":{pino[0]}0}}',
        rf"^<(?:{'|'.join(priorities)})>": f"<{priorities[-1]}>up",
        rf'"PRIORITY" ?: ?"[{syslog}]"': f'{{"PRIORITY":"{syslog[0]}"}}',
    }
    if severity == ROUTINE:
        examples[r"\[Note\]|\sNormal  "] = "4m  Normal  Pulled"
    return cue(f"level_{name}", severity, examples, unlike=f"{word.upper()}_LIMIT={word}")


def _in_prose(words: str) -> str:
    """Returns a pattern for these words in a sentence, and not as parts of a name or a path."""
    return rf"""(?i)(?:^|[\s(\["':=])(?:{words})(?:$|[\s:,;!)\]"']|\.(?:$|[\s."]))"""


LEVELS = (
    _level("fatal", CRITICAL, "fatal|critical|crit|emerg|panic", pino="6", syslog="012"),
    _level("error", ERROR, "error|err|severe|erro", pino="5", syslog="3"),
    _level("warning", WARNING, "warning|warn|wrn", pino="4", syslog="4"),
    _level("info", ROUTINE, "info|debug|trace|notice|dbg", pino="321", syslog="567"),
)

# fmt: off
FAILURES = (
    cue("crash", CRITICAL, {
        r"(?i)\bpanic(?::|ked at)|kernel panic": "panic: index out of range",
        r"(?i)\bfatal(?: error)?:": "fatal: not a repository",
        r"(?i)segmentation fault|segfault at|core dumped": "Segmentation fault",
        r"(?i)out of memory|oom-?kill|no space left": "Reason: OOMKilled",
        r"(?i)\bunhandled (?:exception|rejection)\b": "Unhandled exception. It broke",
        r"\bSIG(?:SEGV|ABRT|BUS|ILL)\b|OutOfMemory": "ended by SIGBUS",
        r"Sanitizer: |\bBUG: |DATA RACE": "AddressSanitizer: heap-use-after-free",
    }, unlike="don't panic"),
    cue("exception", ERROR, {
        r"(?:\w(?:Error|Exception|Failure)|\bException)(?:: | \(| \[)": "KeyError: 'region'",
        r"\w\.\w*(?:Timeout|NotFound|Failed|Fault)(?:: | \(| \[)": "store.ReadTimeout: 3 s",
        r"^\s*[\w.$]+\.[\w$]+(?:Error|Exception)$": "java.io.EOFException",
        r"\bException in ": 'Exception in thread "main"',
        r"\([\w:]+(?:Error|Exception)\)$": "pay.rb:8: no rate (KeyError)",
        r"^\s*\*\* \([\w.]*(?:Error|EXIT|exit)\)": "** (KeyError) no rate",
    }, unlike="class KeyError(Base)"),
    cue("cause", ERROR, {
        r"\bCaused by:|\[cause\]: ": "Caused by: the pool is closed",
        r"---> [\w.]+Exception": " ---> System.FormatException",
    }, unlike="caused by rain"),
    cue("trace_start", ERROR, {
        r"Traceback \(most recent": "Traceback (most recent call last):",
        r"(?i)\b(?:stack ?(?:back)?trace|backtrace|traceback|call trace):": "stack backtrace:",
        r"direct cause of the|During handling of the above": "was the direct cause of the next",
        r"^goroutine \d+ \[running": "goroutine 1 [running]:",
    }, unlike="goroutine 9 [select]:"),
    cue("error_label", ERROR, {
        r'(?i)(?:^|[\s\[("])err(?:or)?(?: ?\[\w+\]| [a-z]*\d+| )?[:!]': "a.c:3: error: no ';'",
        r'(?i)(?:^|\s)err(?:or)?="[^"]': 'call=open err="the pool is closed"',
        r"(?i)^\W*(?:\d+:\d+ +|cmake )?error\s": "  3:1  error  Missing semicolon",
        r"\bORA-\d{5}: ": "ORA-01555: snapshot too old",
    }, unlike="on_error: retry"),
    cue("test_failed", ERROR, {
        r"(?:^|[\s\[(])FAIL(?:ED|URES?)?(?:$|[\s:!\]),.])": "--- FAIL: TestRefund (0.01s)",
        r"(?:\.{4}|\*{3}) ?Failed\b": "3/9 Test #3: refunds .......***Failed",
        r"^\s*not ok\b": "not ok 3 refunds",
        r"✗|✘|✖|✕|❌|^\s*(?:×|●) \S+ [^-]": "  ✕ refunds a card",
        r"^\s*(?:Fail(?:ures?|ed)?|fail|Failed (?:tests|examples)):|Failure/Error": "Failures:",
        r"^_{3,} .+ _{3,}$|^=+ (?:ERRORS|FAILURES) =+$": "____ test_refund ____",
        r"^\d+\) \w.*\([\w.$]+\)$": "1) refunds(shop.PayTest)",
    }, unlike="FAIL_FAST=1"),
    cue("assertion", ERROR, {
        r"(?i)\bassert(?:ion)?\b.*\bfailed|\bfailed assert": "Assertion `n > 0' failed",
        r"^E {3}": "E   assert 3 == 4",
    }, unlike="assert ready"),
    cue("verdict", ERROR, {
        r"(?i)\bexit(?:ed|ing)?(?: with)?(?: (?:exit|error))?(?: code| status| value)?"
        r"[ :=]+[1-9]\d*(?:$|[\s.,)])": "the job exited with code 2",
        r"(?i)non-zero (?:exit|code|status)": "returned a non-zero code",
        r"(?i)\bbuild fail(?:ed|ure)|\baborted!": "BUILD FAILURE",
        r"\*\*\* .*(?:Error \d|Stop\.)": "make: *** No rule to make it.  Stop.",
    }, unlike="exited with 0."),
    cue("tally", ERROR, {
        r"(?i)(?:^|[\s(])[1-9]\d* (?:\w+ )?(?:errors?|fail(?:ed|ing|ures?)|problems?|offenses?)\b":
            "12 passed, 2 failed",
        r"(?i)\b(?:errors|failures|failed)[:=] ?[1-9]\d*(?:$|[\s,])": "Run: 4, Errors: 1",
    }, unlike="12 passed, 0 failed"),
    cue("os_error", ERROR, {
        r"\bE(?:CONN[A-Z]+|TIMEDOUT|ADDRINUSE|NOTFOUND|HOSTUNREACH|PIPE)\b": "read ECONNRESET",
        r"\bE(?:NOENT|ACCES|PERM|NOSPC|NOMEM|MFILE)\b": "open: EMFILE",
        r"(?i)connection (?:refused|reset|timed out)|broken pipe": "connect: connection refused",
        r"(?i)permission denied|no such file|command not found": "sh: jq: command not found",
        r"(?i)too many (?:open|conn)|i/o (?:error|timeout)": "read: i/o timeout",
        r"(?i)deadline exceeded|\bdeadlock detected|undefined reference": "deadlock detected",
        r"BackOff\b|ErrImage|\sFailed[A-Z][a-z]+  ": "web-1  0/1  CrashLoopBackOff",
    }, unlike="connection accepted"),
    cue("server_error", ERROR, {
        r'HTTP/[\d.]+"? 5[0-2]\d(?:$|[\s,"])': '"GET /cart HTTP/1.1" 503 12',
        r'(?i)(?:status|status_?code|http)"?[=:]? ?"?5[0-2]\d(?:$|[\s,"}])': '{"status":502}',
        r"\b(?:GET|POST|PUT|PATCH|DELETE) /\S* 5[0-2]\d(?:$|[\s,])": "GET /cart 500 3ms",
    }, unlike='"GET /a,500,b HTTP/1.1" 200 503'),
    cue("failed", WARNING, {
        _in_prose("fail(?:ed|ures?|s|ing)?"): "the probe failed twice",
    }, unlike="tests/failed.py"),
    cue("error_word", WARNING, {
        _in_prose(r"errors?|errored|exception|err=\S+"): "got an error from the peer",
    }, unlike="lib/errors.js"),
    cue("cannot", WARNING, {
        r"(?i)\b(?:cannot|can't|could ?not|couldn't|unable to)\b": "could not take the lock",
        r"(?i)\b(?:not found|no such|does ?not exist)\b": "no such host",
        r"(?i)\bnot (?:allowed|permitted|defined|supported)\b": "rate is not defined",
        r"(?i)\b(?:denied|refused|forbidden|unauthorized)\b": "access denied",
    }, unlike="notes found"),
    cue("wrong", WARNING, {
        _in_prose("invalid|unexpected(?:ly)?|illegal|undefined|unresolved"): "unexpected token",
        _in_prose("missing|mismatch(?:ed)?|corrupt(?:ed)?|conflict|violations?"): "a corrupt page",
        _in_prose("unhealthy|unavailable|unreachable|rejected"): "the node is unreachable",
    }, unlike="cache invalidation"),
    cue("stopped", WARNING, {
        _in_prose("timed out|killed|abort(?:ed|ing)|terminated|halted|died"): "the worker died",
        _in_prose("crash(?:ed)?|exceeded|evicted"): "the quota is exceeded",
    }, unlike="skilled"),
    cue("warning", WARNING, {
        r"(?i:\bwarning:)|\wWarning: |(?:^|\s)Warning\s": "warning: unused variable",
    }, unlike="-Wwarning"),
)

# Phrases that hold an alarming word and report no failure. They are taken out before matching.
HARMLESS = cue("harmless", ROUTINE, {
    r"(?i)\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail(?:ed|ures?|ing)|warnings?|problems?)\b":
        "built with 0 errors",
    r'(?i)\b(?:err(?:ors?)?|fail(?:ed|ures?)?|exception|warnings?)"?\s?[:=] ?'
    r'(?:(?:null|nil|none|false)(?:[,;})]|\s+\w+[=:]|\s*$)|0(?:$|[\s,;})])|<nil>|""|\[\]|\{\})':
        '{"error": null}',
}, unlike="error: null pointer")
# fmt: on

# Each failure and each level above ROUTINE holds one of these, in any case, so that one quick
# scan finds the lines that are worth classifying.
GRAVE_WORDS = (
    r"fatal|crit|emerg|panic|segm?[ef]|core dump|out ?of ?mem|oom-?k|no space|unhandled"
    r'|sig(?:segv|abrt|bus|ill)|sanitizer|bug: |data race|f\d{4} \d|l": ?60'
)
ALARMING_WORDS = (
    r"err|fail|exception|warn|wrn|severe|traceback|trace:|caused by|direct cause|goroutine |not ok"
    r"|assert|exit|non-zero|abort|\*\*\* |___ |problem|offense|econn|etimed|enoent|eacces|eperm"
    r"|epipe|enospc|enomem|emfile|eaddr|notfound|unreach|refused|reset|timed out|timeout|denied"
    r"|no such|broken|too many|exceeded|deadlock|backoff|not found|cannot|can't|could ?n|unable"
    r"|not exist|not allow|not permit|not defin|not supp|forbid|unauth|invalid|unexpect|illegal"
    r"|undefined|unresolv|missing|mismatch|corrupt|conflict|violation|unhealthy|unavail|rejected"
    r'|killed|terminated|halted|died|crash|evicted|fault: |[ew]\d{4} \d|level": ?[45]0|priority"'
    r'|<\d\d?\d?>|[ :="]5[0-2]\d[\s,"}]|\d\) \w|[\n ]e   |ora-\d|✗|✘|✖|✕|❌|×|●'
)
