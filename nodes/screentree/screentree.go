// Package screentree is the node kind that turns queries on a screen's tree into outputs.
package screentree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

const (
	maxQueries = 256
	// askInterval gives a request for the whole tree time to be answered.
	askInterval = time.Second
)

type config struct {
	Queries map[string]query `json:"queries" required:"true" doc:"What to look for, by the name of the output that answers it"`
}

// Kind declares the node.
var Kind = node.Define("screen-tree", "Turns queries on a screen into outputs.", func(d *node.Decl, c config) node.Opener {
	r := &reader{in: node.Input[*pb.TreeUpdate](d, "tree", "The tree output of a screen, such as a browser.")}
	if len(c.Queries) == 0 || len(c.Queries) > maxQueries {
		d.Reject("queries", fmt.Errorf("write from 1 to %d, as in {alarm: {target: {role: alert}}}", maxQueries))
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Queries)) {
		if err := c.Queries[name].check(); err != nil {
			d.Reject("queries", fmt.Errorf("%s: target: %w", name, err))
		}
		r.answers = append(r.answers, c.Queries[name].declare(d, name))
	}

	return func(context.Context) (io.Closer, error) {
		r.asked = time.Now() // joining asks
		r.in.On(r.update)
		return nil, nil
	}
})

type reader struct {
	in      *node.In[*pb.TreeUpdate]
	answers []answer

	// tree is nil while what the screen shows is not known.
	tree    *uitree.Tree
	version uint64
	asked   time.Time
}

func (r *reader) update(ctx context.Context, m *pb.TreeUpdate) error {
	if r.in.Message().Missed > 0 {
		r.tree, r.asked = nil, time.Now() // a gap asks
	}
	tree, err := r.apply(m)
	if r.tree, r.version = tree, m.GetVersion(); tree == nil {
		if time.Since(r.asked) >= askInterval {
			r.asked = time.Now()
			r.in.Drop() // which the sender takes as a gap
		}
		return err
	}
	r.asked = time.Time{}
	for _, answer := range r.answers {
		err = errors.Join(err, answer(ctx, tree))
	}
	return err
}

// apply returns nil if m cannot be used.
func (r *reader) apply(m *pb.TreeUpdate) (*uitree.Tree, error) {
	tree := r.tree
	if m.GetWhole() {
		tree = nil
	} else if tree == nil || m.GetBase() != r.version {
		return nil, nil
	}
	update, err := uitree.FromProto(m)
	if err == nil {
		tree, err = tree.Apply(update)
	}
	if err != nil {
		return nil, fmt.Errorf("%s sent a broken tree: %w", r.in.Message().Source, err)
	}
	if tree.Root() == nil {
		return nil, nil
	}
	return tree, nil
}
