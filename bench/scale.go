package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

// growthGoal leaves room for noise, and is far below the 2.5 of quadratic growth.
const growthGoal = 1.5

// thermostats is a flow of so many nodes: sensor, rule and LED, over and over.
func thermostats(nodes int, period string) string {
	shapes := []string{
		"  - {id: sensor%[1]d, kind: temperature, inputs: {tick: timer/" + period + "}}\n",
		"  - {id: rule%[1]d, kind: rule, config: {when: reading.celsius > 30, until: reading.celsius < 28}, inputs: {reading: sensor%[1]d/reading}}\n",
		"  - {id: led%[1]d, kind: led, config: {line: GPIO%[1]d}, inputs: {set: {source: rule%[1]d/state, input_timeout: 5s}}}\n",
	}
	text := []byte("name: thermostats\nnodes:\n")
	for i := range nodes {
		text = fmt.Appendf(text, shapes[i%len(shapes)], i/len(shapes))
	}
	return string(text)
}

// cost is what one run of a flow took, in milliseconds and MiB.
type cost struct{ start, stop, memory float64 }

func measureScale(ctx context.Context, l *lab) ([]row, error) {
	costs := make([][]cost, len(l.sizes))
	for range l.starts {
		for i, size := range l.sizes {
			c, err := l.costOf(ctx, size)
			if err != nil {
				return nil, fmt.Errorf("%d nodes: %w", size, err)
			}
			costs[i] = append(costs[i], c)
		}
	}
	sizes := slashed("%.0f", gauge.Column(l.sizes, func(size int) float64 { return float64(size) }))
	line := func(what, unit string, pick func(cost) float64) row {
		medians := gauge.Column(costs, func(runs []cost) float64 { return gauge.Median(gauge.Column(runs, pick)) })
		g := growth(l.sizes, medians)
		return row{
			what: fmt.Sprintf("%s, %s nodes", what, sizes), figure: fmt.Sprintf("%s %s; growth %.2f", slashed("%.0f", medians), unit, g),
			goal: fmt.Sprintf("linear: growth ≤ %g", growthGoal), met: g > 0 && g <= growthGoal,
		}
	}
	stop := line("Stop time", "ms", func(c cost) float64 { return c.stop })
	stop.goal = ""
	return []row{
		line("Start-up time", "ms", func(c cost) float64 { return c.start }),
		line("Total memory", "MiB", func(c cost) float64 { return c.memory }),
		stop,
	}, nil
}

func (l *lab) costOf(ctx context.Context, size int) (c cost, err error) {
	var stopping time.Time
	err = l.with(ctx, thermostats(size, "1s"), func(f *flow) error {
		c.start = 1000 * time.Since(f.began).Seconds()
		if err := pause(ctx, l.turn); err != nil { // the first readings pass through
			return err
		}
		pids, err := gauge.Family(f.run.Process.Pid)
		if err != nil {
			return err
		}
		// Pss counts a page that processes share once over all of them.
		if c.memory, err = gauge.Mebibytes(pids, "Pss"); err != nil {
			return err
		}
		_, err = f.healthy(ctx)
		stopping = time.Now()
		return err
	})
	c.stop = 1000 * time.Since(stopping).Seconds()
	return c, err
}

func slashed(format string, figures []float64) string {
	texts := make([]string, len(figures))
	for i, figure := range figures {
		texts[i] = fmt.Sprintf(format, figure)
	}
	return strings.Join(texts, " / ")
}

// growth divides the cost of one more node between the last two sizes by that
// cost between the first size and the last but one. A fixed overhead cancels out.
// It is 1 for a straight line, and 2.5 for a square over 20, 100 and 200.
func growth(sizes []int, costs []float64) float64 {
	slope := func(from, to int) float64 { return (costs[to] - costs[from]) / float64(sizes[to]-sizes[from]) }
	last := len(sizes) - 1
	return slope(last-1, last) / slope(0, last-1)
}
