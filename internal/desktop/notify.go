package desktop

import (
	"context"
	"fmt"
	"html"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Notify shows a notification.
func Notify(ctx context.Context, title, body string) error {
	conn, err := connect(ctx)
	if err != nil {
		return err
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
