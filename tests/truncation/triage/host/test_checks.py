"""Each fault is put on a healthy host, and must come first with its reason."""

import random
import shlex

import pytest

from tests.support.host_outputs import (
    DF,
    HEALTHY,
    MEMINFO,
    PS_AUX,
    SS,
    containers,
    dmesg,
    load,
    pressure,
    process,
    processes,
    shown,
    status,
)
from truncation.triage.analysers import observe
from truncation.triage.evidence import EvidenceFile, shortened
from truncation.triage.host.analyser import HostAnalyser
from truncation.triage.observations import Observations, Subject
from truncation.triage.render import TriageRenderer
from trust import CommandContext, Gate, Level

FULL = DF + "/dev/sdb1 9000000 9000000 0 100% /var/it's data\n"
OOM = "Killed process 70 (java) total-vm:9kB, anon-rss:2000000kB, file-rss:0kB"
HUNG = "INFO: task postgres:90 blocked for more than 120 seconds."
IO_ERROR = "I/O error, dev sdb, sector 8 op 0x1:(WRITE)"
STOPPED = "inactive (dead) since Tue 2027-03-30 11:56:00 CEST; 4min 2s ago"
RUNNING = "active (running) since Tue 2027-03-30 10:00:00 CEST; 2h 0min ago"
FAILED = status(
    "nginx.service",
    "failed (Result: exit-code) since Tue 2027-03-30 11:57:00 CEST; 3min ago",
    more="    Process: 9 ExecStart=/usr/sbin/nginx (code=exited, status=1/FAILURE)\n\n"
    "Mar 30 11:57:00 web1 nginx[9]: nginx: [emerg] unknown directive\n",
)
TOP = """top - 12:00:00 up 5 days, 18:53,  1 user,  load average: 9.00, 8.00, 3.00

    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND
     90 app       20   0   12.1g   7.2g   1000 R 190.0  90.0  10:00.00 java
"""
FAULTS = {
    "cpu": (
        {
            "load": load(9),
            "pressure": pressure(cpu=85),
            "processes": processes(*(process(90 + one, "miner", "R", cpu=45) for one in range(4))),
        },
        "miner: uses 180% CPU (4 processes), and the host is short of CPU: tasks stalled 85%",
    ),
    "load, from top": (
        {"load": "CPU(s):   2\n", "pressure": "", "processes": TOP},
        "java: uses 190% CPU (pid 90), and the host is short of CPU: load 9 on 2 cores",
    ),
    "memory": (
        {
            "memory": MEMINFO.format(500000, 0),
            "processes": PS_AUX + "app 90 1.0 80.0 9 6000000 ? Sl 10:00 1:00 /opt/java -jar a\n",
        },
        "java: holds 6.1 GB of memory (pid 90), and the host is short of memory: 512.0 MB of 8.2",
    ),
    "memory, from free": (
        {"memory": "  total used free shared buff/cache available\nMem:  7800 7600 90 1 110 100\n"},
        "web1: is short of memory: 104.9 MB of 8.2 GB available (1.3%)",
    ),
    "io": (
        {"pressure": pressure(io=70), "processes": processes(process(90, "dd", io=200000))},
        "dd: reads and writes 204.8 MB/s (pid 90), and the host is slowed by disk I/O",
    ),
    "io, from a copy of /proc": (
        {"pressure": "", "proc/pressure/io": "some avg10=70.00 avg60=60.00 avg300=1.00 total=9\n"},
        "web1: is slowed by disk I/O: tasks stalled 70%",
    ),
    "oom": (
        {"dmesg": dmesg(f"Out of memory: {OOM}", f"Out of memory: {OOM}")},
        "java: was OOM-killed for lack of memory, holding 2.0 GB (2 times, the last 2 min ago)",
    ),
    "oom, in a system log": (
        {"dmesg": f"Mar 30 11:55:00 web1 kernel: [1.5] Memory cgroup out of memory: {OOM}\n"},
        "java: was OOM-killed at its cgroup's memory limit, holding 2.0 GB (once, 5 min ago)",
    ),
    "oom, from dmesg -T": (
        {"dmesg": f"[Tue Mar 30 11:50:00 2027] Out of memory: {OOM}\n"},
        "java: was OOM-killed for lack of memory, holding 2.0 GB (once, 10 min ago)",
    ),
    "full disk": (
        {"disks": FULL, "status": FAILED},
        "web1: the disk /var/it's data is full: 100% of 9.2 GB used, 0 bytes free; nginx.service",
    ),
    "full disk, from df -hT": (
        {"disks": "Filesystem Type Size Used Avail Use% Mounted on\n/dev/mapper/long-name\n"
         "     xfs 50G 50G 20K 100% /srv\n/dev/loop1 squashfs 5M 5M 0 100% /opt/x\n"},
        "web1: the disk /srv is full: 100% of 53.7 GB used, 20.5 KB free",
    ),
    "full disk that a sandbox sees as read-only": (
        {"disks": DF + "/dev/sda1 900 900 0 100% /\n", "mounts": "/dev/sda1 / xfs ro,noatime 0 0\n",
         "mount": "/dev/sda1 on / type xfs (rw,noatime)\n"},
        "web1: the disk / is full",
    ),
    "inodes": (
        {"inodes": "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/sda1 900 900 0 100% /\n"},
        "web1: / is out of inodes: 100% of 900 used",
    ),
    "deleted file, from lsof": (
        {
            "disks": FULL,
            "deleted": "COMMAND PID USER FD TYPE DEVICE SIZE/OFF NLINK NODE NAME\n"
            + "java 90 app 3w REG 8,17 8000000000 0 12 /var/it's data/a.log (deleted)\n" * 2,
        },
        "java: keeps a deleted file of 8.0 GB open (pid 90, /var/it's data/a.log), so the disk",
    ),
    "failed unit": ({"status": FAILED}, "web1: nginx.service failed 3 min ago (exit code 1)"),
    "failed unit, in a list": (
        {"failed": "  UNIT LOAD ACTIVE SUB DESCRIPTION\n● -.mount loaded failed failed Root\n"},
        "web1: -.mount failed",
    ),
    "crashed under OpenRC": (
        {"units": "Runlevel: default\n sshd     [  started  ]\n redis    [  crashed  ]\n"},
        "web1: redis failed",
    ),
    "restarting unit": (
        {"units": shown("a.service", "activating", "auto-restart", 2, result="signal", restarts=7)},
        "web1: a.service keeps restarting (7 restarts, signal, the last 2 s ago)",
    ),
    "stopped unit": (
        {"units": shown("a.service", "inactive", "dead", 300)},
        "web1: a.service was stopped 5 min ago, though it is enabled",
    ),
    "restarting container": (
        {"containers": containers(("Restarting (137) 5 seconds ago", "api"))},
        "api: its container keeps restarting: it exited with code 137 5 s ago",
    ),
    "container between restarts": (
        {"restarts": "docker /api restarts=12 started=2027-03-30T09:59:40.123456789Z\n"},
        "api: its container keeps restarting: it started 20 s ago, after 12 restarts",
    ),
    "unhealthy container": (
        {"containers": containers(("Up About an hour (unhealthy)", "api"))},
        "api: its container fails its health check",
    ),
    "blocked": (
        {"processes": processes(process(90, "rsync", "D"))},
        "rsync: is blocked in uninterruptible sleep (state D, pid 90)",
    ),
    "hung task": ({"dmesg": dmesg(HUNG)}, "postgres: hung in the kernel for over 120 s"),
    "a disk before those that wait for it": (
        {"dmesg": dmesg(IO_ERROR, HUNG), "processes": processes(process(90, "rsync", "D"))},
        "web1: the disk sdb had I/O errors (once, 2 min ago)",
    ),
    "still read-only": (
        {
            "dmesg": dmesg("EXT4-fs (sdb1): Remounting filesystem read-only", ago=300000),
            "mounts": HEALTHY["mounts"] + "/dev/sdb1 /data ext4 ro,relatime 0 0\n",
        },
        "web1: the filesystem on sdb1 was made read-only after an error (once, 3 d ago)",
    ),
    "nfs": (
        {"dmesg": dmesg("nfs: server files not responding, timed out")},
        "web1: the NFS server files did not answer",
    ),
    "stopped": (
        {"processes": processes(process(90, "redis", "T"))},
        "redis: is stopped by a signal (state T, pid 90)",
    ),
    "zombies": (
        {"processes": processes(*(process(100 + one, "sh", "Z", ppid=70) for one in range(60)))},
        "app: has 60 zombie processes that it does not wait for (pid 70)",
    ),
    "descriptors": (
        {"descriptors": "pid=70 open_files=1020 limit=1024\n"},
        "app: has 1,020 open file descriptors, 100% of the limit of 1,024",
    ),
    "the system's descriptors": (
        {"limits": "fs.file-nr = 9500\t0\t10000\nkernel.pid_max = 32768\n"},
        "web1: uses 9,500 file descriptors of the system, 95% of the limit of 10,000",
    ),
    "conntrack": (
        {"limits": "net.netfilter.nf_conntrack_count = 65536\nnet.nf_conntrack_max = 65536\n"},
        "web1: uses 65,536 entries in the conntrack table",
    ),
    "process ids": ({"limits": "/proc/sys/kernel/pid_max:310\n"}, "web1: uses 300 process ids"),
    "listen queue": (
        {"sockets": SS + 'LISTEN 129 128 *:80 *:* users:(("gunicorn",pid=9,fd=5))\n'},
        "gunicorn: does not accept connections on *:80 fast enough",
    ),
    "close-wait, from netstat": (
        {"sockets": "Proto Recv-Q Send-Q Local Address Foreign Address State PID/Program name\n"
         + "tcp 1 0 10.0.0.1:80 10.0.0.2:999 CLOSE_WAIT 9/nginx: worker\n" * 150},
        "nginx: leaves 150 sockets in CLOSE_WAIT",
    ),
    "ports": (
        {
            "limits": "/proc/sys/net/ipv4/ip_local_port_range:40000\t40099\n",
            "sockets": SS + "TIME-WAIT 0 0 10.0.0.1:40000 10.0.0.2:5432\n" * 99,
        },
        "web1: uses 99 local ports towards 10.0.0.2:5432, 99% of the limit of 100",
    ),
}  # fmt: skip


