"""Real PostgreSQL, MySQL and MariaDB servers on private sockets, and ClickHouse as a library.

Each gives a function that runs SQL as an administrator, and returns the finished process.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from tests.support.program import RIGS, clean_environment
from tests.support.shells import eventually

_CLICKHOUSE = """
import sys, chdb.session
session = chdb.session.Session(sys.argv[1])
print(session.query(sys.stdin.read().replace("\\\\G", ""), "TSV"))
"""


def _find(program, folder):
    return shutil.which(program, path=folder) or pytest.skip(f"{program} is not in {folder}")


@contextlib.contextmanager
def _private_folder():
    """Gives a folder, and the options for a process there. PostgreSQL will not run as root."""
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.getuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        yield folder, {"cwd": folder, "env": clean_environment(folder), "user": user}


def _client(argv, options):
    return lambda sql: subprocess.run(argv, input=sql, text=True, capture_output=True, **options)


@contextlib.contextmanager
def _serving(argv, run, options):
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL, **options) as server:
        try:
            eventually(lambda: run("select 1").returncode == 0)
            yield run
        finally:
            server.terminate()


@contextlib.contextmanager
def postgres(programs):
    with _private_folder() as (folder, options):
        initdb = [_find("initdb", programs), "-NA", "trust", "-U", "postgres", "data"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        server = [_find("postgres", programs), "-FD", "data", "-h", "", "-k", folder]
        server += ["-c", "shared_preload_libraries=pg_stat_statements"]
        psql = [_find("psql", programs), "-XAt", "-vON_ERROR_STOP=1", "-h", folder, "-Upostgres"]
        with _serving(server, _client(psql, options), options) as run:
            yield run


@contextlib.contextmanager
def mysql(is_mariadb):
    with _private_folder() as (folder, options):
        own = ["--no-defaults", f"--datadir={folder}/data"]
        if is_mariadb:
            server = [_find("mariadbd", "/usr/sbin"), *own, "--performance-schema"]
            install = ["mariadb-install-db", *own, "--auth-root-authentication-method=normal"]
        else:
            server = [_find("mysqld", f"{RIGS}/databases/bin"), *own, "--mysqlx=OFF"]
            install = [*server, "--initialize-insecure"]
        subprocess.run(install, check=True, capture_output=True, **options)
        socket = f"--socket={folder}/socket"
        client = _client(["mariadb", "--no-defaults", "-Nuroot", socket], options)
        with _serving([*server, "--skip-networking", socket], client, options) as run:
            yield run


@contextlib.contextmanager
def clickhouse():
    if not (RIGS / "chdb").exists():
        pytest.skip("chdb is not installed")
    with tempfile.TemporaryDirectory() as folder:
        env = clean_environment(folder) | {"PYTHONPATH": str(RIGS / "chdb")}
        yield _client([sys.executable, "-c", _CLICKHOUSE, "data"], {"cwd": folder, "env": env})
