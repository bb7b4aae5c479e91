"""What a line can say about itself, as data. Patterns are RE2; the tests run every example."""

from enum import IntEnum
from typing import NamedTuple


class Severity(IntEnum):
    ROUTINE = 0
    WARNING = 1
    ERROR = 2
    CRITICAL = 3


class Cue(NamedTuple):
    name: str
    severity: Severity
    pattern: str
    example: str
    counterexample: str


ROUTINE, WARNING, ERROR, CRITICAL = Severity


def _priorities(levels: str) -> str:
    """A syslog priority is eight times the facility, plus the level."""
    return "|".join(str(8 * facility + int(level)) for facility in range(24) for level in levels)


def _level(words: str, klog: str, numbers: str, syslog: str) -> str:
    """One level as plain text, logfmt, JSON, klog and syslog write it."""
    return (
        rf"(?:^|[\s\[(<|:.])(?:{words.upper()})(?:$|[\s\])>|:!,])"
        rf"|(?i:(?:level|lvl|severity|levelname)\"?\s?[=:]\s?\"?(?:{words})\b"
        rf"|[\[<:](?:{words}) ?[\]>]|\t(?:{words})\t|\b(?:kern|daemon|user|local\d)\.(?:{words})\b)"
        rf"|(?:^|\s){klog}\d{{4}} \d\d:|\"level\": ?{numbers}\b|^<(?:{_priorities(syslog)})>"
        rf"|\"PRIORITY\" ?: ?\"[{syslog}]\""
    )


_END = r"(?:$|[\s:,;!)\]\"']|\.(?:$|[\s.\"]))"  # of a word in prose, not of a file's name
_START = r"(?:^|[\s(\[\"':=])"

LEVELS = (
    Cue("level_fatal", CRITICAL, _level("fatal|critical|crit|emerg|panic", "F", "60", "012"),
        'level=fatal msg="no quorum"', "the critical path"),
    Cue("level_error", ERROR, _level("error|err|severe|erro", "E", "50", "3"),
        "E0102 10:00:00.1 7 sync.go:9] lost lease", "ERROR_LIMIT=3"),
    Cue("level_warning", WARNING, _level("warning|warn|wrn", "W", "40", "4"),
        '{"level":40,"msg":"slow"}', "forewarned"),
    Cue("level_info", ROUTINE, _level("info|debug|trace|notice|dbg", "I", "[123]0", "567") + r"|\[Note\]|\sNormal  ",
        "12:00:01 INFO ready", "more info here"),
)  # fmt: skip

