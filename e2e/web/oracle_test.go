package web

import (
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

// compare pairs Chromium's controls with ours by identity. One that only either side
// has is a disagreement, unless its name says that no person can see it.
func (v *visit) compare(theirs []control) (agreed, total int) {
	paired := map[string]bool{}
	for _, c := range theirs {
		ours := v.all(with{"css": c.selector})
		if len(ours) == 0 && strings.HasPrefix(c.name, "unseen-") {
			continue
		}
		total++
		if len(ours) == 0 {
			v.t.Logf("Chromium has %s %q, and we lack it", c.role, c.name)
			continue
		}
		e := ours[0]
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
			case "late":
				v.do("wait", with{"target": button("Arrived")})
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
