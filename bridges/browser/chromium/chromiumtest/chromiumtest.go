// Package chromiumtest gives tests a real Chromium.
package chromiumtest

import (
	"os"
	"testing"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
)

// Need skips a test under -short or where there is no Chromium. Under CI=true, a missing one fails it.
func Need(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium, which -short leaves out")
	}
	if _, err := chromium.Find(""); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// Start calls [Need], and starts a headless Chromium with one blank tab, which ends with the test.
func Start(t testing.TB) *cdp.Conn {
	t.Helper()
	Need(t)
	p, err := chromium.Start(t.Context(), chromium.Options{Width: 1280, Height: 720})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p.Conn
}
