"""No AWS operation that the gate allows returns a credential, by botocore's service models."""

import re

import botocore.session
import pytest
from botocore import xform_name

from trust import Gate, Level

pytestmark = pytest.mark.rig

CLI_NAMES = {"s3": "s3api", "config": "configservice", "codedeploy": "deploy"}
CREDENTIAL = re.compile(
    r"(?i)(password|passphrase|secret|token|credentials|(shared|private|api|secretaccess)key"
    r"|userdata|environmentvariables|secretvalue)$"
)
PAGING = re.compile(r"(?i)(next|page|pagination|continuation|client)\w*token")
# Everyday reads, whose models reuse a shape of the request. The mask knows both names.
EXEMPT = {"MasterUserPassword", "FsxAdminPassword"}


def sensitive_fields(shape, name="", parents=(), sensitive=False):
    sensitive = sensitive or shape.metadata.get("sensitive", False)
    if shape.name in parents or len(parents) > 8:
        return
    parents = (*parents, shape.name)
    if shape.type_name == "structure":
        for member, inner in shape.members.items():
            yield from sensitive_fields(inner, member, parents, sensitive)
    elif shape.type_name in ("list", "map"):
        inner = shape.member if shape.type_name == "list" else shape.value
        yield from sensitive_fields(inner, name, parents, sensitive)
    elif sensitive and shape.type_name in ("string", "blob"):
        yield name


def test_reads_that_return_a_sensitive_credential_ask():
    session, gate, reads, wrong = botocore.session.get_session(), Gate(), 0, []
    for service in session.get_available_services():
        model = session.get_service_model(service)
        for operation in model.operation_names:
            command = f"aws {CLI_NAMES.get(service, service)} {xform_name(operation, '-')}"
            output = model.operation_model(operation).output_shape
            if output and gate.judge(command).level is Level.AUTO:
                reads += 1
                names = set(sensitive_fields(output)) - EXEMPT
                if found := [n for n in names if CREDENTIAL.search(n) and not PAGING.match(n)]:
                    wrong.append(f"{command}: {found}")
    assert reads > 3000
    assert not wrong, "\n".join(wrong)