FAILURES = (
    Cue("crash", CRITICAL,
        r"(?i:\bpanic(?::|ked at)|kernel panic|\bfatal(?: error)?:|segmentation fault|segfault at"
        r"|core dumped|out of memory|oom-?kill|no space left|\bunhandled (?:exception|rejection)\b)"
        r"|\bSIG(?:SEGV|ABRT|BUS|ILL)\b|OutOfMemory|Sanitizer: |\bBUG: |DATA RACE",
        "panic: index out of range", "don't panic"),
    Cue("exception", ERROR,
        r"(?:\w(?:Error|Exception|Failure)|\bException|\w\.\w*(?:Timeout|NotFound|Failed|Fault))"
        r"(?:: | \(| \[)|^\s*[\w.$]+\.[\w$]+(?:Error|Exception)$|\bException in "
        r"|\([\w:]+(?:Error|Exception)\)$",
        "KeyError: 'region'", "class KeyError(Base)"),
    Cue("cause", ERROR, r"\bCaused by:|direct cause of the|During handling of the above|---> \w+\.",
        "Caused by: pool is closed", "caused by rain"),
    Cue("trace_start", ERROR,
        r"Traceback \(most recent|(?i:\b(?:stack ?(?:back)?trace|backtrace|traceback|call trace):)"
        r"|^goroutine \d+ \[running",
        "goroutine 1 [running]:", "goroutine 9 [select]:"),
    Cue("error_label", ERROR, r"(?i)(?:^|[\s\[(\"])(?:error|err)(?: ?\[\w+\]| [a-z]*\d+| )?(?:[:!]|=\"[^\"])|^\W*error\s",
        "a.c:3:1: error: expected ';'", "on_error: retry"),
    Cue("test_failed", ERROR,
        r"(?:^|[\s\[(])FAIL(?:ED|URES?)?(?:$|[\s:!\]),.])|^\s*not ok\b|✗|✘|✖|✕|❌|^\s*(?:×|●) \S+ [^-]"
        r"|^\s*(?:Fail(?:ures?|ed)?|fail|Failed (?:tests|examples)):|Failure/Error|^_{3,} .+ _{3,}$"
        r"|^\d+\) \w.*\([\w.$]+\)$|^=+ (?:ERRORS|FAILURES) =+$",
        "--- FAIL: TestRefund (0.01s)", "FAIL_FAST=1"),
    Cue("assertion", ERROR, r"(?i:\bassert(?:ion)?\b.*\bfailed|\bfailed assert)|^E {3}",
        "E   assert 3 == 4", "assert ready"),
    Cue("verdict", ERROR,
        r"(?i:\bexit(?:ed)?(?: with)?(?: (?:exit|error))?(?: code| status| value)?[ :=]+[1-9]\d*(?:$|[\s.,)])"
        r"|non-zero (?:exit|code|status)|\bbuild fail(?:ed|ure)|\baborted!)|\*\*\* .*(?:Error \d|Stop\.)",
        "make: *** [all] Error 2", "exited with 0."),
    Cue("tally", ERROR,
        r"(?i)(?:^|[\s(])[1-9]\d* (?:\w+ )?(?:errors?|fail(?:ed|ing|ures?)|problems?|offenses?)\b"
        r"|\b(?:errors|failures|failed)[:=] ?[1-9]\d*(?:$|[\s,])",
        "12 passed, 2 failed", "12 passed, 0 failed"),
    Cue("os_error", ERROR,
        r"\bE(?:CONN[A-Z]+|TIMEDOUT|NOENT|ACCES|PERM|PIPE|NOSPC|NOMEM|MFILE|ADDRINUSE|NOTFOUND|HOSTUNREACH)\b"
        r"|(?i:connection (?:refused|reset|timed out)|permission denied|no such file|command not found"
        r"|broken pipe|too many (?:open|conn)|i/o (?:error|timeout)|deadline exceeded|undefined reference"
        r"|\bdeadlock detected)|BackOff\b|ErrImage",
        "read ECONNRESET", "connection accepted"),
    Cue("server_error", ERROR,
        r"(?:HTTP/[\d.]+\"?|(?i:status|status_?code|http)\"?[=:]?|\b(?:GET|POST|PUT|PATCH|DELETE) /\S* )"
        r" ?\"?5[0-2]\d(?:$|[\s,\"}])",
        '"GET /cart HTTP/1.1" 503 12', '"GET /cart HTTP/1.1" 200 503'),
    Cue("failed", WARNING, rf"(?i){_START}fail(?:ed|ures?|s|ing)?{_END}",
        "probe failed twice", "tests/failed.py"),
    Cue("error_word", WARNING, rf"(?i){_START}(?:errors?|errored|exception|err=\S+){_END}",
        "got an error from the peer", "lib/errors.js"),
    Cue("cannot", WARNING,
        r"(?i)\b(?:cannot|can't|could ?not|couldn't|unable to|not found|no such|does ?not exist"
        r"|not (?:allowed|permitted|defined|supported)|denied|refused|forbidden|unauthorized)\b",
        "could not open the lock", "notes found"),
    Cue("wrong", WARNING,
        rf"(?i){_START}(?:invalid|unexpected(?:ly)?|illegal|undefined|unresolved|missing|mismatch(?:ed)?"
        rf"|corrupt(?:ed)?|conflict|violations?|unhealthy|unavailable|unreachable|rejected){_END}",
        "unexpected token", "cache invalidation"),
    Cue("stopped", WARNING,
        rf"(?i){_START}(?:timed out|killed|abort(?:ed|ing)|terminated|crash(?:ed)?|exceeded|evicted){_END}",
        "the worker was killed", "skilled"),
    Cue("warning", WARNING, r"(?i:\bwarning:)|\wWarning: |(?:^|\s)Warning\s", "warning: unused", "-Wwarning"),
)  # fmt: skip

