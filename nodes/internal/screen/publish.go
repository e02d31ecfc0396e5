package screen

import (
	"context"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// heartbeat is how often a screen that does not change is looked at and reported.
	heartbeat = time.Second
	// leastGap and restShare bound the looks to ten a second, and to a quarter of the screen's time.
	leastGap  = 100 * time.Millisecond
	restShare = 3
	lookLimit = 30 * time.Second
)

// publisher sends the tree output.
type publisher struct {
	screen Screen
	out    *node.Out[*pb.TreeUpdate]
	resync chan struct{}

	// sent is what the receivers have. While it is nil, the whole tree is due.
	sent    *uitree.Tree
	sentAt  time.Time
	version uint64
	failing bool
}

func (p *publisher) onResync(context.Context) error {
	select {
	case p.resync <- struct{}{}:
	default:
	}
	return nil
}

func (p *publisher) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if p.out.Heard() {
			p.follow(ctx)
		}
		select {
		case <-p.resync:
		case <-ctx.Done():
		}
	}
	return nil
}

// follow sends until nobody listens.
func (p *publisher) follow(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := p.screen.Watch(ctx)
	for p.sent = nil; ctx.Err() == nil && p.out.Heard(); {
		rest(ctx, max(leastGap, min(restShare*p.update(ctx), 5*heartbeat)))
		due := heartbeat
		if !p.failing {
			due -= time.Since(p.sentAt)
		}
		select {
		case <-p.resync:
			p.sent = nil
		case <-changes:
		case <-time.After(due):
		case <-ctx.Done():
		}
	}
}

// update looks, sends what is due, and returns how long the look took.
func (p *publisher) update(ctx context.Context) time.Duration {
	began := time.Now()
	looking, cancel := context.WithTimeout(ctx, lookLimit)
	tree, err := p.screen.Look(looking)
	cancel()
	took := time.Since(began)
	if err == nil {
		err = p.send(ctx, tree)
	}
	if err != nil {
		// Silence tells the receivers that their tree is not to be trusted.
		if p.sent = nil; !p.failing && ctx.Err() == nil {
			node.Log(ctx).Warn("the tree output pauses", "error", err)
		}
	}
	p.failing = err != nil
	return took
}

func (p *publisher) send(ctx context.Context, tree *uitree.Tree) error {
	if tree.Root() == nil {
		return uitree.Refuse(uitree.Unavailable, "there is nothing on the screen")
	}
	select {
	case <-p.resync:
		p.sent = nil
	default:
	}
	change := tree.Since(p.sent)
	changed := p.sent == nil || len(change.Nodes) > 0 || tree.Focus() != p.sent.Focus() || tree.Root().ID != p.sent.Root().ID
	if !changed && time.Since(p.sentAt) < heartbeat {
		return nil
	}
	message := change.Proto()
	if message.Whole = p.sent == nil; !message.GetWhole() {
		message.Base = p.version
	}
	if changed {
		p.version++
	}
	message.Version = p.version
	p.sent, p.sentAt = tree, time.Now()
	return p.out.Send(ctx, message)
}
