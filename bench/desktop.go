package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/virtual"
	"agentkit/core/client"
)

const (
	// A warm snapshot may take 1/warmGoal of pyatspi's time, and a cold one all of it.
	warmGoal = 5

	widgetFactory = "gtk3-widget-factory"
	// wholeSnapshot is a max_bytes at which nothing is left out.
	wholeSnapshot = 1 << 20
)

// reader is a running program that reads the desktop.
type reader interface {
	read(ctx context.Context) (reading, error)
	stop() error
}

// reading is one read of the desktop.
type reading struct {
	Millis float64
	// Objects is how many pyatspi reached, and text is AgentKit's snapshot.
	Objects int
	text    string
}

// measureDesktop reads one gtk3-widget-factory through a desktop node, and with pyatspi in its two ways.
func measureDesktop(ctx context.Context, l *lab) (_ []row, err error) {
	display, err := virtual.Start(ctx, virtual.Options{Dir: l.dir, Width: 1920, Height: 1080})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, display.Close()) }()
	session := append(display.Env(), "HOME="+l.dir, "GSETTINGS_BACKEND=memory", "GIO_USE_VFS=local")
	env := append(os.Environ(), session...)
	program := exec.Command(widgetFactory)
	program.Env = env
	if err := program.Start(); err != nil {
		return nil, fmt.Errorf("%w; install gtk-3-examples", err)
	}
	defer func() {
		_ = program.Process.Kill()
		_ = program.Wait()
	}()
	objects, err := countObjects(ctx, env)
	if err != nil {
		return nil, err
	}

	starts := []func() (reader, error){
		func() (reader, error) { return l.startDesktopNode(ctx, session) },
		func() (reader, error) { return startWalker(ctx, env) },
		func() (reader, error) { return startWalker(ctx, env, "loop") },
	}
	// Only one reader is there at a time, so that none pays for the events that another has asked for.
	turns, err := gauge.InTurns(l.rounds, len(starts), func(i int) ([2]reading, error) { return timeReads(ctx, starts[i], l.snapshots) })
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, when := range []string{"Cold", "Warm"} {
		millis := func(side int) []float64 {
			return gauge.Column(turns[side], func(t [2]reading) float64 { return t[i].Millis })
		}
		for side, how := range []string{"in a plain script", "in its main loop, with its cache"} {
			reached := turns[side+1][0][i].Objects
			// Its cache may lose an object or two.
			if reached > objects+objects/50 || reached < objects-objects/50 {
				return nil, fmt.Errorf("pyatspi %s reached %d objects, and AgentKit %d", how, reached, objects)
			}
			rows = append(rows, row{what: when + " walk, pyatspi " + how, figure: fmt.Sprintf("%.1f ms; %d objects", gauge.Median(millis(side+1)), reached)})
		}
		ratio, text := max(gauge.MedianRatio(millis(0), millis(1)), gauge.MedianRatio(millis(0), millis(2))), turns[0][0][i].text
		own := row{what: when + " snapshot, AgentKit", goal: "≤ the walk", met: ratio <= 1, figure: fmt.Sprintf(
			"%.1f ms; %d objects as %d lines; %.2f × the faster walk", gauge.Median(millis(0)), objects, strings.Count(text, "\n")+1, ratio)}
		if when == "Warm" {
			own.goal, own.met = fmt.Sprintf("≤ 1/%d of the walk", warmGoal), ratio*warmGoal <= 1
		}
		rows = append(rows, own)
	}
	return rows, nil
}

// timeReads returns a new reader's first read, and the last of n more with the median of their times.
func timeReads(ctx context.Context, start func() (reader, error), n int) (coldAndWarm [2]reading, err error) {
	r, err := start()
	if err != nil {
		return coldAndWarm, err
	}
	defer func() { err = errors.Join(err, r.stop()) }()
	reads := make([]reading, n+1)
	for i := range reads {
		if reads[i], err = r.read(ctx); err != nil {
			return coldAndWarm, err
		}
	}
	reads[n].Millis = gauge.Median(gauge.Column(reads[1:], func(r reading) float64 { return r.Millis }))
	return [2]reading{reads[0], reads[n]}, nil
}

// countObjects returns how many objects AgentKit reads, once the program has shown them all.
func countObjects(ctx context.Context, env []string) (int, error) {
	bus, err := atspi.Open(ctx, env, func() {})
	if err != nil {
		return 0, err
	}
	defer bus.Close()
	for last, began := 0, time.Now(); time.Since(began) < patience; {
		views, err := bus.Read(ctx)
		if err != nil {
			return 0, err
		}
		count := 0
		for _, view := range views {
			for _, window := range view.Windows {
				if view.Err == nil {
					count += len(slices.Collect(window.All()))
				}
			}
		}
		if count == last && count > 0 {
			return count, nil
		}
		last = count
		if err := pause(ctx, 500*time.Millisecond); err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("%s showed no steady window in %s", widgetFactory, patience)
}

// desktopNode takes snapshots as the command line does: each is a run, through the flow's gate and journal.
type desktopNode struct{ *flow }

func (l *lab) startDesktopNode(ctx context.Context, session []string) (reader, error) {
	variables := map[string]string{}
	for _, pair := range session {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	env, err := json.Marshal(variables)
	if err != nil {
		return nil, err
	}
	f, err := l.start(ctx, fmt.Sprintf("name: reading\nnodes:\n  - {id: desk, kind: desktop, env: %s}\n", env))
	if err != nil {
		return nil, err
	}
	if err := f.awaitRunning(ctx); err != nil {
		return nil, errors.Join(err, f.stop())
	}
	return desktopNode{f}, nil
}

func (d desktopNode) read(ctx context.Context) (reading, error) {
	var snapshot struct {
		Text      string
		Truncated bool
	}
	params := fmt.Appendf(nil, `{"max_bytes": %d}`, wholeSnapshot)
	began := time.Now()
	outcome, err := d.client.Call(ctx, client.Call{Action: "desk.snapshot", Arguments: client.Arguments{Params: params}, Timeout: patience}, nil)
	if err == nil && !outcome.OK {
		err = outcome.Error
	} else if err == nil {
		err = json.Unmarshal(outcome.Result, &snapshot)
	}
	millis := 1e3 * time.Since(began).Seconds()
	if err == nil && (snapshot.Truncated || !strings.Contains(snapshot.Text, `checkbox "checkbutton"`)) {
		err = fmt.Errorf("the snapshot is not whole:\n%.1000s", snapshot.Text)
	}
	return reading{Millis: millis, text: snapshot.Text}, err
}
