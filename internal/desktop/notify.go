// Package desktop shows notifications on a freedesktop.org desktop.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"
)

// ErrNoDesktop means that the process has no session bus, as on a headless board.
var ErrNoDesktop = errors.New("there is no desktop session: DBUS_SESSION_BUS_ADDRESS is not set")

// Notify shows a notification. It never starts a session bus of its own.
func Notify(ctx context.Context, title, body string) error {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); address == "" && dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "bus")); err == nil {
			address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
		}
	}
	if address == "" {
		return ErrNoDesktop
	}
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return fmt.Errorf("reach the desktop session: %w", err)
	}
	defer func() { _ = conn.Close() }()
	const service, defaultExpiry = "org.freedesktop.Notifications", int32(-1)
	// The body is markup, so the text is escaped. The title is not.
	call := conn.Object(service, "/org/freedesktop/Notifications").CallWithContext(ctx, service+".Notify", 0,
		"AgentKit", uint32(0), "", clean(title), html.EscapeString(clean(body)), []string{}, map[string]dbus.Variant{}, defaultExpiry)
	if call.Err != nil {
		return fmt.Errorf("show a desktop notification: %w", call.Err)
	}
	return nil
}

// clean makes text a valid D-Bus string.
func clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")
}
