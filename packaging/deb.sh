#!/bin/sh
# usage: deb.sh WORK VERSION OUTPUT_FOLDER
# Makes a Debian package of what `make install` has put in WORK/debian/packd.
set -eu
umask 022

version=$2 output=$(cd "$3" && pwd)
architecture=$(dpkg --print-architecture)
# Debian wants a well-formed address. The default is in a domain that is reserved for examples.
maintainer="${DEBFULLNAME:-The packd authors} <${DEBEMAIL:-packd@example.org}>"
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date -r Makefile +%s)}"
cd "$1"
root=debian/packd

library=$(find "$root/usr/lib" -type f -name 'libpack.so.*')
strip --remove-section=.comment "$root"/usr/bin/* "$root"/usr/libexec/packd/*
strip --remove-section=.comment --strip-unneeded "$library"
strip --remove-section=.comment --strip-debug "$(dirname "$library")/libpack.a"
mv "$root/usr/share/doc/packd/LICENSE" "$root/usr/share/doc/packd/copyright"
gzip -9n >"$root/usr/share/doc/packd/changelog.gz" <<END
packd ($version) unstable; urgency=medium

  * Version $version, packaged from its source.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
find "$root/usr/share/man" -type l ! -name '*.gz' | while read -r link; do
	ln -s "$(readlink "$link").gz" "$link.gz"
	rm "$link"
done
find "$root/usr/share/man" -type f -exec gzip -9n {} +

# packd loads libarchive with dlopen(), which dpkg-shlibdeps cannot see, so a program stands in.
${CC:-cc} -x c -o "$root/uses-libarchive" - -larchive <<END
#include <archive.h>
int main(void) { return archive_read_support_filter_zstd(archive_read_new()); }
END
mkdir -p "$root/DEBIAN"
echo 'Source: packd' >debian/control
depends=$(dpkg-shlibdeps -O "$root"/usr/bin/* "$root"/usr/libexec/packd/* "$library" "$root/uses-libarchive")
rm "$root/uses-libarchive"

cat >"$root/DEBIAN/control" <<END
Package: packd
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: ca-certificates, fuse3, openssh-client
Suggests: libcjson-dev, libdeflate-dev, libutf8proc-dev, zlib1g-dev
Section: utils
Priority: optional
Description: package manager for game and application content
 packd indexes packs, which are folders and ZIP files with metadata, resolves
 their dependencies and keeps their load order. packctl is its command line,
 and libpack gives programs the files and assets of the loaded packs.
END
echo "libpack ${SONAME##*.} packd (>= $version)" >"$root/DEBIAN/shlibs"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -exec md5sum {} + | LC_ALL=C sort -k2 >DEBIAN/md5sums)

package=$output/packd_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
