"""Made-up outputs of a host, in the layouts of the programs that print them."""

CLOCK = """Linux web1 6.1.0-18-amd64 #1 SMP x86_64 GNU/Linux
/usr/share/zoneinfo/Europe/Berlin
Tue, 30 Mar 2027 12:00:00 +0200
"""
MEMINFO = "MemTotal: 8000000 kB\nMemAvailable: {} kB\nSwapTotal: 1000000 kB\nSwapFree: {} kB\n"
DF = "Filesystem     1024-blocks    Used Available Capacity Mounted on\n"
SS = "State  Recv-Q Send-Q Local Address:Port  Peer Address:Port Process\n"
PS_AUX = "USER   PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND\n"


def load(average, cores=2):
    rows = "".join(f"cpu{one} 1 2 3 4\n" for one in range(cores))
    return f"/proc/loadavg:{average} 1.00 0.50 2/300 4000\n/proc/uptime:500000.00 1.00\n{rows}"


def pressure(**stalled):
    return "".join(
        f"/proc/pressure/{one}:some avg10={share:.2f} avg60={share:.2f} avg300=1.00 total=9\n"
        f"/proc/pressure/{one}:full avg10=0.00 avg60=0.00 avg300=0.00 total=0\n"
        for one, share in ({"cpu": 1, "memory": 0, "io": 2} | stalled).items()
    )


def process(pid, name, state="S", ppid=1, tty="?", cpu=0, rss=900, io=0, wakeups=0):
    return (
        f"pid={pid} ppid={ppid} state={state} tty={tty} cpu={cpu}% rss={rss}K io={io}K/s "
        f"wakeups={wakeups} wchan=- {name}\n"
    )


def processes(*rows):
    header = "PID PPID STAT TTY %CPU RSS IO WAKEUPS WCHAN COMMAND\n"
    return header + process(1, "systemd", ppid=0) + process(70, "app", cpu=20) + "".join(rows)


def dmesg(*messages, ago=120):
    return "[    0.000000] Linux version 6.1.0\n" + "".join(
        f"[{500000 - ago}.000000] {one}\n" for one in messages
    )


def status(name, active, enabled="enabled", more=""):
    return (
        f"* {name} - A service\n"
        f"     Loaded: loaded (/lib/systemd/system/{name}; {enabled}; preset: enabled)\n"
        f"     Active: {active}\n{more}"
    )


def shown(name, state, detail, ago, kind="simple", result="success", restarts=0, trigger=""):
    changed = (500000 - ago) * 10**6
    return (
        f"Type={kind}\nResult={result}\nNRestarts={restarts}\nId={name}\nTriggeredBy={trigger}\n"
        f"ActiveState={state}\nSubState={detail}\nUnitFileState=enabled\n"
        f"StateChangeTimestampMonotonic={changed}\nActiveEnterTimestampMonotonic={changed}\n\n"
    )


def containers(*rows):
    table = [("CONTAINER ID", "STATUS", "NAMES"), *(("0a1b2c3d4e5f", *row) for row in rows)]
    return "".join(f"{key:15}{state:40}{name}\n" for key, state, name in table)


# It has the leftovers and oddities that any host has.
HEALTHY = {
    "clock": CLOCK,
    "load": load(1.5),
    "pressure": pressure(),
    "memory": MEMINFO.format(3000000, 0),
    "processes": processes(
        process(80, "vim", "T", tty=34816),
        process(81, "backup", "D", wakeups=40),
        process(82, "driver", "D", ppid=2),
        process(83, "sh", "Z"),
    ),
    "descriptors": "pid=70 open_files=200 limit=1024\npid=71 open_files=4 limit=1\n",
    "deleted": "Deleted files that are open:\n/proc/70/fd/4 -> /tmp/lock (deleted)\n"
    "/proc/70/fd/4 inode=8:12 blocks=8\n",
    "disks": DF + "/dev/sda1 9000000 7000000 2000000 78% /\n"
    "/dev/loop0 65536 65536 0 100% /snap/core/1\n/dev/sdc 500 499 0 100% /media/my image\n"
    "/dev/sdd 20000000000 19200000000 800000000 96% /archive\nproc 0 0 0 - /proc\n",
    "inodes": "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/sda1 900 100 800 12% /\n"
    "/dev/sda2 0 0 0 - /boot/efi\n",
    "mounts": "/dev/sdc /media/my\\040image ext4 ro,relatime 0 0\n",
    "sockets": SS + "LISTEN 0 128 0.0.0.0:22 0.0.0.0:*\nCLOSE-WAIT 1 0 10.0.0.1:80 10.0.0.2:999\n",
    "limits": "/proc/sys/fs/file-nr:900\t0\t9223372036854775807\n/proc/sys/kernel/pid_max:32768\n",
    "dmesg": dmesg("Out of memory: Killed process 9 (old) anon-rss:9kB", ago=400000)
    + "[499990.000000] blk_update_request: I/O error, dev fd0, sector 0\n"
    + "[499991.000000] nfs: server files not responding, still trying\n"
    + "[499992.000000] nfs: server files OK\n",
    "units": shown("sshd.service", "active", "running", 499990)
    + shown("dmesg.service", "inactive", "dead", 499980, kind="idle")
    + shown("logrotate.service", "inactive", "dead", 60, kind="oneshot")
    + shown("cups.service", "inactive", "dead", 60, trigger="cups.socket")
    + shown("news.service", "failed", "failed", 200000, kind="oneshot", result="exit-code"),
    "containers": containers(
        ("Up 3 days (healthy)", "db"),
        ("Exited (0) 2 minutes ago", "migrate"),
        ("Exited (1) 3 weeks ago", "trial"),
    ),
    "restarts": "docker /db restarts=9 started=2027-03-27T10:00:00.123456789Z\n",
}
