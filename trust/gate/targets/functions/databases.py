"""Finds the server and database that a PostgreSQL or MySQL client connects to."""

import glob
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from trust.gate.syntax import marks
from trust.gate.targets import files
from trust.gate.targets.files import UnknownTargetError
from trust.gate.targets.lookup import TargetLookup, address

MAX_INCLUDE_DEPTH = 4

_POSTGRES_VARIABLES = {
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
}
_KEYWORD = re.compile(r"(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|(\S*))")
_MYSQL_GROUPS = ("client", "client-server", "client-mariadb")
_MYSQL_OTHERS = ("mysqld", "mysqld_safe", "mysql_upgrade", "mysqldump")
_MYSQL_CONNECTION_OPTION = re.compile(
    r"host|port|socket|user|password|database|protocol|prompt|ssl([-_](ca|cert|key|mode))?"
    r"|connect[-_]timeout|default[-_]character[-_]set"
)


def postgres(lookup: TargetLookup) -> str:
    """Returns `host:port/database`: from a connection string, flags, a service or variables."""
    values = _postgres_parameters(lookup)
    return _name(values["hostaddr"] or values["host"], values["port"], values["dbname"])


def postgres_hosts(lookup: TargetLookup) -> str:
    """Returns every host that may be tried, with commas between."""
    values = _postgres_parameters(lookup)
    return f"{values['hostaddr']},{values['host']}"


def _postgres_parameters(lookup: TargetLookup) -> dict[str, str]:
    flags = {"host": lookup["host"], "port": lookup["port"], "dbname": lookup["subject"]}
    given = _non_empty(flags) | _non_empty(_connection_string(lookup["connection"]))
    given |= _non_empty({"dbname": lookup["subject"]})
    service = given.get("service") or lookup.variable("PGSERVICE")
    defined = _service(lookup, service) if service else {}
    if defined is None and "host" not in given:
        return dict.fromkeys(_POSTGRES_VARIABLES, "") | {"host": f"{marks.ANY} (service {service})"}
    values = (defined or {}) | given
    for key, variable in _POSTGRES_VARIABLES.items():
        values[key] = values.get(key) or lookup.variable(variable)
    # With an address, the host's name serves only to authenticate.
    lookup.hints += [values["host"], "" if "host" in given else service]
    return values


def _connection_string(text: str) -> dict[str, str]:
    if text.startswith(("postgres://", "postgresql://")):
        host, _, database = address(text).partition("/")
        host, port = re.split(r":(?=\d+$)|$", host, maxsplit=1) if "," not in host else (host, "")
        query = dict(parse_qsl(text.rpartition("?")[2])) if "?" in text else {}
        return {"host": unquote(host), "port": port, "dbname": unquote(database)} | query
    if "=" in text:
        return {key: quoted or bare for key, quoted, bare in _KEYWORD.findall(text)}
    return {"host": marks.ANY} if text.startswith((marks.ANY, marks.UNSET)) else {"dbname": text}


def _service(lookup: TargetLookup, name: str) -> dict[str, str] | None:
    for path in (lookup["services"], lookup["system_services"]):
        if name in (sections := lookup.load(path, files.parse_ini) or {}):
            return sections[name]
    return None


def mysql(lookup: TargetLookup) -> str:
    """Returns `host:port/database`: from flags, option files or variables, in that order."""
    options = dict(_mysql_options(lookup))
    host = lookup["host"]
    if not host and lookup["login_path"]:  # the file of login paths is encrypted
        return f"{marks.ANY} (login path {lookup['login_path']})"
    host = host or options.get("host") or lookup["host_variable"]
    port = lookup["port"] or options.get("port") or lookup.variable("MYSQL_TCP_PORT")
    if host in ("", "localhost") and lookup["socket"]:
        host, port = lookup["socket"], ""
    if not lookup["host"]:
        lookup.hints += [lookup["only_file"], lookup["extra_file"], lookup["suffix"]]
    return _name(host, port if host else "", lookup["database"] or options.get("database", ""))


def mysql_host(lookup: TargetLookup) -> str:
    return re.sub(r"^(localhost)?(:\d+)?/.*|/.*", "", mysql(lookup))


def mysql_other_options(lookup: TargetLookup) -> str:
    """Returns the options, in a file that the command names, that do more than connect."""
    groups = (*_MYSQL_GROUPS, *lookup["groups"].split())
    return " ".join(
        key
        for path in (lookup["only_file"], lookup["extra_file"])
        for group, key, _ in _option_file(lookup, path, MAX_INCLUDE_DEPTH)
        if group.startswith(groups) and group not in _MYSQL_OTHERS
        if not _MYSQL_CONNECTION_OPTION.fullmatch(key)
    )


def _mysql_options(lookup: TargetLookup) -> Iterator[tuple[str, str]]:
    """Yields the options in the order that the client reads them, so that the last one wins."""
    if lookup["no_files"]:
        return
    groups = {*_MYSQL_GROUPS, *lookup["groups"].split()}
    groups |= {group + lookup["suffix"] for group in groups}
    usual = ["/etc/my.cnf", "/etc/mysql/my.cnf", lookup["home_file"], lookup["extra_file"]]
    for path in [lookup["only_file"]] if lookup["only_file"] else [*usual, "~/.my.cnf"]:
        for group, key, value in _option_file(lookup, path, MAX_INCLUDE_DEPTH):
            if group in groups:
                yield key.removeprefix("loose-"), value


def _option_file(lookup: TargetLookup, path: str, depth: int) -> Iterator[tuple[str, str, str]]:
    if not depth:
        raise UnknownTargetError
    for group, key, value in lookup.load(path, _parse_option_file) or ():
        if key == "!include":
            yield from _option_file(lookup, value, depth - 1)
        elif key == "!includedir":
            for included in sorted(glob.glob(f"{glob.escape(value)}/*.cnf")):
                yield from _option_file(lookup, included, depth - 1)
        else:
            yield group, key, value


def _parse_option_file(text: str) -> list[tuple[str, str, str]]:
    group, entries = "", []
    for line in text.splitlines():
        if heading := re.match(r"\s*\[(.*?)\]", line):
            group = heading[1].strip().lower()
        elif entry := re.match(r"\s*(!include(?:dir)?(?=\s)|[\w-]+(?=\s*=))\s*=?([^#]*)", line):
            entries.append((group, entry[1], entry[2].strip().strip("\"'")))
    return entries


def _non_empty(values: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if value}


def _name(host: str, port: str, database: str) -> str:
    if not (host or port or database):
        return ""
    return (host or "localhost") + (port and f":{port}") + (database and f"/{database}")
