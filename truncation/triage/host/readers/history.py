"""Reads when packages were installed, and when files were modified."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact, ModifiedFile, PackageChange
from truncation.triage.host.readers.values import DATE, matches

_STAMP = r"\d{4}-\d\d-\d\d[ T]+\d\d:\d\d:\d\d(?:Z|[+-]\d{4})?"
_DPKG = rf"({_STAMP}) (install|upgrade|remove|status|startup) ([^\s:]+)\S* (\S+)(?: (\S+))?"
_DNF = (
    rf"(?:({_STAMP}) (?:SUBDEBUG|INFO) (?=Upgrade:|Downgrade:|Installed|Erase:|---)"
    r"|(\w{3} [ \d]\d [\d:]{8}) (?=Updated|Installed|Erased))(\w+: |--- logging )(\S+)"
)
_RPM = rf"(\S+) +({DATE})$"
_VERBS = {
    "ins": "installed",
    "upg": "upgraded",
    "upd": "upgraded",
    "dow": "downgraded",
    "rem": "removed",
    "pur": "removed",
    "era": "removed",
}


def read_dpkg_log(file: EvidenceFile) -> Iterator[Fact]:
    for number, found in matches(file, _DPKG):
        when, action, name, old, new = found.groups()
        if verb := _VERBS.get(action[:3]):
            versions = {"upgrade": f"{old} → {new}", "install": new}.get(action, old)
            yield PackageChange(file.quote(number), when, verb, f"{name} {versions}", "dpkg")
        elif action == "startup":
            yield Fact(file.quote(number))


def read_apt_history(file: EvidenceFile) -> Iterator[Fact]:
    when = ""
    for number, found in matches(
        file, r"(Start-Date|Install|Upgrade|Downgrade|Remove|Purge): (.*)"
    ):
        if found[1] == "Start-Date":
            when = " ".join(found[2].split())
        elif when:
            line, verb = file.quote(number), _VERBS[found[1][:3].lower()]
            for name, versions in re.findall(
                r"(?<!\S)([^\s:]+):\w+ \(([^()]*)\)", file.lines[number - 1]
            ):
                versions = versions.removesuffix(", automatic").replace(", ", " → ")
                yield PackageChange(line, when, verb, f"{name} {versions}", "apt")


def read_dnf_log(file: EvidenceFile) -> Iterator[Fact]:
    """Reads dnf.rpm.log and yum.log."""
    for number, found in matches(file, _DNF):
        if verb := _VERBS.get(found[3][:3].lower()):
            yield PackageChange(file.quote(number), found[1] or found[2], verb, found[4], "dnf")


def read_rpm_list(file: EvidenceFile) -> Iterator[Fact]:
    """Reads `rpm -qa --last`, which cannot tell an upgrade from an installation."""
    for number, found in matches(file, _RPM):
        yield PackageChange(file.quote(number), found[2], "installed or upgraded", found[1], "rpm")


def read_modified_files(file: EvidenceFile) -> Iterator[Fact]:
    yield from (Fact(file.quote(number)) for number, _ in matches(file, "Files modified in "))
    for number, found in matches(file, rf"(/.*) was modified ({_STAMP}.*)"):
        yield ModifiedFile(file.quote(number), found[2], found[1].replace("//", "/"))
