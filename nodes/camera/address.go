package camera

import (
	"errors"
	"net/url"
	"strings"

	"agentkit/devices/camera"
	"agentkit/internal/secret"
	"agentkit/nodes/internal/filled"
)

func checkURL(written string) error {
	text := secret.Parse(written)
	if isWhole(text) {
		return nil
	}
	// A number can stand for a host and a port too.
	const standIn = "7"
	address, _ := fillURL(written, func(string) (string, error) { return standIn, nil })
	if err := camera.CheckURL(address); err != nil {
		return err
	}
	parsed, _ := url.Parse(address)
	if password, _ := parsed.User.Password(); password != "" && (text == nil || password != standIn) {
		return errors.New("it holds a password: write {{secret.NAME}} in its place, and set AGENTKIT_SECRET_NAME")
	}
	// In rtsp://me:12/34@host, the user and the start of the password read as a host and its port.
	if parsed.User == nil && strings.Contains(parsed.Host, ":") && strings.Contains(address, "@") {
		return errors.New("it seems to hold a password: write {{secret.NAME}} in its place, or %40 for an @ in the path")
	}
	return nil
}

// isWhole reports whether an address begins in a secret, so that nothing is known of it.
func isWhole(text secret.Text) bool { return strings.HasPrefix(text.String(), "{{") }

// fillURL escapes a secret that is the user, the password or in the query.
func fillURL(written string, secrets filled.Lookup) (string, error) {
	text := secret.Parse(written)
	if text == nil {
		return written, nil
	}
	for i := range text {
		if strings.Contains(text[i:].String(), "@") || strings.Contains(text[:i].String(), "?") {
			text[i].Escape = func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
		}
	}
	return text.Fill(secrets)
}
