package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentkit/bench/internal/gauge"
)

const (
	memoryGoal = 8.0 // MiB
	idleGoal   = 1.0 // percent of one core
	// memorySamples are spread over the load, to catch the heap at its largest.
	memorySamples = 200
)

// measureMemory runs the thermostat at a thousand readings a second.
func measureMemory(ctx context.Context, l *lab) (rows []row, err error) {
	err = l.with(ctx, thermostats(3, "1ms"), func(f *flow) error {
		nodes, err := f.healthy(ctx)
		if err != nil {
			return err
		}
		peaks := make([]float64, len(nodes))
		for range memorySamples {
			if err := pause(ctx, l.load/memorySamples); err != nil {
				return err
			}
			for i, n := range nodes {
				private, err := gauge.Mebibytes([]int{n.PID}, "Private_Clean", "Private_Dirty")
				if err != nil {
					return err
				}
				peaks[i] = max(peaks[i], private)
			}
		}
		if nodes, err = f.healthy(ctx); err != nil {
			return err
		}
		for i, n := range nodes {
			rate := float64(n.Inputs[0].Received) / time.Since(f.began).Seconds()
			rows = append(rows, row{
				what:   fmt.Sprintf("Private memory, `%s` under load", n.Kind),
				figure: fmt.Sprintf("%.1f MiB at its peak, at %.0f messages/s", peaks[i], rate),
				goal:   fmt.Sprintf("≤ %g MiB", memoryGoal), met: peaks[i] <= memoryGoal,
			})
		}
		return nil
	})
	return rows, err
}

// measureIdle runs the dataflow.yml at the root of the source tree.
func measureIdle(ctx context.Context, l *lab) (rows []row, err error) {
	text, err := os.ReadFile(filepath.Join(l.module, "dataflow.yml"))
	if err != nil {
		return nil, err
	}
	err = l.with(ctx, string(text), func(f *flow) error {
		if err := pause(ctx, l.idle/10); err != nil { // start-up dies away
			return err
		}
		pids, err := gauge.Family(f.run.Process.Pid)
		if err != nil {
			return err
		}
		share, err := cpuShare(ctx, pids, l.idle)
		if err != nil {
			return err
		}
		rows = []row{{
			what:   "CPU, idle thermostat",
			figure: fmt.Sprintf("%.2f%% of a core, for all %d processes over %s", 100*share, len(pids), l.idle),
			goal:   fmt.Sprintf("< %g%%", idleGoal), met: 100*share < idleGoal,
		}}
		_, err = f.healthy(ctx)
		return err
	})
	return rows, err
}

func cpuShare(ctx context.Context, pids []int, period time.Duration) (float64, error) {
	before, err := gauge.CPUTime(pids)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := pause(ctx, period); err != nil {
		return 0, err
	}
	after, err := gauge.CPUTime(pids)
	return float64(after-before) / float64(time.Since(began)), err
}
