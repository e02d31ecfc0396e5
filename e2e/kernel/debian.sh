#!/usr/bin/env bash
# Packs a small arm64 Debian, with systemd and dpkg, for the rig's guest to boot. The
# packages are only downloaded and unpacked. The result is .cache/kernel/debian.tar.
# debian.sh NAME PACKAGE... packs those packages in their place, as NAME.tar.
set -euo pipefail

(($# > 0)) || set -- debian systemd dpkg base-files dash coreutils diffutils grep libc-bin util-linux
result=$(cd "$(dirname "$0")/../.." && pwd)/.cache/kernel/$1.tar
[[ $result -nt $0 ]] && exit 0

echo "kernel rig: downloading Debian's arm64 $2 and what it needs" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,archives/partial,root} "$(dirname "$result")"
touch "$work/status"
apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
	-o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
"${apt[@]}" update || true
"${apt[@]}" install --download-only --no-install-recommends -y base-passwd "${@:2}" >/dev/null
for package in "$work"/archives/*.deb; do
	dpkg-deb --extract "$package" "$work/root"
done

# What the packages' scripts would have done.
cp "$work/root/usr/share/base-passwd/passwd.master" "$work/root/etc/passwd"
cp "$work/root/usr/share/base-passwd/group.master" "$work/root/etc/group"
rm -rf "$work"/root/usr/share/{doc,info,locale,man} "$work"/root/usr/lib/*/{gconv,dri,libLLVM*,libz3*}
tar --create --owner=0 --group=0 --numeric-owner --file "$result.new" --directory "$work/root" .
mv "$result.new" "$result"
