#!/bin/sh
# Usage: image-tree.sh BINARY TREE
# Lays out every file of the container image in the new folder TREE, from this Debian system.
set -eu
binary=$1
tree=$2
umask 022

mkdir "$tree"
mkdir -p "$tree/usr/bin" "$tree/etc" "$tree/var/lib/dpkg/status.d"
strip -o "$tree/usr/bin/hinged" "$binary"
chmod 755 "$tree/usr/bin/hinged"

# A new volume takes this mode, so it serves whichever user the container is run as.
mkdir -m 1777 "$tree/data"
echo 'hinged:x:65532:65532::/data:/sbin/nologin' >"$tree/etc/passwd"
echo 'hinged:x:65532:' >"$tree/etc/group"

libraries=$(ldd "$binary" | grep -o '/[^ ]*')
# iconv loads a module for each charset when it is asked for one, so ldd does not list them.
charsets=/usr/lib/$(gcc -print-multiarch)/gconv
# shellcheck disable=SC2086 # one word for each library
cp -RL --parents $libraries "$charsets" /etc/os-release "$tree"

# Each library's licence, and its package's record in the place where scanners look for one.
for library in $libraries; do
    package=$(dpkg-query -S "*/$(basename "$(realpath "$library")")" |
        sed -n "s/:$(dpkg --print-architecture): .*//p" | head -n 1)
    dpkg-query -s "$package:$(dpkg --print-architecture)" >"$tree/var/lib/dpkg/status.d/$package"
    cp -L --parents "/usr/share/doc/$package/copyright" "$tree"
done
cp -RL --parents /usr/share/common-licenses "$tree"
