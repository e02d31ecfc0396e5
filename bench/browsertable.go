package main

import (
	"fmt"
	"slices"
	"strings"

	"agentkit/bench/internal/gauge"
)

const (
	// Click-then-see may take these shares of the best peer's time.
	formGoal, largePageGoal = 1.0, 0.2
	// snapshotGoal is the most bytes in a default snapshot.
	snapshotGoal = 8 << 10
	// The last page is scaleFactor times as large as the one before, and may cost as many times more.
	scaleFactor = 10
)

// figure picks one measure from a visit.
type figure struct {
	name string
	of   func(visit) float64
}

var (
	firstLook    = figure{"Load and first look", func(v visit) float64 { return v.firstLook }}
	snapshotTime = figure{"Snapshot", func(v visit) float64 { return v.snapshot }}
	clickThenSee = figure{"Click, then see", func(v visit) float64 { return v.clickThenSee }}
	clickAlone   = figure{"Click alone", func(v visit) float64 { return v.clickByRef }}
	clickLocated = figure{"Click alone, by locator", func(v visit) float64 { return v.clickByLocator }}
)

// byTool returns a figure's values on one page, by tool and round.
func (f figure) byTool(visits [][]visit) [][]float64 {
	values := make([][]float64, len(visits))
	for i := range visits {
		values[i] = gauge.Column(visits[i], f.of)
	}
	return values
}

func (r *race) table() []row {
	var names []string
	for _, t := range r.tools {
		names = append(names, t.name)
	}
	rows := []row{{what: "Tools, in the order of their figures", figure: strings.Join(names, " / ")}}
	cold, ratio := compare("Cold start", r.cold)
	if !r.alone {
		cold.goal, cold.met = "< 1 × the best peer", ratio < 1
	}
	rows = append(rows, cold)
	for _, f := range []figure{clickThenSee, snapshotTime, firstLook} {
		for n, p := range r.pages[:len(r.pages)-1] {
			line, ratio := compare(f.name+", "+p.name, f.byTool(r.visits[n]))
			if f.name == clickThenSee.name && !r.alone {
				goal := largePageGoal
				if n == 0 {
					goal = formGoal
				}
				line.goal, line.met = fmt.Sprintf("≤ %g × the best peer", goal), ratio <= goal
			}
			rows = append(rows, line)
		}
		rows = append(rows, r.scaling(f))
	}
	for n, p := range r.pages {
		rows = append(rows, sizeRow(p, r.visits[n]))
	}
	return slices.Concat(rows, []row{r.everyPage(clickAlone), r.everyPage(clickLocated)}, r.reachRows())
}

// compare also returns AgentKit's time through MCP over that of the peer against which it does worst.
func compare(what string, millis [][]float64) (_ row, ratio float64) {
	line := row{what: what, figure: slashed("%.1f", gauge.Column(millis, gauge.Median)) + " ms"}
	if last := len(millis) - 1; last > 1 {
		against := func(ours []float64) float64 {
			return slices.Max(gauge.Column(millis[1:last], func(peer []float64) float64 { return gauge.MedianRatio(ours, peer) }))
		}
		ratio = against(millis[0])
		line.figure += fmt.Sprintf("; %.2f × the best peer (core/client: %.2f)", ratio, against(millis[last]))
	}
	return line, ratio
}

func (r *race) scaling(f figure) row {
	last := len(r.pages) - 1
	small, large := gauge.Median(gauge.Column(r.visits[last-1][0], f.of)), gauge.Median(gauge.Column(r.visits[last][0], f.of))
	return row{
		what: f.name + ", " + r.pages[last].name, figure: fmt.Sprintf("%.1f ms; %.2f × %s", large, large/small, r.pages[last-1].name),
		goal: fmt.Sprintf("≤ %d × %s", scaleFactor, r.pages[last-1].name), met: large <= scaleFactor*small,
	}
}

func sizeRow(p page, visits [][]visit) row {
	largest := gauge.Column(visits, func(rounds []visit) float64 {
		return slices.Max(gauge.Column(rounds, func(v visit) float64 { return float64(v.bytes) }))
	})
	return row{
		what: "Snapshot size, " + p.name, figure: slashed("%.0f", largest) + " bytes",
		goal: fmt.Sprintf("≤ %d bytes", snapshotGoal), met: largest[0] <= snapshotGoal,
	}
}

// everyPage is a row of AgentKit's figures alone.
func (r *race) everyPage(f figure) row {
	var names []string
	for _, p := range r.pages {
		names = append(names, p.name)
	}
	medians := gauge.Column(r.visits, func(visits [][]visit) float64 { return gauge.Median(gauge.Column(visits[0], f.of)) })
	return row{what: f.name + ", AgentKit on " + strings.Join(names, " / "), figure: slashed("%.1f", medians) + " ms"}
}

func (r *race) reachRows() []row {
	var rows []row
	for n, all := range r.reached {
		found := fmt.Sprintf("%d of %d, in %.2f s", all.found, all.held, all.took.Seconds())
		rows = append(rows, row{
			what: "Reached by `find`, " + r.pages[n].name, figure: strings.Join(append([]string{found}, all.wrong...), "; "),
			goal: "all", met: len(all.wrong) == 0,
		})
	}
	return rows
}
