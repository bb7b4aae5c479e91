import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.model_server import ModelServer
from tests.support.program import Program, clean_environment

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real HOME, or a key or an endpoint from the real environment."""
    path = tmp_path_factory.mktemp("home")
    environment = clean_environment(path)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return path


@pytest.fixture
def shello(home, tmp_path):
    """The installed program, with `tmp_path` as its directory."""
    program = Program(clean_environment(home), tmp_path)
    yield program
    program.close()


@pytest.fixture
def model(shello):
    """A scripted model, which `shello` is pointed at."""
    with ModelServer() as server:
        shello.env |= server.env
        yield server
