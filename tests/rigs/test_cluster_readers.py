"""The real kubectl prints each made-up fault, as text and as JSON, and both are read alike."""

import time

import pytest

from tests.support.cluster import Cluster
from tests.support.kube_faults import FAULTS
from tests.support.kube_objects import suspects
from tests.support.kube_printing import assert_described, prepare, print_objects

pytestmark = pytest.mark.rig


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        prepare(started)
        yield started


@pytest.mark.parametrize("name", FAULTS)
def test_both_forms_name_the_culprit(cluster, name):
    fault = FAULTS[name]
    assert_described(fault, print_objects(cluster, fault.objects, "describe", "get"), time.time())
    found = suspects(*print_objects(cluster, fault.objects, "get -o json"), now=time.time())
    assert [row.name for row in found] == ([fault.culprit] if fault.culprit else [])
    assert all(fault.reason in row.reason for row in found)
