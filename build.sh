#!/bin/sh
# Builds the one-file program dist/shello, in an environment of its own.
set -eu
cd "$(dirname "$0")"

"${PYTHON:-python3}" -m venv build/venv
build/venv/bin/python -m pip install -q -e '.[binary]'
build/venv/bin/python -m PyInstaller --noconfirm --log-level WARN pyinstaller.spec
dist/shello --version
