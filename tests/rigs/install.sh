#!/usr/bin/env bash
# Installs the heavy real parts that `make test-rigs` needs, on Debian or Ubuntu with micromamba.
set -euo pipefail
rigs=${SHELLO_RIGS:-$(cd "$(dirname "$0")/../.." && pwd)/.rigs}

packages=(bash-completion zsh fish less openssh-server gnome-keyring dbus iproute2 wine wine64 binutils chromium
    postgresql mariadb-server direnv mawk prometheus prometheus-alertmanager nginx-light)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi

command -v npm >/dev/null || { echo "The rigs need npm, for the vendors' programs." >&2; exit 1; }

if [ ! -x "$rigs/bin/kube-apiserver" ]; then
    command -v micromamba >/dev/null || { echo "The rigs need micromamba on PATH." >&2; exit 1; }
    micromamba create -q -y -p "$rigs" -c conda-forge \
        llama.cpp kubernetes-server kubernetes-client kubernetes-helm etcd powershell \
        actionlint starship
fi

if [ ! -x "$rigs/ollama/bin/ollama" ]; then
    micromamba create -q -y -p "$rigs/ollama" -c conda-forge 'ollama=*=cpu*'
fi

for store in opensearch jaeger; do
    [ -d "$rigs/$store/bin" ] || micromamba create -q -y -p "$rigs/$store" -c conda-forge $store
done
mkdir -p "$rigs/opensearch/libexec/opensearch/plugins"  # the package lacks it

[ -d "$rigs/databases/bin" ] ||
    micromamba create -q -y -p "$rigs/databases" -c conda-forge postgresql mysql-server
[ -d "$rigs/chdb" ] || python3 -m pip install -q --no-deps --target "$rigs/chdb" chdb-core

if [ ! -e "$rigs/win/python.exe" ]; then
    micromamba create -q -y -p "$rigs/win" --platform win-64 -c conda-forge python=3.11
fi
python3 -m pip install -q --upgrade --platform win_amd64 --python-version 3.11 --only-binary :all: \
    --target "$rigs/win/Lib/site-packages" msgspec psutil shellingham
