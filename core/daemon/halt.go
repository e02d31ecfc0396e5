package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

// A machine has two halts, and is halted while either stands. The hub's is part of
// the standing. Its own is the latch that any flow has.

const latchPoll = time.Second

// applyHalt has the supervisor follow the two halts. The lock is held.
func (d *Daemon) applyHalt() {
	nodes := d.current.live()
	if nodes == nil {
		return
	}
	wanted := d.standing.Halted || d.news.OwnHalt != ""
	if halted, _ := nodes.Halted(); wanted && !halted {
		nodes.Halt()
	} else if halted && !wanted {
		nodes.Resume()
	}
}

// heed takes the hub's halt from its orders. The lock is held.
func (d *Daemon) heed(orders fleet.Orders, fresh bool) {
	if !fresh && !orders.Halted || orders.Halted == d.standing.Halted && orders.Halts == d.standing.Halts {
		return
	}
	if nodes := d.current.live(); nodes != nil && !orders.Halted && !d.standing.Halted {
		nodes.Void()
		nodes.Note(logs.Warn, "the flow was halted and resumed while the hub was out of reach, so all commands are dropped")
	}
	d.standing.Halts = orders.Halts
	d.setHubHalt(orders.Halted)
}

// setHubHalt is called under the lock.
func (d *Daemon) setHubHalt(halted bool) {
	d.standing.Halted, d.news.Confirmed, d.news.HaltError = halted, false, ""
	d.turn++
	d.applyHalt()
	wake(d.settling)
}

// setOwnHalt is called under the lock.
func (d *Daemon) setOwnHalt(halted bool) {
	if halted != (d.news.OwnHalt != "") {
		event := &pb.Event{Type: "resumed"}
		if halted {
			event.Type = "halted"
		}
		d.uplink.Emit(event)
	}
	if d.news.OwnHalt = ""; halted {
		d.news.OwnHalt = rand.Text()
	}
	d.applyHalt()
}

// settle saves and confirms each halt of the hub's, and looks at the latch from time to time.
func (d *Daemon) settle() {
	for poll := time.Tick(latchPoll); ; {
		d.obeyLatch()
		d.mu.Lock()
		turn, due := d.turn, d.standing.Halted && !d.news.Confirmed
		d.mu.Unlock()
		if due {
			err := d.confirmHalt(d.alive, func() error {
				if err := d.saveStanding(); err != nil && fleet.SaveBareHalt(d.config.Home) != nil {
					return fmt.Errorf("the halt could not be saved, so a restart would forget it: %w", err)
				}
				return nil
			})
			d.update(func() {
				if d.turn == turn && d.alive.Err() == nil {
					d.news.Confirmed, d.news.HaltError = true, text(err)
				}
			})
		} else {
			_ = d.saveStanding() // tried again at the next poll, and a restart meanwhile errs on the safe side
		}
		select {
		case <-d.settling:
		case <-poll:
		case <-d.alive.Done():
			return
		}
	}
}

// confirmHalt waits for the actuators while it saves the halt.
func (d *Daemon) confirmHalt(ctx context.Context, save func() error) (err error) {
	var saveErr error
	var saving sync.WaitGroup
	saving.Go(func() {
		if saveErr = save(); saveErr != nil {
			saveErr = fmt.Errorf("halted, but %w", saveErr)
		}
	})
	d.mu.Lock()
	current := d.current
	d.mu.Unlock()
	if nodes := current.live(); nodes != nil {
		err = nodes.ConfirmHalt(ctx)
	} else if current != nil {
		err = current.nodes.Unsafe()
	}
	saving.Wait()
	return errors.Join(err, saveErr)
}

func (d *Daemon) confirmResume(ctx context.Context) {
	if nodes := d.nodes(); nodes != nil {
		nodes.ConfirmResume(ctx)
	}
}

func (d *Daemon) saveStanding() error {
	d.disk.Lock()
	defer d.disk.Unlock()
	d.mu.Lock()
	standing := d.standing
	d.mu.Unlock()
	if standing == d.saved {
		return nil
	}
	err := standing.Save(d.config.Home)
	if err == nil {
		d.saved = standing
	}
	return err
}

// latch is called under either lock, since flow changes only under both.
func (d *Daemon) latch() core.Latch { return core.Latch{Home: d.config.Home, Flow: d.flow} }

// obeyLatch covers a halt that was saved by a command which did not connect, and reports whether
// the machine is halted. With no flow to connect to, `resume` too works on the latch alone.
func (d *Daemon) obeyLatch() bool {
	d.disk.Lock()
	defer d.disk.Unlock()
	set := d.latch().Adopt()
	d.mu.Lock()
	defer d.mu.Unlock()
	if own := d.news.OwnHalt != ""; set && !own || own && !set && d.latched && d.current.live() == nil {
		d.setOwnHalt(set)
	}
	d.latched = set
	d.applyHalt()
	return d.standing.Halted || d.news.OwnHalt != ""
}

// moveLatch makes a flow the machine's. The machine's own halt goes with it, so that no hub can lift that by a change of name.
func (d *Daemon) moveLatch(flow home.Flow) {
	d.obeyLatch()
	d.disk.Lock()
	defer d.disk.Unlock()
	before := d.flow
	d.mu.Lock()
	d.flow = &flow
	own := d.news.OwnHalt != ""
	d.mu.Unlock()
	if !own || before != nil && *before == flow {
		return
	}
	if err := d.latch().Set(); err != nil {
		d.latched = false
		d.note(logs.Error, err.Error())
	} else if before != nil {
		_ = home.Remove(before.Latch()) // one that stays halts that flow again, which is safe
	}
}

func (d *Daemon) haltHere(ctx context.Context) error {
	d.update(func() { d.setOwnHalt(true) })
	return d.confirmHalt(ctx, func() error {
		d.disk.Lock()
		defer d.disk.Unlock()
		// The shared latch holds if the next start has a part of another flow, or has lost its part.
		return cmp.Or(d.latch().Set(), core.Latch{Home: d.config.Home}.Set())
	})
}

// lift ends the machine's own halt, if that still has this token. With hubToo
// it also ends the hub's, while there is no hub to ask.
func (d *Daemon) lift(token string, hubToo bool) (err error) {
	d.disk.Lock()
	defer d.disk.Unlock()
	overtaken := catalog.Errorf(catalog.Denied, "the machine was halted again meanwhile")
	d.mu.Lock()
	current := d.news.OwnHalt
	d.mu.Unlock()
	if current == "" && !hubToo {
		return nil
	} else if current != token {
		return overtaken
	}
	if err := d.latch().Clear(); err != nil {
		return err
	}
	d.latched = false
	d.update(func() {
		if d.news.OwnHalt != token {
			err = overtaken
			return
		}
		d.setOwnHalt(false)
		if hubToo && d.orders == nil && d.standing.Halted {
			d.setHubHalt(false)
		}
	})
	return err
}