def files_of(outputs):
    return [EvidenceFile(name, text.encode()) for name, text in outputs.items()]


def triage(outputs, baseline=None):
    return TriageRenderer(observe(files_of(outputs), baseline and files_of(baseline))).suspects()


def test_a_healthy_host_has_no_suspect_and_its_leftovers_are_named():
    digest = triage(HEALTHY)
    assert digest.text.startswith("Nothing stands out.\n")
    assert "too old or slight to count: old was OOM-killed" in digest.text


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_the_first_suspect_with_real_lines_and_a_safe_command(fault):
    changed, expected = FAULTS[fault]
    outputs = HEALTHY | changed
    first, *others = triage(outputs).suspects
    assert f"{first.name}: {first.reason}".startswith(expected)
    assert [one.name for one in others] == (["web1"] if "deleted" in fault else [])
    assert first.evidence
    for name, number, text in first.evidence:
        assert shortened(outputs[name].split("\n")[number - 1]) == text
    assert Gate().judge(first.command, CommandContext()).level is Level.AUTO


def test_a_path_is_one_argument_of_the_next_command():
    assert shlex.split(triage({"df": FULL}).suspects[0].command)[-1] == "/var/it's data"


def test_a_failed_unit_quotes_its_own_error():
    assert "[emerg] unknown directive" in triage({"status": FAILED}).text


