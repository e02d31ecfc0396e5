#!/usr/bin/env bash
# Prepares the kernel rig: Debian's arm64 kernel, busybox and a few modules, for
# the tests in this folder to boot under QEMU.
#
# On the host it installs, with apt, whichever of qemu-system-arm,
# gcc-aarch64-linux-gnu, make and xz-utils is missing. The arm64 packages are
# only downloaded and unpacked, and no module is loaded on the host. The result
# is in .cache/kernel; delete that to move to Debian's current kernel.
#
# Where the rig cannot be had it says why and succeeds, and the tests skip. With
# CI=true it fails.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=$(cd "$here/../.." && pwd)/.cache/kernel
downloads=$cache/downloads
rig=$cache/rig

# modules/*.needs name, one to a line, the modules that are taken as Debian built them
# ("stock NAME") and the files of the kernel's source that are built here ("source PATH").
mapfile -t stock_modules < <(sed -n 's/^stock //p' "$here"/modules/*.needs | sort -u)
mapfile -t kernel_sources < <(sed -n 's/^source //p' "$here"/modules/*.needs | sort -u)

say() {
	echo "kernel rig: $*" >&2
}

give_up() {
	if [[ ${CI:-} == true ]]; then
		say "$1"
		exit 1
	fi
	say "$1; the tests in e2e/kernel will be skipped"
	exit 0
}

# Other releases lay out their kernel packages differently, and have another
# in-kernel API than the one modules/ is written for.
require_bookworm() {
	if ! command -v apt-get >/dev/null || ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
		give_up "it is built from the packages of Debian 12 (bookworm), which this machine does not run"
	fi
}

install_missing() {
	"$here/../install.sh" "$@" || give_up "a package that it needs is missing"
}

# private_apt TOOL ARGS... runs apt-get or apt-cache on the host's sources but
# with state of its own, which sees arm64 packages without changing the host.
private_apt() {
	"$1" -qq \
		-o "Dir::State::Lists=$work/apt/lists" \
		-o "Dir::State::status=$work/apt/status" \
		-o "Dir::Cache=$work/apt/cache" \
		-o "APT::Architectures::=arm64" \
		-o "APT::Sandbox::User=$(id -un)" \
		"${@:2}"
}

download() {
	say "downloading Debian's arm64 kernel with its headers and source, and busybox (about 230 MB)"
	mkdir -p "$work/apt/lists/partial" "$work/apt/cache/archives/partial" "$work/downloads/source"
	touch "$work/apt/status"
	private_apt apt-get update || true

	local image release series version
	image=$(private_apt apt-cache show --no-all-versions linux-image-arm64:arm64) ||
		give_up "apt's sources have no linux-image-arm64"
	release=$(sed -n 's/^Depends: linux-image-\([^ ]*\).*/\1/p' <<<"$image")
	version=$(sed -n 's/^Version: //p' <<<"$image")
	series=$(cut -d. -f1,2 <<<"$release")

	(cd "$work/downloads" && private_apt apt-get download \
		"linux-image-$release:arm64" "linux-headers-$release:arm64" "linux-headers-${release%-arm64}-common" \
		"linux-kbuild-$series=$version" "linux-source-$series=$version" busybox-static:arm64) ||
		give_up "apt could not download Linux $release"

	dpkg-deb --fsys-tarfile "$work"/downloads/linux-source-*.deb |
		tar -xO "./usr/src/linux-source-$series.tar.xz" | xz -d -T0 |
		tar -x -C "$work/downloads/source" --strip-components=1 "${kernel_sources[@]/#/linux-source-$series/}"
	rm "$work"/downloads/linux-source-*.deb
	publish "$work/downloads" "$downloads"
}

build() {
	say "building the modules"
	local tree=$work/tree build=$work/build out=$work/rig name
	mkdir -p "$tree" "$build" "$out/modules"
	for name in "$downloads"/*.deb; do
		dpkg-deb --extract "$name" "$tree"
	done
	cp "$here"/modules/* "${kernel_sources[@]/#/$downloads/source/}" "$build"
	# irq_sim expects to be built in: a module cannot call irq_to_desc.
	sed -i -E 's/handle_simple_irq\(irq_to_desc\((\w+)\)\)/generic_handle_irq(\1)/' "$build/irq_sim.c"

	# The arm64 headers' own Makefile works only from /usr/src, so name the common one.
	MAKEFLAGS='' make --silent --jobs="$(nproc)" --directory "$tree"/usr/src/linux-headers-*-arm64 \
		--file "$tree"/usr/src/linux-headers-*-common/Makefile \
		ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES= M="$build" modules

	aarch64-linux-gnu-strip --strip-debug "$build"/*.ko
	cp "$build"/*.ko "$out/modules"
	for name in "${stock_modules[@]}"; do
		cp "$(find "$tree/lib/modules" -name "$name.ko")" "$out/modules/$name.ko"
	done
	cp "$tree"/boot/vmlinuz-* "$out/vmlinuz"
	cp "$tree/bin/busybox" "$out/busybox"
	recipe >"$out/recipe"
	publish "$out" "$rig"
}

# publish FROM TO moves a folder so that an interrupted run leaves no half of it.
publish() {
	rm -rf "$2" "$2.new"
	mv "$1" "$2.new"
	mv "$2.new" "$2"
}

# recipe sums up everything that the rig is built from.
recipe() {
	cat "$here/setup.sh" "$here"/modules/* | cksum
}

is_current() {
	[[ -f $rig/recipe && $(<"$rig/recipe") == "$(recipe)" ]]
}

has_downloads() {
	local path
	for path in "${kernel_sources[@]}"; do
		[[ -f $downloads/source/$path ]] || return 1
	done
}

if is_current; then
	install_missing qemu-system-aarch64:qemu-system-arm
	exit 0
fi

require_bookworm
install_missing qemu-system-aarch64:qemu-system-arm aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu make:make xz:xz-utils

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
# Not under the checkout, whose path may hold a space, which kbuild cannot take.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

has_downloads || download
is_current || build
say "ready in $rig"
