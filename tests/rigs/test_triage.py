import os

import pytest

from tests.support.vendors import ISOLATED, run_isolated

pytestmark = [pytest.mark.rig, pytest.mark.timeout(900)]


def test_a_cluster_in_a_network_namespace(home):
    run_isolated(home, "tests/rigs/offline_triage_cluster.py")


@pytest.mark.skipif(os.getuid() != 0, reason="sshd cannot drop its rights in a user namespace")
def test_hosts_in_a_network_namespace(home):
    as_root = [word for word in ISOLATED if word != "--map-root-user"]
    run_isolated(home, "tests/rigs/offline_triage_hosts.py", isolation=as_root)