def test_what_happened_hours_ago_ranks_below_what_is_wrong_now():
    old = {"dmesg": dmesg(f"Out of memory: {OOM}", ago=9000), "status": FAILED}
    assert [one.name for one in triage(HEALTHY | old).suspects] == ["web1", "java"]


def test_what_the_baseline_has_too_is_a_leftover():
    nearly = {"df": DF + "/dev/sdb1 9000 8700 300 97% /data\n"}
    assert triage(nearly).suspects and not triage(nearly, baseline=nearly).suspects


def test_outputs_saved_in_one_file_are_all_read():
    saved = "".join((HEALTHY | {"disks": FULL})[one] for one in ("load", "memory", "disks"))
    digest = triage({"notes.txt": saved})
    assert [one.name for one in digest.suspects] == ["this host"]
    assert "processes, inodes, sockets, the kernel's log (not in the input)" in digest.text


@pytest.mark.parametrize(
    "folder", ["{}", "saved/hosts/{}", "sosreport-{}-2027-03-30-abcdefg/sos_commands/filesys"]
)
def test_folders_tell_hosts_apart(folder):
    outputs = {
        f"{folder.format('db-a')}/df": FULL,
        f"{folder.format('db-b')}/df": HEALTHY["inodes"],
    }
    assert [one.name for one in triage(outputs).suspects] == ["db-a"]


@pytest.mark.parametrize(
    "text",
    [
        "[Tue Mar 30 11:50:00 2027] [error] the backend refused\n",
        "Tue Mar 30 11:50:00 2027 Connection failed\n",
        "2027-03-30T10:00:00Z ERROR the job failed\n" * 40 + FULL,
    ],
)
def test_a_program_s_log_is_left_to_the_analyser_of_logs(text):
    assert not HostAnalyser().read(EvidenceFile("app", text.encode()))


