"""Finds the addresses of Services in a workload's variables, arguments and ConfigMaps."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truncation.triage.kubernetes.cluster import Cluster, references
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.kubernetes.workloads import Workload, containers_of

_ADDRESS = re.compile(
    r"(?<![\w.$/{(<%\[-])(?<!\w:)(?P<scheme>(?:[a-z][a-z0-9+]{0,20}:){1,2}///?(?:[^\s/@]{1,200}@)?)?"
    r"(?P<host>[a-z][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63}){0,8})\.?(?::(?P<port>\d{1,5}))?(?![\w.:@$={(-])"
)
_ADDRESS_KEY = re.compile(
    r"(?i)(?:^|[_.-]|(?-i:(?=[A-Z][a-z])))(?:host(?:name)?|addr(?:ess)?|ur[il]|endpoint|server|broker|upstream|dsn)e?s?$"
)
_OWN_ADDRESS_KEY = re.compile(
    r"(?i)listen|bind|advertise|allowed|virtual|public|external|^hostname$"
)
_HOST_WORD = re.compile(r"(?i)host(?:name)?$")
_NO_HOST_SCHEME = re.compile(r"(?:file|unix|s3a?|gs|sqlite3?|secret|vault|env|classpath|oci)\b")
_NO_HOSTS = frozenset({"localhost", "true", "false", "none", "null", "auto", "default", "host"})
_DEFAULT = re.compile(r"\$\{[\w.-]+:-?([^${}]*)\}")
_MAX_SETTING_CHARS = 100_000
_LINES_ABOVE = 4


class Setting(NamedTuple):
    name: str  # of the variable, the flag or the key
    value: str
    line: Field
    is_in_file: bool = False  # it is one line of many
    lines_above: Sequence[Field] = ()  # the few just before it


class Address(NamedTuple):
    setting: Setting
    written: str
    namespace: str
    name: str  # of the Service
    port: int
    service: KubeObject | None
    is_certain: bool  # it is an address, and no word that only looks like one


class AddressBook:
    """The addresses within the cluster that each workload is given."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._namespaces = {one.namespace for one in cluster.everything()}
        self._in_config: dict[tuple[str, str], list[Address]] = {}
        self.of = {one: list(self._find(one)) for one in cluster.workloads.values()}
        self.callers: dict[tuple[str, str], list[tuple[Workload, Address]]] = {}  # of a Service
        for workload, addresses in self.of.items():
            for one in addresses:
                self.callers.setdefault((one.namespace, one.name), []).append((workload, one))

    def in_config_maps(self) -> Iterator[tuple[KubeObject, list[Address]]]:
        """Yields each ConfigMap that a workload takes whole, with the addresses in it."""
        for key, addresses in self._in_config.items():
            if config := self._cluster.get("ConfigMap", *key):
                yield config, addresses

    def _find(self, workload: Workload) -> Iterator[Address]:
        namespace, template = workload.namespace, workload.template
        aliases = {name for one in template["spec.hostAliases"] for name in one["hostnames"].texts}
        found = [
            address
            for container in containers_of(template)
            for address in self._addresses(list(self._settings(container, namespace)), namespace)
        ]
        whole = (name for kind, name in references(template) if kind == "ConfigMap")
        for name in dict.fromkeys(one.text for one in whole if "configMapKeyRef" not in one.path):
            found += self._of_config_map(namespace, name)
        return (address for address in found if address.name not in aliases)

    def _settings(self, container: Field, namespace: str) -> Iterator[Setting]:
        for variable in container["env"]:
            name, wanted = variable["name"].text, variable["valueFrom.configMapKeyRef"]
            if config := wanted and self._cluster.get("ConfigMap", namespace, wanted["name"].text):
                value = config["data"].member(wanted["key"].text)
                yield Setting(name, value.text, value)
            else:
                yield Setting(name, variable["value"].text, variable)
        flag = ""
        for word in (*container["command"], *container["args"]):
            name, equals, value = word.text.partition("=")
            is_flag = name.startswith("-") and " " not in name
            yield Setting(name, value, word) if is_flag else Setting(flag, word.text, word)
            flag = name if is_flag and not equals else ""

    def _of_config_map(self, namespace: str, name: str) -> list[Address]:
        if (namespace, name) not in self._in_config:
            config = self._cluster.get("ConfigMap", namespace, name)
            data = config["data"].members() if config else []
            settings = [one for key, value in data for one in _settings_in(key, value)]
            self._in_config[namespace, name] = list(self._addresses(settings, namespace))
        return self._in_config[namespace, name]

    def _addresses(self, settings: list[Setting], namespace: str) -> Iterator[Address]:
        values = {setting.name.lower(): setting.value for setting in settings}
        for setting in settings:
            # A default may be overridden, so nothing is claimed of it.
            text, defaults = _DEFAULT.subn(r"\1", setting.value[:_MAX_SETTING_CHARS])
            is_short = not setting.is_in_file and "\n" not in text.strip()
            names_address = is_short and bool(_ADDRESS_KEY.search(setting.name))
            if not (names_address or ":" in text or ".svc" in text):
                continue
            for found in _ADDRESS.finditer(text):
                scheme, host, port = found.groups("")
                is_whole = names_address and found[0] == text.strip()
                if not (scheme or port or is_whole or ".svc" in host) or host in _NO_HOSTS:
                    continue
                if _NO_HOST_SCHEME.match(scheme) or not (place := self._place(host, namespace)):
                    continue
                if is_whole and not port and _HOST_WORD.search(setting.name):
                    port = values.get(_HOST_WORD.sub("port", setting.name.lower()), "")
                number = int(port) if port.isdecimal() and len(port) <= 5 else 0
                is_certain = names_address or ".svc" in host or bool(scheme and (port or is_short))
                is_certain &= not (defaults or _OWN_ADDRESS_KEY.search(setting.name))
                service = self._cluster.get("Service", *place)
                if service or is_certain or scheme:
                    written = f"{host}:{number}" if number else host
                    yield Address(setting, written, *place, number, service, is_certain)

    def _place(self, host: str, namespace: str) -> tuple[str, str] | None:
        """Returns the namespace and Service that a name means, unless it is outside the cluster."""
        labels = host.split(".")
        if "svc" in labels[2:4]:
            at = labels.index("svc", 2)
            return labels[at - 1], labels[at - 2]
        if len(labels) == 1:
            return namespace, host
        if len(labels) <= 3 and labels[-1] in self._namespaces:
            is_known = self._cluster.get("Service", labels[-1], labels[-2]) is not None
            # A namespace may be named as a domain is: dev, app, io.
            return (labels[-1], labels[-2]) if is_known or len(labels[-1]) > 4 else None
        is_pod = len(labels) == 2 and self._cluster.get("Service", namespace, labels[1])
        return (namespace, labels[1]) if is_pod else None


def _settings_in(key: str, value: Field) -> Iterator[Setting]:
    """Yields a ConfigMap's value, or each line of it that could hold an address."""
    if "\n" not in value.text.strip():
        yield Setting(key, value.text, value)
        return
    lines = value.lines() if len(value.text) <= _MAX_SETTING_CHARS else []
    for at, line in enumerate(lines):
        if not line.text.startswith(("#", ";", "//")) and (":" in line.text or ".svc" in line.text):
            yield Setting(key, line.text, line, True, lines[max(0, at - _LINES_ABOVE) : at])
