package main

import (
	"fmt"
	"strings"
	"time"

	"agentkit/bench/internal/gauge"
)

func timed(l language, s system, how send, size int) entry {
	return entry{side{l, s}, latency, how, size, usualQueue}
}

func (r *results) flooded(l language, s system, f flood) entry {
	return entry{side{l, s}, throughput, r.sends[0], f.size, f.queue}
}

func (o outcome) median() float64 { return gauge.Median(o.micros) }
func (o outcome) rate() float64   { return o.handled / o.took.Seconds() }

// sum is all of an entry's turns as one.
func (r *results) sum(e entry) (all outcome) {
	for _, o := range r.turns[e] {
		all = outcome{all.sent + o.sent, all.handled + o.handled, all.took + o.took, all.cpu + o.cpu, append(all.micros, o.micros...)}
	}
	return all
}

func (o outcome) cpuMicros() float64 { return float64(o.cpu) / float64(time.Microsecond) / o.handled }
func (o outcome) coreShare() float64 { return o.cpu.Seconds() / o.took.Seconds() }

// dropped is empty if nothing was.
func (o outcome) dropped() string {
	if o.handled == o.sent {
		return ""
	}
	return fmt.Sprintf("; %s%% dropped", number(max(0.01, 100*(1-o.handled/o.sent))))
}

// ratio compares two entries of one race, round by round. It is false if either was not measured.
func (r *results) ratio(ours, theirs entry, figure func(outcome) float64) (float64, bool) {
	a, b := r.turns[ours], r.turns[theirs]
	if len(a) == 0 || len(b) == 0 {
		return 0, false
	}
	return gauge.MedianRatio(gauge.Column(a, figure), gauge.Column(b, figure)), true
}

// number has no more decimals than matter, and commas between thousands.
func number(n float64) string {
	if n < 1 {
		return fmt.Sprintf("%.2f", n)
	} else if n < 10 {
		return fmt.Sprintf("%.1f", n)
	}
	text := fmt.Sprintf("%.0f", n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func numbers(figures ...float64) string {
	words := make([]string, len(figures))
	for i, n := range figures {
		words[i] = number(n)
	}
	return strings.Join(words, " / ")
}
