package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
)

const (
	// boardThermostats and one more LED make a board's ten nodes.
	boardThermostats = 3
	nodesPerBoard    = 3*boardThermostats + 1
	haltGoal         = 1000.0 // ms
	machinesGoal     = 50
)

// ring gives each board three thermostats, and an LED that the next board's first rule drives through the hub.
func ring(boards int) string {
	text := []byte("name: ring\nnodes:\n")
	for i := range boards {
		for j := range boardThermostats {
			text = fmt.Appendf(text, `  - {id: sensor%[1]s, kind: temperature, %[2]s, inputs: {tick: timer/1s}}
  - {id: rule%[1]s, kind: rule, %[2]s, config: {when: reading.celsius > 30}, inputs: {reading: sensor%[1]s/reading}}
  - {id: led%[1]s, kind: led, %[2]s, config: {line: GPIO%[3]d}, inputs: {set: {source: rule%[1]s/state, input_timeout: 5s}}}
`, fmt.Sprintf("%d-%d", i, j), "deploy: {machine: "+boardName(i)+"}", j)
		}
		text = fmt.Appendf(text, "  - {id: far%d, kind: led, deploy: {machine: %s}, config: {line: GPIO%d}, inputs: {set: rule%d-0/state}}\n",
			i, boardName(i), boardThermostats, (i+1)%boards)
	}
	return string(text)
}

// hubCost is what a hub took with some number of boards.
type hubCost struct {
	// memory is in MiB, cpu in percent of a core, traffic in KiB/s, and the rest in milliseconds.
	memory, cpu, traffic, joining, restart, halt, slowestHalt float64
	// daemonCPU is the mean of the daemon processes.
	daemonCPU float64
	// losses counts the times that a machine was lost, from when all ran until the last halt was lifted.
	losses int
}

func milliseconds(d time.Duration) float64 { return 1000 * d.Seconds() }

func measureMachines(ctx context.Context, l *lab) ([]row, error) {
	costs := make([]hubCost, len(l.machines))
	for i, boards := range l.machines {
		err := l.withCluster(ctx, ring(boards), boards, func(c *cluster) error { return costs[i].measure(ctx, l, c) })
		if err != nil {
			return nil, fmt.Errorf("%d machines: %w", boards, err)
		}
	}
	return hubRows(l.machines, costs), nil
}

func hubRows(machines []int, costs []hubCost) []row {
	counts := gauge.Column(machines, func(n int) float64 { return float64(n) })
	plain := func(what, format, unit string, pick func(hubCost) float64) row {
		return row{what: what, figure: slashed(format, gauge.Column(costs, pick)) + " " + unit}
	}
	linear := func(what, format, unit string, pick func(hubCost) float64) row {
		r, figures, last := plain(what, format, unit, pick), gauge.Column(costs, pick), len(costs)-1
		g := growth(machines, figures)
		r.figure += fmt.Sprintf("; %.2f for each machine; growth %.2f", (figures[last]-figures[0])/(counts[last]-counts[0]), g)
		r.goal, r.met = fmt.Sprintf("linear: growth ≤ %g", growthGoal), g > 0 && g <= growthGoal
		return r
	}
	halt := plain("Halt of every machine, confirmed", "%.0f", "ms", func(c hubCost) float64 { return c.halt })
	slowest := gauge.Quantile(gauge.Column(costs, func(c hubCost) float64 { return c.slowestHalt }), 1)
	halt.figure += fmt.Sprintf("; the slowest took %.0f", slowest)
	halt.goal, halt.met = fmt.Sprintf("< %g ms", haltGoal), slowest < haltGoal
	losses := gauge.Column(costs, func(c hubCost) float64 { return float64(c.losses) })
	held := row{
		what: "Machines; their nodes; times that one was lost",
		figure: slashed("%.0f", counts) + "; " + slashed("%.0f", gauge.Column(counts, func(n float64) float64 { return n * nodesPerBoard })) +
			"; " + slashed("%.0f", losses),
		goal: fmt.Sprintf("%d machines, none lost", machinesGoal), met: slices.Max(counts) >= machinesGoal && slices.Max(losses) == 0,
	}
	return []row{
		held,
		linear("Hub's memory", "%.1f", "MiB", func(c hubCost) float64 { return c.memory }),
		linear("Hub's CPU", "%.2f", "% of a core", func(c hubCost) float64 { return c.cpu }),
		linear("Hub's traffic, in and out", "%.0f", "KiB/s", func(c hubCost) float64 { return c.traffic }),
		plain("One daemon's CPU, without its nodes", "%.2f", "% of a core", func(c hubCost) float64 { return c.daemonCPU }),
		plain("From starting the daemons until every node runs", "%.0f", "ms", func(c hubCost) float64 { return c.joining }),
		plain("From starting the hub again until it has every node", "%.0f", "ms", func(c hubCost) float64 { return c.restart }),
		halt,
	}
}

