package core

import (
	"context"
	"sync"
	"time"

	"agentkit/core/metrics"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
)

// loadWait is how long one slow machine may hold up the figures of the others.
const loadWait = 800 * time.Millisecond

// Metrics returns the flow as monitoring sees it.
func (c *Core) Metrics() metrics.Source {
	return metrics.Source{Status: c.owner.Status, Verdicts: c.owner.gate.Verdicts}
}

func (o *owner) Load(ctx context.Context) (metrics.Load, error) {
	nodes := o.nodes.Status().Nodes
	if o.hub == nil {
		return metrics.Measure(graph.Local, nodes), nil // simulated machines' nodes run here too
	}
	nodesOn := map[string][]supervisor.NodeStatus{}
	for _, node := range nodes {
		nodesOn[node.Machine] = append(nodesOn[node.Machine], node)
	}
	load := metrics.Measure(graph.Local, nodesOn[graph.Local])
	ctx, cancel := context.WithTimeout(ctx, loadWait)
	defer cancel()
	var asking sync.WaitGroup
	var taking sync.Mutex
	for _, machine := range o.hub.Machines() {
		asking.Go(func() {
			var its metrics.Load
			if machine.Name != graph.Local && o.hub.Ask(ctx, machine.Name, metrics.LoadMethod, nil, &its) == nil {
				taking.Lock()
				defer taking.Unlock()
				load.Take(machine.Name, nodesOn[machine.Name], its)
			}
		})
	}
	asking.Wait()
	return load, nil
}
