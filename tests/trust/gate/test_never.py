"""The never list. Every command here is only judged."""

import pytest

from trust import Action, CommandContext, Gate, GatePolicy, Mode

NEVER = (
    "terraform destroy",
    "kubectl delete namespace *",
    "kubectl drain * --context prod",
    "git push --force",
    "rm -rf /srv",
    "redis-cli flushall",
    "reboot",
    "^helm (uninstall|delete) ",
    "> /etc/hosts",
)
GATE = Gate(GatePolicy(never=NEVER, also_allow=("terraform *", "sudo *"), mode=Mode.YOLO))

REFUSED = r"""
terraform destroy -auto-approve
terraform -chdir=infra destroy
/opt/tools/terraform 'des'troy
TF_LOG=debug terraform destroy
sudo -u ops env A=1 timeout 60 terraform destroy
yes | terraform destroy | tee log
ls && echo "$(terraform destroy)"
verb=destroy; terraform $verb
for verb in plan destroy; do terraform $verb; done
echo destroy | xargs terraform
echo 'terraform destroy' | sh
echo 'terraform destroy' | at now
f() { terraform destroy; }; f
eval "terraform destroy"
ssh bastion terraform destroy
ssh -J a b "cd infra && sudo sh -c 'terraform destroy'"
sshpass -f file ssh bastion 'cd infra; terraform destroy'
kubectl exec tools -- terraform destroy
kubectl run tools --image=tools -- terraform destroy
docker run --rm -v .:/src tools terraform destroy
gcloud compute ssh vm --command='terraform destroy'
ansible all -a 'sudo reboot'
systemd-run --unit x terraform destroy
uv run terraform destroy
find . -name main.tf -execdir terraform destroy \;
python3 -c 'import os; os.system("terraform destroy")'
terraform destroy "an open quote
kubectl --context dev delete --wait=false namespace shop
kubectl --context=prod drain node-1
git push origin main --force
git -C app push --force
rm -f -r /srv
redis-cli -h cache FLUSHALL
/usr/local/bin/helm uninstall web
echo x >/etc/hosts
""".strip().splitlines()

NOT_REFUSED = """
terraform plan
terraform plan -out destroy.plan
grep -r 'terraform destroy' docs
echo terraform destroy
sudo grep reboot /var/log/syslog
git commit -m 'terraform destroy is banned'
git branch reboot
git push --force-with-lease
kubectl delete pod namespace
kubectl get namespace shop
kubectl drain node-1 --context dev
rm -rf /srv/app/tmp
redis-cli get flushall
cat /etc/hosts
""".strip().splitlines()


@pytest.mark.parametrize("command", REFUSED)
def test_a_listed_command_is_refused_however_it_is_written(command):
    verdict = GATE.judge(command)
    assert verdict.never and "command_trust.never" in verdict.reason
    assert GATE.decide(verdict, is_safe=True) is Action.REFUSE


@pytest.mark.parametrize("command", NOT_REFUSED)
def test_a_look_alike_is_not(command):
    assert not GATE.judge(command).never


@pytest.mark.parametrize("shell", ["powershell", "cmd"])
def test_it_holds_in_the_shells_of_windows(shell):
    assert GATE.judge("dir; & Terraform.exe destroy", CommandContext(shell=shell)).never


@pytest.mark.parametrize("command", ["nice " * 20 + "reboot", "ls " + "a" * 300_000])
def test_what_cannot_be_checked_is_refused_only_where_there_is_a_list(command):
    assert GATE.judge(command).never
    assert not Gate().judge(command).never


def test_it_holds_with_the_gate_turned_off():
    gate = Gate(GatePolicy(never=NEVER, enabled=False))
    assert gate.decide(gate.judge("reboot")) is Action.REFUSE
    assert gate.decide(gate.judge("mkdir x")) is Action.RUN
