package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"agentkit/bench/internal/gauge"
)

// footprint is the cost of a three-node flow.
type footprint struct {
	// millis runs from starting the command until the last node has handled a message.
	millis float64
	// total is the MiB of all its processes, and pinned those that no file on disk backs.
	total, pinned float64
}

func (f *footprint) weigh(pids []int) (err error) {
	if f.total, err = gauge.Mebibytes(pids, "Pss"); err == nil {
		f.pinned, err = gauge.Mebibytes(pids, "Pss_Anon", "Pss_Shmem")
	}
	return err
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// measureFootprints runs one flow at a time, so that none shares its pages with another.
func (l *lab) measureFootprints(ctx context.Context, r *results) error {
	systems := slices.DeleteFunc(slices.Clone(l.systems), func(s system) bool { return s == bare })
	for _, language := range l.languages {
		rounds, err := gauge.InTurns(l.starts, len(systems), func(i int) (footprint, error) {
			return l.footprintOf(ctx, side{language, systems[i]})
		})
		if err != nil {
			return err
		}
		for i, system := range systems {
			r.footprints[side{language, system}] = rounds[i]
		}
	}
	if !slices.Contains(systems, dora) {
		return nil
	}
	rounds, err := gauge.InTurns(l.starts, 1, func(int) (footprint, error) { return l.launcherFootprint(ctx) })
	if err != nil {
		return fmt.Errorf("start Python alone: %w", err)
	}
	r.launcher = medianFootprint(rounds[0])
	return nil
}

func (l *lab) footprintOf(ctx context.Context, s side) (cost footprint, err error) {
	f, err := l.start(ctx, setup{side: s, roles: []string{sender, relay, receiver}, queue: usualQueue})
	if err != nil {
		return cost, err
	}
	defer func() { err = f.stop(err) }()
	first, err := f.mark(small, copied)
	if err != nil {
		return cost, err
	}
	cost.millis = millis(first.now - f.began)
	if _, err := f.turn(order{size: small, send: copied, pause: pace, length: 2 * l.turn}); err != nil {
		return cost, err
	}
	pids, err := f.pids()
	if err == nil {
		err = cost.weigh(pids)
	}
	return cost, err
}

// launcherFootprint runs what the script `dora` does before it enters dora's own code.
func (l *lab) launcherFootprint(ctx context.Context) (cost footprint, err error) {
	launcher := exec.CommandContext(ctx, l.python(), "-c", "import re, sys; print(flush=True); sys.stdin.read()")
	launcher.Env = l.environment(l.dir)
	stdin, inErr := launcher.StdinPipe()
	stdout, outErr := launcher.StdoutPipe()
	began := time.Now()
	if err := errors.Join(inErr, outErr, launcher.Start()); err != nil {
		return cost, err
	}
	_, err = stdout.Read(make([]byte, 1))
	cost.millis = millis(time.Since(began))
	err = errors.Join(err, cost.weigh([]int{launcher.Process.Pid}), stdin.Close(), launcher.Wait())
	return cost, err
}

func startMillis(f footprint) float64  { return f.millis }
func totalMemory(f footprint) float64  { return f.total }
func pinnedMemory(f footprint) float64 { return f.pinned }

func medianFootprint(rounds []footprint) footprint {
	of := func(pick func(footprint) float64) float64 { return gauge.Median(gauge.Column(rounds, pick)) }
	return footprint{of(startMillis), of(totalMemory), of(pinnedMemory)}
}
