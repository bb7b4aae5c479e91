"""The patterns by which an output's start shows that it may be a dump.

They run on every output, and a match holds it in memory. So each choice starts with a literal,
which lets the search skip ahead, and none matches the trace of an error in an ordinary log.
"""

GOROUTINE = rb"goroutine \d+ (?:gp=|\[(?!running)(?=.*\]))"  # other than the one that panicked
_AFTER_ANY_PREFIX = (
    GOROUTINE,
    rb'" (?:#\d+ (?:\[\d+\] )?)?(?:daemon )?(?:prio=\d+ |Id=\d+ |- Thread t@)',  # JVM
    rb":(?:(?<=state:)[DRS] +(?:running|stack:)|(?<=INFO:) task .{1,60} blocked for)",  # Linux
    rb";[^\s;][^\n;]{0,300}+(?<=\d)\n[^\s;][^\n;]{0,300}+;\S.* \d++\n",  # collapsed stacks
)
_HEADER = rb"[^\s\d\[{][^\d\n]{0,99}+\d.*+\n"
_AT_LINE_START = (
    rb'\d++ @ 0x|#\d++ "|Slogan: ',  # Go's profile, jcmd, Erlang
    rb"\[(?:<0>|0x\w++)\] |@\w*+\[.{0,40}\n ",  # /proc, PHP-FPM, bpftrace
    rb"\t ++[\da-f]++ \S.*\)\n| *+\S{1,16} ++\d++ ++(?:\[\d+\] ++)?\d++\.\d{6}: ",  # perf
    rb"[-=* ]{0,9}+(?:OS )?(?:[Tt]hread|TID)[ #:(]{1,3}(?:Id: |TID-|\d)",
    # Of any other kind: two frames with addresses; a thread's number above a line of code; or
    # three blocks in a row that start with the same frame.
    rb"(?:[ \t#]++(?:\d{1,3} ++)?\[?(?:0x)?[\da-f]{7,16}+\]? [A-Za-z_].*+\n){2}",
    rb"(?:0x[\da-f]{12,16}+\s++[A-Za-z_].*+\n){2}",
    rb"(?!goroutine|Exception)"
    rb"[^\w\n]{0,9}+(?:\w{1,12}+[ :<]{1,3}+){0,2}?"
    rb"\w{0,3}?(?i:thread|task|fiber|[cg]oroutine|worker|isolate)"
    rb'.{0,40}?\d.*+\n(?:.++\n){0,4}?.{0,200}?(?:\w\.\w{1,5}(?::|", line )\d|\+0x)',
    rb"%s([ \t]++[^\n(:+]*+.++\n)(?:(?:[ \t].*+\n)++\n?%s\1){2}" % (_HEADER, _HEADER),
)
STACKS = rb"%s|\n(?:%s)" % (b"|".join(_AFTER_ANY_PREFIX), b"|".join(_AT_LINE_START))

SLOW_QUERIES = (
    rb"# Query_time: "  # MySQL
    rb"|:(?<=duration:) [\d.]+ ms  \w"  # PostgreSQL
    rb'|"Slow query", ?"attr"|\[conn\d+\] [a-z]++ \w++\.[\w.$]++ \w++:'  # MongoDB
    rb"|\n(?: +3\) \(integer\) \d+\n +4\) |\d{10}\n\d+\n[A-Za-z])"  # Redis
)

TRACES = (
    rb'"(?:(?:scopeSpans|instrumentationLibrarySpans|localEndpoint|refType)" ?:'
    rb'|operationName" ?: ?"[^"]*",\s*"(?:references|startTime|flags|duration|processID)")'
)

MAX_BYTES = 256_000_000
