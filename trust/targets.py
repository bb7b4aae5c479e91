"""What a command will hit, read from its flags, the environment and local files."""

import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from trust.patterns import Pattern
from trust.verdict import Policy, Situation, Target

_LARGEST_FILE = 20_000_000


class _Sources(NamedTuple):
    args: Sequence[str]
    env: Mapping[str, str]
    cwd: str

    def flag(self, *names: str) -> str:
        """The last value given. A name may also be a subcommand that switches the target."""
        value = ""
        for word, following in zip(self.args, [*self.args[1:], ""], strict=False):
            name, equals, attached = word.partition("=")
            if word == "--":
                break
            if name in names:
                value = attached if equals else following
            elif word[:2] in names:
                value = word[2:]
        return value

    def variable(self, *names: str) -> str:
        return next((self.env[name] for name in names if self.env.get(name)), "")

    def read(self, *parts: str) -> str:
        home = self.variable("HOME", "USERPROFILE")
        path = os.path.join(*parts)
        path = home + path[1:] if path.startswith("~") else os.path.join(self.cwd, path)
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_FILE:
                return ""
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
        except (OSError, ValueError):
            return ""


def current_targets(situation: Situation, policy: Policy) -> tuple[Target, ...]:
    """What the main tools would hit if they were run with no flags."""
    programs = ("kubectl", "aws", "gcloud", "az", "docker", "terraform")
    return tuple(
        target
        for program in programs
        for target in targets_of(program, (), situation.env, situation.cwd, policy)
    )


def targets_of(
    program: str, args: Sequence[str], env: Mapping[str, str], cwd: str, policy: Policy
) -> Iterator[Target]:
    if program in _FINDERS:
        kind, find = _FINDERS[program]
        if name := find(_Sources(args, env, cwd)):
            yield named_target(kind, name, policy)


def named_target(kind: str, name: str, policy: Policy) -> Target:
    shown = "".join(character if character.isprintable() else "?" for character in name)
    return Target(kind, shown, any(_looks_like(pattern, shown) for pattern in policy.production))


def _looks_like(text: str, name: str) -> bool:
    pattern = Pattern(text)
    if pattern.is_open or pattern.is_regex:
        parts = [name, *re.split(r"[/ ()]+", name)]
        return any(pattern.matches(part) or pattern.matches(part.lower()) for part in parts)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name)
    whole_word = rf"(?<![a-z])(?<!non[-_])(?<!pre[-_]){re.escape(pattern.text)}(?![a-z])"
    return any(re.search(whole_word, form, re.IGNORECASE) for form in (name, words))


def _kubernetes(sources: _Sources) -> str:
    files = sources.flag("--kubeconfig") or sources.variable("KUBECONFIG") or "~/.kube/config"
    configs = [_kubeconfig(sources.read(path)) for path in files.split(os.pathsep)]
    context = sources.flag("--context", "--kube-context", "use-context")
    context = context or next((current for current, _ in configs if current), "")
    cluster, namespace = next(
        (known[context] for _, known in configs if context in known), ("", "")
    )
    namespace = sources.flag("-n", "--namespace") or namespace
    if {"-A", "--all-namespaces"} & set(sources.args):
        namespace = "all namespaces"
    if not context and not namespace:
        return ""
    cluster = sources.flag("--server", "--cluster") or cluster
    name = f"{context or '(no context)'}/{namespace or 'default'}"
    return name if cluster in context else f"{name} ({cluster})"


