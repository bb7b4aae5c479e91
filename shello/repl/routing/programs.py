"""Lists what well-known programs take after their name. Any other is taken to have subcommands."""

from typing import NamedTuple

from commandline.commands import KEYWORDS_BEFORE_COMMAND
from commandline.wrappers import PREFIXES
from shello.repl.routing.lexicon import REQUESTS, words


class Signature(NamedTuple):
    """How a program takes bare words that name no file and no program."""

    expected: int  # this many are normal
    extra_weight: float  # the doubt that each further one adds


NOTHING = Signature(0, 2.0)
PATHS_ONLY = Signature(0, 1.0)
EVERYDAY_WORD = Signature(0, 0.6)
FILES = Signature(0, 0.5)
ONE_NAME = Signature(1, 0.6)
TWO_NAMES = Signature(2, 0.6)
MANY_NAMES = Signature(1, 0.2)

_SIGNATURES = {
    # Options and numbers only.
    NOTHING: """
        kill wait sleep exit logout return break continue shift fg bg jobs disown history times seq
        reboot shutdown halt poweroff suspend sync clear reset top htop atop free uptime users who
        whoami pwd date arch uname tty true false vmstat lscpu nproc dmesg logname factor nginx
        httpd apache2 haproxy sshd cron crond dockerd containerd kubelet etcd postgres mysqld mongod
        systemd login
    """,
    PATHS_ONLY: "install enable disable",
    # A name that also begins sentences.
    EVERYDAY_WORD: """
        find more open view look split cut paste fold expand size sum patch compress unlink last
        which where what type help hash test mount eject write display import convert compare
        identify locate script screen ps make wall banner log limit repeat functions status switch
        group measure
    """,
    FILES: """
        sort head tail less file tree stat strings source node python java ruby perl php bash zsh sh
        df du
    """,
    ONE_NAME: """
        cd pushd cat tac bat vi vim nvim nano emacs code rm rmdir shred truncate wc uniq nl od xxd
        ssh ping traceroute mtr host hostname whois id groups finger passwd su pkill killall pgrep
        pidof lsof netstat umount gzip gunzip unzip zcat curl wget telnet nc crontab journalctl
        export set read alias let local declare info talk mail jq tee sed awk
    """,
    TWO_NAMES: """
        mv cp ln link diff cmp comm join rename chown chgrp chmod rsync scp tr basename touch man
        dig nslookup zip tar psql mysql
    """,
    MANY_NAMES: "ls ll mkdir unset unalias whereis whatis tldr grep egrep fgrep zgrep rg ag",
}
SIGNATURES = {name: shape for shape, names in _SIGNATURES.items() for name in names.split()}


def signature(program: str) -> Signature | None:
    return SIGNATURES.get(program, EVERYDAY_WORD if program in REQUESTS else None)


# Bare words that belong to a program's own syntax.
OWN_WORDS = {
    "shutdown": words("now"),
    "reboot": words("now"),
    "who": words("am i"),
    "sleep": words("infinity inf"),
    "history": words("search delete merge clear"),
    "ps": words("a x u ax au ux aux auxf auxw auxww axu faux fax axf axjf ef"),
    "dig": words("a any in"),
    "diff": words("before after"),
    "redis-cli": words("latency latest"),
    "npm": words("i it why"),
    "pnpm": words("i why"),
    "yarn": words("why"),
    "go": words("why work"),
    "pyenv": words("which"),
    "rbenv": words("which"),
    "asdf": words("which where"),
    "nvm": words("which"),
    "rustup": words("which"),
    "aptitude": words("why"),
}

# After one of these subcommands, any word may be a name to look up or to give.
SUBCOMMANDS_WITH_NAMES = words("""
    get set search find grep show info view help explain describe test add create new rm remove
    checkout switch branch tag config run why
""")

