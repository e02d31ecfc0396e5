package atspi

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/godbus/dbus/v5"
)

const (
	daemonName = "org.freedesktop.DBus"
	daemonPath = "/org/freedesktop/DBus"
)

// socketOf returns the first Unix socket of a D-Bus address. No other transport is used.
func socketOf(address string) (string, error) {
	for choice := range strings.SplitSeq(address, ";") {
		keys, ok := strings.CutPrefix(choice, "unix:")
		if !ok {
			continue
		}
		for pair := range strings.SplitSeq(keys, ",") {
			key, escaped, _ := strings.Cut(pair, "=")
			switch value, err := url.PathUnescape(escaped); {
			case err != nil || value == "":
			case key == "path":
				return value, nil
			case key == "abstract":
				return "@" + value, nil
			}
		}
	}
	return "", fmt.Errorf("the D-Bus address %.200q names no Unix socket", address)
}

// dial connects to an address. Unless pid is 0, it sends nothing to any other process than that.
func dial(ctx context.Context, address string, pid int, onSignal func(*message)) (*conn, error) {
	path, err := socketOf(address)
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	in := bufio.NewReaderSize(socket, 32<<10)
	if pid != 0 && peerOf(socket) != pid {
		err = errors.New("the socket is another program's")
	} else {
		err = authenticate(socket, in)
	}
	if err != nil {
		_ = socket.Close()
		return nil, errors.Join(context.Cause(ctx), err)
	}
	return newConn(socket, in, onSignal), nil
}

func authenticate(socket net.Conn, in *bufio.Reader) error {
	if _, err := fmt.Fprintf(socket, "\x00AUTH EXTERNAL %x\r\n", strconv.Itoa(os.Getuid())); err != nil {
		return err
	}
	if line, err := in.ReadSlice('\n'); err != nil {
		return err
	} else if !strings.HasPrefix(string(line), "OK ") {
		return errors.New("the bus does not admit this user")
	}
	_, err := socket.Write([]byte("BEGIN\r\n"))
	return err
}

// dialBus connects to a bus daemon.
func dialBus(ctx context.Context, address string, onSignal func(*message)) (*conn, error) {
	c, err := dial(ctx, address, 0, onSignal)
	if err != nil {
		return nil, err
	}
	if _, err := c.call(ctx, daemonName, daemonPath, daemonName+".Hello"); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// Getenv returns the last value of a variable in a list such as [os.Environ] gives.
func Getenv(env []string, name string) (value string) {
	for _, pair := range env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			value = v
		}
	}
	return value
}

// addressIn finds the accessibility bus of a session, and switches accessibility on there,
// without which Qt, Chromium and AccessKit show nothing. It leaves ScreenReaderEnabled alone.
func addressIn(ctx context.Context, env []string) (string, error) {
	given, session := Getenv(env, "AT_SPI_BUS_ADDRESS"), Getenv(env, "DBUS_SESSION_BUS_ADDRESS")
	if dir := Getenv(env, "XDG_RUNTIME_DIR"); session == "" && dir != "" {
		session = "unix:path=" + url.PathEscape(dir+"/bus")
	}
	address, err := askSession(ctx, session)
	if given != "" {
		return given, nil
	}
	return address, err
}

func askSession(ctx context.Context, session string) (string, error) {
	if session == "" {
		return "", errors.New("there is no session bus: DBUS_SESSION_BUS_ADDRESS is not set")
	}
	c, err := dialBus(ctx, session, nil)
	if err != nil {
		return "", fmt.Errorf("cannot reach the session bus: %w", err)
	}
	defer c.close()
	const name, path, status = "org.a11y.Bus", "/org/a11y/bus", "org.a11y.Status"
	body, err := c.ask(ctx, name, path, name+".GetAddress")
	if err != nil {
		return "", fmt.Errorf("the session has no accessibility bus (install at-spi2-core): %w", err)
	}
	// GTK programs show themselves even if this fails.
	if on, err := c.ask(ctx, name, path, properties+".Get", status, "IsEnabled"); err == nil && !arg[bool](on, 0) {
		_, _ = c.call(ctx, name, path, properties+".Set", status, "IsEnabled", dbus.MakeVariant(true))
	}
	return arg[string](body, 0), nil
}
