"""Reads one line of a stack, in any language, and says whose code it is."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

MAX_FRAME_CHARS = 2_000  # of a line that is read
_MAX_SHOWN_CHARS = 170


class Origin(IntEnum):
    """Whose code a frame is. The higher, the more it tells."""

    RUNTIME = 0
    LIBRARY = 1
    APPLICATION = 2


class StackFrame(NamedTuple):
    function: str
    place: str  # a file and line, or a shared library
    text: str  # as a digest shows it
    origin: Origin

    def __str__(self) -> str:
        place = "" if self.place in _NO_PLACE else "/".join(self.place.split("/")[-2:])
        return _shortened(f"{self.function} ({place})" if place else self.function)


_ADDRESS = r"(?:0x)?[\da-fA-F]+"
_OFFSET = r"(?: ?\+ ?(?:0x[\da-f]+(?:/0x[\da-f]+)?|\d+))"
_SOURCE = r"[^\s()\[\]]+\.\w+:\d+"

# Each form, with an example and the function in it. The first that matches a whole line wins.
FORMS = {
    r"\w*\s*at (?:[\w.@-]*/+(?=[a-z]\w*\.))?(?P<function>[^\s(]+)\((?:\S+/)?(?P<place>[^()]*)\)"
    r"(?: ~?\[.*)?": ("\tat shop.Cart.add(Cart.java:7)", "shop.Cart.add"),
    r"\s*at (?P<function>[^(]+)\(.*\) in (?P<place>.+)": (
        "   at Shop.Cart.Add(Int32 id) in /src/Cart.cs:line 7",
        "Shop.Cart.Add",
    ),
    r"\s*at (?P<function>[^(]+) \((?P<place>.*)\)": ("    at Cart.add (cart.js:7:3)", "Cart.add"),
    r'\s*(?:\(\w+\) )?File:? "(?P<place>.+", line \d+),? in (?P<function>.+)': (
        '  File "/srv/cart.py", line 7 in add',
        "add",
    ),
    rf"#\t{_ADDRESS}\t(?P<function>\S+?){_OFFSET}?\t+(?P<place>\S+)": (
        "#\t0x4c1\tmain.(*Cart).Add+0x24\t/src/cart.go:7",
        "main.(*Cart).Add",
    ),
    rf"[\s*]*frame #\d+: (?:{_ADDRESS} )?(?:\S+`)?(?P<function>[^(]+?)(?:\(.*\).*?)?{_OFFSET}?"
    r"(?: at (?P<place>\S+).*)?": ("    frame #1: 0x01 shop`add(id=3) at cart.c:7:3", "add"),
    r"\s*(?:#|(?=\d+ +0x\w+ in ))\d+ +"
    r"(?:\[?0x[\da-f]+\]? +(?:in )?)?(?P<function>\S.*?)(?: \(.*\))?"
    r"(?: (?:at|from) (?P<place>\S+))?": ("#1  0x01 in add (id=3) at cart.c:7", "add"),
    r"created by (?P<function>\S+)(?: in goroutine \d+)?": (
        "created by main.serve in goroutine 1",
        "main.serve",
    ),
    r"(?P<function>panic|[\w./%-]+\.(?:\(\*?[^\s()]+\)\.)?[^\s()]+)"
    r"\((?:[{}?, ._]|0x[\da-f]+)*+\)": ("main.(*Cart).Add(0xc01, {0x2, 0x3})", "main.(*Cart).Add"),
    rf"\s+{_ADDRESS} (?P<function>\S.*?){_OFFSET}? \((?P<place>[/\[].*|inlined)\)": (
        "\t    11ff add+0x28 (/srv/shop)",
        "add",
    ),
    r"\s*(?:\[<\w+>\] )?(?P<function>[\w.]+)\+(?:0x[\da-f]+/0x[\da-f]+|\d+)"
    r"(?: \[(?P<place>\w+).*)?": (
        " nfs_wait_on_request+0x2f/0x40 [nfs]",
        "nfs_wait_on_request",
    ),
    r"\s*(?:from )?(?P<place>\S+:\d+):in [`'](?P<function>.+)'": (
        "\t/srv/cart.rb:7:in 'Cart#add'",
        "Cart#add",
    ),
    r"\s+\d+: +(?:0x[\da-f]+ - )?(?P<function>[^\s\d].*?)(?:::h[\da-f]{16})?": (
        "   3: shop::cart::add::h0123456789abcdef",
        "shop::cart::add",
    ),
    r"(?:[\da-fA-F]{8,16} +){2}(?P<function>[^(]+?)(?:\(.*\))?(?: \[(?P<place>.+ @ \d+)\])?": (
        "00007FFC5A1B 00007F3B1C2D Shop.Cart.Add(Int32) [/src/Cart.cs @ 7]",
        "Shop.Cart.Add",
    ),
    r"\s+(?P<place>[\w.]+)!(?P<function>[^\s(]+)(?:\(.*\))?": (
        "  Shop!Shop.Cart.Add(int32)",
        "Shop.Cart.Add",
    ),
    rf"(?:Program counter|CP): {_ADDRESS} \((?P<function>\S+)(?: \+ \d+)?\)": (
        "Program counter: 0x01 (gen_server:loop/7 + 360)",
        "gen_server:loop/7",
    ),
    r"\[0x[\da-f]+\] (?P<function>\S+)\(\) (?P<place>.+)": (
        "[0x7f01] add() /srv/Cart.php:7",
        "add",
    ),
    r"\s+(?P<place>\[C\]|\S+:\d+): in (?:\w+ ['<])?(?P<function>[^'>]+)['>]?": (
        "\t/srv/cart.lua:7: in function 'add'",
        "add",
    ),
    r"\s+(?:\S+/)?(?P<function>[a-z][\w.$<>]+)\((?P<place>[\w$]+\.\w+:\d+|Native Method)\)": (
        "      java.base/java.lang.Thread.sleep(Native Method)",
        "java.lang.Thread.sleep",
    ),
    # What frames of any other language have: a name, with a source line or an address.
    rf"\s+(?P<function>[^\s-].*?) ?[(\[](?P<place>{_SOURCE}|\S+\.so[.\d]*)[:\d]*[)\]]": (
        "    add (shop/cart.py:7)",
        "add",
    ),
    rf"\s*\d+ +(?P<place>\S+)\s+0x[\da-f]+ +(?P<function>[^\s(].*?){_OFFSET}?"
    r"(?: \(\S+:\d+\))?": (
        "2   shop   0x01 add + 24",
        "add",
    ),
}
_FORMS = [re.compile(form).fullmatch for form in FORMS]
# Go and Rust give a frame's place on the next line.
_PLACE_LINE = re.compile(rf"\s+(?:at )?({_SOURCE}|_cgo\S+|\?:\d+)(?::\d+)?(?: [+f].*)?").fullmatch
_CODE = re.compile(
    r'\w\.[A-Za-z]\w{0,5}(?::|"?,? line |\()\d|\w ?\+ ?0x|\w\(Native Method\)|^\s+\S+\(\)$'
    r"|^[\s#]*\d{0,3}\s+\[?(?:0x[\da-f]+|[\da-f`]{7,})\]? +\S"
)
_NUMBERING = re.compile(
    r"^[^\w<(\[]*(?:\[?\d+\W+)?(?:0x0\s)*(?:at |in )?|\([\da-fx, ]*\)|\+ ?\w+$|0x\w+"
)
NATIVE = "Native Method"
_NO_PLACE = (NATIVE, "Unknown Source", "[unknown]", "inlined", "0x0")

_GO_PACKAGES = (
    "runtime|internal|sync|syscall|os|io|net|bufio|time|context|crypto|database|encoding|reflect"
    "|testing|compress|strings|bytes|fmt|log|regexp|sort|vendor"
)
_PYTHON_MODULES = (
    "threading|queue|selectors|socket|socketserver|ssl|subprocess|runpy"
    r"|(?:concurrent/futures|asyncio|multiprocessing|http|logging)/\w+"
)
# Patterns of a frame's function, and of its place.
_ORIGINS = {
    Origin.RUNTIME: (
        rf"(?:javax?|jdk|sun|com\.sun|kotlin|scala|System|Interop)[.+/]|(?:{_GO_PACKAGES})[./]|panic$"
        r"|<?(?:std|core|alloc)::|_*(?:GI_|libc_|pthread_|lll_|futex|psynch)|_start$|_*clone3?$"
        r"|start_thread|\?\?|\[|.*(?:\$\$Lambda|@GLIBC)|(?:gen_\w+|proc_lib|erlang|prim_\w+):"
        r"|_*(?:clock_)?(?:nano|u)?sleep$|(?:epoll_p?wait|p?poll|p?select|syscall)$|(?:Thread|Kernel|IO|Queue|Mutex)[#:.]"
        r"|_*(?:io_)?schedule|"
        r"rwsem_|_?lwp_|_*cond_(?:timed)?wait|_*mutex_lock|do_futex|entry_SYSCALL|do_syscall|__x64_sys|ret_from_fork|kthread$|_?Py[A-Z_]",
        rf"^(?:{_PYTHON_MODULES})\.py|/lib/python[\d.]+/(?!\w+-packages)|^node:|^\[C|/lib/ruby/\d"
        r"|^<(?!string>|stdin>)"
        r"|\b(?:nptl|sysdeps|rustc)/|\blib(?:c|pthread|stdc\+\+|system_\w+)[.-]|kernel\.kallsyms",
    ),
    Origin.LIBRARY: (
        r"org\.(?:apache|eclipse|springframework|hibernate|postgresql|jboss|glassfish|xnio|quartz)"
        r"|io\.(?:netty|grpc|undertow)|com\.(?:zaxxer|mysql|google|fasterxml|mongodb|rabbitmq)\."
        r"|(?:jakarta|oracle|reactor|akka|okhttp3|okio|redis|ch\.qos|kotlinx|Microsoft|Npgsql)\."
        r"|(?:google\.)?golang\.org/|k8s\.io/(?:client-go|apimachinery)|<?(?:tokio|boost)::",
        r"-packages/|/gems/|node_modules/|/pkg/mod/|/vendor/|\.cargo/",
    ),
}
_ORIGIN_TESTS = [
    (origin, re.compile(function).match, re.compile(place).search)
    for origin, (function, place) in _ORIGINS.items()
]


@lru_cache(1 << 15)
def read_frame(line: str) -> StackFrame | None:
    """Returns the frame in a line, or None if it has no known form."""
    line = line[:MAX_FRAME_CHARS].rstrip()
    if not (found := next(filter(None, (form(line) for form in _FORMS)), None)):
        return None
    place = (found.groupdict().get("place") or "").replace('", line ', ":")
    frame = new_frame(found["function"], place)
    is_terse = "0x" not in line and len(line) < _MAX_SHOWN_CHARS and line[0] != "#"
    return frame._replace(text=_shortened(line.strip())) if is_terse else frame


def looks_like_frame(line: str) -> bool:
    """Whether it has a known form, or else a source line or an offset into a function."""
    return bool(_CODE.search(line[:MAX_FRAME_CHARS]) or read_frame(line))


def unknown_frame(line: str) -> StackFrame:
    """Returns a frame for a line that is one only by where it stands."""
    line = line[:MAX_FRAME_CHARS]
    place = re.search(rf"(?:,?(?: called)? (?:at|@) )?(?<![^\s(\[])({_SOURCE})[:\d]*", line)
    before, after = (line[: place.start()], line[place.end() :]) if place else (line, "")
    function = _NUMBERING.sub("", before).strip() or _NUMBERING.sub("", after).strip()
    frame = new_frame(function or line.strip(), place[1] if place else "")
    return frame if "0x" in line else frame._replace(text=_shortened(line.strip()))


def with_place(frame: StackFrame, line: str) -> StackFrame | None:
    """Returns the frame with its place, if that is what the next line holds."""
    if frame.place or not (found := _PLACE_LINE(line[:MAX_FRAME_CHARS].rstrip())):
        return None
    placed = new_frame(frame.function, found[1])
    is_creator = frame.text.startswith("created by ")
    return placed._replace(text=f"created by {placed.text}") if is_creator else placed


def new_frame(function: str, place: str = "") -> StackFrame:
    origins = (one for one, named, placed in _ORIGIN_TESTS if named(function) or placed(place))
    frame = StackFrame(function, place, "", next(origins, Origin.APPLICATION))
    return frame._replace(text=str(frame))


def _shortened(text: str) -> str:
    half = _MAX_SHOWN_CHARS // 2
    return text if len(text) <= _MAX_SHOWN_CHARS else f"{text[:half]}[…]{text[-half:]}"
