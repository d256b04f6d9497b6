#!/bin/sh
# Usage: sysroot.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 builds of these packages, and of all that they need, in FOLDER/root.
# apt keeps its lists in FOLDER too, so the system's own packages are left as they are.
set -eu
folder=$(realpath -m "$1")
shift
rm -rf "$folder/root"
mkdir -p "$folder/root" "$folder/lists/partial" "$folder/cache/archives/partial"
: >"$folder/status"

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true \
        -o Dir::State="$folder" -o Dir::State::status="$folder/status" \
        -o Dir::Cache="$folder/cache" "$@"
}
arm64_apt update
arm64_apt autoclean
arm64_apt install -y --download-only --no-install-recommends "$@"
for package in "$folder"/cache/archives/*.deb; do
    dpkg-deb -x "$package" "$folder/root"
done

# An absolute link would lead out of the folder.
find "$folder/root" -type l -lname '/*' | while read -r link; do
    ln -sfn "$folder/root$(readlink "$link")" "$link"
done
