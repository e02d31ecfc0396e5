#!/usr/bin/env bash
# emulate.sh arm|aarch64 COMMAND... runs a command that may start programs of that
# architecture, as may they in turn. qemu-user is registered in a user namespace of
# the command's own, which takes Linux 6.7, so the machine's binfmt_misc is not touched.
set -euo pipefail

case ${1:-} in
arm) class='\x01' machine='\x28' ;;
aarch64) class='\x02' machine='\xb7' ;;
*)
	echo 'usage: emulate.sh arm|aarch64 COMMAND...' >&2
	exit 2
	;;
esac
qemu=$(command -v "qemu-$1") || {
	echo "emulate: qemu-$1 is missing; install qemu-user" >&2
	exit 1
}
shift

# An ELF header: its class, little-endian, any ABI, an executable or a shared object, and the machine.
zeros='\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00'
rule=":emulate:M::\x7fELF$class\x01$zeros\x02\x00$machine\x00:\xff\xff\xff\xff\xff\xff$zeros\xfe\xff\xff\xff:$qemu:P"
exec unshare --user --map-root-user --mount sh -ec '
	mount -t binfmt_misc none /proc/sys/fs/binfmt_misc || { echo "emulate: this needs Linux 6.7 or later" >&2; exit 1; }
	printf %s "$0" >/proc/sys/fs/binfmt_misc/register
	exec "$@"' "$rule" "$@"
