package media

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// CheckVirtual fails unless a display is an Xvfb of this machine that was started with that file of cookies.
// To be let in proves nothing, since a desktop often admits all of its user's programs.
func CheckVirtual(ctx context.Context, display, xauthority string) error {
	if !regexp.MustCompile(`^:\d{1,4}$`).MatchString(display) {
		return fmt.Errorf("%.40q is not a display of this machine", display)
	}
	// Every client tries this socket first.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", "@/tmp/.X11-unix/X"+display[1:])
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	if failure := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", peer.Pid))
	if err != nil {
		return err
	}
	program, _, _ := strings.Cut(string(line), "\x00")
	if filepath.Base(program) != "Xvfb" || !strings.Contains(string(line), "\x00-auth\x00"+xauthority+"\x00") ||
		!strings.HasPrefix(filepath.Base(filepath.Dir(xauthority)), "display-") {
		return fmt.Errorf("%s is another display", display)
	}
	return nil
}
