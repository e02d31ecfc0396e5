package main

import (
	"fmt"
	"strings"

	"agentkit/bench/internal/gauge"
)

const (
	directGoal     = 0.8
	floorGoal      = 1.3
	growthGoal     = 1.5
	throughputGoal = 2.0
	footprintGoal  = 0.5
	// A thread that spins takes a whole core.
	spinGoal = 0.5
)

// goal is one row of the table. Its judge returns nothing for what was not measured.
type goal struct {
	text  string
	judge func(language) string
}

func verdict(figure string, met bool) string {
	if met {
		return figure + ": met"
	}
	return figure + ": **MISSED**"
}

// ratioVerdict judges the ratio itself, and not as it is rounded.
func ratioVerdict(ratio float64, measured, met bool) string {
	if !measured {
		return ""
	}
	return verdict(fmt.Sprintf("%.2f ×", ratio), met)
}

func (r *results) goals() (goals []goal) {
	add := func(judge func(language) string, format string, args ...any) {
		goals = append(goals, goal{fmt.Sprintf(format, args...), judge})
	}
	for _, how := range r.sends {
		add(func(l language) string { return r.judgeEverySize(l, how) }, "Direct, %s: median ≤ %g × dora's at every size", how, directGoal)
	}
	add(func(l language) string {
		ratio, ok := r.ratio(timed(l, direct, copied, small), timed(l, bare, copied, small), outcome.median)
		return ratioVerdict(ratio, ok, ratio <= floorGoal)
	}, "Direct, %s: median ≤ %g × the bare socket's", sizeText(small), floorGoal)
	add(r.judgeSpinning, "Direct, %s: no busy-waiting, so under %g%% of a core", sizeText(small), 100*spinGoal)
	add(func(l language) string {
		ratio, ok := r.ratio(growthEntry(l, large), growthEntry(l, small), outcome.median)
		return ratioVerdict(ratio, ok, ratio <= growthGoal)
	}, "Default, borrowed: median at %s ≤ %g × that at %s", sizeText(large), growthGoal, sizeText(small))
	for _, s := range []system{usual, direct} {
		path := strings.ToUpper(string(s[:1])) + string(s[1:])
		for _, f := range []flood{{small, usualQueue}, {small, deepQueue}} {
			add(func(l language) string {
				ratio, ok := r.ratio(r.flooded(l, s, f), r.flooded(l, dora, f), outcome.rate)
				return ratioVerdict(ratio, ok, ratio >= throughputGoal)
			}, "%s, %s, queue of %s: throughput ≥ %g × dora's", path, sizeText(f.size), number(float64(f.queue)), throughputGoal)
		}
	}
	add(func(l language) string { return r.judgeFootprint(l, startMillis) }, "Three nodes: start-up ≤ %g × dora's", footprintGoal)
	add(func(l language) string { return r.judgeFootprint(l, totalMemory) }, "Three nodes: memory ≤ %g × dora's", footprintGoal)
	return goals
}

func (r *results) judgeEverySize(l language, how send) string {
	var worst float64
	var missed []string
	for _, size := range r.sizes {
		ratio, ok := r.ratio(timed(l, direct, how, size), timed(l, dora, how, size), outcome.median)
		if !ok {
			return ""
		}
		if worst = max(worst, ratio); ratio > directGoal {
			missed = append(missed, sizeText(size))
		}
	}
	text := verdict(fmt.Sprintf("%.2f × at worst", worst), missed == nil)
	if missed != nil {
		text += " at " + strings.Join(missed, ", ")
	}
	return text
}

func (r *results) judgeSpinning(l language) string {
	all := r.sum(timed(l, direct, copied, small))
	if all.sent == 0 {
		return ""
	}
	return verdict(fmt.Sprintf("%.0f%%", 100*all.coreShare()), all.coreShare() < spinGoal)
}

// judgeFootprint is for the default path. It does not hold against dora the interpreter that its command runs in.
func (r *results) judgeFootprint(l language, figure func(footprint) float64) string {
	ours, theirs := r.footprints[side{l, usual}], r.footprints[side{l, dora}]
	if len(ours) == 0 || len(theirs) == 0 {
		return ""
	}
	net := gauge.Column(theirs, func(f footprint) float64 { return max(0, figure(f)-figure(r.launcher)) })
	ratio := gauge.MedianRatio(gauge.Column(ours, figure), net)
	return ratioVerdict(ratio, true, ratio <= footprintGoal)
}
