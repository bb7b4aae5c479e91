"""Has a released Shello write a home, packs it, and unpacks it for a later Shello to open.

Install the release in an environment of its own, on a machine with no keyring. Then, from here:

    SHELLO=ITS_PROGRAM python -m tests.support.stored_home tests/e2e/stored/home-COMMIT.tar.xz
"""

import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from tests.support.model_server import KEY, Call, ModelServer
from tests.support.program import Program, clean_environment
from tests.support.scripts import ERROR, run, write_log

PACKED_HOME, PACKED_URL = "/home/sam", "http://models.invalid"
SECRET = "maple-Otter-4471-quartz"
CONFIG = "host: db-2\npool: 5\n"
CAUSE = "the replica was still starting"
LOG_LINES = 12_000
SETTINGS = {
    "work_config.base_url": f"{PACKED_URL}/v1",
    "work_config.default_model": "first-model",
    "work_config.context_window": "64000",
    "provider": "work",
    "keep_days": "0",  # or the conversations would expire
    "max_steps": "12",
    "cache_limit_mb": "50",
    "hidden_tools": "investigate",
    "output_management.limits.log": "3000",
    "command_trust.also_allow": "make smoke",
    "command_trust.denylist": "make deploy*",
    "command_trust.production": "eu-main",
    "roles.research.model": "small-model",
}
NOTES = {
    "runbooks/queue-backlog.md": "# Clear the backlog\nStart a second consumer.\n",
    "skills/drain-node/SKILL.md": (
        "---\nname: drain-node\ndescription: Empty a node.\n---\nCordon it.\n"
    ),
    "agents/dba.md": "# Look at the database\nCount the locks.\n",
}


def unpack(archive, home, url):
    with tarfile.open(archive) as packed:
        packed.extractall(home, filter="tar")
    _replace(home, {PACKED_HOME: str(home), PACKED_URL: url})


def _replace(home, names):
    """Changes the folder and the server that the stored files name, and nothing else."""
    store = home / ".shello_cli"
    for old, new in names.items():
        for file in store / "user-settings.yml", store / "keys.json", *store.glob("lessons/*"):
            file.write_text(file.read_text().replace(old, new))
        for file in store.glob("undo/*/*"):
            backup = msgspec.msgpack.decode(file.read_bytes())
            backup["path"] = backup["path"].replace(old.encode(), new.encode())
            file.write_bytes(msgspec.msgpack.encode(backup))
        with closing(sqlite3.connect(store / "conversations.db", isolation_level=None)) as database:
            database.execute("UPDATE events SET body = replace(body, ?, ?)", (old, new))
            database.execute("VACUUM")


def _use(shello, model):
    shello.write_settings("prices:\n  first-model: {input: 2.5, output: 10}  # by hand\n")
    for key, value in SETTINGS.items():
        done = shello.run("config", "set", key, value.replace(PACKED_URL, model.origin))
        assert not done.returncode, done.stderr
    shello.run("config", "set", "work_config.api_key", "-", stdin=KEY).check_returncode()
    for name, text in NOTES.items():
        note = shello.cwd / ".shello_cli" / name
        note.parent.mkdir(parents=True)
        note.write_text(text)
    (shello.cwd / "app.yml").write_text(CONFIG)
    write_log(shello.cwd / "app.log", LOG_LINES)

    model.script("The disks are fine.")
    shello.run("-p", "are the disks full?").check_returncode()

    model.script(run("cat app.log"), f"The database is down [cmd_002:{LOG_LINES // 2}].")
    model.script(run("cat app.yml"), _edit("app.yml", "pool: 5", "pool: 50"))
    model.script(_edit("made.txt", "", "new\n"), _edit("app.yml", "db-2", "db-3"), "It is raised.")
    terminal = shello.repl("--yolo")
    terminal.run(f"echo DB_PASSWORD={SECRET}")
    terminal.run("why is checkout failing?")
    terminal.run("/model second-model")
    terminal.run("please raise the pool")
    terminal.run("/undo")
    terminal.run("grep -c INFO app.log")
    terminal.enter("/exit")
    terminal.wait_for_exit()

    model.script(CAUSE)
    lines = f"grep ERROR app.log; false\n/remember {CAUSE}\ny\n"
    assert ERROR in shello.run("--resume", "latest", stdin=lines).stdout
    (shello.cwd / "app.log").unlink()


def _edit(path, old, new):
    return Call("edit_file", path=path, old=old, new=new)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _write(archive):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        home = Path(folder)
        with closing(Program(clean_environment(home), home)) as shello:
            _use(shello, model)
        _replace(home, {folder: PACKED_HOME, model.origin: PACKED_URL})
        with tarfile.open(archive, "x:xz") as packed:
            for name in ".shello_cli", "app.yml", "made.txt":
                packed.add(home / name, name, filter=_anonymous)


if __name__ == "__main__":
    _write(sys.argv[1])
