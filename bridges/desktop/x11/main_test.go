package x11

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jezek/xgb"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/uitree"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// rig is a real X server with a GTK program that reports what it receives.
type rig struct {
	*Display
	desk *desktoptest.Desktop
	// user is another connection, which stands for the person at the screen and for other programs.
	user    *Display
	witness *desktoptest.Program
	main    Window
	// read is how much of the witness's output has been checked.
	read int
}

func newRig(t *testing.T, o virtual.Options) *rig {
	r := &rig{desk: desktoptest.StartWith(t, o)}
	d, err := Open(t.Context(), r.desk.Env())
	check(t, err)
	t.Cleanup(func() { _ = d.Close() })
	l, err := connect(t.Context(), r.desk.Env())
	check(t, err)
	l.listen(func(xgb.Event) {})
	t.Cleanup(l.close)
	r.Display, r.user = d, &Display{link: l}
	return r
}

func (r *rig) startWitness(t *testing.T, width, height int) {
	desktoptest.Need(t, "/usr/lib/python3/dist-packages/gi")
	r.witness = r.desk.Run(t, "env", "NO_AT_BRIDGE=1", "/usr/bin/python3", "testdata/witness.py", "主窗口", strconv.Itoa(width), strconv.Itoa(height))
	r.main = r.await(t, "主窗口", func(w Window) bool { return w.Active })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(t *testing.T, holds func() error) {
	t.Helper()
	var last error
	if ok, _ := await(t.Context(), time.Minute, func() (bool, error) { last = holds(); return last == nil, nil }); !ok {
		t.Fatal(last)
	}
}

func (r *rig) list(t *testing.T) []Window {
	t.Helper()
	all, err := r.Windows(t.Context())
	check(t, err)
	return all
}

func (r *rig) await(t *testing.T, title string, fits func(Window) bool) (found Window) {
	t.Helper()
	until(t, func() error {
		all := r.list(t)
		if i := slices.IndexFunc(all, func(w Window) bool { return w.Title == title && fits(w) }); i >= 0 {
			found = all[i]
			return nil
		}
		return fmt.Errorf("%q is not as wanted among %#v", title, all)
	})
	return found
}

// heard waits until the witness has reported these lines, and no others, since the last time.
// Characters in a row are one line.
func (r *rig) heard(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	var size int
	until(t, func() error {
		output := r.witness.Output()[r.read:]
		got, size = nil, strings.LastIndexByte(output, '\n')+1
		for line := range strings.Lines(output[:size]) {
			window, event, _ := strings.Cut(strings.TrimSpace(line), " ")
			if !slices.Contains([]string{"主窗口", "dialog", "menu"}, window) {
				continue // a warning of GTK's
			}
			if window != "主窗口" {
				event = window + " " + event
			}
			if code, err := strconv.Atoi(strings.TrimPrefix(event, "text ")); err != nil {
				got = append(got, event)
			} else if last := len(got) - 1; last >= 0 && strings.HasPrefix(got[last], "text ") {
				got[last] += string(rune(code))
			} else {
				got = append(got, "text "+string(rune(code)))
			}
		}
		if all := strings.Join(got, "\n"); len(all) < len(strings.Join(want, "\n")) && strings.HasPrefix(strings.Join(want, "\n"), all) {
			return fmt.Errorf("the program got only %q of %q", got, want)
		}
		return nil
	})
	if r.read += size; !slices.Equal(got, want) {
		t.Fatalf("the program got\n%q, want\n%q", got, want)
	}
}

func (r *rig) press(t *testing.T, key string) {
	t.Helper()
	check(t, r.Press(t.Context(), r.main.ID, uitree.Chord{Key: key}))
}

func (r *rig) inMain(x, y int) image.Point { return r.main.Bounds.Min.Add(image.Pt(x, y)) }

func refused(t *testing.T, err error, cause uitree.Cause, want string) {
	t.Helper()
	if refusal := new(uitree.Refusal); !errors.As(err, &refusal) || refusal.Cause != cause || !strings.Contains(refusal.Message, want) {
		t.Fatalf("got %#v, want a refusal with cause %d and %q", err, cause, want)
	}
}

type step struct {
	name string
	run  func(*rig, *testing.T)
}

// play stops at the first step that fails, since each leaves the desktop for the next.
func (r *rig) play(t *testing.T, steps []step) {
	for _, s := range steps {
		if !t.Run(s.name, func(t *testing.T) { s.run(r, t) }) {
			return
		}
	}
}
