"""Made-up outputs, and a reader for the digest's layout."""

import random
import re

from truncation import Digester

GAP = re.compile(r"\[… (\d+)(?:-(\d+))?\]")
NOTE = re.compile(r" \[[×≥]?[\d,]+(?: alike)?, lines \d+-\d+(?:, last at [^]]+)?(?:: .*)?\]$")


def digest(output, command="", *, exit_code=None, chunk=1 << 20, **options):
    data = output if isinstance(output, bytes) else text_of(output).encode()
    digester = Digester(command, **options)
    for start in range(0, len(data), chunk):
        digester.feed(data[start : start + chunk])
    return digester.finish(exit_code)


def text_of(lines):
    return lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)


def clock(n):
    return f"2031-03-04T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}Z"


def requests(count, start=0):
    r = random.Random(start)
    return [
        f"{clock(n)} INFO GET /api/{r.choice(['cart', 'users', 'orders'])}/{r.randrange(9999)}"
        f" status=200 took={r.randrange(90)}ms"
        for n in range(start, start + count)
    ]


def amid(lines, count=3000):
    return [*requests(count // 2), *lines, *requests(count // 2, count // 2)]


def word(n):
    """A different one for each number, which no shape folds."""
    return "".join("ghijklmnop"[int(digit)] for digit in f"{n:05}")


def quoted_lines(text):
    """The digest without its own rows, which are in brackets."""
    return "\n".join(row for row in text.split("\n") if not row.startswith("["))


def layout(text):
    """The shown lines by number, and the gaps. Fails unless together they count up from 1."""
    shown, gaps, expected = {}, [], 1
    for row in text.removesuffix("\n").split("\n"):
        if gap := GAP.fullmatch(row):
            assert int(gap[1]) == expected
            gaps.append((expected, int(gap[2] or gap[1])))
            expected = gaps[-1][1] + 1
        elif not row.startswith("["):
            number, _, line = row.partition(": ")
            assert not row or int(number) == expected
            shown[expected] = NOTE.sub("", line)
            expected += 1
    return shown, gaps
