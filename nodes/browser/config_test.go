package browser

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func TestMistakesInTheConfig(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, config := range map[string]object{
		"is not a host":                {"allow": []string{"http://localhost"}},
		"is not an allowed host":       {"allow": []string{"localhost"}, "url": "http://127.0.0.1/"},
		"set allow_file":               {"url": "file:///page.html"},
		"is not a web address":         {"url": "localhost:8080"},
		"is not a DevTools address":    {"connect": "9222"},
		"leave out executable":         {"connect": "localhost:9222", "profile": "kept"},
		"in place of ~":                {"profile": "~/kept"},
		"is not a size":                {"max_size": "big"},
		"name a Chromium, Chrome or E": {"executable": "no-such-browser"},
	} {
		_, err := nodetest.Try(t, Kind, nodetest.Setup{Config: config})
		has(t, err, want)
	}
}

func TestDeclaration(t *testing.T) {
	describe := func(config string) (*pb.Description, map[string]node.Risk) {
		description, risks := Kind.Describe(&pb.Setup{Config: config}), map[string]node.Risk{}
		for _, action := range description.Actions {
			risks[action.Name] = node.Risk(action.Risk)
		}
		return description, risks
	}
	description, risks := describe(`{"profile": "./kept/"}`)
	has(t, description.Claims, "browser profile kept")
	if len(risks) != 26 || risks["record"] != node.Act || risks["eval"] != node.Critical || risks["tabs"] != node.Read || risks["extract"] != node.Read || risks["navigate"] != node.Act {
		t.Errorf("got %v", risks)
	}
	_, risks = describe(`{"read_only": true}`)
	is(t, len(risks), 6)
	is(t, risks["playing"], node.Read)
}

func TestAStartPageThatComesUpLater(t *testing.T) {
	s := newSite(t, nil)
	var stage atomic.Int32
	s.HandleFunc("/dashboard", func(w http.ResponseWriter, _ *http.Request) {
		switch stage.Load() {
		case 0:
			panic(http.ErrAbortHandler)
		case 1:
			http.Error(w, "starting", http.StatusBadGateway)
		default:
			_, _ = w.Write([]byte("<h1>Boiler is fine</h1>"))
		}
	})
	d := open(t, object{"url": s.URL + "/dashboard", "read_only": true})
	d.fails("snapshot", nil, node.Transient, "the start page has not loaded")
	stage.Store(1)
	eventually(t, "the status is reported", func() bool {
		_, err := nodetest.Call[any](d.Node, "snapshot", nil)
		return strings.Contains(fmt.Sprint(err), "status 502")
	})
	stage.Store(2)
	d.sees("Boiler is fine")
}

func TestNavigateGivesUpTheStartPage(t *testing.T) {
	s := newSite(t, map[string]string{"/": "<title>Home</title>"})
	s.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	d := open(t, object{"url": s.URL + "/silent"})
	s.await(t, "/silent")
	is(t, d.do("navigate", object{"url": s.URL}).Title, "Home")
}

func TestAKeptProfileKeepsALogin(t *testing.T) {
	s := newSite(t, nil)
	config := object{"url": s.URL, "profile": filepath.Join(t.TempDir(), "kept"), "allow_file": true}
	d := open(t, config)
	d.eval(`document.cookie = 'user=me; max-age=3600'; localStorage.token = 'T'`)
	d.fails("navigate", object{"url": "file://" + config["profile"].(string)}, node.Denied, "is protected")
	if err := d.Stop(); err != nil {
		t.Fatal(err)
	}
	is(t, open(t, config).eval(`document.cookie + ' ' + localStorage.token`), `"user=me T"`)
}

func TestReadOnlySavesNoDownload(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<p>Ready</p><iframe src=/bill></iframe>`})
	s.Handle("/bill", attachment("bill.txt", "12.50"))
	dir := t.TempDir()
	d := open(t, object{"url": s.URL, "read_only": true, "folder": dir})
	s.await(t, "/bill")
	d.sees("Ready")
	if err := d.Stop(); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
}
