package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/browser"
)

// openShared attaches the node to a browser that the test has its own connection to.
func openShared(t *testing.T) (*window, *cdp.Conn) {
	chromiumtest.Need(t)
	t.Parallel()
	profile := t.TempDir()
	process, err := chromium.Start(t.Context(), chromium.Options{
		Profile: profile, Width: 1280, Height: 720, Flags: []string{"--remote-debugging-port=0"},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := process.Close(); err != nil {
			t.Error(err)
		}
	})
	var port string
	if !eventually(func() (whole bool) {
		address, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort")) // not there yet
		port, _, whole = strings.Cut(string(address), "\n")
		return whole
	}) {
		t.Fatal("Chromium did not say which port it listens on")
	}
	return &window{t, nodetest.Start(t, browser.Kind, nodetest.Setup{Config: with{"connect": "http://127.0.0.1:" + port}})}, process.Conn
}

// numbered returns our elements by the numbers that [inspector.controls] gave them,
// with one search for each bit.
func (v *visit) numbered(count int) map[int]element {
	numbers, elements := map[string]int{}, map[string]element{}
	for bit := 1; bit <= count; bit *= 2 {
		for _, e := range v.all(with{"css": fmt.Sprintf(`[data-oracle~="%d"]`, bit)}) {
			numbers[e.Ref] |= bit
			elements[e.Ref] = e
		}
	}
	numbered := map[int]element{}
	for ref, number := range numbers {
		numbered[number] = elements[ref]
	}
	return numbered
}

// compare pairs Chromium's controls with ours by identity. One that only either side
// has is a disagreement, unless we leave it out and no person can see it.
func (v *visit) compare(theirs []control) (agreed, total int) {
	ours, paired := v.numbered(len(theirs)), map[string]bool{}
	for i, c := range theirs {
		e, found := ours[i+1]
		if !found && (c.flat || strings.HasPrefix(c.name, "unseen-")) {
			v.t.Logf("not counted: %s %q cannot be seen", c.role, c.name)
			continue
		}
		total++
		if !found {
			v.t.Logf("Chromium has %s %q, and we lack it", c.role, c.name)
			continue
		}
		paired[e.Ref] = true
		if e.Role == "monthinput" || e.Role == "weekinput" {
			e.Role = "datetimeinput" // Chromium has one role for AccessKit's three
		}
		if e.Role == c.role && e.Name == strings.Join(strings.Fields(c.name), " ") {
			agreed++
		} else {
			v.t.Logf("Chromium has %s %q, and we have %s %q", c.role, c.name, e.Role, e.Name)
		}
	}
	for _, role := range interactive() {
		for _, e := range v.all(with{"role": role}) {
			if !paired[e.Ref] {
				paired[e.Ref] = true
				total++
				v.t.Logf("we have %s %q, and Chromium has no such control", e.Role, e.Name)
			}
		}
	}
	return agreed, total
}

// With -v, this lists each disagreement and the figure.
func TestRolesAndNamesAgreeWithChromium(t *testing.T) {
	needPackages(t)
	w, conn := openShared(t)
	paths, _ := filepath.Glob("testdata/*.html") // the pattern is well formed
	var agreed, total int
	for _, path := range paths {
		page := strings.TrimSuffix(filepath.Base(path), ".html")
		if page == "huge" {
			continue // its thousands of like buttons would drown every disagreement
		}
		w.on(page, page, func(v *visit) {
			switch page {
			case "swagger":
				v.openOperation()
			case "selects":
				v.click(named("combobox", "City"))
			case "visible":
				// Chromium leaves out content-visibility: auto until it is near.
				v.do("scroll", with{"target": button("Skipped until near")})
			case "late":
				v.do("wait", with{"target": button("Arrived"), "timeout": "20s"})
			}
			a, n := v.compare(inspector{v.t, conn}.controls())
			agreed, total = agreed+a, total+n
		})
	}
	t.Logf("%d of %d interactive elements agree: %.1f%%", agreed, total, 100*float64(agreed)/float64(total))
	if total == 0 || agreed*100 < total*98 {
		t.Error("that is below 98%")
	}
}
