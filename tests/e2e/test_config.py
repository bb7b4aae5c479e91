import json

import pytest

from tests.support.model_server import ModelServer
from tests.support.settings import use_keyring, write_project, write_user

KEY = "stored-key-0123456789"


def ok(shello, *args, **options):
    result = shello.run("config", *args, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def server(shello):
    with ModelServer() as server:
        server.respond_with("Hello.")
        shello.write_settings(f"openai_config:\n  base_url: {server.url}\n  default_model: m\n")
        yield server


def key_sent(shello, server):
    result = shello.run("-p", "hi")
    assert result.returncode == 0, result.stderr
    return server.requests[-1].headers["authorization"].removeprefix("Bearer ")


def test_set_get_unset(shello):
    ok(shello, "set", "openai_config.default_model", "small")
    ok(shello, "set", "provider", "bedrock")
    ok(shello, "set", "command_trust.denylist", "helm uninstall *", "--x")
    assert ok(shello, "get", "provider") == "bedrock\n"
    assert ok(shello, "get", "openai_config.default_model") == "small\n"
    assert ok(shello, "get", "command_trust.denylist") == '- "helm uninstall *"\n- "--x"\n'
    ok(shello, "set", "output_management.limits.log", "900")
    assert ok(shello, "get", "output_management.limits.log") == "900\n"
    ok(shello, "unset", "output_management.limits.log")
    assert ok(shello, "get", "output_management.limits.log") == "15000\n"


def test_a_key_in_the_environment_is_never_written(shello, home):
    shello.env |= {"OPENAI_API_KEY": KEY, "SHELLO_MODEL": "env"}
    path = shello.write_settings("# mine\nopenai_config:\n  default_model: a  # cheap\n")
    result = shello.run("config", "set", "model", "b")
    assert path.read_text() == "# mine\nopenai_config:\n  default_model: b  # cheap\n"
    assert "overrides it" in result.stderr


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["get", "provder"], "did you mean provider?"),
        (["set", "command_trust.yolo", "true"], "yolo_mode"),
        (["set", "max_steps", "-1"], "whole number"),
        (["set", "provider", "bedrok"], "did you mean bedrock?"),
    ],
)
def test_mistakes_exit_2_and_write_nothing(shello, home, args, advice):
    result = shello.run("config", *args)
    assert (result.returncode, result.stdout) == (2, "")
    assert advice in result.stderr
    assert not (home / ".shello_cli/user-settings.yml").exists()


def test_secrets_are_never_printed(shello):
    shello.env["XAI_API_KEY"] = "hush-variable"
    shello.write_settings(
        "provider: ollama\n"
        "ollama_config: {api_key: ollama, base_url: 'http://me:hush1@127.0.0.1:9', models: [m]}\n"
        "xai_config: {models: [m]}\n"
        "bedrock_config: {aws_access_key: hush2, aws_secret_key: hush3}\n"
        "mcp_servers:\n"
        f"  a: {{command: x, args: [--api-key=hush4], env: {{GH: ghp_hush{'aB3d' * 8}}}}}\n"
        "  b: {url: 'http://127.0.0.1:9/?token=hush5', headers: {X-Api-Key: hush6}}\n"
    )
    shown = ok(shello) + ok(shello, "get", "xai_config.api_key") + ok(shello, "get", "mcp_servers")
    assert "provider: ollama\n" in shown
    assert "hush" not in shown


def test_reset_backs_up_even_broken_files(shello, home):
    write_user(home, "max_steps: [")
    write_user(home, '{"max_steps": 3}', "user-settings.json")
    ok(shello, "reset")
    ok(shello, "reset")
    assert ok(shello, "get", "max_steps") == "40\n"
    backups = list((home / ".shello_cli").glob("*.bak"))
    assert {"max_steps: [", '{"max_steps": 3}'} < {path.read_text() for path in backups}
    assert {path.stat().st_mode & 0o777 for path in backups} == {0o600}


def test_edit_checks_what_was_saved(shello):
    shello.env["EDITOR"] = "sed -i 's/^# max_steps: 40/max_steps: 9/'"
    ok(shello, "--edit")
    assert ok(shello, "get", "max_steps") == "9\n"
    shello.env["EDITOR"] = "sed -i s/^max_steps/max_step/"
    result = shello.run("config", "--edit")
    assert result.returncode == 2
    assert "did you mean max_steps?" in result.stderr


def test_accept(shello, tmp_path):
    write_project(tmp_path, {"command_trust": {"yolo_mode": True}})
    assert shello.run("config", "accept", stdin="y\n").returncode == 2
    assert ok(shello, "get", "command_trust.yolo_mode") == "false\n"
    terminal = shello.spawn("config", "accept")
    terminal.wait_for("Accept it?")
    assert "command_trust.yolo_mode: true" in terminal.text
    terminal.enter("y")
    assert terminal.wait_for_exit() == 0
    assert ok(shello, "get", "command_trust.yolo_mode") == "true\n"


def test_broken_settings_send_nothing(shello, server):
    shello.env |= server.env
    path = shello.write_settings("provider: openai\nopenai_config:\n  baseurl: x\n")
    result = shello.run("-p", "hi")
    assert (result.returncode, server.requests) == (2, [])
    assert f"{path}:3:" in result.stderr


def test_a_dotenv_file_reaches_neither_shello_nor_its_commands(shello, tmp_path):
    (tmp_path / ".env").write_text("DATABASE_URL=from-dotenv\nSHELLO_MODEL=from-dotenv\n")
    environment = shello.run("run", "--", "env").stdout
    assert "HOME=" in environment
    assert "from-dotenv" not in environment + ok(shello)


def test_a_key_goes_to_the_keyring_and_only_to_its_server(shello, home, server):
    use_keyring(shello, "Working")
    assert "the system keyring" in ok(shello, "set", "api_key", "-", stdin=KEY + "\n")
    assert not any(KEY in path.read_text() for path in (home / ".shello_cli").iterdir())
    assert key_sent(shello, server) == KEY
    with ModelServer() as other:
        other.respond_with("Hello.")
        shello.env["OPENAI_BASE_URL"] = other.url
        assert key_sent(shello, other) != KEY


def test_a_written_key_does_not_follow_a_new_address(shello, home, server):
    shello.write_settings(f"api_key: {KEY}\nmodel: m\n")
    ok(shello, "set", "base_url", server.url)
    assert key_sent(shello, server) != KEY
    stored = json.loads((home / ".shello_cli/keys.json").read_text())
    assert stored == {"https://api.openai.com:443": KEY}


def test_a_keyring_that_never_answers_gives_way_to_a_private_file(shello, home, server):
    use_keyring(shello, "Silent")
    assert "did not answer" in ok(shello, "set", "api_key", KEY)
    assert (home / ".shello_cli/keys.json").stat().st_mode & 0o777 == 0o600
    (home / "asked").unlink()
    assert key_sent(shello, server) == KEY
    assert not (home / "asked").exists()


def test_a_keyring_that_falls_silent_gives_way_to_the_environment(shello, server):
    use_keyring(shello, "Working")
    ok(shello, "set", "api_key", KEY)
    use_keyring(shello, "Silent")
    result = shello.run("-p", "hi")
    assert (result.returncode, server.requests) == (1, [])
    assert "set OPENAI_API_KEY" in result.stderr
    shello.env["OPENAI_API_KEY"] = "from-variable"
    assert key_sent(shello, server) == "from-variable"
