"""Fills templates with random text at run time, so that nothing committed looks like a real token.

{20} is 20 letters and digits; {20x} hex, {20d} digits, {20u} capitals, {20b} base64. {uuid} is a
UUID, {word} a password that a person chose, {b64:text} the text encoded, {pem:LABEL} a PEM rule.
"""

import base64
import re
import string
import uuid

ALPHABETS = {
    "": string.ascii_letters + string.digits,
    "x": "0123456789abcdef",
    "d": string.digits,
    "u": string.ascii_uppercase + "234567",
    "b": string.ascii_letters + string.digits + "+/",
}
WORDS = ["amber", "Tiger", "maple", "Otter", "quartz", "Lemon"]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def fill(template, rng):
    def draw(found):
        if found[1] == "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        if found[1] == "word":
            return "".join(rng.sample(WORDS, 2)) + str(rng.randrange(10, 9999))
        return "".join(rng.choices(ALPHABETS[found[3]], k=int(found[2])))

    text = re.sub(r"\{(uuid|word|(\d+)([xdub]?))\}", draw, template)
    text = re.sub(r"\{pem:([A-Z ]+)\}", r"-----\1-----", text)
    return re.sub(r"\{b64:([^{}]*)\}", lambda found: encoded(found[1]), text)
