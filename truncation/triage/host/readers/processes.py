"""Reads the tables of `ps` and `top`, and the files that processes hold open."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile, shortened
from truncation.triage.host.facts import DeletedFile, Fact, OpenFiles, Process, ProcessTable
from truncation.triage.host.readers.values import COUNT, matches, numbered, read_size

_SYNONYMS = {"S": "STAT", "RES": "RSS", "TT": "TTY", "CMD": "COMMAND", "LWP": "TID", "SPID": "TID"}
_UNDERSTOOD = {"PPID", "STAT", "TTY", "%CPU", "RSS", "IO", "WAKEUPS", "WCHAN"}
_MAX_NAME_CHARS = 40
_BLOCK_BYTES = 512
_LINK = r"(/proc/(\d{1,9})/fd/\d+)"
_LSOF_ROW = (
    r"(\S+) +(\d{1,9}) .{1,80}? \d+[rwu]\S? +REG +(\S+) +(\d{1,20}) +(?:\d+ +)?(\d+) "
    r"(/(?!memfd:|dev/zero|SYSV).*) \(deleted\)$"
)


def read_process_table(file: EvidenceFile) -> Iterator[Fact]:
    """Reads any table of processes by its header. Of several, as `top` prints, the last counts."""
    table, columns, rows = None, list[str](), dict[int, Process]()
    for number, line in numbered(file):
        if "PID" in line and (header := _header(line)):
            columns, rows = header, {}
            table = file.quote(number), len(_UNDERSTOOD.intersection(columns))
        elif columns and (process := _process(file, number, line, columns)):
            rows.setdefault(process.pid, process)  # the others are its threads
    if table and rows:
        yield ProcessTable(table[0], list(rows.values()), table[1])


def _header(line: str) -> list[str]:
    columns = [_SYNONYMS.get(word, word) for word in line.split()]
    is_header = "PID" in columns and columns[-1] == "COMMAND" and line.isupper()
    return columns if is_header else []


def _process(file: EvidenceFile, number: int, line: str, columns: list[str]) -> Process | None:
    cells = line.split(None, len(columns) - 1)
    # A cell may name itself, as in `cpu=98%`, so that its row can be quoted alone.
    cells[:-1] = (cell.rpartition("=")[2] for cell in cells[:-1])
    row = dict(zip(columns, cells, strict=False))
    if len(row) < len(set(columns)) or not re.fullmatch(r"[0-9]{1,9}", row["PID"]):
        return None

    def value(column: str, unit: float = 1) -> float | None:
        return read_size(row[column].rstrip("%/s"), unit) if column in row else None

    parent = value("PPID")
    return Process(
        file.quote(number),
        int(row["PID"]),
        _name(row["COMMAND"]),
        (row.get("STAT") or ("Z" if line.endswith("<defunct>") else "?"))[0],
        None if parent is None else int(parent),
        row.get("TTY") not in ("?", "??", "-"),
        (value("%CPU") or 0) / 100,
        value("RSS", 1024) or 0,
        value("IO") or 0,
        value("WAKEUPS"),
        row.get("WCHAN", "").strip("-?0"),
    )


def _name(command: str) -> str:
    """Returns the program of a command line, which may be drawn in a tree."""
    word = (command.lstrip("\\_|`- ").split() or ["?"])[0]
    is_path = word.startswith(("/", "."))
    name = word.rpartition("/")[2] if is_path else word.partition("/")[0]
    return shortened(name.strip("[]{}():") or "?", _MAX_NAME_CHARS)


def read_open_files(file: EvidenceFile) -> Iterator[Fact]:
    for number, found in matches(file, rf"pid=({COUNT}) open_files=({COUNT}) limit=({COUNT})$"):
        yield OpenFiles(file.quote(number), int(found[1]), int(found[2]), int(found[3]))


def read_deleted_files(file: EvidenceFile) -> Iterator[Fact]:
    """Reads `lsof`, and the links under /proc with their sizes."""
    for number, _ in matches(file, r"Deleted files that are open:|COMMAND +PID .* NODE NAME"):
        yield Fact(file.quote(number))
    if b"(deleted)" not in file.data:
        return
    for number, found in matches(file, rf"(?=.*\(deleted\)$){_LSOF_ROW}"):
        name, pid, device, size, inode, path = found.groups()
        line = file.quote(number)
        yield DeletedFile(line, int(pid), _name(name), path, int(size), f"{device}:{inode}", line)
    links = {found[1]: (n, found[3]) for n, found in matches(file, rf"{_LINK} -> (.*) \(deleted\)")}
    for number, found in matches(file, rf"{_LINK} inode=(\S+) blocks=({COUNT})"):
        if link := links.get(found[1]):
            size, size_line = int(found[4]) * _BLOCK_BYTES, file.quote(number)
            yield DeletedFile(
                file.quote(link[0]), int(found[2]), "", link[1], size, found[3], size_line
            )
