//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/bridges/browser/chromium/chromiumtest"
)

// whereabouts makes a page tell the server where on the X screen each element with a data-at is,
// so that the test can point at it with no help from the product.
const whereabouts = `<script>
  const within = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...e.shadowRoot ? within(e.shadowRoot) : []]);
  let corner = window === top ? null : undefined;
  addEventListener("message", (e) => corner = e.data);
  setInterval(() => {
    if (document.hidden || corner === undefined) return;
    const [left, up] = corner ?? [screenX + (outerWidth - innerWidth) / 2, screenY + outerHeight - innerHeight - (outerWidth - innerWidth) / 2];
    const places = new URLSearchParams();
    for (const e of [...within(document), ...window.hiddenAway ?? []]) {
      const box = e.getBoundingClientRect();
      if (e.contentWindow) e.contentWindow.postMessage([left + box.x + 2, up + box.y + 2], "*");
      if (e.dataset.at && box.width) places.set(e.dataset.at, Math.round(left + box.x + box.width / 2) + " " + Math.round(up + box.y + box.height / 2));
    }
    fetch("/places?" + places);
  }, 100);
</script>`

// desk is an X server with a site to work on. xdotool is the person.
type desk struct {
	example
	site string

	mu     sync.Mutex
	places map[string]string
	// heard holds the forms that the site was sent.
	heard []string
}

func openDesk(t *testing.T, flow string, pages map[string]string) *desk {
	chromiumtest.Need(t)
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatalf("%s is not installed", program)
		} else if err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	d := &desk{example: example{testWorld(t, flow), t}, places: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		d.mu.Lock()
		defer d.mu.Unlock()
		if r.URL.Path == "/places" {
			for name := range r.Form {
				d.places[name] = r.Form.Get(name)
			}
			return
		}
		if r.Method == http.MethodPost {
			d.heard = append(d.heard, strings.TrimSuffix(r.URL.Path+" "+r.PostForm.Encode(), " "))
		}
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8">`+pages[r.URL.Path])
		if !strings.Contains(r.UserAgent(), "Headless") {
			_, _ = io.WriteString(w, whereabouts)
		}
	}))
	t.Cleanup(server.Close)
	d.site = server.URL

	// The X server has a world of its own, since the other must be left with no process.
	x := testWorld(t, "")
	check(t, x.start("x", "Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"))
	t.Cleanup(func() {
		_ = x.jobs["x"].cmd.Process.Signal(os.Interrupt) // so that it removes its socket
		_, _ = x.wait("x")
	})
	check(t, until(func() error { return match(`^\d+\n`, x.read("x.out")) }))
	d.env = append(d.env, "DISPLAY=:"+strings.TrimSpace(x.read("x.out")), "SITE="+d.site, "LANG=C.UTF-8")
	d.useOwnTempDir()
	return d
}

func (d *desk) xdotool(args ...string) {
	d.t.Helper()
	if r, err := d.run(append([]string{"xdotool"}, args...)...); err != nil || r.code != 0 {
		d.t.Fatalf("xdotool %q: %+v, %v", args, r, err)
	}
}

// place waits until an element is on the screen, and has stopped moving.
func (d *desk) place(name string) []string {
	d.t.Helper()
	var last string
	check(d.t, until(func() error {
		d.mu.Lock()
		defer d.mu.Unlock()
		now := d.places[name]
		clear(d.places)
		if now != "" && now == last {
			return nil
		} else if now != "" {
			last = now
		}
		return fmt.Errorf("%s is not on the screen", name)
	}))
	return strings.Fields(last)
}

func (d *desk) point(name string) {
	d.t.Helper()
	d.xdotool(append([]string{"mousemove"}, d.place(name)...)...)
}

func (d *desk) click(name string, options ...string) {
	d.t.Helper()
	d.point(name)
	d.xdotool(append(append([]string{"click"}, options...), "1")...)
}

func (d *desk) write(text string) { d.t.Helper(); d.xdotool("type", "--delay", "30", text) }

func (d *desk) keys(keys ...string) {
	d.t.Helper()
	d.xdotool(append([]string{"key", "--delay", "60"}, keys...)...)
}

// insist repeats an input until the job "record" shows a text, for the browser's own
// parts, which give no sign of being ready. It leaves each try time to take effect.
func (d *desk) insist(text string, input ...string) {
	d.t.Helper()
	next := time.Now().Add(2 * time.Second)
	d.await("the terminal", text, func() string {
		shown := d.read("record.err")
		if !strings.Contains(shown, text) && time.Now().After(next) {
			d.xdotool(input...)
			next = time.Now().Add(10 * time.Second)
		}
		return shown
	})
}

// hears waits until the site has been sent just these forms.
func (d *desk) hears(want ...string) {
	d.t.Helper()
	check(d.t, until(func() error {
		d.mu.Lock()
		defer d.mu.Unlock()
		if got := strings.Join(d.heard, "\n"); got != strings.Join(want, "\n") {
			return fmt.Errorf("the site heard:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
		}
		return nil
	}))
}

// replays accepts a skill and runs it in a headless browser, and checks that the site hears what it did from the person.
func (d *desk) replays(id string) {
	d.t.Helper()
	d.mu.Lock()
	want := d.heard
	d.heard = nil
	d.mu.Unlock()
	d.env = append(d.env, "DISPLAY=")
	d.agentkit(0, "skill", "accept", id)
	d.agentkit(0, "skill", "run", id, "--with", "browser")
	d.hears(want...)
}

// wantSteps compares the steps that the terminal showed.
func (d *desk) wantSteps(shown, want string) {
	d.t.Helper()
	_, shown, _ = strings.Cut(strings.ReplaceAll(shown, d.site, "SITE"), "close its window.")
	var got []string
	for _, line := range regexp.MustCompile(`(?m)^(navigate|back|\w+_tab|click|hover|type|select|press|dialog|warning)( .*|\r?$)`).FindAllString(shown, -1) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if strings.Join(got, "\n") != strings.TrimSpace(want) {
		d.t.Fatalf("the steps are:\n%s\nwant:%s\nin:\n%s", strings.Join(got, "\n"), want, shown)
	}
}
