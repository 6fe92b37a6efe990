#!/bin/sh
# usage: deps.sh [GOAL...]
# Installs what is missing for building, and for those goals of make. On other systems than Debian,
# names what to install.
set -euf

here=$(dirname "$0")
goals="all $*"
: "${TOOLS:=$here/../build/tools}"

# is_wanted PATTERN...
is_wanted() {
	for pattern; do
		for goal in $goals; do
			# shellcheck disable=SC2254
			case $goal in $pattern) return 0 ;; esac
		done
	done
	return 1
}

# needed LIST: the lines of the groups that the goals need, each package once.
needed() {
	wanted=false
	while read -r line; do
		case $line in
		'' | '#'*) ;;
		'['*']')
			line=${line#?}
			# shellcheck disable=SC2086
			is_wanted ${line%?} && wanted=true || wanted=false
			;;
		*) ! $wanted || echo "$line" ;;
		esac
	done <"$here/$1" | awk '!seen[$1]++'
}

install_from_debian() {
	# A package counts as there if an installed one has its name, or provides it.
	# shellcheck disable=SC2016
	missing=$({
		dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | tr , ' '
		needed debian-packages | sed 's/^/needed /'
	} | awk '
		$1 == "installed" { for (i = 2; i <= NF; i++) present[$i] }
		$1 == "needed" && !($2 in present) { print $2 }' | paste -sd ' ')
	[ -n "$missing" ] || return 0

	if [ "$(id -u)" = 0 ]; then
		sudo=
	elif command -v sudo >/dev/null; then
		sudo=sudo
	else
		echo "Packages are missing, and there is no sudo. As root, run:" >&2
		echo "  apt-get update && apt-get install --no-install-recommends $missing" >&2
		exit 1
	fi

	echo "Installing $missing"
	# One unreachable source need not stop us: the install fails if it matters.
	$sudo apt-get update -q || true
	# shellcheck disable=SC2086
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
		-o DPkg::Lock::Timeout=300 $missing
}

install_from_conda_forge() {
	record=$TOOLS/installed missing=
	for package in $(needed conda-packages | awk '{ print $1 }'); do
		grep -qsxF "$package" "$record" || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0

	if ! command -v micromamba >/dev/null; then
		echo "These come from conda-forge:$missing. Install micromamba, and run this again." >&2
		exit 1
	fi
	echo "Installing$missing in $TOOLS"
	[ -d "$TOOLS/conda-meta" ] && action=install || action=create
	# shellcheck disable=SC2086
	micromamba $action -qy -p "$TOOLS" --override-channels -c conda-forge $missing
	# shellcheck disable=SC2086
	printf '%s\n' $missing >>"$record"
}

# name_bsd_packages COLUMN COMMAND
name_bsd_packages() {
	needed debian-packages | awk -v column="$1" -v command="$2" '
		NR == FNR { if (/^[a-z]/) name[$1] = $column; next }
		!($1 in name) || name[$1] == "?" { sub(/^[^ ]* */, ""); others = others "\n  " $0; next }
		name[$1] != "-" { command = command " " name[$1] }
		END {
			print "As root, run this, and then build with gmake:\n  " command
			if (others) print "These are needed too, as packages or from their source:" others
		}' "$here/bsd-packages" -
}

system=$(uname -s 2>/dev/null) || true
if [ "$system" = FreeBSD ]; then
	name_bsd_packages 2 'pkg install'
elif [ "$system" = NetBSD ]; then
	name_bsd_packages 3 'pkgin install'
elif command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; then
	install_from_debian
else
	echo "This is no Debian system. Install these, with their headers:"
	needed debian-packages | sed 's/^[^ ]*  */  /'
fi
install_from_conda_forge
