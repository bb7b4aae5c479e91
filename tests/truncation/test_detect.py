"""The type that a command gives its output. Every command here is only a string."""

import pytest

from truncation.detect import type_of_command

KINDS = {
    # Quoted text, comments and here-documents are no commands.
    'ls | grep "x; make"': "list",
    "ls -l 'a && pytest'": "list",
    "./serve --on-exit='x | make'": "",
    r"./serve a\; make": "",
    'git commit -m "fix log"': "",
    "ls # and then; make": "list",
    "cat <<EOF > notes\nmake\nEOF": "",
    "pytest $(git diff --name-only; ls)": "test",
    "pytest > make": "test",
    # Groups and keywords.
    "(cd web && npm test) 2>&1 | grep -v ok": "test",
    "{ make; } |& tail": "build",
    "journalctl |\n  (grep -v health)": "log",
    "for d in a b; do make -C $d; done | grep -i error": "build",
    "if ! pytest; then echo bad; fi": "test",
    "case $1 in\nmake) ./serve;;\nls) ./stop;;\nesac": "",
    "make && pytest || echo failed": "test",
    "2>&1 CI='a b' pytest": "test",
    "tail < /var/log/app": "log",
    # Wrappers, whose own arguments are no programs.
    "strace pytest": "test",
    "strace -f -o make -e trace=open pytest": "test",
    "sudo echo make": "",
    "sudo -Eu git nice -n 5 flock /tmp/l make": "build",
    "ssh make uptime": "",
    "ssh -p 22 -tt ci 'cd /srv && go test ./...' | grep FAIL": "test",
    """ssh ci "sudo bash -lc 'cd \\"/my app\\"; make'" """: "build",
    "ssh ci <<'EOF'\ncd /srv\nmake\nEOF": "build",
    "bash -ce 'ls; pytest'": "test",
    "bash -c 'echo make'": "",
    "bash ./gradlew test": "test",
    "su - ci -c 'npm ci'": "install",
    "su --command='npm ci' ci": "install",
    "runuser -u ci -- make": "build",
    "watch -n1 'kubectl get pods | grep web'": "list",
    "docker ps -q | xargs -n 1 docker logs": "log",
    "docker run --rm -v /a:/a --name ls -it golang go test": "test",
    "docker compose -f ci.yml exec -T make pytest": "test",
    "docker compose logs -f exec": "log",
    "k -n shop exec -it web -c find -- sh -c 'ls /'": "list",
    "kubectl logs run": "log",
    "command -v make": "",
    "python3 tool.py make": "",
    "npx --yes jest": "test",
    "bundle exec rspec": "test",
    "bundle install": "install",
    # Windows.
    r".\gradlew.bat test": "test",
    r'cmd /c "C:\Python312\python.exe -m pytest"': "test",
    "pwsh -NoProfile -Command 'Get-WinEvent System'": "log",
}


@pytest.mark.parametrize("command", KINDS)
def test_the_type_is_that_of_the_program_that_really_runs(command):
    assert type_of_command(command) == KINDS[command]
