"""What is particular to each runtime's dump, as data. A dump that fits no row is inferred.

The patterns match from the start of a line, except those of locks. For a new row to be tried, a
pattern in `dumps/hints.py` must match the start of its dump.
"""

from typing import NamedTuple

NEVER = "(?!)"


class Runtime(NamedTuple):
    """How a runtime or a debugger prints its threads.

    `header` may name these groups: `id`, which no two threads of one dump share; `name`; `state`;
    `count`, of threads with this stack; `minutes`, that it has waited; `backlog`, of messages;
    `cpu` and `elapsed`; and `current`, which marks the thread that crashed, if one did.
    """

    name: str
    header: str
    example: str  # one thread
    noun: str = "thread"
    is_scattered: bool = False  # whether other lines usually stand between its threads
    is_outermost_first: bool = False
    address: str = r"0x[\da-fA-F]+"  # what differs between equal stacks
    start: str = NEVER  # of each dump in a file
    state: str = NEVER  # a line below the header, whose group is a better state
    detail: str = NEVER  # a line of a thread that is no frame, even if unindented or after a blank
    noise: str = NEVER  # a line outside the threads that tells nothing
    crash: str = NEVER  # a line that says why the program died
    waits: str = NEVER  # for the `lock`, which may be of a `kind`
    holds: str = NEVER
    releases: str = NEVER  # a lock that is listed as held, but is given up during a wait
    owner: str = NEVER  # says which thread, by `name`, holds the `lock`


_JVM_LOCK = r" +(?:<|(?P<type>[\w.$]+)@)(?P<lock>\w+)(?:> \(a (?P<kind>[^)\n]+))?"
_JVM_STATES = "RUNNABLE|BLOCKED|TIMED_WAITING|WAITING"
_GO_CRASH = r"panic: |fatal error: |SIG(?:SEGV|ABRT|BUS|ILL|FPE): "

