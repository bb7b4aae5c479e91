#!/bin/sh
# Builds the one-file program dist/shello, in an environment of its own.
set -eu
cd "$(dirname "$0")"

"${PYTHON:-python3}" -m venv build/venv
# The newest release of a library may have no wheel for an older Mac, where an earlier one has.
build/venv/bin/python -m pip install -q --prefer-binary --no-compile -e '.[binary]'
build/venv/bin/python -m PyInstaller --noconfirm --log-level WARN pyinstaller.spec
dist/shello --version