CONTEXT = (
    Cue("passed", ROUTINE,
        r"^\s*(?:✓|✔|√|ok\s|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|CONT|PAUSE)|\[ +(?:OK|RUN) +\])"
        r"|\b(?:PASSED|SKIPPED|XFAIL)\b|\.\.\. ?(?:ok|skipped|ignored)\b|\bPassed +\d|' (?:passed|started)",
        "test_fails_cleanly ... ok", "not ok 3"),
    Cue("frame", ROUTINE,
        r"^(?:\[\w+\])?\s*at \S.*(?:\)|:\d+|\])$|(?:^|\s)at [\w$/]+\.[\w.$/<>]+ ?\(|^\s*(?:from |# )?\S+:\d+:in [`']|^\s*#\d+ +(?:0x|/|\{main|\[internal)"
        r"|^\t\S+\.go:\d+|^[\w./-]+\.[\w.()*]+\(.*\)$|^\s+\d+: +(?:0x|<?\w+::)|^\s*\.\.\. \d+ (?:more|common)",
        "\tat shop.Cart.total(Cart.java:41)", "at noon"),
    Cue("python_frame", ROUTINE, r"File \"[^\"]+\", line \d+", '  File "a.py", line 3, in f', "File a.py"),
    Cue("library", ROUTINE,
        r"\bat (?:java|javax|jakarta|jdk|sun|com\.sun|scala|kotlinx?|junit|reactor|io\.netty|System|Microsoft"
        r"|org\.(?:junit|springframework|gradle|codehaus|hibernate|eclipse|apache\.(?:catalina|coyote|tomcat|maven)))\."
        r"|node_modules/|node:internal|\(internal/|/gems/|/vendor/|/go/src/(?:runtime|testing|net)/|/rustc/"
        r"|\d: +(?:std|core)::",
        "\tat java.lang.Thread.run(Thread.java:1)", "\tat shop.Cart.total(Cart.java:41)"),
    Cue("installed", ROUTINE, r"(?:site|dist)-packages/|/lib/python\d", "/lib/python3/x.py", "/app/x.py"),
    Cue("wrapper", ROUTINE, r", in (?:_*(?:wrap|inner|decorat)\w*|\w*reraise|__(?:call|exit|enter)__)$",
        'File "a.py", line 3, in wrapper', 'File "a.py", line 3, in charge'),
    Cue("location", ROUTINE, r"\w\.[a-zA-Z]\w{0,5}(?::\[?\d+|\(\d+[,)])|\bline \d+|^\s*\d+:\d+\s",
        "cart.go:12: want 3", "10.0.0.1:80"),
    Cue("comparison", ROUTINE,
        r"(?i)\b(?:expect(?:ed|ing|s)?|actual|received:|got:?|want(?:ed)?:?|but was|should|must)(?:$|[\s:(])",
        "expected 3, got 4", "forgotten"),
    Cue("diff", ROUTINE, r"^\s*[-+](?:$|[^-+])|^\s*(?:@@ |--- \S|\+\+\+ \S)", "-  total: 3", "a - b"),
    Cue("source", ROUTINE, r"^\s*(?:>? ?\d+ )?\s*\| |^[\s~]*\^[\s~^]*$|^\s*--> |^> {3}", " 12 | let x", "a | b"),
    Cue("numbered", ROUTINE, r"^\s*\d+[).] \S", "  1) adds two items", "1.5 s"),
    Cue("advice", ROUTINE, r"(?i)\b(?:please|did you mean|(?:help|hint|note):|try running|make sure)",
        "help: add a semicolon", "helper"),
    Cue("command", ROUTINE, r"^(?:\$|\++|>) \S|^##\[(?:group|command)", "$ make test", "5$ each"),
    Cue("chore", ROUTINE,
        r"(?i)^\W*(?:\w+\] )?(?:download|install|fetch|compil|build|collect|unpack|resolv|us|remov|copy|creat"
        r"|sett|select|prepar|check|extract|pull|upload|add|get)(?:ing|ed)?[ :]",
        "Downloading left-pad", "the download"),
    Cue("deprecation", ROUTINE, r"(?i)deprecat", "this call is deprecated", "precast"),
    Cue("progress", ROUTINE,
        r"(?i:ing|progress)\b.*\d ?%|\d%\s*[|\[]|[\]|] +[\d.]+ ?%|\[[=#>-][=#>.\s-]{4,}\]|█|━━|\d ?[kKM]i?B/s"
        r"|(?i:progress)\b.*\d/\d|⠋|⠙|⠹|⠸|⠼|⠴|⠦|⠧|⠇|⠏",
        "Receiving objects:  45% (9/20)", "disk is 91% full"),
)  # fmt: skip