func (h *hubCost) measure(ctx context.Context, l *lab, c *cluster) error {
	h.joining = milliseconds(c.joining)
	began := time.Now()
	for i, daemon := range c.daemons {
		for j := range boardThermostats {
			sensor := filepath.Join(daemon.home.Sim(), "temperature", fmt.Sprintf("sensor%d-%d", i, j))
			if err := home.WriteFile(sensor, []byte("35\n")); err != nil {
				return err
			}
		}
	}
	if err := c.awaitLit(ctx); err != nil {
		return err
	}
	if err := h.measureSteady(ctx, l, c); err != nil {
		return err
	}
	halts, err := repeat(l.halts, func() (time.Duration, error) { return c.haltAndResume(ctx) })
	if err != nil {
		return err
	}
	if h.losses, err = losses(c.hub.state, began); err != nil {
		return err
	}
	restarts, err := repeat(l.restarts, func() (time.Duration, error) { return c.restartHub(ctx) })
	if err != nil {
		return err
	}
	h.halt, h.slowestHalt, h.restart = gauge.Median(halts), gauge.Quantile(halts, 1), gauge.Median(restarts)
	_, err = c.hub.healthy(ctx)
	return err
}

// losses reads the hub's log, since a machine that is lost and soon back leaves no trace in its status.
func losses(hub home.Flow, since time.Time) (count int, err error) {
	err = logs.NewReader(hub.Logs(), graph.Core).Read(func(line logs.Line) {
		if !line.Time.Before(since) && strings.Contains(line.Message, `" is lost: `) {
			count++
		}
	})
	return count, err
}

func repeat(times int, timed func() (time.Duration, error)) (figures []float64, err error) {
	for range times {
		took, err := timed()
		if err != nil {
			return nil, err
		}
		figures = append(figures, milliseconds(took))
	}
	return figures, nil
}

// measureSteady asks the hub nothing while it watches.
func (h *hubCost) measureSteady(ctx context.Context, l *lab, c *cluster) error {
	if err := pause(ctx, l.idle/4); err != nil { // start-up dies away
		return err
	}
	hub, daemons := []int{c.hub.run.Process.Pid}, []int{}
	for _, daemon := range c.daemons {
		daemons = append(daemons, daemon.run.Process.Pid)
	}
	hubBefore, hubErr := gauge.CPUTime(hub)
	daemonsBefore, daemonsErr := gauge.CPUTime(daemons)
	began, bytes := time.Now(), c.tap.bytes.Load()
	sizes := make([]float64, memorySamples/10)
	for i := range sizes {
		err := pause(ctx, l.idle/time.Duration(len(sizes)))
		if err == nil {
			sizes[i], err = gauge.Mebibytes(hub, "Anonymous")
		}
		if err != nil {
			return err
		}
	}
	hubAfter, hubErrAfter := gauge.CPUTime(hub)
	daemonsAfter, daemonsErrAfter := gauge.CPUTime(daemons)
	took := time.Since(began).Seconds()
	h.memory, h.traffic = gauge.Median(sizes), float64(c.tap.bytes.Load()-bytes)/1024/took
	h.cpu, h.daemonCPU = 100*(hubAfter-hubBefore).Seconds()/took, 100*(daemonsAfter-daemonsBefore).Seconds()/took/float64(len(daemons))
	return errors.Join(hubErr, daemonsErr, hubErrAfter, daemonsErrAfter)
}

// lit counts the LEDs that are on, by the boards' simulated pins.
func (c *cluster) lit() (count int) {
	for _, daemon := range c.daemons {
		for line := range boardThermostats + 1 {
			level, _ := os.ReadFile(filepath.Join(daemon.home.Sim(), "gpio", fmt.Sprint("GPIO", line))) // one that is missing is not on
			count += strings.Count(string(level), "1")
		}
	}
	return count
}

func (c *cluster) awaitLit(ctx context.Context) error {
	err := c.hub.poll(ctx, func() (bool, error) { return c.lit() == (boardThermostats+1)*len(c.daemons), nil })
	if err != nil {
		return fmt.Errorf("only %d LEDs came on: %w", c.lit(), err)
	}
	return nil
}

// haltAndResume times a halt that finds every LED on, and leaves them on again.
func (c *cluster) haltAndResume(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	if _, err := c.hub.client.Halt(ctx); err != nil {
		return 0, fmt.Errorf("halt: %w", err)
	}
	took := time.Since(began)
	if on := c.lit(); on > 0 {
		return 0, fmt.Errorf("%d LEDs were on after the halt was confirmed", on)
	}
	if _, err := c.hub.client.Resume(ctx); err != nil {
		return 0, fmt.Errorf("resume: %w", err)
	}
	return took, c.awaitLit(ctx)
}
