package portal

import (
	"context"
	"fmt"
	"strings"

	"agentkit/bridges/android/link"
)

// userID returns the Linux user that the Portal runs as, or "" if the phone does not say.
func (c *Client) userID(ctx context.Context) string {
	out, err := link.Capture(ctx, c.link, "pm", "list", "packages", "-U", c.pkg)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(out.Stdout)) {
		if users, ok := strings.CutPrefix(strings.TrimSpace(line), "package:"+c.pkg+" uid:"); ok {
			first, _, _ := strings.Cut(users, ",")
			return first
		}
	}
	return ""
}

// ownsPort reports whether just that user listens on the Portal's port. Any app may take the
// port while the Portal's server is off, and would get the token and be believed about the screen.
// On a phone that keeps its table of sockets from the shell, there is only the ping to go by.
func ownsPort(ctx context.Context, l link.Link, user string) bool {
	const listening = "0A"
	out, err := link.Capture(ctx, l, "cat", "/proc/net/tcp", "/proc/net/tcp6")
	if err != nil {
		return false
	}
	table, port := string(out.Stdout), fmt.Sprintf(":%04X", httpPort)
	owns := !strings.Contains(table, "local_address")
	for line := range strings.Lines(table) {
		// sl local_address rem_address st tx_queue:rx_queue tr:tm->when retrnsmt uid
		if row := strings.Fields(line); len(row) > 7 && strings.HasSuffix(row[1], port) && row[3] == listening {
			if owns = row[7] == user; !owns {
				break
			}
		}
	}
	return owns
}
