//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
)

// copyWebExample also starts the example's site, as the job "site", and returns its address.
func copyWebExample(t *testing.T, name string, env ...string) (example, string) {
	chromiumtest.Need(t)
	e := copyExample(t, name, env...)
	e.useOwnTempDir()
	program := filepath.Join(t.TempDir(), "site")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", program, "../examples/"+name+"/site").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}
	check(t, e.start("site", program, "-port", "0"))
	e.await("the site's address", "\n", func() string { return e.read("site.out") })
	site := strings.TrimSpace(e.read("site.out"))
	e.env = append(e.env, "SITE="+site)
	return e, site
}

// await waits until what get returns holds want.
func (e example) await(what, want string, get func() string) {
	e.t.Helper()
	check(e.t, until(func() error {
		if got := get(); !strings.Contains(got, want) {
			return fmt.Errorf("%s lacks %q: %s", what, want, got)
		}
		return nil
	}))
}

// awaitPin waits until an actuator has driven its line to a level, for the given cause.
func (e example) awaitPin(node, line string, level int, cause string) {
	e.t.Helper()
	e.await(node, fmt.Sprint(level, " ", cause), func() string {
		var call struct{ Result struct{ Cause string } }
		check(e.t, json.Unmarshal([]byte(e.agentkit(0, "call", node+".get").stdout), &call))
		return strings.TrimSpace(e.read("state/sim/gpio/"+line)) + " " + call.Result.Cause
	})
}

// fetch gets a page, or posts a form to it.
func fetch(t *testing.T, address string, form url.Values) string {
	t.Helper()
	get := http.Get
	if form != nil {
		get = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	answer, err := get(address)
	check(t, err)
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	check(t, err)
	return string(body)
}

func TestExampleTicket(t *testing.T) {
	e, site := copyWebExample(t, "ticket")
	e.agentkit(0, "skill", "check")
	e.write("state/sim/temperature/sensor", "25")
	e.serve()
	e.awaitPin("led", "GPIO17", 0, "wire")
	e.awaitPin("siren", "GPIO27", 0, "wire")
	if page := fetch(t, site+"/tickets", nil); strings.Contains(page, "<li>") {
		t.Fatalf("a cool room filed a ticket:\n%s", page)
	}

	e.write("state/sim/temperature/sensor", "33.5")
	e.awaitPin("led", "GPIO17", 1, "wire")
	var runs []struct{ Run string }
	e.await("the journal", "report-heat", func() string { return e.agentkit(0, "runs", "--json").stdout })
	check(t, json.Unmarshal([]byte(e.agentkit(0, "runs", "--json", "--skill", "report-heat").stdout), &runs))
	e.wantStory(runs[0].Run, `trigger +event`, `file: desk.click \(act\)`, `proof: desk.read`, `33.5 °C`, `desk.find`, `verdict +pass`)

	fetch(t, site+"/alert", url.Values{"text": {"Water on the floor"}})
	e.awaitPin("siren", "GPIO27", 1, "wire")
	fetch(t, site+"/alert", url.Values{"text": {""}})
	e.awaitPin("siren", "GPIO27", 0, "wire")

	// The node lives on, but its Chromium answers no more.
	frozen := e.chromiumOf("wall")
	signalAll(frozen, syscall.SIGSTOP)
	e.awaitPin("siren", "GPIO27", 1, "fault")
	signalAll(frozen, syscall.SIGCONT)
	e.awaitPin("siren", "GPIO27", 0, "wire")

	// A reader that starts again is given the whole tree again.
	reader := e.pidOf("watch")
	check(t, syscall.Kill(reader, syscall.SIGKILL))
	fetch(t, site+"/alert", url.Values{"text": {"Smoke"}})
	e.awaitPin("siren", "GPIO27", 1, "wire")

	e.stop()
	if page := fetch(t, site+"/tickets", nil); strings.Count(page, "<li>") != 1 || !strings.Contains(page, "High: The server room is at 33.5 °C") {
		t.Errorf("want exactly the one ticket:\n%s", page)
	}
}

func TestExampleBills(t *testing.T) {
	e, _ := copyWebExample(t, "bills", "AGENTKIT_SECRET_MAIL="+oddSecret)
	collect := func(code int) {
		t.Helper()
		r := e.agentkit(code, "skill", "run", "collect-bills", "-f", "dataflow.yml", "--json")
		var report struct{ Run string }
		check(t, json.Unmarshal([]byte(r.stdout), &report))
		e.write("printed/"+report.Run, r.stdout+r.stderr+e.agentkit(0, "runs", "show", report.Run, "--json").stdout)
	}
	const want = "\ufeffinvoice,subject,amount\r\n" +
		"E-2203,\"Bill for electricity, March\",84.2\r\n" +
		"W-0917,\"Bill for water, first quarter\",41.75\r\n" +
		"R-0042,Bill for the roof repair,1250\r\n" +
		"E-2202,\"Bill for electricity, February\",91.05\r\n"
	for run := 1; run <= 2; run++ {
		collect(0)
		if got := e.read("books/bills.csv"); got != want {
			t.Errorf("after run %d the file holds %q", run, got)
		}
		if log := e.read("site.err"); strings.Count(log, "signed in") != run || strings.Count(log, "opened: Bill ") != 4*run || strings.Count(log, "opened") != 4*run {
			t.Errorf("after run %d the site has logged:\n%s", run, log)
		}
	}

	e.env = append(e.env, "AGENTKIT_SECRET_MAIL=wrong"+oddSecret)
	collect(1)
	if log := e.read("site.err"); !strings.Contains(log, "refused a sign-in") {
		t.Errorf("the site has logged:\n%s", log)
	}

	check(t, filepath.WalkDir(e.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(secretHead)) || bytes.Contains(content, []byte(secretTail)) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))
}

func TestExampleVideo(t *testing.T) {
	e, _ := copyWebExample(t, "video")
	skill := e.read("skills/play-video.yml")
	pause := "  - {step_id: pause, action: browser.click, params: {target: {role: button, name: Pause}}}\n  - step_id: enlarge"
	e.write("skills/paused.yml", strings.NewReplacer("play-video", "paused", "  - step_id: enlarge", pause).Replace(skill))
	e.serve()
	e.agentkit(0, "skill", "run", "play-video")
	const want = "criterion 1: The video plays: browser.playing found nothing playing (state: paused)"
	if r := e.agentkit(1, "skill", "run", "paused", "--json"); !strings.Contains(r.stdout, want) {
		t.Errorf("a paused video gives %s", r.stdout)
	}
	e.stop()
}