# Where a structured record keeps what it has to say, often after much else.
MESSAGE_FIELD = Cue(
    "message_field", ROUTINE, r"\"(?:msg|message)\": ?\"|\smsg=", '{"pid":1,"msg":"up"}', "a message",
)  # fmt: skip

# Phrases that hold an alarming word and report no failure. They are taken out before matching.
HARMLESS = Cue(
    "harmless", ROUTINE,
    r"(?i)\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail(?:ed|ures?|ing)|warnings?|problems?)\b"
    r"|\b(?:err(?:ors?)?|fail(?:ed|ures?)?|exception|warnings?)\"?\s?[:=] ?"
    r"(?:(?:null|nil|none|false)(?:$|[,;})]|\s+\w+[=:]|\s*$)|0(?:$|[\s,;})])|<nil>|\"\"|\[\]|\{\})",
    '{"error": null}', "error: null pointer",
)  # fmt: skip

CUES = (*LEVELS, *FAILURES, *CONTEXT, HARMLESS)

# Every cue above ROUTINE holds one of these, in any case, so one quick scan finds the candidates.
GRAVE_WORDS = (
    r"fatal|crit|emerg|panic|segm?[ef]|core dump|out ?of ?mem|oom-?k|no space|unhandled|sig[sabi]"
    r"|sanitizer|bug: |data race|f\d{4} \d|\":? ?60\b"
)
ALARMING_WORDS = (
    r"err|fail|exception|warn|wrn|severe|trace|caused by|direct cause|goroutine |not ok|assert|exit"
    r"|non-zero|abort|\*\*\* |___ |problem|offense|econn|etimed|enoent|eacces|eperm|epipe|enospc"
    r"|enomem|emfile|eaddr|notfound|unreach|refused|reset|timed out|timeout|denied|no such|broken"
    r"|too many|exceeded|deadlock|backoff|not found|cannot|can't|could ?n|unable|not exist|not allow"
    r"|not permit|not defin|not supp|forbid|unauth|invalid|unexpect|illegal|undefined|unresolv"
    r"|missing|mismatch|corrupt|conflict|violation|unhealthy|unavail|rejected|killed|terminated"
    r"|crash|evicted|fault: |[ew]\d{4} \d|level\": ?[45]0|<\d\d?\d?>|priority\"|[ :=\"]5[0-2]\d[\s,\"}]"
    r"|\d\) \w|[\n ]e   |✗|✘|✖|✕|❌|×|●"
)
