package x11

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

var (
	// ErrNoDisplay means that the environment names no display at all.
	ErrNoDisplay = errors.New("there is no display: DISPLAY is not set")
	// ErrWayland means that the session is Wayland's. Its XWayland sees only some of the windows and keys.
	ErrWayland = errors.New("this is a Wayland session, not X11")
)

const (
	cookieName = "MIT-MAGIC-COOKIE-1"
	// maxAuthority is the most of an Xauthority file that is read.
	maxAuthority = 1 << 20
)

// address is what DISPLAY says: [host]:number[.screen].
type address struct {
	host           string
	number, screen int
}

func getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

func parseAddress(display string) (a address, err error) {
	parts := regexp.MustCompile(`^([\w.-]*):(\d{1,4})(?:\.(\d{1,2}))?$`).FindStringSubmatch(display)
	if parts == nil {
		return a, fmt.Errorf("%q is not a display, such as :0", display)
	}
	if parts[1] != "unix" {
		a.host = parts[1]
	}
	a.number, _ = strconv.Atoi(parts[2])
	a.screen, _ = strconv.Atoi(parts[3])
	return a, nil
}

func (a address) dial(ctx context.Context) (net.Conn, error) {
	var dialer net.Dialer
	if a.host != "" {
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(a.host, strconv.Itoa(6000+a.number)))
	}
	path := "/tmp/.X11-unix/X" + strconv.Itoa(a.number)
	if runtime.GOOS == "linux" {
		// The abstract socket also serves a service that has a /tmp of its own.
		if conn, err := dialer.DialContext(ctx, "unix", "@"+path); err == nil {
			return conn, nil
		}
	}
	return dialer.DialContext(ctx, "unix", path)
}

// cookie returns the secret for the display, or nothing. A server may let its own user in without one.
func (a address) cookie(env []string, peer net.Addr) []byte {
	path := getenv(env, "XAUTHORITY")
	if path == "" {
		path = filepath.Join(getenv(env, "HOME"), ".Xauthority")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := io.ReadAll(io.LimitReader(file, maxAuthority))
	host, _ := os.Hostname()
	if tcp, ok := peer.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		host = string(tcp.AddrPort().Addr().Unmap().AsSlice())
	}
	return findCookie(entries, host, strconv.Itoa(a.number))
}

// findCookie reads an Xauthority file. Each entry is a family, and then a host, a display's number,
// a method and a secret, each after its length.
func findCookie(entries []byte, host, number string) []byte {
	const anyFamily = 0xffff
	for len(entries) >= 2 {
		family := binary.BigEndian.Uint16(entries)
		entries = entries[2:]
		var fields [4]string
		for i := range fields {
			if len(entries) < 2 || len(entries) < 2+int(binary.BigEndian.Uint16(entries)) {
				return nil
			}
			end := 2 + int(binary.BigEndian.Uint16(entries))
			fields[i], entries = string(entries[2:end]), entries[end:]
		}
		if (family == anyFamily || fields[0] == host) && (fields[1] == "" || fields[1] == number) && fields[2] == cookieName {
			return []byte(fields[3])
		}
	}
	return nil
}
