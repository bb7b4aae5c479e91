import pytest

from tests.support.vendors import run_offline

pytestmark = [pytest.mark.rig, pytest.mark.timeout(1200)]


def test_real_agents_use_the_server(home):
    run_offline(home, "tests/rigs/offline_mcp_clients.py")
