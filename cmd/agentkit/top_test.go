package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"agentkit/core/metrics"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/process"
	"agentkit/internal/terminal"
)

// observed is the history of one node on a board, with a sample each second.
func observed(samples ...supervisor.NodeStatus) (history topHistory) {
	for i, node := range samples {
		node.ID, node.Machine = "led", "pi"
		at, load := time.Duration(i)*time.Second, metrics.Load{}
		if node.State == supervisor.Running {
			load.Nodes = map[string]metrics.Sample{"led": {Usage: process.Usage{CPU: at / 4, Memory: 3 << 20}, PID: node.PID, At: at}}
		}
		history.add(time.Time{}.Add(at), supervisor.Status{Nodes: []supervisor.NodeStatus{node}}, load)
	}
	return history
}

func TestTopRatesSpanOnlyWhatCanBeCompared(t *testing.T) {
	running := func(pid int, received uint64) supervisor.NodeStatus {
		return supervisor.NodeStatus{State: supervisor.Running, PID: pid, Dropped: received / 10, Inputs: []supervisor.InputStatus{{Received: received}}}
	}
	away := running(7, 100)
	away.State = supervisor.Unreachable
	for name, c := range map[string]struct {
		history topHistory
		want    string
	}{
		"one sample":      {observed(running(7, 100)), "- - 10 - 3.0"},
		"a late count":    {observed(running(7, 0), running(7, 0), running(7, 200)), "100.0 10.0 20 25.0 3.0"},
		"long ago":        {observed(append([]supervisor.NodeStatus{running(7, 0)}, slices.Repeat([]supervisor.NodeStatus{running(7, 50)}, topWindow)...)...), "0.0 0.0 5 25.0 3.0"},
		"out of reach":    {observed(running(7, 0), away), "- - 10 - -"},
		"back in reach":   {observed(running(7, 0), away, running(7, 9000), running(7, 9010)), "10.0 1.0 901 25.0 3.0"},
		"another process": {observed(running(7, 9000), running(8, 10)), "- - 1 - 3.0"},
	} {
		rows := c.history.frame().table(topOrders[0])
		if got := strings.Join(strings.Fields(rows[2].Text)[3:], " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func largeView() *topView {
	var status supervisor.Status
	for i := range 500 {
		status.Nodes = append(status.Nodes, supervisor.NodeStatus{ID: fmt.Sprint("n", i), Machine: fmt.Sprint("m", i/10), State: supervisor.Running})
	}
	status.Nodes[333].State, status.Nodes[333].Kind = supervisor.Failed, "\x1b]0;title\a厨房"
	status.Nodes[333].Error = "\x1b[2J\u009b\u202e" + strings.Repeat("long ", 30) + "end"
	var history topHistory
	history.add(time.Time{}, status, metrics.Load{})
	return &topView{frame: history.frame()}
}

func TestTopScrollsAndSortsFiveHundredNodes(t *testing.T) {
	view := largeView()
	for _, step := range []struct {
		key         terminal.Key
		first, keys string
	}{
		{terminal.Up, "m0", "1-21 of 550"}, {terminal.Down, "n0", "2-22 of 550"}, {terminal.PageDown, "m2", "23-43 of 550"},
		{terminal.End, "n480", "530-550 of 550"}, {terminal.PageDown, "n480", "530-550 of 550"}, {terminal.Up, "m48", "529-549 of 550"},
		{"s", "m33", "1-21 of 550"}, {terminal.Down, "n333", "2-22 of 550"},
	} {
		view.press(step.key, 24)
		rows := view.rows(80, 24, 0)
		if len(rows) != 24 || strings.Fields(rows[2].Text)[0] != step.first || !strings.HasPrefix(rows[23].Text, step.keys) {
			t.Fatalf("after %q, the screen does not begin with %s and show %s:\n%v", step.key, step.first, step.keys, rows)
		}
	}
	for range 100 {
		view.press(terminal.Right, 24)
	}
	if row := view.rows(80, 24, 0)[2]; terminal.Width(row.Text) != 80 || !strings.HasPrefix(row.Text, "  n333 ") || !strings.HasSuffix(row.Text, "long end") || row.Style != terminal.Alarm {
		t.Errorf("scrolled to the right, the failed node shows as %q", row)
	}
}

func TestTopKeepsTextInertAtAnySize(t *testing.T) {
	view := largeView()
	for _, size := range [][2]int{{1, 1}, {5, 3}, {300, 1000}} {
		for _, row := range view.rows(size[0], size[1], 0) {
			if strings.ContainsFunc(row.Text, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
				t.Errorf("%q could work the terminal", row.Text)
			}
		}
	}
	if title := view.rows(80, 24, 4500*time.Millisecond)[0].Text; !strings.HasPrefix(title, "NO ANSWER for 4s") {
		t.Errorf("old figures have the title %q", title)
	}
}
