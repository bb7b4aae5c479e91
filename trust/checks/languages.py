"""The programs that sed, awk, jq and yq take as an argument."""

import re

from trust.expansion import UNKNOWN
from trust.flags import Parsed
from trust.inquiry import Call, Stream
from trust.masking import is_secret_name
from trust.syntax import marks

# {0} is the delimiter, and {1} what a bracket may not hold: some awks end a regex at any slash.
_BRACKETS = r"\[\^?\]?(?:\[:\w+:\]|(?!{1})[^]\[\n])*+\]"
_REGEX = r"(?:\\.|" + _BRACKETS + r"|(?!{0})[^\\\[\n])*+"
_ADDRESS = rf"(?:[\d{marks.NUMBER}]+(?:~\d+)?|\$|[+~]\d+|/{_REGEX.format('/', '$^')}/[IM]*)"
_SED_COMMAND = (
    rf"[\s;]*+(?:{_ADDRESS}(?:\s*,\s*{_ADDRESS})?)?[ !]*+(?:\{{|(?:[pPdDnNgGhHxz=}}]|[qQl] ?\d*"
    rf"|y/[^/\\\n]*/[^/\\\n]*/"
    rf"|s(?P<d>[/|#,@:!%_~]){_REGEX.format('(?P=d)', '$^')}(?P=d)"
    r"(?:\\.|(?!(?P=d))[^\\\n])*+(?P=d)[gpiImM\d]*"
    r"|:\w+|[btT] ?\w*(?=[;\n]|\Z)) *(?=[;\n}]|\Z))[\s;]*"
)
_AWK_TOKEN = (
    r'"(?:\\.|[^"\\\n])*+"'
    rf"|(?:^|(?<=[~(,!{{}};&|\n]))[ \t]*/{_REGEX.format('/', '/')}/"
    r"|\|\||[\w.$]+[ \t]*/|\)[ \t]*/(?=[ \t]*[\w$(][^/]*\Z)|\w+|[^ \t]"
)
_AWK_UNSAFE = {
    "system",
    "getline",
    "ENVIRON",
    "ARGV",
    "ARGC",
    "SYMTAB",
    "|",
    "@",
    "\\",
    '"',
    "#",
    "/",
}
_ABOUT_SECRETS = re.compile(r"(?i)(list|pullsecrets?|keyref|metadata|[a-z]{3}secrets)$")
_PICKS_NAMES = r"\.items\[\d*\]\??\s*(\|\s*select\([^|]*\)\s*)?\|?\s*\.metadata\.name(space)?"


def _program(call: Call, parsed: Parsed, flags: str = "") -> tuple[str, list[str]]:
    """The program's text and the input files, which are read."""
    given = parsed.values(flags)
    text, files = "\n".join(given or parsed.operands[:1]), parsed.operands[0 if given else 1 :]
    for path in files:
        call.reads(path)
    if marks.HOLE.search(text.replace(marks.NUMBER, "")):
        call.ask(f"`{call.name}` is given a program that cannot be known beforehand")
    return text, files


def sed(call: Call, parsed: Parsed) -> Stream | None:
    script, files = _program(call, parsed, "-e --expression")
    command, at = re.compile(_SED_COMMAND), 0
    while at < len(script):
        match = command.match(script, at)
        if not match:
            call.ask(f"the sed script may write or run something at `{marks.shown(script[at:])}`")
            break
        at = match.end()
    only_drops = re.fullmatch(r"[\d,$]+[pdq]|s([/|#])\^?\w+\\?/\1\1", script)
    return Stream(call.stdin.lines) if only_drops and not files and _is_listing(call) else None


def awk(call: Call, parsed: Parsed) -> Stream | None:
    program, files = _program(call, parsed)
    if any(path.startswith("/inet") for path in files):
        call.ask("opens a network connection")
    if word := _awk_hazard(program):
        call.ask(f"the awk program may write, run or read something with `{marks.shown(word)}`")
    picks_field = re.fullmatch(
        r"[^{}=]*(?:[=!]=[^{}=]*)*\{\s*print \$\w+(,\s*\$\w+)*;?\s*\}", program
    )
    if picks_field and not files and not parsed.flags and _is_listing(call):
        return Stream(call.stdin.lines)
    return None


def _awk_hazard(program: str) -> str:
    """`>` compares, except in a print statement outside brackets, where it redirects."""
    printing, depth, previous = False, 0, ""
    for token in (match[0] for match in re.finditer(_AWK_TOKEN, program)):
        name = token.rstrip("/ \t") if token[0] not in ' \t/"' else token
        divides = name != token
        if name in _AWK_UNSAFE or (token == ">" and printing and depth <= 0):
            return name
        if divides and re.fullmatch(r"printf?|return|case|in|do|else|exit|length", name):
            return token  # here a slash starts a regex, in which a quote is no quote
        if (
            divides
            and name == ")"
            and re.search(r"\b(if|while|for)\b", program)
            and '"' in program[program.rfind("/") :]
        ):
            return token
        if name in ("print", "printf"):
            printing, depth = True, 0
        elif token in (";", "}") or (token == "\n" and re.fullmatch(r'[\w")\]]+', previous[-1:])):
            printing = False
        depth += (name == "(") - (name == ")")
        previous = token
    return ""


def jq(call: Call, parsed: Parsed) -> Stream:
    if call.name == "yq" and parsed.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]):
        del parsed.operands[0]
    if call.name == "yq" and parsed.operands:
        call.reads(parsed.operands[0])  # it takes a lone file for `. file`
    program, files = _program(call, parsed)
    code = (
        program
        if "\\(" in program or "#" in program
        else re.sub(r'"(?:\\.|[^"\\])*+"', "", program)
    )
    if re.search(r"\$ENV|(?<![\w.$])(env|strenv|envsubst)\b", code):
        call.exposes("reads the environment, which holds secrets")
    if re.search(r"(?<![\w.$])(import|include|load\w*|strload|eval|system)\b", code):
        call.ask(f"the {call.name} program loads other files or code")
    check_keys(call, program)
    names = re.fullmatch(_PICKS_NAMES, program) and not files
    return Stream((marks.COMPUTED + marks.NAME,) if names else UNKNOWN)


def check_keys(call: Call, query: str) -> None:
    """A value picked out by its key loses the name that the mask would have known it by."""
    if key := secret_key_in(query):
        call.exposes(f"picks out `{key}`, which looks like a secret")


def secret_key_in(text: str) -> str:
    keys = dict.fromkeys(re.findall(r"[A-Za-z_][\w-]{2,80}", text))
    return next((key for key in keys if is_secret_name(key) and not _ABOUT_SECRETS.search(key)), "")


def _is_listing(call: Call) -> bool:
    return all(len(line) == 2 for line in call.stdin.lines)
