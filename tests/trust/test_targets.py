import pytest

from trust import Gate, Policy, Situation, current_targets

FILES = {
    ".kube/config": """
current-context: staging
contexts:
- {name: staging, context: {cluster: staging, namespace: shop}}
- {name: blue, context: {cluster: eu-prod-1}}
""",
    ".aws/config": "[default]\nregion = eu-west-1\n[profile prod]\nregion=us-east-2\n",
    ".config/gcloud/active_config": "work\n",
    ".config/gcloud/configurations/config_work": "[core]\nproject = shop-dev\n",
    ".docker/config.json": '{"currentContext": "builder"}',
}


@pytest.fixture
def situation(home):
    for name, text in FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return Situation(str(home), {"HOME": str(home)})


def test_the_current_targets_come_from_local_files(situation):
    assert list(map(str, current_targets(situation, Policy()))) == [
        "kubernetes staging/shop",
        "aws default/eu-west-1",
        "gcloud shop-dev",
        "docker builder",
    ]


def test_damaged_files_name_no_target(situation, home):
    for name in FILES:
        (home / name).write_bytes(b"\xff[: {")
    assert current_targets(situation, Policy()) == ()


@pytest.mark.parametrize(
    ("command", "target", "production"),
    [
        ("kubectl delete pod a", "kubernetes staging/shop", False),
        ("kubectl delete pod a -nproduction", "kubernetes staging/production", True),
        ("kubectl -n non-prod delete pod a", "kubernetes staging/non-prod", False),
        ("kubectl -n products delete pod a", "kubernetes staging/products", False),
        ("helm --kube-context=blue rollback a", "kubernetes blue/default (eu-prod-1)", True),
        ("kubectl --context blue get pods", "kubernetes blue/default (eu-prod-1)", False),
        ("kubectl config use-context blue", "kubernetes blue/default (eu-prod-1)", True),
        ("AWS_PROFILE=prod aws s3 cp a s3://b", "aws prod/us-east-2", True),
        ("export AWS_PROFILE=prod; aws s3 cp a s3://b", "aws prod/us-east-2", True),
        ("gcloud run deploy a --project shop-prd", "gcloud shop-prd", True),
        ("docker -H ssh://prod2 restart a", "docker ssh://prod2", True),
        ("docker exec a sh -c 'touch x'", "docker builder", False),
        ("ssh -p 22 sam@db.prod sudo systemctl restart a", "ssh sam@db.prod", True),
        ("ssh db.prod uptime", "ssh db.prod", False),
    ],
)
def test_what_a_command_will_hit(situation, command, target, production):
    verdict = Gate().judge(command, situation)
    assert (list(map(str, verdict.targets)), verdict.production) == ([target], production)


def test_what_counts_as_production_is_a_setting(situation):
    assert Gate(Policy(production=("stag*",))).judge("kubectl apply -f a", situation).production
