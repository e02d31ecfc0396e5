package main

import (
	"context"
	"errors"
	"fmt"

	"agentkit/bench/internal/gauge"
)

const (
	latencyGoal    = 1.3
	throughputGoal = 0.5
)

func measureLatency(ctx context.Context, l *lab) ([]row, error) {
	edges := []edge{bare, lossy, shallow}
	outcomes, err := l.race(ctx, false, edges...)
	if err != nil {
		return nil, err
	}
	medians := func(e edge) []float64 {
		return gauge.Column(outcomes[e], func(o outcome) float64 { return gauge.Median(o.Micros) })
	}
	var rows []row
	for _, e := range edges {
		var all []float64
		for _, o := range outcomes[e] {
			all = append(all, o.Micros...)
		}
		r := row{what: "Latency, " + e.title, figure: fmt.Sprintf("median %.0f µs, p99 %.0f µs", gauge.Median(all), gauge.Quantile(all, 0.99))}
		if e != bare {
			ratio := gauge.MedianRatio(medians(e), medians(bare))
			r.figure += fmt.Sprintf("; %.2f × bare", ratio)
			r.goal, r.met = fmt.Sprintf("≤ %g × bare", latencyGoal), ratio <= latencyGoal
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func measureThroughput(ctx context.Context, l *lab) ([]row, error) {
	edges := []edge{bare, deep, roomy, shallow, lossy}
	outcomes, err := l.race(ctx, true, edges...)
	if err != nil {
		return nil, err
	}
	rates := func(e edge) []float64 {
		return gauge.Column(outcomes[e], func(o outcome) float64 { return float64(o.Received) / o.Took.Seconds() })
	}
	var rows []row
	for _, e := range edges {
		lost := lostShare(outcomes[e])
		if lost != 0 && e != lossy && e != roomy {
			return nil, errors.New(e.title + " lost or repeated messages")
		}
		micros := gauge.Median(gauge.Column(outcomes[e], func(o outcome) float64 { return 1e6 * o.cpu.Seconds() / float64(o.Sent) }))
		r := row{what: "Throughput, " + e.title, figure: fmt.Sprintf("%.0f k messages/s, %.1f µs of CPU each", gauge.Median(rates(e))/1000, micros)}
		if e != bare {
			ratio := gauge.MedianRatio(rates(e), rates(bare))
			r.figure += fmt.Sprintf("; %.2f × bare", ratio)
			r.goal, r.met = fmt.Sprintf("≥ %g × bare, none lost", throughputGoal), ratio >= throughputGoal && lost == 0
		}
		if lost > 0 {
			r.figure += fmt.Sprintf("; %.3g%% of those sent were dropped", 100*lost)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func lostShare(outcomes []outcome) float64 {
	var sent, received float64
	for _, o := range outcomes {
		sent += float64(o.Sent)
		received += float64(o.Received)
	}
	return (sent - received) / sent
}
