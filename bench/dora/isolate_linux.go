package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolate runs this program again, in namespaces of its own. There it has no network but
// loopback, and its end takes every process and everything in /dev/shm with it.
func (l *lab) isolate(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	inner := exec.CommandContext(ctx, self, os.Args[1:]...)
	inner.Env, inner.Stdout, inner.Stderr = append(os.Environ(), labVar+"="+l.dir), os.Stdout, os.Stderr
	inner.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		if err := l.allowLocking(); err != nil {
			return err
		}
		inner.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		inner.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		inner.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := inner.Start(); err != nil {
		return fmt.Errorf("make namespaces, which needs root or unprivileged user namespaces: %w", err)
	}
	if err := inner.Wait(); err != nil {
		return fmt.Errorf("the comparison stopped: %w", err)
	}
	return nil
}

// lockable is enough for dora, which locks its pools in memory and is far slower when it may not.
const lockable = 1 << 30

func (l *lab) allowLocking() error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil {
		return err
	}
	if limit.Max < lockable && slices.Contains(l.systems, dora) {
		return fmt.Errorf("dora locks its shared memory, and you may lock only %d KiB: run as root, or first run `sudo prlimit --pid $$ --memlock=%d`", limit.Max>>10, lockable)
	}
	limit.Cur = limit.Max
	return unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit)
}

// furnish makes the new namespaces usable.
func furnish() error {
	if os.Getpid() != 1 {
		return errors.New("this process is not in them; unset " + labVar)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	for target, kind := range map[string]string{"/proc": "proc", "/dev/shm": "tmpfs"} {
		if err := unix.Mount(kind, target, kind, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
			return fmt.Errorf("mount %s: %w", target, err)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err == nil {
		loopback.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
	}
	return errors.Join(err, unix.Close(socket))
}

func socketPair() (a, b *os.File, err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "link"), os.NewFile(uintptr(ends[1]), "link"), nil
}

// ownCPU is the seconds that this process and its ended descendants have run.
func ownCPU() (seconds float64) {
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // both arguments are valid
		seconds += float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	return seconds
}
