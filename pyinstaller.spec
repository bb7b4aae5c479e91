"""The one-file program. It unpacks its libraries and data at every start, so both are kept few."""

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

ROOT = Path(SPECPATH)
PACKAGES = ("shello", "truncation", "trust", "commandline")
AWS_SERVICES = {"bedrock", "bedrock-runtime", "cloudwatch", "logs"}
AWS_SERVICES |= {"signin", "sso", "sso-oidc", "sts"}  # for credentials
SQL_DIALECTS = [f"sqlglot.dialects.{name}" for name in ("postgres", "mysql", "clickhouse")]

# Optional imports of the libraries, on paths that Shello never takes.
UNUSED = [
    *("setuptools", "pkg_resources", "distutils", "pydoc", "pydoc_data", "doctest", "pdb"),
    *("tkinter", "unittest", "curses", "readline", "xmlrpc", "lib2to3"),
    *("numpy", "pandas", "mypy", "pydantic.mypy"),
]


def own_modules():
    """Subcommands, tools and providers load by name, where PyInstaller cannot see them."""
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            yield name.removesuffix(".__init__")


def is_needed(destination):
    match Path(destination).parts:
        case ("botocore", "data", service, _, *_):
            return service in AWS_SERVICES
        case ("boto3", "data" | "examples", *_):
            return False
    return True


analysis = Analysis(
    [ROOT / "shello" / "__main__.py"],
    hiddenimports=[*own_modules(), *SQL_DIALECTS, *(["shellingham.nt"] if sys.platform == "win32" else [])],
    datas=[
        *(data for package in PACKAGES for data in collect_data_files(package)),
        *copy_metadata("duckdb"),  # it reads its own version on import
    ],
    excludes=UNUSED,
)
EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    analysis.binaries,
    [data for data in analysis.datas if is_needed(data[0])],
    name="shello",
    strip=sys.platform == "linux",
    upx=False,
)
