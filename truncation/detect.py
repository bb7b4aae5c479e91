"""Detects an output's type from the command that printed it, or else from how it starts."""

import re

from truncation.times.prefix import is_log

MAX_COMMAND_LENGTH = 4_000
MAX_SAMPLE_BYTES = 8_000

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
_READERS = {"cat", "zcat", "tail", "head", "less", "more", "type", "get-content", "grep", "zgrep"}

_LOG_FILE = r"\.log\b|/log/|\blogs/|syslog"
_TEST_REPORT = rb"(?m)^(?:=+ test session starts|=== RUN |running \d+ tests|TAP version)"


def type_of_command(command: str) -> str:
    """Returns the type of a command's output, or "" if the command does not tell.

    The last pipeline that tells decides. Within it the source does, not the filters.
    """
    if not command:
        return ""
    from commandline.commands import as_path, program_name  # a digest of a file has no command
    from commandline.wrappers import unwrapped_commands

    kind = of_pipeline = ""
    for stage in unwrapped_commands(command[:MAX_COMMAND_LENGTH]):
        if not (stage.is_piped and of_pipeline):
            arguments = [as_path(word).lower() for word in (*stage.words[1:], *stage.input_files)]
            of_pipeline = _kind_of_program(program_name(stage.words[0]), arguments)
            kind = of_pipeline or kind
    return kind


def type_of_content(head: bytes) -> str:
    """Returns the type of an output that starts with `head`: test, log or default."""
    head = head[:MAX_SAMPLE_BYTES]
    if re.search(_TEST_REPORT, head):
        return "test"
    return "log" if is_log(head) else "default"


def _kind_of_program(program: str, arguments: list[str]) -> str:
    if program in _READERS and re.search(_LOG_FILE, " ".join(arguments)):
        return "log"
    for kind, row in _ROWS:
        if row[0] == program and (len(row) == 1 or row[1] in arguments):
            return kind
    return ""
