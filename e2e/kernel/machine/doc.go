// Package machine boots Debian's arm64 kernel under QEMU, runs shell commands
// in it, and watches its GPIO controller from outside.
//
// The guest has one emulated core, busybox, a loopback interface and no other
// network. It starts with no test hardware but the board's own PL061: a test
// loads what it needs from /modules. e2e/kernel/setup.sh builds the [Rig].
package machine
