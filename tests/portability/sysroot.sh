#!/bin/sh
# usage: sysroot.sh stubs ZIG_TARGET FOLDER
#        sysroot.sh debian ARCHITECTURE FOLDER
# Fills FOLDER with the libraries that building needs, for another system. Changes nothing else.
set -eu

target=$2 folder=$3

# Those that every goal needs, less the toolchain.
library_packages() {
	awk '/^\[/ { wanted = $0 == "[*]"; next }
		wanted && /^[a-z]/ && $1 !~ /^(gcc|make|libc6-dev|binutils|pkg-config)$/ { print $1 }' \
		"$(dirname "$0")/../../packaging/debian-packages"
}

# stub NAME: a library that has the symbols on standard input, and no code.
stub() {
	sed 's/@.*//' | sort -u | awk '{ print "char " $1 " = 0;" }' >"$folder/$1.c"
	zig cc -target "$target" -w -g0 -fno-builtin -fPIC -shared -nostdlib -o "$folder/usr/lib/$1" "$folder/$1.c"
}

# This machine's headers, without those of its C library, and a stub for each shared library.
stubs() {
	mkdir -p "$folder/usr/lib" "$folder/usr/include/sys"
	# shellcheck disable=SC2046
	dpkg -L $(library_packages) >"$folder/files"
	grep '^/usr/include/.*\.h$' "$folder/files" | while read -r header; do
		copy=${header#/usr/include/}
		copy=$folder/usr/include/${copy#*-linux-gnu/}
		[ -e "$copy" ] || { mkdir -p "${copy%/*}" && ln -s "$header" "$copy"; }
	done
	grep '/lib[^/]*\.so$' "$folder/files" | while read -r library; do
		[ -e "$folder/usr/lib/${library##*/}" ] ||
			nm -D --defined-only "$library" | awk '$2 != "A" && $3 !~ /^_/ { print $3 }' | stub "${library##*/}"
	done
	# libinotify has the interface of Linux, for which musl's header needs nothing else.
	case $target in *bsd)
		zig_lib=$(dirname "$(readlink -f "$(command -v zig)")")/../lib/zig
		ln -sf "$zig_lib/libc/include/generic-musl/sys/inotify.h" "$folder/usr/include/sys/"
		[ -e "$folder/usr/lib/libinotify.so" ] ||
			printf 'inotify_%s\n' init init1 add_watch rm_watch | stub libinotify.so
		;;
	esac
}

# Debian's packages for that machine, through an apt with its own state, and only unpacked.
debian() {
	state=$folder/apt
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	touch "$state/status"
	set -- -qq -o "APT::Architecture=$target" -o "APT::Architectures=$target" \
		-o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true
	# One unreachable source need not stop us: the download fails if it matters.
	apt-get "$@" update || true
	# libc-bin has the locale C.UTF-8.
	# shellcheck disable=SC2046
	apt-get "$@" install --download-only --no-install-recommends $(library_packages) check libc-bin
	for package in "$state"/archives/*.deb; do
		dpkg -x "$package" "$folder"
	done
	# An absolute link would lead to this machine's own files.
	find "$folder" -lname '/*' | while read -r link; do
		ln -sfnr "$folder$(readlink "$link")" "$link"
	done
	# The compiler brings its own C library to build with.
	for package in "$state"/archives/libc6-dev_*.deb "$state"/archives/linux-libc-dev_*.deb; do
		[ ! -e "$package" ] || dpkg --fsys-tarfile "$package" | tar -t | grep -v '/$' | (cd "$folder" && xargs rm -f)
	done
	rm -rf "$state"
}

case $1 in
stubs) stubs ;;
debian) debian ;;
*) exit 2 ;;
esac
