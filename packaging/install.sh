#!/bin/sh
# usage: install.sh install|uninstall
# One list serves both. packaging.mk sets the variables.
set -eu
umask 022

action=$1

# These end up in the programs, the unit and libpack.pc, which are used from anywhere.
for folder in "${PREFIX:-/}" "$BINDIR" "$LIBDIR" "$INCLUDEDIR"; do
	case $folder in
	/*) ;;
	*)
		echo "Cannot $action in $folder: give an absolute path, such as $PWD/$folder" >&2
		exit 1
		;;
	esac
done

# put MODE SOURCE PATH
put() {
	if [ "$action" = install ]; then
		mkdir -p "$(dirname "$DESTDIR$3")"
		install -m "$1" "$2" "$DESTDIR$3"
	else
		rm -f "$DESTDIR$3"
	fi
}

# symlink TARGET PATH
symlink() {
	rm -f "$DESTDIR$2"
	[ "$action" != install ] || ln -s "$1" "$DESTDIR$2"
}

# fill TEMPLATE PATH SPECIAL ESCAPE: each @NAME@ becomes the variable NAME. In a path, ESCAPE goes
# before each character that matches SPECIAL.
fill() {
	put 644 "$1" "$2"
	[ "$action" != install ] || SPECIAL=$3 ESCAPE=$4 awk '{
		for (; match($0, /@[A-Z_]+@/); $0 = substr($0, RSTART + RLENGTH)) {
			value = ENVIRON[substr($0, RSTART + 1, RLENGTH - 2)]
			printf "%s", substr($0, 1, RSTART - 1)
			for (i = 1; (letter = substr(value, i, 1)) != ""; i++)
				printf "%s%s", (value ~ /^[\/$]/ && letter ~ ENVIRON["SPECIAL"] ? ENVIRON["ESCAPE"] : ""), letter
		}
		print
	}' "$1" >"$DESTDIR$2"
}

# locate FOLDER HERE VARIABLE: sets FOUND_PREFIX and so on, for a file in FOLDER that calls that
# folder HERE and the prefix VARIABLE. With no absolute path in it, the prefix can be moved.
locate() {
	case $2:$1 in
	?*:"$PREFIX"/*) FOUND_PREFIX=$2$(printf %s "${1#"$PREFIX"}" | sed 's|//*[^/][^/]*|/..|g') ;;
	*) FOUND_PREFIX=$PREFIX ;;
	esac
	FOUND_BINDIR=$(under "$3" "$BINDIR")
	FOUND_LIBDIR=$(under "$3" "$LIBDIR")
	FOUND_INCLUDEDIR=$(under "$3" "$INCLUDEDIR")
	export FOUND_PREFIX FOUND_BINDIR FOUND_LIBDIR FOUND_INCLUDEDIR
}

# under VARIABLE PATH: PATH, with VARIABLE in place of the prefix if it starts with that.
under() {
	case $2 in
	"$PREFIX"/*) printf %s "$1${2#"$PREFIX"}" ;;
	*) printf %s "$2" ;;
	esac
}

# tree SOURCE FOLDER: without build rules, or binaries that were built in place.
tree() {
	find "$1" -type f ! -name '.*' ! -name '*.so' ! -name '*.mk' | while read -r file; do
		put 644 "$file" "$2/${file#"$1"/}"
	done
}

# A page also answers to each further name in its NAME section.
manual() {
	name=${1##*/} section=${1##*.}
	put 644 "$1" "$MANDIR/man$section/$name"
	awk '/^\.Nd/ { exit } /^\.Nm / { print $2 }' "$1" | while read -r other; do
		[ -e "man/$other.$section" ] || symlink "$name" "$MANDIR/man$section/$other.$section"
	done
}

put 755 "$BUILD/packd" "$BINDIR/packd"
put 755 "$BUILD/packctl" "$BINDIR/packctl"
# packctl looks here, from wherever it is. The build leaves out those whose library is missing.
helpers=$BINDIR/../libexec/packd
for helper in 755:packctl-fetch 755:packctl-mount 644:libpack-physfs.so; do
	if [ "$action" = uninstall ] || [ -e "$BUILD/${helper#*:}" ]; then
		put "${helper%:*}" "$BUILD/${helper#*:}" "$helpers/${helper#*:}"
	fi
done

library=$SONAME.${VERSION#*.}
put 644 "$BUILD/$SONAME" "$LIBDIR/$library"
symlink "$library" "$LIBDIR/$SONAME"
symlink "$SONAME" "$LIBDIR/libpack.so"
put 644 "$BUILD/libpack.a" "$LIBDIR/libpack.a"
# /usr never moves, and pkg-config leaves out the system's folders only if they are spelled plainly.
[ "$PREFIX" = /usr ] && here='' || here="\${pcfiledir}"
locate "$LIBDIR/pkgconfig" "$here" "\${prefix}"
fill packaging/libpack.pc.in "$LIBDIR/pkgconfig/libpack.pc" '[ #]' "\\"
locate "$LIBDIR/cmake/libpack" "\${_libpack_here}" "\${_libpack_prefix}"
for file in libpack-config.cmake libpack-config-version.cmake; do
	fill "packaging/$file.in" "$LIBDIR/cmake/libpack/$file" '["\\]' "\\"
done
for header in pack.h plugin.h extension.h physfs.h sdl.h; do
	put 644 "libpack/$header" "$INCLUDEDIR/libpack/$header"
done

for page in man/*.[1-8]; do
	manual "$page"
done
put 644 cli/completions/packctl.bash "$BASHDIR/packctl"
put 644 cli/completions/_packctl "$ZSHDIR/_packctl"
put 644 cli/completions/packctl.fish "$FISHDIR/packctl.fish"
fill packaging/packd.service.in "$UNITDIR/packd.service" % %

put 644 README.md "$DOCDIR/README.md"
put 644 LICENSE "$DOCDIR/LICENSE"
tree docs "$DOCDIR/docs"
tree libpack/examples "$DATADIR/packd/examples"
tree packs "$DATADIR/packd/packs"

if [ "$action" = uninstall ]; then
	for folder in "$helpers" "$INCLUDEDIR/libpack" "$LIBDIR/cmake/libpack" "$DOCDIR" "$DATADIR/packd"; do
		[ ! -d "$DESTDIR$folder" ] || find "$DESTDIR$folder" -depth -type d -empty -delete
	done
fi

# The loader finds libraries in the system's own folders through its cache. Only on Linux: on
# FreeBSD a bare ldconfig would drop every other folder from it.
case $(uname -s):$DESTDIR$LIBDIR in
Linux:/usr/lib* | Linux:/usr/local/lib*)
	PATH=$PATH:/sbin ldconfig || echo "Run ldconfig as root, so that programs find $SONAME." >&2
	;;
esac

[ "$action" = install ] || exit 0
echo "Installed in $DESTDIR$PREFIX."
[ -z "$DESTDIR" ] || exit 0
case $UNITDIR in
/usr/lib/systemd/user | /usr/local/lib/systemd/user | */.local/share/systemd/user) ;;
"${XDG_DATA_HOME:-}/systemd/user" | /etc/systemd/user | */.config/systemd/user) ;;
*) echo "To run packd under systemd: systemctl --user link '$UNITDIR/packd.service'" ;;
esac
case :$PATH: in
*":$BINDIR:"*) packctl=packctl ;;
*)
	echo "Add $BINDIR to PATH, where man also learns of the pages."
	packctl="'$BINDIR/packctl'"
	;;
esac
echo "Try: $packctl --root '$DATADIR/packd/packs' list"
