package service

import (
	"errors"
	"os/exec"
)

// RunAs makes a command fail, since Windows has no such accounts.
func (Account) RunAs(cmd *exec.Cmd) { cmd.Err = errors.ErrUnsupported }

// DropRoot does nothing, since Windows has no service.
func DropRoot() error { return nil }
