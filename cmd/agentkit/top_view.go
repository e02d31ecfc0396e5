package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/dataflow/supervisor"
	"agentkit/internal/terminal"
)

const (
	// topMargin counts the title, the heading and the line of keys, which do not scroll.
	topMargin = 3
	// topSideStep is how many columns one press scrolls sideways.
	topSideStep = 20
)

// topLine is one machine or node of the table.
type topLine struct {
	topFigures
	name, kind, state, note string
	restarts                int
	dropped                 uint64
	troubled                bool
	// nodes are a machine's.
	nodes []topLine
}

// topOrder puts the lines of the greatest weight first.
type topOrder struct {
	name   string
	weight func(topLine) float64
}

var topOrders = []topOrder{
	{"file", func(topLine) float64 { return 0 }},
	{"trouble", topLine.trouble},
	{"CPU", func(l topLine) float64 { return orZero(l.CPU) }},
	{"memory", func(l topLine) float64 { return orZero(l.Memory) }},
	{"rate", func(l topLine) float64 { return orZero(l.ReceivedRate) }},
}

// trouble ranks what is wrong now above drops, and those above past restarts.
func (l topLine) trouble() float64 {
	if l.troubled || slices.ContainsFunc(l.nodes, func(node topLine) bool { return node.troubled }) {
		return math.MaxFloat64
	}
	return 1e6*orZero(l.DroppedRate) + float64(l.restarts)
}

func (o topOrder) sort(lines []topLine) []topLine {
	slices.SortStableFunc(lines, func(a, b topLine) int { return cmp.Compare(o.weight(b), o.weight(a)) })
	return lines
}

func (f topFrame) title() string {
	title, states := f.Name, map[supervisor.State]int{}
	if f.Simulated {
		title += " (simulated board)"
	}
	if f.Halted {
		title += ": HALTED"
	}
	title += ": " + plural(len(f.Machines), "machine") + ", " + plural(len(f.Nodes), "node")
	for _, node := range f.Nodes {
		states[node.State]++
	}
	for _, state := range slices.Sorted(maps.Keys(states)) {
		title += fmt.Sprintf(", %d %s", states[state], state)
	}
	return inertLine(title)
}

func (f topFrame) machineLine(m topMachine) topLine {
	line := topLine{topFigures: m.topFigures, name: m.Name, state: string(m.State), troubled: m.State != supervisor.MachineConnected || m.Halted}
	var notes []string
	if m.Halted {
		notes = append(notes, "HALTED")
	}
	if m.Simulated && !f.Simulated {
		notes = append(notes, "SIMULATED")
	}
	line.note = strings.TrimSuffix(strings.Join(append(notes, m.Error), "; "), "; ")
	for _, node := range f.Nodes {
		if node.Machine == m.Name {
			note := nodeNotes(node.NodeStatus)
			line.restarts, line.dropped = line.restarts+node.Restarts, line.dropped+node.Dropped
			line.nodes = append(line.nodes, topLine{
				topFigures: node.topFigures, name: "  " + node.ID, kind: node.Kind, state: string(node.State), note: note,
				restarts: node.Restarts, dropped: node.Dropped,
				troubled: note != "" || node.State != supervisor.Running && node.State != supervisor.Finished,
			})
		}
	}
	return line
}

func (l topLine) cells() []string {
	figure := func(value *float64, unit float64) string {
		if value == nil {
			return "-"
		}
		return strconv.FormatFloat(*value/unit, 'f', 1, 64)
	}
	return []string{
		l.name, l.kind, l.state, strconv.Itoa(l.restarts), figure(l.ReceivedRate, 1), figure(l.DroppedRate, 1),
		strconv.FormatUint(l.dropped, 10), figure(l.CPU, 1), figure(l.Memory, 1<<20), l.note,
	}
}

