package desktop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/internal/process"
)

const (
	// maxLaunched bounds the programs that run at once.
	maxLaunched = 50
	// handoverTime is how long after a command has ended well another process may open its window.
	handoverTime = 3 * time.Second
	// accessTime is how long after a window its program may join the accessibility bus.
	accessTime = 2 * time.Second
	// leaveTime is how long programs have to notice that their display has gone.
	leaveTime = 500 * time.Millisecond
)

// Launcher starts programs on a desktop. Call its methods one at a time.
type Launcher struct {
	screen  *Screen
	bound   bool
	family  *process.Family
	running []*started
	// shownBy holds the process that last showed each app's window.
	shownBy map[string]int
}

// Launcher returns a launcher whose programs, if bound, end at its Close or with this process's tree. Others outlive both.
func (s *Screen) Launcher(bound bool) *Launcher {
	return &Launcher{screen: s, bound: bound, family: process.NewFamily(), shownBy: map[string]int{}}
}

// NoWindow is the error of a program that was started, and showed no window.
type NoWindow string

func (e NoWindow) Error() string { return string(e) }

// Launch runs an app's command and waits for its window. The note, if any, says what is unusual about that.
func (l *Launcher) Launch(ctx context.Context, app string, command []string, patience time.Duration) (_ Window, note string, err error) {
	if _, err := exec.LookPath(command[0]); err != nil {
		return Window{}, "", uitree.Refuse(uitree.Declined, "the app %q cannot be started: %v; install it, or correct its command in apps", app, err)
	}
	if l.running = slices.DeleteFunc(l.running, (*started).isOver); len(l.running) >= maxLaunched {
		return Window{}, "", uitree.Refuse(uitree.Declined, "%d launched programs are running, which is the limit; close some", len(l.running))
	}
	before, err := l.screen.see(ctx)
	if err != nil {
		return Window{}, "", err
	}
	p, err := start(l.family, command, programEnv(l.screen.options.Env, l.bound))
	if err != nil {
		return Window{}, "", uitree.Refuse(uitree.Unavailable, "the app %q cannot be started: %v", app, err)
	}
	l.running = append(l.running, p)

	began := time.Now()
	a := arrival{program: p, before: before, names: []string{app, filepath.Base(command[0])}, shownBy: l.shownBy[app]}
	if err := l.screen.lookUntil(ctx, patience, a.isOver); err != nil {
		return Window{}, "", fmt.Errorf("the app %q was started, but %w", app, err)
	}
	switch {
	case a.window == nil && p.hasEnded():
		return Window{}, "", NoWindow(fmt.Sprintf("the app %q showed no window, and %s", app, p.fate()))
	case a.window == nil:
		return Window{}, "", NoWindow(fmt.Sprintf("the app %q is running, but has shown no window after %s", app, time.Since(began).Round(100*time.Millisecond)))
	}
	l.shownBy[app] = a.window.pid
	return a.seen.account(a.window), l.welcome(ctx, &a), nil
}

// welcome brings forward a window that was there before, and returns the note on an arrival.
func (l *Launcher) welcome(ctx context.Context, a *arrival) string {
	switch w := a.window; {
	case slices.ContainsFunc(a.before.windows, w.is):
		const note = "the program was already running, and opened no new window"
		if w.x != nil && !w.x.Active {
			if err := l.screen.x.Activate(ctx, w.x.ID); err != nil {
				return note + "; it could not be brought to the front: " + err.Error()
			}
		}
		return note
	case w.silent():
		return "the program does not answer yet"
	case w.object == nil:
		return "the window shows no accessibility, so only a picture tells what is in it"
	}
	return ""
}

// Close ends the programs of a launcher that is bound. Close their display first, so that they may end by themselves.
func (l *Launcher) Close() {
	if !l.bound {
		return
	}
	grace, cancel := context.WithTimeout(context.Background(), leaveTime)
	defer cancel()
	for _, p := range l.running {
		select {
		case <-p.ended:
		case <-grace.Done():
		}
	}
	trees := map[string]int{launchedTree: 0}
	for _, p := range slices.DeleteFunc(l.running, (*started).isOver) {
		trees[strconv.Itoa(p.session)] = p.session
	}
	l.family.Kill(trees)
}

// arrival is the wait for a program's window.
type arrival struct {
	program *started
	before  *sight
	// names and shownBy tell the windows of a copy of the program that was running already.
	names   []string
	shownBy int

	// window is the best so far, in the look seen.
	window *window
	seen   *sight
	// ended and shown are when the command was first seen to have ended, and a window to be there.
	ended, shown time.Time
}

// isOver takes in a look, and reports whether there is no more to wait for.
func (a *arrival) isOver(seen *sight) bool {
	if a.ended.IsZero() && a.program.hasEnded() {
		a.ended = time.Now()
	}
	// A single-instance program hands its work to the copy that runs, and ends well.
	handedOver := !a.ended.IsZero() && a.program.status == 0
	fresh := seen.since(a.before)
	a.seen, a.window = seen, firstOf(fresh, a.isIts)
	if a.window == nil && handedOver && len(fresh) > 0 {
		a.window = fresh[0]
	}
	if w := a.window; w != nil {
		if a.shown.IsZero() {
			a.shown = time.Now()
		}
		return !w.silent() && (w.object != nil || time.Since(a.shown) > accessTime)
	}
	if !handedOver {
		return !a.ended.IsZero()
	}
	a.window = firstOf(seen.windows, func(w *window) bool { return !w.popup() && a.isCopy(w) })
	// A command may also leave a child to open the window, which takes as long as it takes.
	return time.Since(a.ended) > handoverTime && (a.window != nil || a.program.isOver())
}

// isIts reports whether a new window is the program's. One that does not say whose it is counts.
func (a *arrival) isIts(w *window) bool {
	return w.pid == 0 || a.isCopy(w) || descends(w.pid, a.program.session)
}

func (a *arrival) isCopy(w *window) bool {
	return w.pid != 0 && w.pid == a.shownBy || slices.ContainsFunc(a.names, func(name string) bool {
		return w.x != nil && strings.EqualFold(w.x.Class, name) || w.view != nil && strings.EqualFold(w.view.Name, name)
	})
}

func firstOf(windows []*window, fits func(*window) bool) *window {
	if i := slices.IndexFunc(windows, fits); i >= 0 {
		return windows[i]
	}
	return nil
}

// descends reports whether a process is in a session, or below one that is, as a sandboxed program is.
func descends(pid, session int) bool {
	const deepest = 32
	for range deepest {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		var state string
		var group, its int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &pid, &group, &its); err != nil {
			return false
		} else if its == session {
			return true
		}
	}
	return false
}
