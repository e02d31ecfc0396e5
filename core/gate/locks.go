package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
)

// lockWait bounds how long a run waits at its start for nodes that other runs hold.
const lockWait = 10 * time.Minute

// locks says which run, with its children, has each exclusive node.
type locks struct {
	mu      sync.Mutex
	holders map[string]*family
	// freed is closed when a holder lets go.
	freed chan struct{}
}

// acquire takes all of the nodes or none, so that two runs that start cannot deadlock.
func (l *locks) acquire(ctx context.Context, f *family, nodes []string) error {
	for {
		freed := l.try(f, nodes)
		if freed == nil {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return catalog.Errorf(catalog.Transient, "another run holds %s: %v", strings.Join(nodes, " or "), context.Cause(ctx))
		}
	}
}

func (l *locks) try(f *family, nodes []string) (freed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holders == nil {
		l.holders, l.freed = map[string]*family{}, make(chan struct{})
	}
	if slices.ContainsFunc(nodes, func(node string) bool { return l.holders[node] != nil && l.holders[node] != f }) {
		return l.freed
	}
	for _, node := range nodes {
		l.holders[node] = f
	}
	return nil
}

func (l *locks) release(f *family) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(l.holders)
	maps.DeleteFunc(l.holders, func(_ string, holder *family) bool { return holder == f })
	if len(l.holders) < before {
		close(l.freed)
		l.freed = make(chan struct{})
	}
}

// holdExclusive waits for the exclusive nodes behind these actions, which must all be within the caller's scope.
func (r *run) holdExclusive(actions []string) error {
	if len(actions) == 0 {
		return nil
	}
	finding, cancel := context.WithTimeout(r.ctx, DefaultTimeout)
	defer cancel()
	var nodes []string
	for _, name := range actions {
		found, err := r.gate.Actions.Find(finding, name)
		if err != nil {
			continue // it fails in its own step
		}
		if err := r.spec.Caller.Permit(name, isRead(found)); err != nil {
			return catalog.Errorf(catalog.Denied, "%s was not begun: %v", r.title(), err)
		}
		if found.Exclusive && !slices.Contains(nodes, found.Node) {
			nodes = append(nodes, found.Node)
		}
	}
	ctx, cancel := context.WithTimeoutCause(r.ctx, lockWait, fmt.Errorf("waited %s", lockWait))
	defer cancel()
	return r.gate.locks.acquire(ctx, r.family, nodes)
}
