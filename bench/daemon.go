package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

const (
	daemonGoal = 40.0 // MiB
	// leakGoal is in MiB: a fifth of a byte for each of the five million messages between the quarters that it compares.
	leakGoal     = 1.0
	leakMessages = 10_000_000
	// floodSampling is how often memory is read while messages pass.
	floodSampling = 250 * time.Millisecond
)

// boardThermostat is the thermostat on one board. It takes more inputs for its rule, and more nodes.
const boardThermostat = `name: thermostat
nodes:
  - {id: sensor, kind: temperature, deploy: {machine: board0}, inputs: {tick: timer/%s}}
  - id: too-hot
    kind: rule
    deploy: {machine: board0}
    config: {when: reading.celsius > 30, until: reading.celsius < 28}
    inputs: {reading: sensor/reading%s}
  - {id: led, kind: led, deploy: {machine: board0}, config: {line: GPIO17}, inputs: {set: {source: too-hot/state, input_timeout: 5s}}}
%s`

// The flood comes from the hub, as fast as the rule takes it. The rule answers each message with one to the LED.
const (
	floodInput = ", flood: {source: flood/out, queue_policy: backpressure, queue_size: 1000}"
	floodNode  = `  - {id: flood, kind: exec, config: {command: [yes, '{"output":"out","value":1}']}, outputs: [out]}` + "\n"
)

// footprint is the memory of a daemon with all that it started, in MiB.
type footprint struct {
	private, anonymous, proportional float64
	processes                        int
	// messages is how many its nodes had received.
	messages uint64
}

func measureDaemon(ctx context.Context, l *lab) ([]row, error) {
	var idle, flooded []footprint
	var took time.Duration
	err := l.withCluster(ctx, fmt.Sprintf(boardThermostat, "1s", "", ""), 1, func(c *cluster) (err error) {
		began := time.Now()
		idle, err = c.watchDaemon(ctx, func(footprint) bool { return time.Since(began) >= l.idle })
		return err
	})
	if err != nil {
		return nil, err
	}
	err = l.withCluster(ctx, fmt.Sprintf(boardThermostat, "1ms", floodInput, floodNode), 1, func(c *cluster) (err error) {
		began := time.Now()
		flooded, err = c.watchDaemon(ctx, func(f footprint) bool { return f.messages >= l.messages })
		took = time.Since(began)
		return err
	})
	if err != nil {
		return nil, err
	}

	peak := func(what string, samples []footprint) row {
		most := func(pick func(footprint) float64) float64 { return slices.Max(gauge.Column(samples, pick)) }
		private := most(func(f footprint) float64 { return f.private })
		return row{
			what: "Private memory of a daemon with the thermostat, " + what,
			figure: fmt.Sprintf("%.1f MiB at its peak, in %d processes; %.1f anonymous; %.1f with all shared pages", private, samples[0].processes,
				most(func(f footprint) float64 { return f.anonymous }), most(func(f footprint) float64 { return f.proportional })),
			goal: fmt.Sprintf("< %g MiB", daemonGoal), met: private < daemonGoal,
		}
	}
	messages := flooded[len(flooded)-1].messages
	return []row{
		peak("one reading a second", idle),
		peak(fmt.Sprintf("%.0f k messages/s", float64(messages)/took.Seconds()/1000), flooded),
		leakRow(flooded),
	}, nil
}

// leakRow meets its goal only over enough messages, since a short run would hide a slow leak.
func leakRow(samples []footprint) row {
	messages := samples[len(samples)-1].messages
	quarters := byQuarter(gauge.Column(samples, func(f footprint) float64 { return f.private }))
	grown := quarters[3] - quarters[1]
	return row{
		what:   fmt.Sprintf("The same over %.1f million messages, by quarter", float64(messages)/1e6),
		figure: fmt.Sprintf("%s MiB; %+.1f from the second to the last", slashed("%.1f", quarters), grown),
		goal:   fmt.Sprintf("no growth over %d million: ≤ %g MiB", leakMessages/1_000_000, leakGoal), met: grown <= leakGoal && messages >= leakMessages,
	}
}

// byQuarter returns the medians of four parts of the samples, which overlap if there are few.
func byQuarter(samples []float64) (medians []float64) {
	for i := range 4 {
		medians = append(medians, gauge.Median(samples[i*len(samples)/4:((i+1)*len(samples)+3)/4]))
	}
	return medians
}

// watchDaemon samples the first daemon until one sample is enough.
func (c *cluster) watchDaemon(ctx context.Context, enough func(footprint) bool) (samples []footprint, err error) {
	pids, err := gauge.Family(c.daemons[0].run.Process.Pid)
	if err != nil {
		return nil, err
	}
	for last, progress := (footprint{}), time.Now(); time.Since(progress) < patience; {
		if err := pause(ctx, floodSampling); err != nil {
			return nil, err
		}
		now, err := c.footprint(ctx, pids)
		if samples = append(samples, now); err != nil || enough(now) {
			return samples, err
		}
		if now.messages > last.messages {
			last, progress = now, time.Now()
		}
	}
	return nil, fmt.Errorf("no message passed for %s", patience)
}

func (c *cluster) footprint(ctx context.Context, pids []int) (footprint, error) {
	f := footprint{processes: len(pids)}
	nodes, err := c.hub.healthy(ctx)
	for _, node := range nodes {
		for _, input := range node.Inputs {
			if !strings.HasPrefix(input.Source, "timer/") {
				f.messages += input.Received
			}
		}
	}
	var failures [3]error
	f.private, failures[0] = gauge.Mebibytes(pids, "Private_Clean", "Private_Dirty")
	f.anonymous, failures[1] = gauge.Mebibytes(pids, "Anonymous")
	f.proportional, failures[2] = gauge.Mebibytes(pids, "Pss")
	return f, errors.Join(err, errors.Join(failures[:]...))
}
