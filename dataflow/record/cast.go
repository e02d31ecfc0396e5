package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"agentkit/dataflow/graph"
	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

// cast says which nodes of a flow run in a replay. The others are not started.
type cast struct {
	flow    *graph.Flow
	summary *Summary
	byID    map[string]*graph.Node
	feeds   feeds
	// recorded holds the nodes that have a recorded output.
	recorded map[string]bool
	// absent holds the nodes that do not run, and why not if it is not that the recording replaces them.
	absent map[string]string
	// severed are the nodes that are replaced only because they have lost the inputs that they were recorded with.
	severed []string
}

// feeds holds the nodes that each node feeds.
type feeds map[string][]string

func (f feeds) add(from, to string) {
	if !slices.Contains(f[from], to) {
		f[from] = append(f[from], to)
	}
}

// downstream returns the nodes that any of these feed, directly or not.
func (f feeds) downstream(ids ...string) map[string]bool {
	reached := map[string]bool{}
	for next := slices.Clone(ids); len(next) > 0; next = next[1:] {
		for _, id := range f[next[0]] {
			if !reached[id] {
				reached[id], next = true, append(next, id)
			}
		}
	}
	return reached
}

func newCast(flow *graph.Flow, summary *Summary) *cast {
	c := &cast{
		flow: flow, summary: summary, byID: map[string]*graph.Node{},
		feeds: feeds{}, recorded: map[string]bool{}, absent: map[string]string{},
	}
	for _, n := range flow.Nodes {
		c.byID[n.ID] = n
		for _, wire := range edges(n) {
			c.feeds.add(wire.GetNode(), n.ID)
		}
	}
	for _, o := range summary.Outputs {
		c.recorded[nodeOf(o.Source)] = true
	}
	return c
}

// edges returns a node's inputs that are not timers.
func edges(n *graph.Node) []*pb.Wire {
	return slices.DeleteFunc(slices.Clone(n.Setup.GetInputs()), func(w *pb.Wire) bool { return w.GetTimer() != nil })
}

func sourceOf(wire *pb.Wire) string { return wire.GetNode() + "/" + wire.GetOutput() }

func (c *cast) runs(id string) bool {
	_, absent := c.absent[id]
	return !absent && c.byID[id] != nil
}

func (c *cast) ids(where func(*graph.Node) bool) (ids []string) {
	for _, n := range c.flow.Nodes {
		if where(n) {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

func (c *cast) choose(o Options) error {
	all := c.ids(func(*graph.Node) bool { return true })
	for _, id := range slices.Concat(o.Replace, o.Keep) {
		switch {
		case c.byID[id] == nil:
			return fmt.Errorf("the flow has no node %.80q%s", id, suggest.Hint(id, all))
		case slices.Contains(o.Replace, id) && slices.Contains(o.Keep, id):
			return fmt.Errorf("node %q is named by both --replace and --keep", id)
		case slices.Contains(o.Replace, id) && !c.recorded[id] && len(c.feeds[id]) > 0:
			return fmt.Errorf("the recording has no output of node %q to replace it with", id)
		}
	}
	origins := append(slices.Collect(maps.Keys(c.recorded)), graph.Core)
	derived, wasDerived := c.feeds.downstream(origins...), feeds(c.summary.Feeds).downstream(origins...)
	sources := c.ids(func(n *graph.Node) bool {
		return c.recorded[n.ID] && !derived[n.ID] && !slices.Contains(o.Keep, n.ID) && !slices.Contains(o.Replace, n.ID)
	})
	replaced := slices.Concat(sources, o.Replace)
	c.severed = slices.DeleteFunc(sources, func(id string) bool { return !wasDerived[id] })
	for _, id := range replaced {
		c.absent[id] = ""
	}
	if !slices.ContainsFunc(replaced, func(id string) bool { return c.recorded[id] }) {
		return c.nothingToReplace()
	}
	c.leaveOut(o, c.feeds.downstream(replaced...))

	for _, n := range c.flow.Nodes {
		if o.Real && n.Remote && c.runs(n.ID) {
			return fmt.Errorf("node %q belongs on machine %q, which a replay does not reach; add it to --replace, or leave out --real", n.ID, n.Machine)
		}
	}
	return nil
}

func (c *cast) nothingToReplace() error {
	if len(c.ids(func(n *graph.Node) bool { return c.recorded[n.ID] })) == 0 {
		return fmt.Errorf("the recording has no output of any node of %s; name the flow that it was made of with -f", c.flow.File)
	}
	return errors.New("no recorded node is a source; say which nodes the recording stands in for with --replace")
}

// leaveOut spares the nodes that must not run, and those that would run for nothing.
func (c *cast) leaveOut(o Options, affected map[string]bool) {
	for changed := true; changed; {
		changed = false
		for _, n := range c.flow.Nodes {
			why := ""
			switch {
			case !c.runs(n.ID) || slices.Contains(o.Keep, n.ID):
			case n.Dynamic:
				why = "it is started by hand"
			case !o.Real && n.Kind != "" && !o.Contained(n.Kind):
				why = "it reaches beyond the simulated board"
			case !affected[n.ID] && (len(edges(n)) == 0 || len(c.feeds[n.ID]) > 0) && !slices.ContainsFunc(c.feeds[n.ID], c.runs):
				why = "it feeds no node that runs"
			}
			if why != "" {
				c.absent[n.ID], changed = why, true
			}
		}
	}
}
