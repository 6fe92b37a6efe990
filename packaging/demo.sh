#!/bin/sh
# usage: demo.sh BUILD
# Shows the main job on the sample packs, with a state of its own that is removed afterwards.
set -eu

PATH=$(cd "$1" && pwd):$PATH
cd "$(dirname "$0")/.."
unset PACK_PATH PACK_CONFIG PACK_PROFILE PACK_NO_DAEMON
PACK_HOME=$(mktemp -d)
export PACK_HOME
trap 'packctl stop >/dev/null 2>&1 || true; rm -rf "$PACK_HOME"' EXIT
trap 'exit 1' HUP INT PIPE TERM

say() {
	printf '\n# %s\n' "$1"
}

show() {
	printf '$ packctl %s\n' "$*"
	packctl "$@"
}

say "The sample packs in packs/. packd starts by itself, and watches them."
show tree
say "Loading a pack loads what it requires and recommends, in order."
show load net.dengine.client
show provides feature.lensflares
show why net.dengine.stdlib
say "The pack latest in the order wins: here, an alias changes hands."
show load org.example.softflares
show provides feature.lensflares
show ls /packs/feature.lensflares
say "Unloading gives it back."
show unload org.example.softflares
show provides feature.lensflares
show stop