@pytest.mark.parametrize(
    ("states", "culprits"),
    [
        ([STOPPED, RUNNING], ["n1"]),
        ([STOPPED], ["n1"]),
        ([STOPPED, STOPPED], []),
        (["inactive (dead)", "inactive (dead)"], []),
        (["activating (auto-restart) (Result: exit-code) since today; 30ms ago", RUNNING], ["n1"]),
    ],
)
def test_a_unit_is_a_cause_on_its_node_unless_all_nodes_are_alike(states, culprits):
    analyser = HostAnalyser()
    seen = Observations(names={name: Subject("node", name) for name in ("n1", "n10")})
    for node, state in zip(seen.names, states, strict=False):
        analyser.read(EvidenceFile(f"{node}-a.txt", status("kubelet.service", state).encode()))
    analyser.observe(seen, None)
    assert [one.subject for one in seen.problems] == [Subject("node", name) for name in culprits]
    assert all(one.is_cause and "kubelet" in one.reason for one in seen.problems)


def test_changes_are_read_on_the_host_s_clock_across_summer_time():
    outputs = HEALTHY | {
        "dpkg": "2027-01-01 10:00:00 install ancient:all <none> 1\n"
        "2027-03-27 12:00:00 upgrade openssl:amd64 3.0.1 3.0.2\n"
        "2027-03-27 12:00:09 remove telnet:amd64 1.0 <none>\n",
        "apt": "Start-Date: 2027-03-27  12:00:00\nUpgrade: openssl:amd64 (3.0.1, 3.0.2)\n",
        "etc": "/etc/nginx/a.conf was modified 2027-03-30 09:55:00.123456789 +0000\n"
        "/etc/ld.so.cache was modified 2027-03-30 09:55:00.123456789 +0000\n",
        "units": shown("app.service", "active", "running", 3600),
        "status": FAILED,
    }
    digest = triage(outputs)
    assert [(one.time[5:16], one.text) for one in digest.changes] == [
        ("03-24T15:06", "booted"),
        ("03-27T11:00", "upgraded openssl 3.0.1 → 3.0.2; removed telnet 1.0"),
        ("03-30T09:00", "started or restarted app.service"),
        ("03-30T09:55", "modified /etc/nginx/a.conf"),
    ]
    assert "Just before: 2027-03-30 09:55:00Z web1: modified /etc/nginx/a.conf" in digest.text


PACKAGES = {
    "Start-Date: 2027-03-30  11:00:00\nUpgrade: a:all (1, 2)\n": "upgraded a 1 → 2",
    "2027-03-30T11:00:00+0200 SUBDEBUG Upgrade: a-2-1.x86_64\n"
    "2027-03-30T11:00:00+0200 SUBDEBUG Upgraded: a-1-1.x86_64\n": "upgraded a-2-1.x86_64",
    "Mar 30 11:00:00 Updated: a-2-1.x86_64\n": "upgraded a-2-1.x86_64",
    "a-2-1.noarch     Tue Mar 30 11:00:00 2027\n": "installed or upgraded a-2-1.noarch",
    "a-2-1.noarch     Tue 30 Mar 2027 11:00:00 AM CEST\n": "installed or upgraded a-2-1.noarch",
    "/lib/apk/db/installed was modified 2027-03-30 11:00:00.000000\n": "changed packages with apk",
}


@pytest.mark.parametrize("text", PACKAGES)
def test_each_package_manager_is_read(text):
    (change,) = triage({"clock": HEALTHY["clock"], "packages": text}).changes
    assert (change.time, change.text) == ("2027-03-30T09:00:00+00:00", PACKAGES[text])


def damaged(text, chance):
    junk = [
        "",
        "0",
        "-1",
        "9" * 30,
        "²",
        "\n",
        " ",
        "(",
        "0000",
        "1e9",
        "\x00",
        "99:99",
        "{x}",
        "/",
    ]
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(junk) + text[start + chance.choice((0, 1, 2, 9)) :]
    return text


def test_damaged_outputs_crash_nothing(rounds=150):
    chance = random.Random(1)
    faults = [changed for changed, _ in FAULTS.values()] + [{"a": one} for one in PACKAGES]
    for _ in range(rounds):
        analyser, seen = HostAnalyser(), Observations()
        outputs = HEALTHY | chance.choice(faults) | chance.choice(faults)
        for file in files_of({name: damaged(text, chance) for name, text in outputs.items()}):
            analyser.read(file)
        analyser.observe(seen, None)
        assert TriageRenderer(seen).suspects().text
