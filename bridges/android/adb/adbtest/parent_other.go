//go:build !linux

package adbtest

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
