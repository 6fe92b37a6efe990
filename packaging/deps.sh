#!/bin/sh
# Installs the Debian packages that are missing. On other systems, names what to install.
set -eu

list=$(dirname "$0")/debian-packages

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
	echo "This is no Debian system. Install these, with their headers; building needs only the first group:"
	sed -e '/^#/d' -e 's/^\[\(.*\)\]/For \1:/' -e t -e 's/^[^ ][^ ]*  */  /' "$list"
	exit 0
fi

# A package counts as there if an installed one has its name, or provides it.
# shellcheck disable=SC2016
missing=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | tr , ' ' | awk '
	FILENAME == "-" { if ($1 == "installed") for (i = 2; i <= NF; i++) present[$i]; next }
	/^[a-z]/ && !($1 in present) { print $1 }' - "$list" | paste -sd ' ')
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
	sudo=
elif command -v sudo >/dev/null; then
	sudo=sudo
else
	echo "Packages are missing, and there is no sudo. As root, run:" >&2
	echo "  apt-get update && apt-get install $missing" >&2
	exit 1
fi

echo "Installing $missing"
# One unreachable source need not stop us: the install fails if it matters.
$sudo apt-get update -q || true
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
