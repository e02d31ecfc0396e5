package feed

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

type object = map[string]any

// publish serves as many items as the counter says at /news?key=a%26b, and 503 at any other address.
func publish(t *testing.T, count int32) (string, *atomic.Int32) {
	var counter atomic.Int32
	counter.Store(count)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/news" || r.FormValue("key") != "a&b" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		items := ""
		for i := counter.Load(); i > 0; i-- {
			items += fmt.Sprintf("<item><title>%d</title><guid>%[1]d</guid></item>", i)
		}
		_, _ = fmt.Fprintf(w, `<rss version="2.0"><channel>%s</channel></rss>`, items)
	}))
	t.Cleanup(server.Close)
	return server.URL, &counter
}

const news = "/news?key={{secret.KEY}}"

func setup(t *testing.T, urls ...string) nodetest.Setup {
	return nodetest.Setup{Config: object{"urls": urls}, StateDir: t.TempDir(), Secrets: map[string]string{"KEY": "a&b"}}
}

func wantTitles(t *testing.T, n *nodetest.Node, action string, params any, want string) fetchResult {
	t.Helper()
	result, err := nodetest.Call[fetchResult](n, action, params)
	got := ""
	for _, it := range result.Items {
		got += it.Title
	}
	if err != nil || got != want {
		t.Fatalf("%s gave %q (%v), want %q", action, got, err, want)
	}
	return result
}

func TestOnlyNewItemsAcrossRestarts(t *testing.T) {
	server, count := publish(t, 3)
	s := setup(t, server+"/dead", server+news)
	n := nodetest.Start(t, Kind, s)
	got := wantTitles(t, n, "fetch", object{"limit": 2}, "12")
	if got.More != 1 || len(got.Errors) != 1 || !strings.Contains(got.Errors[0].Message, "503") || got.Items[0].Feed != server+news {
		t.Errorf("got %+v", got)
	}
	if err := n.Stop(); err != nil {
		t.Fatal(err)
	}
	count.Store(4)
	n = nodetest.Start(t, Kind, s)
	wantTitles(t, n, "fetch", nil, "34")
	wantTitles(t, n, "fetch", nil, "")
}

func TestTwoFeedsMayCountAlike(t *testing.T) {
	server, _ := publish(t, 1)
	got := wantTitles(t, nodetest.Start(t, Kind, setup(t, server+news, server+news+"&other")), "fetch", nil, "11")
	if got.Items[0].ID == got.Items[1].ID {
		t.Errorf("got %+v", got)
	}
}

func TestItemsStayNewUntilMarked(t *testing.T) {
	server, count := publish(t, 2)
	n := nodetest.Start(t, Kind, setup(t, server+news))
	wantTitles(t, n, "peek", nil, "12")
	seen := wantTitles(t, n, "peek", nil, "12")
	count.Store(3)
	for _, want := range []int{2, 0} {
		if got, err := nodetest.Call[markResult](n, "mark", markParams{Items: seen.Items}); err != nil || got.Marked != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if _, err := nodetest.Call[markResult](n, "mark", markParams{Items: []item{{ID: "1", Feed: "other"}}}); node.ClassOf(err) != node.Invalid {
		t.Errorf("got %v", err)
	}
	n.Send("tick", 1)
	if got := nodetest.Next[item](n, "item"); got.Title != "3" {
		t.Errorf("got %+v", got)
	}
	wantTitles(t, n, "peek", nil, "")
}

func TestItemsStayNewIfTheyCannotBeRemembered(t *testing.T) {
	server, _ := publish(t, 1)
	s := setup(t, server+news)
	n := nodetest.Start(t, Kind, s)
	if err := os.Mkdir(filepath.Join(s.StateDir, "seen.json"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := nodetest.Call[fetchResult](n, "fetch", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("got %v", err)
	}
	wantTitles(t, n, "peek", nil, "1")
}

func TestItFailsWhenEveryFeedDoes(t *testing.T) {
	server, _ := publish(t, 0)
	if _, err := nodetest.Call[fetchResult](nodetest.Start(t, Kind, setup(t, server)), "fetch", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("got %v", err)
	}
}

func TestANewerMemoryIsLeftAlone(t *testing.T) {
	s := setup(t, "https://a.test/")
	if err := os.WriteFile(filepath.Join(s.StateDir, "seen.json"), []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := nodetest.Try(t, Kind, s); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("got %v", err)
	}
}

func TestMemoryIsBoundedAndKeepsWhatIsStillListed(t *testing.T) {
	m, err := loadMemory(filepath.Join(t.TempDir(), "seen.json"), nil)
	if err != nil {
		t.Fatal(err)
	}
	for round := range 7 {
		items := []item{{ID: "pinned", Feed: "f"}}
		for i := range 1000 {
			items = append(items, item{ID: strconv.Itoa(round*1000 + i), Feed: "f"})
		}
		if count, err := m.remember(m.sift("f", items)); err != nil || round > 0 && count != 1000 {
			t.Fatalf("round %d had %d new items (%v)", round, count, err)
		}
	}
	if got := len(m.seen[digest("f")]); got != maxRemembered {
		t.Errorf("it holds %d", got)
	}
}
