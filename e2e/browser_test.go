//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
)

const shopFlow = `
name: shop
nodes:
  - {id: browser, kind: browser, config: {url: "${SITE}"}}
`

const shopReader = `
  - id: watch
    kind: screen-tree
    config:
      queries:
        total: {target: {id: total}, get: number}
    inputs: {tree: browser/tree}
`

// The clock keeps changes flowing, among which a new listener must find the whole tree.
const shopPage = `<!doctype html><meta charset="utf-8"><title>Shop</title>
<p id="total">$1,234.50</p> <p id="clock"></p>
<button>Look</button> <button>Pay now</button> <button>删除</button>
<script>
  for (const b of document.querySelectorAll("button")) b.onclick = () => fetch("/", {method: "POST", body: b.textContent});
  setInterval(() => clock.textContent = Date.now(), 100);
</script>`

// shop is a running flow whose browser shows shopPage.
type shop struct {
	example
	mu      sync.Mutex
	clicked []string
}

func openShop(t *testing.T, flow string) *shop {
	chromiumtest.Need(t)
	t.Parallel()
	s := new(shop)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.clicked = append(s.clicked, string(body))
		}
		_, _ = io.WriteString(w, shopPage)
	}))
	t.Cleanup(server.Close)
	s.example = example{testWorld(t, flow), t}
	s.env = append(s.env, "SITE="+server.URL)
	s.useOwnTempDir()
	s.serve()
	s.agentkit(0, "call", "browser.wait", "target.name=Look")
	return s
}

// wantClicks makes one more click, so that any before it has reached the server too.
func (s *shop) wantClicks(want ...string) {
	s.t.Helper()
	s.agentkit(0, "call", "browser.click", "target.name=Look")
	s.await("the server's record", fmt.Sprint(append(want, "Look")), func() string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return fmt.Sprint(s.clicked)
	})
}

// useOwnTempDir clears up the profile of a Chromium that is killed. The folder
// is not the test's own, whose path is too long for Chromium's socket.
func (e example) useOwnTempDir() {
	dir, err := os.MkdirTemp("", "e2e")
	check(e.t, err)
	e.t.Cleanup(func() {
		e.close()
		clear(e.jobs)
		_ = os.RemoveAll(dir)
	})
	e.env = append(e.env, "TMPDIR="+dir)
}

func (e example) pidOf(id string) int {
	e.t.Helper()
	node, err := e.node(id)
	check(e.t, err)
	pid, err := strconv.Atoi(fmt.Sprint(node["pid"]))
	if err != nil || pid <= 0 {
		e.t.Fatalf("no process: %v", node)
	}
	return pid
}

// procStat returns a process's state, parent and so on, or nothing once it is gone.
func procStat(pid int) []string {
	stat := procFile(pid, "stat")
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// chromiumOf returns all the processes below a node. Chromium overwrites its
// environment, so they are known only by their descent.
func (e example) chromiumOf(id string) []int {
	e.t.Helper()
	children := map[string][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if stat := procStat(pid); len(stat) > 1 {
			children[stat[1]] = append(children[stat[1]], pid)
		}
	}
	family := []int{e.pidOf(id)}
	for i := 0; i < len(family); i++ {
		family = append(family, children[strconv.Itoa(family[i])]...)
	}
	if len(family) < 3 {
		e.t.Fatalf("node %s has no Chromium below it: %v", id, family)
	}
	return family[1:]
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended by itself
	}
}

func awaitEnded(t *testing.T, pids []int) {
	t.Helper()
	check(t, until(func() error {
		for _, pid := range pids {
			if stat := procStat(pid); len(stat) > 0 && stat[0] != "Z" {
				return fmt.Errorf("process %d is still there: %.200q", pid, procFile(pid, "cmdline"))
			}
		}
		return nil
	}))
}

func TestACriticalClickWaitsForApproval(t *testing.T) {
	s := openShop(t, shopFlow)
	for _, c := range []struct {
		name, answer string
		code         int
	}{{"Pay now", "deny", 1}, {"删除", "deny", 1}, {"Pay now", "approve", 0}} {
		check(t, s.start("call", "agentkit", "call", "browser.click", "target.name="+c.name))
		s.await("the approvals", "browser.click (critical)", func() string { return s.agentkit(0, "approvals").stdout })
		var waiting []struct{ ID, Target string }
		check(t, json.Unmarshal([]byte(s.agentkit(0, "approvals", "--json").stdout), &waiting))
		if want := `button "` + c.name + `"`; len(waiting) != 1 || !strings.Contains(waiting[0].Target, want) {
			t.Fatalf("got %+v, want the target %s", waiting, want)
		}
		s.agentkit(0, c.answer, waiting[0].ID)
		r, err := s.wait("call")
		if err != nil || r.code != c.code || strings.Contains(r.stdout, `"class":"denied"`) != (c.answer == "deny") {
			t.Fatalf("after %s: %+v, %v", c.answer, r, err)
		}
	}
	s.wantClicks("Pay now")
	s.stop()
}

func TestAHaltedBrowserSeesButDoesNotClick(t *testing.T) {
	s := openShop(t, shopFlow)
	s.agentkit(0, "halt")
	if r := s.agentkit(1, "call", "browser.click", "target.name=Look"); !strings.Contains(r.stdout, `"class":"denied"`) {
		t.Errorf("got %s", r.stdout)
	}
	if r := s.agentkit(0, "call", "browser.snapshot"); !strings.Contains(r.stdout, "Pay now") {
		t.Errorf("got %s", r.stdout)
	}
	s.agentkit(0, "resume")
	s.wantClicks()
	s.stop()
}

func (s *shop) wantWholeTree() {
	s.t.Helper()
	if got := s.agentkit(0, "echo", "browser/tree", "-n", "1").stdout; !strings.Contains(got, `"whole":true`) || !strings.Contains(got, "Pay now") {
		s.t.Errorf("got %s", got)
	}
}

func TestEchoBeginsWithAWholeTree(t *testing.T) {
	s := openShop(t, shopFlow+shopReader)
	for range 3 {
		s.wantWholeTree()
	}
	if got := s.agentkit(0, "echo", "watch/total", "-n", "1").stdout; !strings.Contains(got, `"value":1234.5`) {
		t.Errorf("got %s", got)
	}
	s.stop()
}

func TestAKilledBrowserNodeLeavesNoChromiumAndKeepsItsTaps(t *testing.T) {
	s := openShop(t, shopFlow)
	s.wantWholeTree()
	check(t, s.start("echo", "agentkit", "echo", "browser/tree"))
	s.await("echo", "Pay now", func() string { return s.read("echo.out") })

	chromium := s.chromiumOf("browser")
	check(t, syscall.Kill(s.pidOf("browser"), syscall.SIGKILL))
	awaitEnded(t, chromium)
	s.await("echo, after the node's restart,", `"seq":1,`, func() string {
		_, later, _ := strings.Cut(s.read("echo.out"), "\n")
		return later
	})

	s.agentkit(0, "call", "browser.wait", "target.name=Look")
	chromium = s.chromiumOf("browser")
	s.stop()
	awaitEnded(t, chromium)
}

func TestAKilledFlowLeavesNoChromium(t *testing.T) {
	s := openShop(t, shopFlow)
	chromium := s.chromiumOf("browser")
	check(t, s.jobs["flow"].cmd.Process.Kill())
	awaitEnded(t, chromium)
	check(t, until(s.nothingLeft))
}
