"""Tells an output's type from the command that printed it, or failing that from how it starts."""

import re
from collections.abc import Iterator

# A program, or a program and a word that follows it. The first row that fits wins.
_TYPES = {
    "log": """journalctl, dmesg, stern, logcli, get-winevent, get-eventlog, kubectl logs,
        kubectl events, oc logs, docker logs, podman logs, docker-compose logs, crictl logs,
        aws logs, gcloud logging, heroku logs, fly logs, pm2 logs, travis logs, gh --log,
        gh --log-failed""",
    "test": """pytest, unittest, tox, nox, jest, vitest, mocha, rspec, phpunit, ctest, bats,
        go test, cargo test, cargo nextest, npm test, yarn test, pnpm test, bun test, deno test,
        mvn test, mvn verify, gradle test, dotnet test, make test, make check, mix test, rake test,
        bazel test, npm t""",
    "install": """npm install, npm i, npm ci, yarn install, yarn add, pnpm install, pnpm add,
        pip install, uv install, uv sync, uv add, poetry install, apt install, apt upgrade,
        apt-get install, apt-get upgrade, dnf install, yum install, apk add, brew install,
        gem install, bundle install, cargo install, conda install, composer install, helm install,
        choco install, winget install""",
    "build": """make, cmake, ninja, mvn, gradle, msbuild, gcc, g++, clang, tsc, webpack, rpmbuild,
        rustc, javac, go vet, cargo check, cargo clippy,
        mock, cargo build, go build, npm build, yarn build, pnpm build, docker build, podman build,
        buildah build, dotnet build, bazel build""",
    "search": """grep, egrep, fgrep, zgrep, rg, ag, ack, find, fd, locate, findstr, select-string,
        git grep""",
    "list": """ls, dir, tree, ps, du, df, lsof, ss, netstat, get-childitem, get-process,
        kubectl get, oc get, docker ps, docker images, podman ps, pip list, pip freeze, npm ls,
        npm list, helm list, git log, git ls-files, git branch, systemctl list-units, aws ls,
        dpkg -l""",
}
_ROWS = [(kind, row.split()) for kind, rows in _TYPES.items() for row in rows.split(",")]
_PROGRAMS = {row[0] for _, row in _ROWS}
_WRAPPERS = {"sudo", "doas", "env", "time", "nice", "ionice", "nohup", "timeout", "stdbuf", "watch"}
_WRAPPERS |= {"command", "exec", "xargs", "ssh", "npx", "python", "py", "bash", "sh", "zsh"}
_RUNNERS = {"uv", "poetry", "pipenv", "bundle", "kubectl", "docker", "podman"}  # with run or exec
_OWNER_FLAGS = {"-u", "-g"}  # what follows is a user, even if it is called git
_READERS = {"cat", "zcat", "tail", "head", "less", "more", "type", "get-content"}
_ALIASES = {"gradlew": "gradle", "mvnw": "mvn", "k": "kubectl", "gmake": "make"}

_LOG_FILE = r"\.log\b|/log/|\blogs/|syslog"
_TEST_REPORT = rb"(?m)^(?:=+ test session starts|=== RUN |running \d+ tests|TAP version)"
_LOG_LINE = rb'(?m)^.{0,60}?\d\d:\d\d:\d\d|^\{.*"(?:level|msg|message)"'


def kind_of_command(command: str) -> str:
    """Nothing, if the command does not tell. In a pipeline the source tells, not the filters."""
    for step in reversed(re.split(r"&&|\|\||[;\n]", command[:4_000].lower())):
        for stage in step.split("|"):
            if kind := _kind_of_stage([word.strip("'\"()") for word in stage.split()]):
                return kind
    return ""


def kind_of_content(head: bytes) -> str:
    head = head[:8_000]
    if re.search(_TEST_REPORT, head):
        return "test"
    return "log" if len(re.findall(_LOG_LINE, head)) * 2 > head.count(b"\n") + 1 else "default"


def _kind_of_stage(words: list[str]) -> str:
    for program, arguments in _candidates(words):
        if program in _READERS | {"grep", "zgrep"} and re.search(_LOG_FILE, " ".join(arguments)):
            return "log"
        for kind, row in _ROWS:
            if row[0] == program and (len(row) == 1 or row[1] in arguments):
                return kind
    return ""


def _candidates(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The program, and after a wrapper each word that may be one, with its arguments."""
    wrapped = False
    for place, word in enumerate(words):
        name = re.split(r"[/\\]", word)[-1].removesuffix(".exe").rstrip("0123456789.")
        name, rest = _ALIASES.get(name, name), words[place + 1 :]
        if wrapped and words[place - 1] in _OWNER_FLAGS and words[0] in ("sudo", "doas"):
            continue
        if name in _WRAPPERS or (name in _RUNNERS and {"run", "exec"} & set(rest[:4])):
            wrapped = True
        elif name in _PROGRAMS or name in _READERS:
            yield name, rest
            return
        elif not wrapped and "=" not in word:
            return
