//go:build unix

package chromium

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"agentkit/bridges/browser/cdp"
)

// family is the process group of a browser and its helpers.
type family int

func (f family) kill() {
	if f != 0 {
		_ = syscall.Kill(-int(f), syscall.SIGKILL)
	}
}

// connect starts the browser on two pipes. No port listens, and it quits when they close.
func (p *Process) connect(context.Context, string) (*cdp.Conn, error) {
	theirIn, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	from, theirOut, err := os.Pipe()
	if err != nil {
		_ = to.Close()
		return nil, err
	}
	defer theirOut.Close()
	p.cmd.Args = slices.Insert(p.cmd.Args, 1, "--remote-debugging-pipe")
	p.cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	p.cmd.SysProcAttr = attributes(p.kept)
	conn := cdp.OverPipes(from, to)
	if err := p.spawn(); err != nil {
		conn.Close()
		return nil, err
	}
	p.family = family(p.PID())
	return conn, nil
}

// inUse reports whether a browser answers at a profile's socket, and otherwise clears its lock.
// Chromium would not, if the host's name has changed or the process id has been used again.
func inUse(profile string) bool {
	if socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket")); err == nil {
		if conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"}); err == nil {
			_ = conn.Close()
			return true
		}
	}
	for _, name := range []string{"SingletonLock", "SingletonSocket", "SingletonCookie"} {
		_ = os.Remove(filepath.Join(profile, name))
	}
	return false
}

func ours(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
