package chromium

import (
	"strings"
	"sync"
)

const (
	tailBytes = 4 << 10
	tailLines = 6
)

// tail keeps the end of what a browser writes to its standard error.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(text), nil
}

// explain returns the end of an error message: the fix, if the cause is a known one, and the last lines.
func (t *tail) explain(visible bool) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ToValidUTF8(string(t.text), "")
	var advice string
	switch {
	case visible && strings.Contains(text, "$DISPLAY"):
		advice = "; visible needs a display, so set DISPLAY or leave visible out"
	case strings.Contains(text, "No usable sandbox"):
		advice = "; it has no sandbox here, so install your system's own package of it (on Debian, with chromium-sandbox)"
	}
	var lines []string
	for line := range strings.Lines(text) {
		// Every start without a desktop complains of D-Bus, to no effect.
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, ":ERROR:dbus/") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return advice
	}
	return advice + "; it said:\n  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
