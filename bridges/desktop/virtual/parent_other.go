//go:build !linux

package virtual

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