@functools.lru_cache(maxsize=8)
def _kubeconfig(text: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """The current context, and each context's cluster and namespace."""
    if not text:
        return "", {}
    import yaml

    try:
        config = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        contexts = {entry["name"]: entry["context"] for entry in config.get("contexts") or ()}
        return str(config.get("current-context", "")), {
            name: (str(context.get("cluster", "")), str(context.get("namespace", "")))
            for name, context in contexts.items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        return "", {}


def _aws(sources: _Sources) -> str:
    config = sources.read(sources.variable("AWS_CONFIG_FILE") or "~/.aws/config")
    profile = sources.flag("--profile") or sources.variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE")
    section = f"profile {profile}" if profile not in ("", "default") else "default"
    region = sources.flag("--region") or sources.variable("AWS_REGION", "AWS_DEFAULT_REGION")
    region = region or _ini(config, section, "region")
    return f"{profile or 'default'}/{region}" if region else profile


def _gcloud(sources: _Sources) -> str:
    usual = os.path.join(sources.variable("APPDATA") or "~/.config", "gcloud")
    folder = sources.variable("CLOUDSDK_CONFIG") or usual
    active = sources.flag("--configuration") or sources.variable("CLOUDSDK_ACTIVE_CONFIG_NAME")
    active = active or sources.read(folder, "active_config").strip() or "default"
    project = sources.flag("--project", "project") or sources.variable("CLOUDSDK_CORE_PROJECT")
    config = sources.read(folder, "configurations", f"config_{active}")
    return project or _ini(config, "core", "project")


def _azure(sources: _Sources) -> str:
    profile = sources.read(sources.variable("AZURE_CONFIG_DIR") or "~/.azure", "azureProfile.json")
    defaults = (
        str(entry.get("name", ""))
        for entry in _json(profile).get("subscriptions") or ()
        if isinstance(entry, dict) and entry.get("isDefault")
    )
    subscription = sources.flag("--subscription") or next(defaults, "")
    return "/".join(filter(None, (subscription, sources.flag("-g", "--resource-group"))))


def _docker(sources: _Sources) -> str:
    # Past the subcommand, -c and -H mean other things.
    args = sources.args
    end = next((n for n, w in enumerate(args) if w[:1] != "-" and not _is_value(args, n)), None)
    name = sources._replace(args=args[:end]).flag("-H", "--host", "-c", "--context")
    name = name or sources.flag("use")
    name = name or sources.variable("DOCKER_HOST", "DOCKER_CONTEXT")
    config = sources.read(sources.variable("DOCKER_CONFIG") or "~/.docker", "config.json")
    name = name or str(_json(config).get("currentContext", ""))
    return "" if name == "default" else name


def _is_value(args: Sequence[str], place: int) -> bool:
    return place > 0 and args[place - 1].startswith("-") and "=" not in args[place - 1]


def _terraform(sources: _Sources) -> str:
    folder = sources.flag("-chdir")
    workspace = sources.flag("select") or sources.variable("TF_WORKSPACE")
    workspace = workspace or sources.read(folder, ".terraform/environment")
    return " ".join(filter(None, (folder, workspace.strip(), sources.flag("-var-file"))))


def _database(sources: _Sources) -> str:
    urls = (re.match(r"\w+(?:\+srv)?://(?:.*@)?([^?]+)", word) for word in sources.args)
    url = next((match[1] for match in urls if match), "")
    return url or sources.flag("-h", "--host") or sources.variable("PGHOST", "MYSQL_HOST")


def _copy_host(sources: _Sources) -> str:
    places = (re.match(r"([\w.@-]{2,}):", word) for word in reversed(sources.args))
    return next((match[1] for match in places if match), "")


def _web_host(sources: _Sources) -> str:
    urls = (re.match(r"https?://(?:[^/]*@)?([\w.-]+)(?::\d+)?(?:[/?]|$)", w) for w in sources.args)
    return next((match[1] for match in urls if match), "")


def _ini(text: str, section: str, key: str) -> str:
    body = re.search(rf"^\[{re.escape(section)}\](.*?)(?=^\[|\Z)", text, re.MULTILINE | re.DOTALL)
    value = body and re.search(rf"^{key}[ \t]*=[ \t]*(\S+)", body[1], re.MULTILINE)
    return value[1] if value else ""


def _json(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}


_FINDERS: dict[str, tuple[str, Callable[[_Sources], str]]] = {
    program: (kind, find)
    for kind, find, programs in [
        ("kubernetes", _kubernetes, "kubectl oc helm helmfile flux istioctl stern velero k9s"),
        ("aws", _aws, "aws eksctl sam cdk"),
        ("gcloud", _gcloud, "gcloud gsutil bq"),
        ("azure", _azure, "az"),
        ("docker", _docker, "docker docker-compose"),
        ("terraform", _terraform, "terraform tofu terragrunt"),
        ("database", _database, "psql dropdb pg_restore mysql mariadb mongosh redis-cli"),
        ("ssh", _copy_host, "scp rsync sftp"),
        ("host", _web_host, "curl wget"),
    ]
    for program in programs.split()
}
