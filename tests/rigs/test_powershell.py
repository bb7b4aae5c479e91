import pytest

from tests.support.shells import start, use_shell
from tests.support.terminal import CTRL_C

pytestmark = pytest.mark.rig


def test_powershell_carries_its_directory_and_environment(shello):
    use_shell(shello, "pwsh", "$env:STAGE = 'profile'; function Get-Stage { \"is $env:STAGE\" }")
    terminal = shello.repl()
    assert "is profile" in terminal.run("Get-Stage")
    terminal.run('!$env:STAGE = "it\'s é"; Set-Location /usr; exit 3')
    assert "is it's é" in terminal.run("Get-Stage")
    assert "/usr" in terminal.run("!Get-Location").split()
    assert "a terminal" in terminal.run("!sh -c 'test -t 1 && echo a terminal'")
    assert "Unexpected token" in terminal.run("!echo )")

    terminal.send('!foreach ($i in 1, 2) {\r"round $i"\r')
    assert "round 1\nround 2" in terminal.run("}")

    start(terminal, "sleep 99")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "is it's é" in terminal.run("Get-Stage")
