"""kubectl's own completers name the pods of a real kube-apiserver, in each shell."""

import pytest

from tests.support.cluster import Cluster
from tests.support.program import RIGS
from tests.support.prompt import CTRL_U, expect
from tests.support.shells import COMPLETION_RULES, use_shell

pytestmark = pytest.mark.rig

LOAD = {
    "bash": "source <(kubectl completion bash); alias kl='kubectl logs'",
    "zsh": "source <(kubectl completion zsh); alias kl='kubectl logs'",
    "fish": "kubectl completion fish | source; alias kl='kubectl logs'",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (RIGS / "bin/kube-apiserver").exists():
        pytest.skip("kube-apiserver is not installed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_pods({"payments-7d9f": b"", "web-1": b""}, "shop")
        yield cluster


@pytest.mark.parametrize("name", LOAD)
def test_pods_complete(shello, home, cluster, name):
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    shello.env["PATH"] = f"{RIGS / 'bin'}:{shello.env['PATH']}"
    use_shell(shello, name, f"{COMPLETION_RULES[name]}\n{LOAD[name]}")
    terminal = shello.repl()
    terminal.run(f"export KUBECONFIG={cluster.kubeconfig}")
    expect(terminal, "kubectl logs pay\t", "kubectl logs payments-7d9f")
    expect(terminal, "--namespace=kube-sy\t", "kubectl logs payments-7d9f --namespace=kube-system")
    expect(terminal, CTRL_U + "kl we\t", "kl web-1")
