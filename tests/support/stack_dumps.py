"""Made-up dumps of threads, as each runtime writes them.

Every writer takes the same threads, so that one test holds for all runtimes.
"""

import random
from typing import NamedTuple


class Thread(NamedTuple):
    name: str
    doing: str  # idle, locking, reading or running
    functions: tuple[str, ...]  # the application's, innermost first
    waits: str = ""
    holds: str = ""


def pool(name, count, doing, *functions, **locks):
    return [Thread(f"{name}-{n}", doing, functions, **locks) for n in range(count)]


def shuffled(threads, seed=0):
    return random.Random(seed).sample(threads, len(threads))


def healthy(scale=1):
    busy = pool("report", 1, "running", "render", "export", "dispatch", "serve")
    return shuffled(pool("worker", 150 * scale, "idle", "work") + busy)


def contended(scale=1):
    """60 wait for the cache's lock, while its holder reads from a socket."""
    path = "dispatch", "route", "serve"
    waiters = pool("http", 60 * scale, "locking", "lookup", *path, waits="c0ffee01")
    holder = pool("refresher", 1, "reading", "fetch", "lookup", *path, holds="c0ffee01")
    return shuffled(healthy(scale) + waiters + holder)


def _place(function, suffix):
    return f"{function}.{suffix}:{len(function) * 7}"


def jstack(threads, first_id=1):
    tops = {
        "idle": ("WAITING (parking)", "jdk.internal.misc.Unsafe.park"),
        "locking": ("BLOCKED (on object monitor)", ""),
        "reading": ("RUNNABLE", "java.net.SocketInputStream.socketRead0"),
        "running": ("RUNNABLE", ""),
    }
    text = "Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6 mixed mode):\n\n"
    for n, thread in enumerate(threads, first_id):
        state, native = tops[thread.doing]
        text += f'"{thread.name}" #{n} prio=5 os_prio=0 tid=0x{n:016x} nid=0x{n:x} runnable\n'
        text += f"   java.lang.Thread.State: {state}\n"
        text += f"\tat {native}(Native Method)\n" if native else ""
        for depth, function in enumerate(thread.functions):
            text += f"\tat shop.App.{function}({_place(function, 'java')})\n"
            for verb, lock in ("waiting to lock", thread.waits), ("locked", thread.holds):
                text += f"\t- {verb} <0x{lock}> (a shop.Cache)\n" if lock and not depth else ""
        text += "\tat java.lang.Thread.run(Thread.java:840)\n\n"
    return text


def goroutines(threads):
    tops = {
        "idle": ("chan receive", []),
        "locking": (
            "sync.Mutex.Lock, 12 minutes",
            ["sync.(*Mutex).lockSlow", "sync.(*Mutex).Lock"],
        ),
        "reading": ("IO wait", ["internal/poll.runtime_pollWait", "net.(*conn).Read"]),
        "running": ("running", []),
    }
    blocks = []
    for n, thread in enumerate(threads, 1):
        state, runtime = tops[thread.doing]
        rows = [f"goroutine {n} [{state}]:"]
        for function in runtime:
            rows += [f"{function}(0x{thread.waits or 1})", "\t/usr/local/go/src/x.go:9 +0x1d"]
        for function in thread.functions:
            rows += [f"main.{function}(0x{n:x}, {{0x2, 0x3}})", f"\t/src/{_place(function, 'go')}"]
        rows += ["created by main.main in goroutine 1", "\t/src/main.go:30 +0x4f\n\n"]
        blocks.append("\n".join(rows))
    return "".join(blocks)


_C_TOPS = {
    "idle": ["futex_wait", "pthread_cond_wait"],
    "locking": ["__lll_lock_wait", "pthread_mutex_lock"],
    "reading": ["__libc_recv"],
    "running": [],
}


