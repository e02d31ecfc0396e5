package main

import (
	"fmt"
	"slices"
	"strings"

	"agentkit/bench/internal/gauge"
)

// table leaves out a row with no figures, and itself if it has no row.
type table struct {
	title, legend string
	head          []string
	rows          [][]string
}

func (t *table) add(what string, figures []string) {
	if strings.Join(figures, "") != "" {
		t.rows = append(t.rows, append([]string{what}, figures...))
	}
}

func (t *table) String() string {
	if t.rows == nil {
		return ""
	}
	lines := []string{"", "### " + t.title, ""}
	if t.legend != "" {
		lines = append(lines, t.legend, "")
	}
	lines = append(lines, "| "+strings.Join(t.head, " | ")+" |", strings.Repeat("|---", len(t.head))+"|")
	for _, row := range t.rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}

func each[T any](items []T, text func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

func (r *results) markdown() string {
	text := r.machine + "\n" + r.goalTable().String()
	for _, l := range r.languages {
		text += r.latencyTable(l).String()
	}
	return text + r.throughputTable().String() + r.footprintTable().String()
}

func (r *results) goalTable() *table {
	t := &table{title: "Goals", head: append([]string{"Goal"}, each(r.languages, language.title)...)}
	for _, g := range r.goals() {
		t.add(g.text, each(r.languages, g.judge))
	}
	return t
}

// ratioText is bold where dora is ahead.
func ratioText(ratio float64, measured, lost bool) string {
	if !measured {
		return ""
	} else if lost {
		return fmt.Sprintf("**%.2f**", ratio)
	}
	return fmt.Sprintf("%.2f", ratio)
}

// rivals are those of AgentKit's paths that were measured against dora.
func (r *results) rivals() []system {
	return slices.DeleteFunc(slices.Clone(r.systems), func(s system) bool {
		return s == dora || s == bare || !slices.Contains(r.systems, dora)
	})
}

func (r *results) head(first string) []string {
	return slices.Concat([]string{first}, each(r.systems, system.title), each(r.rivals(), func(s system) string { return s.title() + " ÷ dora" }))
}

func (r *results) latencyTable(l language) *table {
	t := &table{
		title: "Latency, " + l.title(), head: r.head("Message"),
		legend: "Median / 99th percentile / CPU for each message, in µs. A ratio is of medians, and is bold where dora is ahead.",
	}
	for _, how := range r.sends {
		for _, size := range r.sizes {
			t.add(sizeText(size)+", "+string(how), slices.Concat(each(r.systems, func(s system) string {
				all := r.sum(timed(l, s, how, size))
				if all.sent == 0 {
					return ""
				}
				return numbers(all.median(), gauge.Quantile(all.micros, 0.99), all.cpuMicros()) + all.dropped()
			}), each(r.rivals(), func(s system) string {
				ratio, ok := r.ratio(timed(l, s, how, size), timed(l, dora, how, size), outcome.median)
				return ratioText(ratio, ok, ratio > 1)
			})))
		}
	}
	return t
}

func (r *results) throughputTable() *table {
	t := &table{
		title: "Throughput", head: r.head("Flood"),
		legend: "Messages handled in a second / µs of CPU for each. A ratio is bold where dora is ahead.",
	}
	for _, l := range r.languages {
		for _, f := range r.floods {
			what := fmt.Sprintf("%s, %s, queue of %s", l.title(), sizeText(f.size), number(float64(f.queue)))
			t.add(what, slices.Concat(each(r.systems, func(s system) string {
				e := r.flooded(l, s, f)
				all := r.sum(e)
				if all.sent == 0 {
					return ""
				}
				return numbers(gauge.Median(gauge.Column(r.turns[e], outcome.rate)), all.cpuMicros()) + all.dropped()
			}), each(r.rivals(), func(s system) string {
				ratio, ok := r.ratio(r.flooded(l, s, f), r.flooded(l, dora, f), outcome.rate)
				return ratioText(ratio, ok, ratio < 1)
			})))
		}
	}
	return t
}

func (r *results) footprintTable() *table {
	t := &table{title: "Three nodes", head: []string{"Flow", "Start-up, ms", "Memory, MiB", "Of that, not backed by a file"}}
	add := func(what string, f footprint) {
		if f.total > 0 {
			t.add(what, each([]float64{f.millis, f.total, f.pinned}, number))
		}
	}
	for _, l := range r.languages {
		for _, s := range r.systems {
			add(l.title()+": "+s.title(), medianFootprint(r.footprints[side{l, s}]))
		}
	}
	add("Python alone, in which `dora` runs; the goals take it off dora's figures", r.launcher)
	return t
}
