"""Made-up tables and counters, each ordinary or with one fault, laid out as their programs do."""

import random

from tests.support.listings import APPS, aligned, pod_table


def _text(rows):
    return "".join(f"{row}\n" for row in rows)


def du(bad):
    rows, total = [], 4
    for app in APPS:
        sizes = {f"/srv/{app}/day-{n}": 900 + n for n in range(60)}
        if bad and app == "ledger":
            sizes["/srv/ledger/day-7"] = 9_000_000
        rows += [f"{size}\t{path}" for path, size in sizes.items()]
        rows.append(f"{sum(sizes.values()) + 4}\t/srv/{app}")
        total += sum(sizes.values()) + 4
    return _text([*rows, f"{total}\t/srv"])


def tally(bad):
    counts = [40_000 if bad and n == 300 else n % 90 + 1 for n in range(600)]
    return _text(f"{count:7} 10.2.{n // 200}.{n % 200}" for n, count in enumerate(counts))


def inodes(bad):
    return _text(
        [
            "Filesystem      Inodes   IUsed   IFree IUse% Mounted on",
            "/dev/loop0       10803   10803       0  100% /snap/core/1",
            "/dev/vda1      6553600  310000 6243600    5% /",
            "/dev/vdb1      6553600 6553600       0  100% /var/spool"
            if bad
            else "/dev/vdb1      6553600 3276800 3276800   50% /var/spool",
        ]
    )


def lsof(bad):
    rows = ["COMMAND    PID   TID TASKCMD  USER   FD   TYPE DEVICE SIZE/OFF   NODE NAME"]

    def add(app, pid, count, thread=""):
        start = f"{app:8} {pid:5} {thread:>5} {app if thread else '':8} shop"
        rows.append(f"{start}  cwd    DIR  254,0     4096      2 /")
        rows.extend(f"{start} {n:4}u  sock    0,8          {n + 7000:6} TCP" for n in range(count))

    for n, app in enumerate(APPS):
        add(app, 900 + n, 3000 if bad and app == "mailer" else 20 + n)
    for thread in range(100):  # the same files again
        add("cart", 900, 20, str(2000 + thread))
    return _text(rows)


def sockets(bad):
    rows = ["State      Recv-Q Send-Q Local Address:Port    Peer Address:Port Process"]
    rows.append("LISTEN     0      4096         0.0.0.0:8080         0.0.0.0:*")
    for n in range(900):
        state, peer = ["ESTAB", "TIME-WAIT"][n % 2], f"10.1.0.{n % 90}"
        if bad and n % 3 == 2:
            state, peer = "CLOSE-WAIT", "10.9.9.9"
        rows.append(f"{state:10} 0      0           10.0.0.5:8080 {peer:>15}:{40000 + n}")
    return _text(rows)


def backlog(bad):
    return sockets(False).replace(
        "LISTEN     0   ", "LISTEN     4097" if bad else "LISTEN     3   "
    )


def conntrack(bad):
    rows = []
    for n in range(1500):
        source = "10.7.7.7" if bad and n % 4 else f"10.1.0.{n % 90}"
        start = "udp      17 25" if n % 9 == 0 else f"tcp      6 {431000 + n} ESTABLISHED"
        there = f"src={source} dst=10.0.0.5 sport={30000 + n} dport=443"
        back = f"src=10.0.0.5 dst={source} sport=443 dport={30000 + n}"
        rows.append(f"{start} {there} {back} [ASSURED] mark=0 use=1")
    return _text([*rows, "conntrack v1.4.7 (conntrack-tools): 1500 flow entries have been shown."])


def pods(bad):
    return pod_table(300, {70: ("0/1", "ImagePullBackOff", "0")} if bad else {})


def pods_without_header(bad):
    return pods(bad).partition("\n")[2]


def units(bad):
    rows = [f"  {app + '.service':17} loaded active running The {app} daemon" for app in APPS]
    rows += ["● backup.service    loaded failed failed  Nightly backup"] * bad
    footer = ["", "LOAD   = Whether the unit was loaded.", "9 loaded units listed."]
    return _text(["  UNIT              LOAD   ACTIVE SUB     DESCRIPTION", *rows, *footer])


def pod_usage(bad):
    chance = random.Random(1)
    rows = [
        [f"{APPS[n % 8]}-{n}", f"{chance.randint(1, 200)}m", f"{chance.randint(20, 600)}Mi"]
        for n in range(400)
    ]
    rows[123][1] = "7900m" if bad else "150m"
    return aligned([["NAME", "CPU(cores)", "MEMORY(bytes)"], *rows])


def container_usage(bad):
    rows = [["CONTAINER ID", "NAME", "CPU %", "MEM USAGE / LIMIT", "MEM %", "NET I/O", "PIDS"]]
    for n in range(150):
        used = 507 if bad and n == 99 else 40 + n
        memory = f"{used}MiB / 512MiB", f"{used / 5.12:.2f}%"
        key = random.Random(n).randbytes(6).hex()
        rows.append([key, f"{APPS[n % 8]}-{n}", f"{n % 7}.10%", *memory, "1.2MB / 3kB", "9"])
    return aligned(rows)