// table returns a heading, and then each machine with its nodes below it.
func (f topFrame) table(order topOrder) []terminal.Row {
	cells := [][]string{{"NAME", "KIND", "STATE", "RESTARTS", "IN/S", "DROPS/S", "DROPPED", "CPU%", "MiB", ""}}
	rows := []terminal.Row{{Style: terminal.Inverse}}
	add := func(line topLine, style terminal.Style) {
		if line.troubled {
			style = terminal.Alarm
		}
		cells, rows = append(cells, line.cells()), append(rows, terminal.Row{Style: style})
	}
	var machines []topLine
	for _, machine := range f.Machines {
		machines = append(machines, f.machineLine(machine))
	}
	for _, machine := range order.sort(machines) {
		add(machine, terminal.Bold)
		for _, node := range order.sort(machine.nodes) {
			add(node, terminal.Plain)
		}
	}
	for i, text := range alignTop(cells) {
		rows[i].Text = text
	}
	return rows
}

// alignTop makes the cells inert, and sets words to the left and figures to the right. The last cell is free.
func alignTop(cells [][]string) (lines []string) {
	const wordColumns = 3
	widths := make([]int, len(cells[0]))
	for _, row := range cells {
		for i := range row {
			row[i] = inertLine(row[i])
			widths[i] = max(widths[i], terminal.Width(row[i]))
		}
	}
	for _, row := range cells {
		for i, cell := range row[:len(row)-1] {
			if i < wordColumns {
				row[i] = terminal.Fit(cell, widths[i])
			} else {
				row[i] = fmt.Sprintf("%*s", widths[i], cell)
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(row, "  "), " "))
	}
	return lines
}

// topView is the part of a frame that the user has scrolled to.
type topView struct {
	frame topFrame
	// order indexes topOrders. first and left count the lines and columns that are scrolled away.
	order, first, left int
}

// press may scroll too far, which rows puts right.
func (v *topView) press(key terminal.Key, height int) {
	page := max(1, height-topMargin)
	switch key {
	case terminal.Up, "k":
		v.first--
	case terminal.Down, "j":
		v.first++
	case terminal.PageUp, "b":
		v.first -= page
	case terminal.PageDown, " ":
		v.first += page
	case terminal.Home, "g":
		v.first, v.left = 0, 0
	case terminal.End, "G":
		v.first = len(v.frame.Machines) + len(v.frame.Nodes)
	case terminal.Left, "h":
		v.left -= topSideStep
	case terminal.Right, "l":
		v.left += topSideStep
	case "s":
		v.order, v.first = (v.order+1)%len(topOrders), 0
	}
}

// rows fills a screen. The frame is so old.
func (v *topView) rows(columns, height int, age time.Duration) []terminal.Row {
	table, room := v.frame.table(topOrders[v.order]), max(1, height-topMargin)
	lines, widest := len(table)-1, 0
	for _, row := range table {
		widest = max(widest, terminal.Width(row.Text))
	}
	v.first, v.left = max(0, min(v.first, lines-room)), max(0, min(v.left, widest-columns))
	last := min(lines, v.first+room)

	rows := make([]terminal.Row, room+topMargin)
	names := min(strings.Index(table[0].Text, "KIND"), columns/2) // they stay in view
	for i, row := range slices.Concat(table[:1], table[1+v.first:1+last]) {
		rows[1+i] = terminal.Row{Text: terminal.Fit(row.Text, names) + terminal.Skip(row.Text, names+v.left), Style: row.Style}
	}
	rows[0] = terminal.Row{Text: v.frame.title(), Style: terminal.Bold}
	if v.frame.Halted {
		rows[0].Style = terminal.Alarm
	}
	if age > topPatience {
		rows[0] = terminal.Row{Text: fmt.Sprintf("NO ANSWER for %s: %s", age.Truncate(time.Second), rows[0].Text), Style: terminal.Alarm}
	}
	keys := fmt.Sprintf("%d-%d of %d   arrows scroll   s order: %s   q quits", min(v.first+1, last), last, lines, topOrders[v.order].name)
	rows[len(rows)-1] = terminal.Row{Text: keys, Style: terminal.Inverse}
	return rows
}