def _writer(header, frame, suffix, tops=None, end="\n", library="libc"):
    def write(threads):
        text = ""
        for n, thread in enumerate(threads, 1):
            text += header.format(n=n, name=thread.name) + "\n"
            for depth, function in enumerate([*(tops or _C_TOPS)[thread.doing], *thread.functions]):
                stem = function if function in thread.functions else library
                file, line = _place(stem, suffix).split(":")
                text += frame.format(d=depth, f=function, file=file, line=line, n=n) + "\n"
            text += end
        return text

    return write


def _tops(idle, locking, reading):
    return {"idle": [idle], "locking": [locking], "reading": [reading], "running": []}


_PYTHON_TOPS = _tops("wait", "acquire", "recv_into")
_DOTNET_TOPS = _tops("System.Monitor.Wait", "System.Monitor.Enter", "System.Socket.Read")

WRITERS = {
    "jstack": jstack,
    "go": goroutines,
    "gdb": _writer(
        'Thread {n} (Thread 0x7f{n:04x} (LWP {n}) "{name}"):',
        "#{d}  0x0000{n:04x} in {f} (id={n}) at {file}:{line}",
        "c",
    ),
    "eu-stack": _writer("TID {n}:", "#{d}  0x00007f{n:04x} {f}", "c", end=""),
    "lldb": _writer(
        "  thread #{n}, name = '{name}'",
        "    frame #{d}: 0x00{n:04x} shop`{f}(id={n}) at {file}:{line}:3",
        "c",
        end="",
    ),
    "py-spy": _writer(
        'Thread {n} (idle): "{name}"',
        "    {f} ({file}:{line})",
        "py",
        _PYTHON_TOPS,
        "",
        "threading",
    ),
    "faulthandler": _writer(
        "Thread 0x7f{n:04x} (most recent call first):",
        '  File "/srv/{file}", line {line} in {f}',
        "py",
        _PYTHON_TOPS,
        library="lib/python3.12/threading",
    ),
    "dotnet-stack": _writer("Thread (0x{n:X}):", "  Shop!{f}(int32)", "cs", _DOTNET_TOPS),
    "ruby": _writer(
        "Thread TID-{n} name={name}",
        "\t/srv/{file}:{line}:in '{f}'",
        "rb",
        _tops("Thread::Queue#pop", "Thread::Mutex#synchronize", "IO#read"),
    ),
    "rust": _writer(
        "thread {n} '{name}':",
        "   {d}: {f}::h0123456789abcdef\n             at ./src/{file}:{line}:5",
        "rs",
        _tops("std::thread::park", "std::sync::Mutex::lock_contended", "std::io::read"),
    ),
    "jcmd Thread.dump_to_file": _writer(
        '#{n} "{name}" virtual',
        "      app//{f}({file}:{line})",
        "java",
        _tops("java.util.Queue.take", "java.util.Lock.lock", "java.net.Socket.read"),
    ),
    "crash": _writer(
        'PID: {n}  TASK: ffff{n:08x}  COMMAND: "{name}"', " #{d} [ffff{n:08x}] {f}", "c"
    ),
    "delve": _writer(
        "  Goroutine {n} - User: main.go:1 (0x4a1b2c)",
        "\t{d}  0x0000{n:04x} in {f}\n\t   at /src/{file}:{line}",
        "go",
        end="",
    ),
    "no runtime at all": _writer("strand/{n} <{name}>", "  -> {f} @ {file}:{line}", "zz"),
}


def perf_script(weights, seed=0):
    """`weights` gives each stack, innermost first, its number of samples."""
    stacks = shuffled([stack for stack, count in weights.items() for _ in range(count)], seed)
    return "".join(
        f"shop {40 + n % 3} [00{n % 4}] {100 + n / 1000:.6f}: 250000 cpu-clock:\n"
        + "".join(f"\t    {n % 4096:x} {name}+0x{n % 64:x} (/srv/shop)\n" for name in stack)
        + "\n"
        for n, stack in enumerate(stacks)
    )


def collapsed(weights):
    return "".join(f"{';'.join(reversed(stack))} {count}\n" for stack, count in weights.items())