RUNTIMES = (
    Runtime(
        "JVM",
        r'"(?P<name>.{0,300}?)"(?= .{0,80}?(?:prio=|tid=|Id=|t@\d))'
        r"(?:(?=.*? cpu=(?P<cpu>\d+\.\d+)ms elapsed=(?P<elapsed>\d+\.\d+)s))?"
        r"(?:(?=.*?\b(?:tid=|Id=|t@)(?P<id>\w+)))?"
        r"(?:.*? (?P<state>runnable|sleeping|in Object\.wait\(\)|waiting on condition"
        rf"|waiting for monitor entry|{_JVM_STATES}))?.*",
        '"main" #1 prio=5 tid=0x01 nid=0x2 runnable\n\tat shop.Cart.add(Cart.java:7)',
        start="Full thread dump",
        state=r"\s*java\.lang\.Thread\.State: (\w+)",
        detail=r"\s*(?:Locked (?:ownable )?synchronizers|Number of locked|- |java\.lang\.Thread\.)",
        noise=r"Threads class SMR|_java_thread_list|0x\w{16}(?:,|$)|\}$|JNI global|=+$|\d+:$",
        waits=r"- +(?:waiting to (?:re-)?lock(?: in wait\(\))?|parking to wait for|blocked on"
        rf"|waiting on(?= +[\w.]+locks\.)){_JVM_LOCK}",
        holds=rf"-(?: +locked|(?= <| java\.util\.concurrent)){_JVM_LOCK}",
        releases=rf"- +waiting on{_JVM_LOCK}",
        owner=r"(?:ownable synchronizer |to lock <|for <|Sync@)(?P<lock>\w+)"
        r'(?:,.*\n *which is held|.* owned) by "(?P<name>[^"\n]*)"',
    ),
    Runtime(
        "JVM with virtual threads",
        rf'#(?P<id>\d+) "(?P<name>.{{0,300}})"(?: virtual)?(?: (?P<state>{_JVM_STATES}).*)? *$',
        '#21 "" virtual\n      java.base/java.lang.Thread.sleep(Thread.java:509)',
    ),
    Runtime(
        "Go",
        r"goroutine (?P<id>\d+) (?:gp=.{0,80}?)?\[(?P<state>[^,\]\n]+)"
        r"(?:, (?P<minutes>\d{1,9}) minutes)?.*\]:",
        "goroutine 7 [chan send, 12 minutes]:\nmain.add(0x1)\n\t/src/cart.go:7 +0x1d",
        noun="goroutine",
        start=r"goroutine .*\nruntime/pprof\.writeGoroutineStacks|SIGQUIT: |panic: ",
        detail=r"\.\.\..* frames elided",
        noise=r"[a-z]\w{1,5} +0x[\da-f]+$",
        crash=_GO_CRASH,
        waits=r"sync\.\(\*(?P<kind>(?:RW)?Mutex)\)\.(?:lockSlow|R?Lock)\((?P<lock>0x\w{6,})\)",
    ),
    Runtime(
        "Go profile",
        r"(?P<count>\d{1,9}) @(?: 0x[\da-f]+)+",
        "3 @ 0x43 0x44\n#\t0x43\tmain.add+0x24\t/src/cart.go:7",
        noun="goroutine",
        start="goroutine profile: ",
        detail="# labels: ",
    ),
    Runtime(
        "gdb",
        r'Thread (?P<id>[\d.]+) \((?:Thread|LWP|process) (?:[^"\n]*"(?P<name>[^"\n]*)")?.*\):',
        'Thread 2 (Thread 0x7f (LWP 9) "shop"):\n#0  0x01 in add (id=3) at cart.c:7',
        detail="No (?:locals|symbol table info)|Backtrace stopped",
        noise=r"\[(?:New |Thread debugging|Inferior )|Using host|\d+\t.*No such file|0x\w+ in ",
        crash=r"(?:Program|Thread .*) (?:terminated with|received) signal SIG(?!INT|TRAP|STOP)",
        waits=r"(?:pthread_mutex_lock|pthread_rwlock_\w+lock) \((?P<kind>\w+)=(?:\w+@entry=)?"
        r"(?P<lock>0x\w+)",
    ),
    Runtime(
        "lldb",
        r"(?:(?P<current>\*)| ) thread #(?P<id>\d+)(?:.*?name = '(?P<name>[^'\n]*)')?.*",
        "* thread #1, name = 'shop'\n  * frame #0: 0x01 shop`add(id=3) at cart.c:7:3",
        crash=r"\* thread #.*stop reason = (?:EXC_BAD|signal SIG(?!STOP|INT))",
    ),
    Runtime(
        "py-spy",
        r"Thread (?P<id>\w+) \((?:idle|(?P<state>active))(?:\+gil)?\)(?:: \"(?P<name>.*)\")?",
        'Thread 9 (active+gil): "MainThread"\n    add (shop/cart.py:7)',
        start=r"Process \d+: ",
    ),
    Runtime(
        "faulthandler",
        r"(?:(?P<current>Current t)|T)hread (?P<id>0x\w+) (?:\[(?P<name>.*)\] )?\(most recent .*",
        'Thread 0x7f (most recent call first):\n  File "/srv/cart.py", line 7 in add',
        start=r"Timeout \(",
        crash="Fatal Python error|Windows fatal exception",
    ),
    Runtime(
        "Linux",
        r"(?:task:)?(?P<name>\S{1,40}(?: \S{1,15})??) +(?:state:)?(?P<state>[DRSIT]) +"
        r"(?:running task +)?(?:stack: *\d+ +pid: *\d+.*|(?:\w{16} +)?\d+ +\d+ +\d+ 0x\w+)",
        "task:shop  state:D stack:0  pid:9  ppid:1\nCall Trace:\n vfs_read+0x9d/0x1a0",
        noun="task",
        is_scattered=True,
        start="sysrq: Show",
        detail=r"Call Trace:|Workqueue: |RIP: |Code: |R\w\w: |\s*</?(?:TASK|IRQ)>|\s*\? ",
        noise=r'"echo 0 > /proc',
    ),
    Runtime(
        ".NET",
        r"(?:OS Thread Id: |Thread \()(?P<id>0x\w+)(?:\):| \(\d+\))? *$",
        "Thread (0x1A):\n  [Native Frames]\n  Shop!Shop.Cart.Add(int32)",
        detail=r"[\dA-F]{16} |\s+Child SP",
    ),
    Runtime(
        "Erlang",
        r"=proc:(?P<id><[\d.]+>)(?=\nState: (?P<state>\w+)\n(?:Name: (?P<name>.*)\n)?"
        r"(?:(?:[^=\n].*\n){0,8}?Message queue length: (?P<backlog>\d{1,15}))?)",
        "=proc:<0.9.0>\nState: Waiting\nProgram counter: 0x01 (gen_server:loop/7 + 360)",
        noun="process",
        start="=erl_crash_dump",
        detail="[^=]",
        noise="(?!Slogan: |System version: |(?:total|processes|binary|ets|atom): )",
        crash="Slogan: ",
    ),
    Runtime(
        "PHP-FPM",
        r"\[.{15,30}\] +\[pool (?P<name>.{1,99})\] pid \d+",
        "[04-Mar-2031 10:00:00]  [pool www] pid 9\n[0x7f01] add() /srv/Cart.php:7",
        noun="slow request",
        detail="script_filename = ",
    ),
    Runtime(
        "bpftrace",
        r"@\w*\[(?:(?P<name>.{1,40}), )?(?=\n(?:(?: .*)?\n){1,256}+.*\]: (?P<count>\d{1,18}))",
        "@[\n    vfs_read+157\n]: 12",
        noun="sample",
        detail=r".*\]: \d+$|, ",
    ),
    Runtime(
        "perf",
        r" *(?P<name>\S.{0,30}?) +-?\d+(?:/\d+)? +(?:\[\d+\] +)?\d+\.\d+: +(?:\d+ +)?[\w:./=,-]+:",
        "shop 9 [001] 15.098: 250000 cpu-clock:\n\t    11ff add+0x28 (/srv/shop)",
        noun="sample",
        address=r"0x[\da-f]+|(?<=\t) *[\da-f]+\b",
        noise="#",
    ),
)
