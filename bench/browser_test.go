package main

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"agentkit/bridges/browser/chromium/chromiumtest"
)

func TestPagesHaveTheirStatedSizes(t *testing.T) {
	size := full.browsing
	for _, c := range []struct {
		page           page
		elements, rows int
	}{
		{formPage(), 23, 0},
		{tablePage(size.rows), 1824, 201},
		{cataloguePage(size.elements), 5000, 0},
		{cataloguePage(scaleFactor * size.elements), 50_000, 0},
	} {
		document, err := html.Parse(strings.NewReader(c.page.html))
		if err != nil {
			t.Fatal(err)
		}
		elements, rows := 0, 0
		for n := range document.Descendants() {
			if n.Type != html.ElementNode {
				continue
			}
			if elements++; n.Data == "tr" {
				rows++
			}
		}
		if elements != c.elements || c.page.elements != c.elements || rows != c.rows {
			t.Errorf("%s: has %d elements and %d rows, and claims %d elements; want %d and %d", c.page.name, elements, rows, c.page.elements, c.elements, c.rows)
		}
	}
}

func TestBrowserGoalsAreJudgedAgainstTheBestPeer(t *testing.T) {
	turn := func(millis float64, bytes int) []visit {
		return []visit{{firstLook: millis, snapshot: 1, clickThenSee: millis, bytes: bytes}}
	}
	r := race{
		tools: []tool{{name: "ours"}, {name: "slow"}, {name: "quick"}, {name: "ours again"}},
		pages: []page{{name: "form"}, {name: "table"}, {name: "small"}, {name: "large"}},
		cold:  [][]float64{{500}, {900}, {500}, {1}},
		visits: [][][]visit{
			{turn(50, 8192), turn(90, 1), turn(50, 1), turn(1, 1)},
			{turn(21, 8193), turn(900, 1), turn(100, 1), turn(1, 1)},
			{turn(20, 1), turn(900, 99999), turn(100, 1), turn(1, 1)},
			{turn(201, 1)},
		},
		reached: []reach{{found: 3, held: 3}, {found: 3, held: 3, wrong: []string{"one too many", "one too few"}}},
	}
	var missed []string
	for _, line := range r.table() {
		if line.goal != "" && !line.met {
			missed = append(missed, line.what)
		}
	}
	want := "Cold start; Click, then see, table; Click, then see, large; Load and first look, large; Snapshot size, table; Reached by `find`, table"
	if got := strings.Join(missed, "; "); got != want {
		t.Errorf("missed %s\nwant %s", got, want)
	}
}

func TestADaemonIsEnded(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("outwaits a daemon, on Linux")
	}
	if err := adoptOrphans(); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!").Output()
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
	if err != nil {
		t.Fatal(err)
	}
	if err := endOrphans(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("/proc/" + strconv.Itoa(pid)); err == nil {
		t.Errorf("process %d is still there", pid)
	}
}

// TestBrowserPartMeasures runs no peer, and judges no time.
func TestBrowserPartMeasures(t *testing.T) {
	chromiumtest.Need(t)
	if runtime.GOOS != "linux" {
		t.Skip("runs on Linux")
	}
	l, err := newLab(t.Context(), t.TempDir(), effort{browsing: browsing{rounds: 1, repeats: 1, rows: 40, elements: 100, alone: true}})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := measureBrowser(t.Context(), l)
	if err != nil || len(rows) == 0 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, r := range rows {
		timeless := strings.HasPrefix(r.what, "Reached") || strings.HasPrefix(r.what, "Snapshot size")
		if strings.Contains(r.figure, "NaN") || timeless && !r.met {
			t.Errorf("%s: %s", r.what, r.figure)
		}
	}
}
