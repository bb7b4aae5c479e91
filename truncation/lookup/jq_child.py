"""The child process in which a jq filter runs, since libjq cannot be interrupted.

In: one line of JSON with the request, then the output's lines. Out: lines that each start with a
tag: `LINE RESULT` (LINE is 0 for a whole document), `# NOTE` or `! ERROR`.
"""

import json
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from truncation.child_process import limit_own_cpu

# After a definition, `import` and `include` are syntax errors. The rest is shadowed.
_SANDBOX = (
    'def modulemeta: error("modules are not available"); def get_search_list: [];'
    "def get_jq_origin: null; def get_prog_origin: null; def input_filename: null;"
    "def env: {}; {} as $ENV | "
)
_GATHERED = ". as $__all | def inputs: $__all[]; null | "
_OPENS_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"]|$|-?[\d.]+\s*(?:,|$|\]\s*$)))')
_HELP = 'Use a jq filter such as .items[] | select(.state != "ok") | .name'

_NumberedLine = tuple[int, str]


def serve_jq() -> None:
    """Reads one request and its lines from stdin, and writes the answer to stdout."""
    request = json.loads(sys.stdin.buffer.readline())
    os.environ.clear()
    os.environ["HOME"] = os.devnull  # or libjq would find the real one, and load its .jq
    limit_own_cpu(request["seconds"])
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="\n", closefd=False) as out:
        for message in _answer(request["filter"], _numbered(sys.stdin.buffer)):
            out.write(message + "\n")


def _numbered(stream: Iterable[bytes]) -> Iterator[_NumberedLine]:
    """Numbers the lines. One that starts with NUL, as no cleaned text does, sets the number."""
    number = 1
    for line in stream:
        if line.startswith(b"\0"):
            number = int(line[1:])
        else:
            yield number, line.decode(errors="replace")
            number += 1


def _answer(source: str, lines: Iterator[_NumberedLine]) -> Iterator[str]:
    import jq

    from truncation.structured import Unstructured

    gathers = re.search(r'(?<![\w.$"])inputs\b(?!\s*:)', source) is not None
    try:
        program = jq.compile(f"{_SANDBOX}{_GATHERED if gathers else ''}(\n{source}\n) | tojson")
    except ValueError as error:
        yield f"! Bad jq filter ({_cause(error)}). {_HELP}"
        return
    skipped: list[int] = []
    documents = _documents(lines, skipped)
    try:
        first = next(documents, None)
    except Unstructured as reason:
        yield f"! jq cannot read this output: {reason}. Use grep or a range of lines instead."
        return
    if first is None:
        yield "! These lines hold no JSON. Use grep or a range of lines instead."
        return
    documents = chain([first], documents)
    if gathers:
        whole = "\n".join(text for _, text in documents)
        yield from _results([(0, program.input_text(whole, slurp=True))])
    else:
        yield from _results((number, program.input_text(text)) for number, text in documents)
    if skipped:
        yield f"# Lines that are not JSON were skipped: {len(skipped):,}, from line {skipped[0]}."


def _documents(source: Iterator[_NumberedLine], skipped: list[int]) -> Iterator[_NumberedLine]:
    """Yields each JSON line, or each document of several lines, past any warnings among them."""
    in_records = False
    ahead: deque[_NumberedLine] = deque()  # read from `source`, and not yet taken
    lines = iter(lambda: ahead.popleft() if ahead else next(source, None), None)
    for number, line in lines:
        if line.startswith("apiVersion: ") and not in_records:
            yield from _from_yaml(chain([(number, line)], lines))
        elif _is_json(line):
            in_records = True
            yield number, line
        elif _OPENS_JSON.match(line) and (not in_records or line.strip() in ("{", "[")):
            ahead += islice(source, 2 - len(ahead))
            # In one document, a comma or a bracket would follow a whole value.
            if ahead and all(_is_json(text) for _, text in ahead):
                skipped.append(number)
                in_records = True
            else:
                yield 0, "".join(_rest_of_document(line, lines))
        elif line.strip():
            skipped.append(number)


def _from_yaml(lines: Iterator[_NumberedLine]) -> Iterator[_NumberedLine]:
    """Yields Kubernetes objects as JSON, so that the paths in their outline can be followed."""
    from truncation.structured.yaml_pieces import yaml_documents

    documents = yaml_documents("".join(line for _, line in lines).encode())
    return ((0, json.dumps(document)) for document in documents)


def _rest_of_document(opening: str, lines: Iterator[_NumberedLine]) -> Iterator[str]:
    """Yields the lines up to the bracket that closes an indented document, or else to the end."""
    yield opening
    closing = {"{\n": "}", "[\n": "]"}.get(opening)
    for _, line in lines:
        yield line
        if closing and not line.startswith((" ", "\t")):
            if line.rstrip() == closing:
                return
            closing = None


def _is_json(line: str) -> bool:
    if not line.rstrip().endswith(("}", "]")):
        return False
    try:
        json.loads(line, object_pairs_hook=len, parse_int=len, parse_float=len, strict=False)
    except RecursionError:
        return True  # jq says what is wrong with it
    except ValueError:
        return False
    return True


def _results(runs: Iterable[tuple[int, Any]]) -> Iterator[str]:
    """Yields the results. As in jq, a record on which the filter fails does not stop the others."""
    failures, worked, first_failure = 0, False, ""
    for number, results in runs:
        try:
            for result in results:
                worked = True
                yield f"{number} {result}"
            worked = True
        except ValueError as error:
            failures += 1
            where = f" on line {number}" if number else ""
            first_failure = first_failure or f"jq failed{where}: {_cause(error)}"
    if failures:
        others = f" It failed on {failures - 1:,} more." if failures > 1 else ""
        yield f"# {first_failure}.{others}" if worked else f"! {first_failure}. {_HELP}"


def _cause(error: ValueError) -> str:
    first = str(error).strip().partition("\n")[0].removeprefix("jq: error: ")
    return first.partition(" at <top-level>")[0][:300]


if __name__ == "__main__":
    serve_jq()