def shards(bad):
    rows = []
    for n in range(400):
        start = f"logs-{n // 4:03} {n % 4 // 2} {'pr'[n % 2]}"
        placed = f"STARTED    {9000 + n * 7:6} {n % 40 + 10}.5mb 10.0.0.{n % 3} data-{n % 3}"
        rows.append(f"{start} {'UNASSIGNED' if bad and n % 50 == 1 else placed}")
    return _text(rows)


def sessions(bad):
    rows = [
        "  pid  |        state        | xact_age |  query",
        "-------+" + "-" * 21 + "+----+----",
    ]
    for n in range(200):
        state, age = ("active", f"00:00:0{n % 9}") if n % 5 == 0 else ("idle", "")
        if bad and n == 150:
            state, age = "idle in transaction", "02:10:00"
        rows.append(f" {n + 500:5} | {state:19} | {age:8} | select a || b from t{n % 7}")
    return _text([*rows, "(200 rows)", ""])


def histogram(bad):
    classes = [(f"shop.Type{n}", 900_000 // (n + 2)) for n in range(400)]
    classes[:0] = [("shop.Session", 800_000_000)] * bad
    classes.append(("java.lang.OutOfMemoryError (java.base@17)", 72))
    rows = [
        f"{n:4}: {size // 24:13} {size:14}  {name}" for n, (name, size) in enumerate(classes, 1)
    ]
    header = " num     #instances         #bytes  class name (module)"
    return _text([header, "-" * 55, *rows, f"Total 1 {sum(size for _, size in classes)}"])


def nstat(bad):
    counters = {f"TcpExtTCP{app.title()}{'X' * n}Failed": 0 for app in APPS for n in range(30)}
    counters |= {"TcpOutSegs": 2_000_000, "TcpRetransSegs": 190_000 if bad else 1_900}
    return _text(["#kernel", *(f"{name:60}{value:<19}0.0" for name, value in counters.items())])


def nic(bad):
    rows = ["NIC statistics:", "     rx_errors: 0"]
    for n in range(64):
        packets = 90_000_000 if bad and n == 3 else 100_000 + n
        counters = {"packets": packets, "bytes": packets * 900, "drops": 0, "kicks": 7 + n}
        rows += [f"     rx_queue_{n}_{name}: {value}" for name, value in counters.items()]
    return _text(rows)


def sysctl(bad):
    rows = [f"net.ipv4.conf.veth{n}.{app} = {n % 3}" for n in range(60) for app in APPS]
    rows.append(f"net.netfilter.nf_conntrack_count = {262_100 if bad else 900}")
    return _text([*rows, "net.netfilter.nf_conntrack_max = 262144", "vm.panic_on_oom = 1"])


def meminfo(bad):
    sizes = {
        "MemTotal": 16_000_000,
        "MemFree": 100_000,
        "MemAvailable": 9_000_000 // (1 + 49 * bad),
    }
    sizes |= dict.fromkeys(["Buffers", "Cached", "Active", "Dirty", "Slab", "Shmem"], 50_000)
    return _text(f"{name + ':':15} {size:8} kB" for name, size in sizes.items())


def server_info(bad):
    rows = ["# Stats", *(f"{app}_hits:{n}" for n, app in enumerate(APPS)), "", "# Replication"]
    return _text([*rows, f"master_link_status:{'down' if bad else 'up'}"])


# Each table, what the finding of its fault says, and what the line that it cites holds.
FAULTS = {
    du: ("/srv/ledger/day-7 has 9,000,000, 95% of the total", "day-7"),
    tally: ("10.2.1.100 has 40,000", "40000"),
    inodes: ("IUse% is 100% for /var/spool", "/var/spool"),
    lsof: ("mailer (PID 904) has 3,001 of 3,172 rows", "mailer"),
    sockets: ("CLOSE-WAIT in 300 of 901 rows, all with Peer host 10.9.9.9", "CLOSE-WAIT"),
    backlog: ("0.0.0.0:8080 is full: 4097 of 4096", "LISTEN"),
    conntrack: ("src 10.7.7.7 has 1,125 of 1,500 rows", "10.7.7.7"),
    pods: ("STATUS is ImagePullBackOff for billing-", "ImagePullBackOff"),
    pods_without_header: ("ImagePullBackOff for billing-", "ImagePullBackOff"),
    units: ("ACTIVE is failed for backup.service", "backup"),
    pod_usage: ("ledger-123 has 7900m", "7900m"),
    container_usage: ("MEM % is 99.02% for ledger-99", "507MiB"),
    shards: ("UNASSIGNED in 8 of 400 rows", "UNASSIGNED"),
    sessions: ("(pid 650) has 02:10:00", "idle in transaction"),
    histogram: ("shop.Session has 800,000,000, 99% of the total", "shop.Session"),
    nstat: ("TcpRetransSegs is 190,000, 9.5% as many as TcpOutSegs", "TcpRetransSegs"),
    nic: ("rx_queue_3_packets is 90,000,000, 93% of all 64", "rx_queue_3_packets"),
    sysctl: ("nf_conntrack_count is 262,100, 100% of", "nf_conntrack_count"),
    meminfo: ("MemAvailable is 180000 kB, 1.1% of MemTotal", "MemAvailable"),
    server_info: ("master_link_status is down", "down"),
}
