"""Gives described Services, Endpoints, Ingresses and NetworkPolicies the API's shape."""

import re

from truncation.triage.kubernetes.readers.described_pods import Shape
from truncation.triage.kubernetes.readers.outline import At, OutlineEntry
from truncation.triage.kubernetes.selectors import read_selector

_SERVICE_PORT = re.compile(r"(?:(\S+)\s+)?(\d+)/(\w+)")
_BACKEND = re.compile(r"(?<!\S)([a-z][a-z0-9-]*):([\w-]+) \(")
_PEER_SELECTORS = {"PodSelector": "podSelector", "NamespaceSelector": "namespaceSelector"}


def service(entry: OutlineEntry) -> Shape:
    ports: list[At] = []
    for child in entry:
        if child.key == "Port" and (found := _SERVICE_PORT.match(child.value)):
            name = None if found[1] == "<unset>" else found[1]
            ports.append(At(child.line, {"name": name, "port": found[2], "protocol": found[3]}))
        elif child.key == "TargetPort" and ports:
            ports[-1].value["targetPort"] = child.at(child.value.partition("/")[0])
    spec = {
        "selector": entry["Selector"].at(read_selector(entry["Selector"].value)["matchLabels"]),
        "type": entry["Type"].fact,
        "clusterIP": entry["IP"].fact,
        "externalName": entry["External Name"].fact,
        "ports": ports,
    }
    balancers = [{"ip": one} for one in entry["LoadBalancer Ingress"].values]
    return {"spec": spec, "status": {"loadBalancer": {"ingress": balancers}}}


def endpoints(entry: OutlineEntry) -> Shape:
    subsets = [
        {"addresses": [{"ip": address} for address in child.value.split(",") if address]}
        for child in entry["Subsets"]
        if child.key == "Addresses"
    ]
    return {"subsets": entry["Subsets"].at(subsets)}


def ingress(entry: OutlineEntry) -> Shape:
    rows = [entry["Default backend"], *_descendants(entry["Rules"])]
    paths = [
        {
            "path": next((cell for cell in row.text.split() if cell.startswith("/")), None),
            "backend": row.at({"service": {"name": name, "port": _ingress_port(port)}}),
        }
        for row in rows
        for name, port in _BACKEND.findall(row.text)
    ]
    secrets = [row.at({"secretName": row.text.split()[0]}) for row in entry["TLS"]]
    secrets = [one for one in secrets if one and one.value["secretName"] != "SNI"]
    return {"spec": {"rules": [{"http": {"paths": paths}}], "tls": secrets}}


def network_policy(entry: OutlineEntry) -> Shape:
    spec = entry["Spec"]
    return {
        "metadata": {"creationTimestamp": entry["Created on"].fact},
        "spec": {
            "podSelector": spec["PodSelector"].at(read_selector(spec["PodSelector"].value)),
            "policyTypes": spec["Policy Types"].at(spec["Policy Types"].value.split(", ")),
            "ingress": _rules(spec["Allowing ingress traffic"], "from"),
            "egress": _rules(spec["Allowing egress traffic"], "to"),
        },
    }


def _ingress_port(port: str) -> Shape:
    return {"number" if port.isdecimal() else "name": port}


def _descendants(entry: OutlineEntry) -> list[OutlineEntry]:
    found = list(entry)
    for one in found:
        found += one.children
    return found


def _rules(entry: OutlineEntry, direction: str) -> At | None:
    """Reads the rules of one direction, which lines of dashes part."""
    if not entry.children or entry.children[0].text.startswith("<none>"):
        return entry.children[0].at([]) if entry.children else None
    rules: list[Shape] = [{"ports": [], direction: []}]
    for child in entry:
        if child.text.startswith("--"):
            rules.append({"ports": [], direction: []})
        elif child.key.startswith("To Port") and not child.value.startswith("<any>"):
            rules[-1]["ports"].append(_policy_port(child.value))
        elif child.key in ("From", "To") and child.children:
            peer = {
                _PEER_SELECTORS.get(part.key, "ipBlock"): read_selector(part.value)
                for part in child
            }
            rules[-1][direction].append(peer)
    return entry.at(rules)


def _policy_port(text: str) -> Shape:
    port, _, protocol = text.partition("/")
    first, _, last = port.partition("-") if port[:1].isdecimal() else (port, "", "")
    return {"port": None if "<" in first else first, "endPort": last, "protocol": protocol}
