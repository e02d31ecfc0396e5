// Package kernel tests the arm64 agentkit binary on a real Linux kernel under
// QEMU. The chips are emulated, and the kernel drivers above them are Debian's.
//
// Run setup.sh once, then "go test ./e2e/kernel". The tests skip under -short,
// and without the rig unless CI=true.
package kernel
