// Package desktop asks a freedesktop.org desktop, over its session bus, to show notifications and to stay awake.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"
)

// ErrNoDesktop means that the process has no session bus, as on a headless board.
var ErrNoDesktop = errors.New("there is no desktop session: DBUS_SESSION_BUS_ADDRESS is not set")

// connect joins the session bus until ctx ends. It never starts one of its own.
func connect(ctx context.Context) (*dbus.Conn, error) {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); address == "" && dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "bus")); err == nil {
			address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
		}
	}
	if address == "" {
		return nil, ErrNoDesktop
	}
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("reach the desktop session: %w", err)
	}
	return conn, nil
}
