//go:build unix

package shell

import "syscall"

// Sys gives the interpreter the type that it insists on for test -O and -G. The owner is none of the host's users.
func (e entry) Sys() any { return &syscall.Stat_t{Uid: 1<<31 - 1, Gid: 1<<31 - 1} }
