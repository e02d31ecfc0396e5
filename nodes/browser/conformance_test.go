package browser_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/nodes/browser"
	"agentkit/nodes/internal/screen/screentest"
)

func TestConformance(t *testing.T) {
	chromiumtest.Need(t)
	screentest.Run(t, func(t *testing.T) screentest.App {
		var mu sync.Mutex
		var events []string
		site := http.NewServeMux()
		site.Handle("GET /", http.FileServer(http.Dir("testdata/conformance")))
		site.HandleFunc("POST /event", func(_ http.ResponseWriter, r *http.Request) {
			event, _ := io.ReadAll(r.Body) // a short read shows as a wrong event
			mu.Lock()
			defer mu.Unlock()
			events = append(events, string(event))
		})
		server := httptest.NewServer(site)
		t.Cleanup(server.Close)
		return screentest.App{
			Kind:   browser.Kind,
			Config: map[string]any{"url": server.URL},
			Events: func() []string {
				mu.Lock()
				defer mu.Unlock()
				return slices.Clone(events)
			},
		}
	})
}