# Programs to which a number such as 502 is a mode, a process or a count, and not an HTTP status.
TAKE_NUMBERS = words("""
    chmod kill wait sleep seq exit return history shift head tail ps top lsof id groups finger
    vmstat fg bg disown factor touch mkdir cd ls date pgrep grep egrep fgrep zgrep rg ag gh glab
""")

# Programs whose operands are any text.
TAKE_ANY_TEXT = words("echo printf logger cowsay figlet notify-send write-host")

# Programs whose first operand is a pattern.
TAKE_SEARCH_WORDS = ("shello source ", "shello sessions search ")
TAKE_PATTERN = words("grep egrep fgrep zgrep rg ag ack pgrep apropos")

# Options whose value is any text.
TEXT_OPTIONS = {
    "git": words("-m -am -b -c -S -G --message --grep --author"),
    "find": words("-name -iname -path"),
    "journalctl": words("-g --grep"),
    "curl": words("-d --data"),
    "gh": words("-t -b --title --body"),
    "mail": words("-s"),
}

# Programs with a small language of their own, made of these words.
TAKE_KEYWORDS = words("""
    ip tc nft ufw ss tcpdump tshark ngrep route ifconfig bridge ethtool nmcli iw at pfctl netsh
""")
KEYWORDS = words("""
    a i to from on off in out all any and or not up down now tomorrow today minutes hours days
    incoming outgoing listening failed stale next week no
""")

# Keywords, also fish's, and wrappers such as sudo: another command follows them.
BEFORE_COMMAND = words("and or not begin coproc").union(KEYWORDS_BEFORE_COMMAND, PREFIXES)

# Programs whose operand is another program's name.
TAKE_PROGRAM_NAME = words("man which type help whatis whereis tldr info")

# These take a host's name for an option of their own, and act on this machine.
POWER = words("reboot shutdown halt poweroff")

HARMLESS = words("ls cd cat less head tail wc stat file mkdir touch vi vim nano")
TAKE_FOLDER_NAME = words("cd pushd mkdir rmdir touch")

# A misreading costs most here, so less doubt is enough.
DESTRUCTIVE = words("rm rmdir shred truncate unlink pkill killall umount")

# After a question, these are still a look around, not an answer.
NEVER_ANSWERS = words("""
    ls ll la pwd cd clear top htop df du free ps uptime date whoami id w hostname env history jobs
    fg bg exit logout tree dmesg vim vi k9s lsblk
""")

# Programs that are known to have subcommands, whether or not they are installed.
HAVE_SUBCOMMANDS = words("""
    git gh glab docker podman docker-compose kubectl oc helm kustomize minikube terraform tofu
    pulumi ansible vagrant aws az gcloud gsutil systemctl service apt apt-get yum dnf apk brew snap
    npm pnpm yarn pip pip3 uv poetry conda cargo go gradle mvn tmux openssl redis-cli vault consul
    nomad argocd flux istioctl crictl etcdctl python3
""")

# Without a subcommand from the list below, these are only words.
NEED_SUBCOMMAND = words("go service")

SUBCOMMANDS = words("""
    add am annotate apply archive attach audit auth autoremove bench bisect blame branch build
    bundle cache cat check checkout cherry ci clean clone commit completion compose compute config
    configure container context cordon cp create daemon debug delete deploy describe destroy dev
    diff disable doc doctor down download drain edit enable env events exec explain export expose
    fetch fix fmt format freeze gc generate get graph grep help history image images import info
    init inspect install issue kill label link lint list load lock log login logout logs ls mask
    merge mod mv network new node outdated output patch pause ping plan port pr prune ps publish
    pull purge push rebase reflog refresh release reload remote remove rename repo reset restart
    restore revert rm rmi rollback rollout run save scale search secret serve service set show start
    stash state stats status stop submodule switch sync system tag taint telemetry template test
    tool top uncordon uninstall unmask up update upgrade use validate version vet view volume wait
    watch why work workspace worktree bug all configtest cluster migrate package coverage setup html
    distclean defconfig menuconfig modules docker proto tap owner team profile flow stack endpoint
    job services
""")
