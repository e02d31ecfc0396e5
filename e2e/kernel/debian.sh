#!/usr/bin/env bash
# Packs a small arm64 Debian, with systemd and dpkg, for the rig's guest to boot. The
# packages are only downloaded and unpacked. The result is .cache/kernel/debian.tar.
set -euo pipefail

result=$(cd "$(dirname "$0")/../.." && pwd)/.cache/kernel/debian.tar
[[ $result -nt $0 ]] && exit 0

echo "kernel rig: downloading Debian's arm64 systemd and base system (about 30 MB)" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,archives/partial,root} "$(dirname "$result")"
touch "$work/status"
apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
	-o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
"${apt[@]}" update || true
"${apt[@]}" install --download-only --no-install-recommends -y \
	systemd dpkg base-files base-passwd dash coreutils diffutils grep libc-bin util-linux >/dev/null
for package in "$work"/archives/*.deb; do
	dpkg-deb --extract "$package" "$work/root"
done

# What the packages' scripts would have done.
cp "$work/root/usr/share/base-passwd/passwd.master" "$work/root/etc/passwd"
cp "$work/root/usr/share/base-passwd/group.master" "$work/root/etc/group"
rm -rf "$work"/root/usr/share/{doc,info,locale,man} "$work"/root/usr/lib/*/gconv
tar --create --owner=0 --group=0 --numeric-owner --file "$result.new" --directory "$work/root" .
mv "$result.new" "$result"
