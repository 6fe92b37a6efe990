#!/bin/sh
# usage: dist.sh NAME FOLDER
# Writes the source tarball. The same sources give the same bytes.
set -eu

name=$1 output=$2/$1.tar.gz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The tarball lists its own files, so that it can be packed again without git.
if [ -e .git ]; then
	git -c core.quotePath=false ls-files >"$work/.dist-files"
	: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct)}"
else
	cp .dist-files "$work"
	: "${SOURCE_DATE_EPOCH:=$(date -r .dist-files +%s)}"
fi

tar -cf "$work/tar" --format=gnu --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
	--mtime="@$SOURCE_DATE_EPOCH" --transform="s,^,$name/,S" --no-recursion \
	--verbatim-files-from -T "$work/.dist-files" -C "$work" .dist-files
gzip -9n <"$work/tar" >"$output"
echo "$output"
