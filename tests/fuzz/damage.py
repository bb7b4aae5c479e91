"""Spoils a well-formed output a little, so that its reader takes it and then meets the fault."""

import re
from random import Random

NUMBERS = ["0", "-1", "00", "99", "0.0", "1e308", "1e999", "5e-324", "1.2.3", "1,2", "NaN", "-Inf"]
NUMBERS += [*".-٣²", *("9" * digits for digits in (4, 10, 14, 19, 30, 400, 5000))]
WORDS = ["", "null", "true", "[]", "{}", '""', "[[]]", "<none>", "\\ud800", "&a"]
WORDS += 'é"\\:,/=(]{* \n'


def chance_for(text, number):
    return Random(f"{number}{text!a}")


def damaged(output, text, chance):
    """Returns the output with a few faults, some of which are made of `text`."""
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        output = chance.choice([_token, _token, _token, _column, _lines])(output, text, chance)
    return output


def _token(output, text, chance):
    """Replaces one number, word or sign, or all that are alike."""
    pattern, others = chance.choice([(r"\d+", NUMBERS), (r"\d[\d.]*", NUMBERS), (r"\w+|\W", WORDS)])
    parts = re.split(f"({pattern})", output)
    if len(parts) == 1:
        return output
    place = chance.randrange(1, len(parts), 2)
    old, new = parts[place], chance.choice([text, chance.choice(parts), *chance.sample(others, 6)])
    if chance.random() < 0.3 and len(new) * parts.count(old) < 200_000:
        return "".join(new if part == old else part for part in parts)
    return "".join([*parts[:place], new, *parts[place + 1 :]])


def _column(output, text, chance):
    """Replaces the numbers that follow the same few characters, from some point on."""
    if not (found := list(re.finditer(r"(\D{1,8})\d", output))):
        return output
    one, new = chance.choice(found), chance.choice(NUMBERS)
    start = chance.choice([0, one.start()])
    rest = re.sub(
        rf"(?<={re.escape(one[1])})\d[\d.]*", new, output[start:], count=10**5 // len(new)
    )
    return output[:start] + rest


def _lines(output, text, chance):
    lines = output.split("\n")
    at, cut = chance.randrange(len(lines)), chance.randrange(80)
    before, line, after = lines[:at], lines[at], lines[at + 1 :]
    instead = [text, line[:cut], line[cut:], line.strip(), f"  {line}", chance.choice(lines)]
    changed = [[*before, one, *after] for one in instead]
    moved = [before + after, [*before, line[:cut]], after, lines + after, lines[::-1]]
    return "\n".join(chance.choice(changed + moved))
