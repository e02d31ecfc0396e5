//go:build unix

package service

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"agentkit/internal/home"
)

// RunAs makes a command run with the account's rights.
func (a Account) RunAs(cmd *exec.Cmd) {
	as := &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
	for _, gid := range a.Groups {
		as.Groups = append(as.Groups, uint32(gid))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as}
}

// DropRoot makes this process the installed service's user for good, if it is root.
func DropRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(string(home.Service))
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return errors.Join(syscall.Setgroups(Live.gids(deviceGroups)), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)), os.Chdir(string(home.Service)))
}
