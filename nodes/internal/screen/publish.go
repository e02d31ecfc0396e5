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
	// trusted is until when sent is confirmed to the receivers without a new look.
	trusted time.Time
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
		pause := restAfter(p.update(ctx))
		p.beatDuring(ctx, func() { rest(ctx, pause) })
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

func restAfter(look time.Duration) time.Duration {
	return max(leastGap, min(restShare*look, 5*heartbeat))
}

// beatDuring keeps the heartbeat of a slow screen going while wait runs.
func (p *publisher) beatDuring(ctx context.Context, wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	for p.sent != nil && p.sentAt.Add(heartbeat).Before(p.trusted) {
		select {
		case <-done:
			return
		case <-time.After(time.Until(p.sentAt.Add(heartbeat))):
			if p.send(ctx, p.sent) != nil {
				p.sent = nil
			}
		}
	}
	<-done
}

// update looks, sends what is due, and returns how long the look took.
func (p *publisher) update(ctx context.Context) time.Duration {
	began := time.Now()
	looking, cancel := context.WithTimeout(ctx, lookLimit)
	var tree *uitree.Tree
	var err error
	p.beatDuring(ctx, func() { tree, err = p.screen.Look(looking) })
	cancel()
	took := time.Since(began)
	if err == nil {
		// The next look may have to wait for one of an action's, and is then given as long again.
		p.trusted = time.Now().Add(restAfter(took) + 3*took)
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
