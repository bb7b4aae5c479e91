"""Made-up outputs, laid out as kubectl, docker, ps, df and the cloud CLIs print them."""

import random

APPS = ["cart", "checkout", "search", "ledger", "mailer", "gateway", "billing", "images"]


def aligned(rows):
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    return "".join("".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def pod(number):
    chance = random.Random(number)
    app = APPS[number % len(APPS)]
    suffix = "".join(chance.choices("bcdfghjklmnpqrstvwxz2456789", k=5))
    since = f"2026-05-{chance.randint(1, 28):02}T{chance.randint(0, 23):02}:{number % 60:02}:00Z"
    image = f"registry.example/{app}:1.{len(app)}"
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "creationTimestamp": since,
            "labels": {"app": app, "app.kubernetes.io/part-of": "shop"},
            "name": f"{app}-7d9f8b6c5-{suffix}",
            "namespace": f"team-{number % 4}",
            "resourceVersion": str(chance.randrange(10**8)),
            "uid": chance.randbytes(16).hex(),
        },
        "spec": {
            "containers": [
                {
                    "env": [{"name": "MODE", "value": "live"}, {"name": "PORT", "value": "8080"}],
                    "image": image,
                    "name": app,
                    "readinessProbe": {"failureThreshold": 3, "timeoutSeconds": 1},
                    "resources": {"limits": {"cpu": "1", "memory": "512Mi"}},
                    "terminationMessagePolicy": "FallbackToLogsOnError",
                }
            ],
            "dnsPolicy": "ClusterFirst",
            "nodeName": f"node-{chance.randrange(20)}",
            "restartPolicy": "Always",
            "tolerations": [{"effect": "NoExecute", "key": "node.kubernetes.io/unreachable"}],
        },
        "status": {
            "conditions": [
                {"lastProbeTime": None, "lastTransitionTime": since, "status": "True", "type": kind}
                for kind in ("Initialized", "Ready", "PodScheduled")
            ],
            "containerStatuses": [
                {
                    "image": image,
                    "lastState": {},
                    "name": app,
                    "ready": True,
                    "restartCount": 0,
                    "state": {"running": {"startedAt": since}},
                }
            ],
            "phase": "Running",
            "podIP": f"10.4.{number // 250 % 250}.{number % 250}",
        },
    }


def pod_list(count):
    """Pod 41 runs out of memory, pod 150 cannot be placed, and pod 222 has another setting."""
    pods = [pod(number) for number in range(count)]
    pods[41]["status"]["conditions"][1] |= {"status": "False", "reason": "ContainersNotReady"}
    pods[41]["status"]["containerStatuses"][0] |= {
        "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
        "ready": False,
        "restartCount": 19,
        "state": {"waiting": {"message": "back-off 5m0s", "reason": "CrashLoopBackOff"}},
    }
    del pods[150]["spec"]["nodeName"]
    unplaced = {"message": "0/20 nodes are available: 20 Insufficient cpu.", "status": "False"}
    unplaced |= {"reason": "Unschedulable", "type": "PodScheduled"}
    pods[150]["status"] = {"conditions": [unplaced], "phase": "Pending"}
    pods[222]["spec"]["containers"][0]["env"][0]["value"] = "dry-run"
    return {"apiVersion": "v1", "items": pods, "kind": "List", "metadata": {"resourceVersion": ""}}


def pod_table(count, odd):
    """`odd` gives some rows their READY, STATUS and RESTARTS."""
    chance = random.Random(count)
    rows = [["NAMESPACE", "NAME", "READY", "STATUS", "RESTARTS", "AGE", "NODE", "NOMINATED NODE"]]
    for n in range(count):
        name = f"{APPS[n % 8]}-7d9f8b6c5-{''.join(chance.choices('bcdfghjklmnpqrstvwxz', k=5))}"
        state = odd.get(n, ("1/1", "Running", "0" if n % 9 else f"1 ({n % 20 + 2}d ago)"))
        age, node = f"{chance.randint(22, 90)}d", f"node-{chance.randrange(20)}"
        rows.append([f"team-{n % 4}", name, *state, age, node, "<none>"])
    return aligned(rows)


def container_table(count, odd):
    chance = random.Random(count)
    rows = [["CONTAINER ID", "IMAGE", "COMMAND", "CREATED", "STATUS", "PORTS", "NAMES"]]
    for n in range(count):
        app, age = APPS[n % 8], f"{chance.randint(2, 40)} hours"
        ports = f"0.0.0.0:{9000 + n}->80/tcp" * (n % 3 > 0)
        started = [chance.randbytes(6).hex(), f"{app}:1.4", '"/entrypoint.sh serve"', f"{age} ago"]
        rows.append([*started, odd.get(n, f"Up {age} (healthy)"), ports, f"{app}-{n}"])
    return aligned(rows)


def disk_table(count, full):
    chance = random.Random(count)
    rows = ["Filesystem      Size  Used Avail Use% Mounted on\n"]
    for n in range(count):
        used = 97 if n == full else chance.randint(2, 70)
        rows.append(f"/dev/vd{n:<8} 100G {used:>4}G {100 - used:>4}G {used:>3}% /srv/volume/{n}\n")
    return "".join(rows)


def process_table(count, busy, zombie):
    chance = random.Random(count)
    rows = ["USER         PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND\n"]
    for n in range(count):
        cpu, state = 198.0 if n == busy else chance.random(), "Z" if n == zombie else "S"
        memory = (
            f"{chance.random():4.1f} {chance.randint(9999, 99999):6} {chance.randint(999, 9999):5}"
        )
        command = f"/usr/bin/{APPS[n % 8]} --worker {n} --on-error retry"
        rows.append(
            f"app      {n + 300:7} {cpu:4.1f} {memory} ?        {state:4} 09:14   0:01 {command}\n"
        )
    return "".join(rows)
