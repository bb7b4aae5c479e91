"""Finds environment variables, such as KUBECONFIG, that the MCP client did not pass on.

Some agents start a server with next to no environment. Then `kubectl` answers for the default
cluster, and not the one that the user chose.
"""

import os
import re
import sys

import psutil

TARGET_VARIABLE = (
    r"KUBECONFIG|HELM_(KUBE\w+|NAMESPACE)|AWS_(DEFAULT_)?(PROFILE|REGION)|AWS_ACCESS_KEY_ID"
    r"|AWS_(CONFIG_FILE|ENDPOINT_URL)|CLOUDSDK_(CONFIG|CORE_\w+|ACTIVE_CONFIG_NAME)"
    r"|AZURE_CONFIG_DIR|DOCKER_(HOST|CONTEXT)|TF_WORKSPACE|(VAULT|NOMAD|CONSUL_HTTP)_ADDR"
    r"|PG(HOST|PORT|DATABASE|SERVICE)|MYSQL_(HOST|TCP_PORT)"
)


def withheld_warning() -> str:
    """Returns a warning that names them, if any. Their values are the client's to give."""
    levels = 2 if getattr(sys, "frozen", False) else 1  # the one-file binary has a launcher
    try:
        names = psutil.Process().parents()[levels - 1].environ().keys() - os.environ.keys()
    except (psutil.Error, IndexError):
        return ""
    withheld = ", ".join(sorted(name for name in names if re.fullmatch(TARGET_VARIABLE, name)))
    return withheld and (
        f"Warning: the user has set {withheld}, which this agent does not pass on to Shello. "
        "Commands here may reach another cluster, account or host than the user's own do. Tell "
        "the user to pass each on in the agent's settings for this MCP server."
    )
