package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
)

const (
	// retryInterval spaces the attempts at a part that could not be run. Its owner may have put a program or a secret in place.
	retryInterval = 2 * time.Second
	safeWait      = 5 * time.Second
)

// steer does the slow part of obeying: it starts, changes and stops what runs.
func (d *Daemon) steer() {
	for retry := time.Tick(retryInterval); ; d.follow() {
		select {
		case <-d.steering:
		case <-retry:
		case <-d.alive.Done():
			return
		}
	}
}

// follow brings what runs into line with the orders or, with no hub, with what is stored.
func (d *Daemon) follow() {
	d.mu.Lock()
	orders, news, stopped, running := d.orders, d.news, d.standing.Stopped, d.current.goesOn()
	d.mu.Unlock()
	if !running && d.current != nil {
		_ = d.saveStanding() // before the wait; stopFlow reports both errors
		_ = d.current.end()
	}
	switch {
	case d.alive.Err() != nil:
	case orders != nil && orders.Stopping:
		if news.Stopped != orders.Run {
			d.stopFlow(orders.Run)
		}
	case orders == nil:
		if !running && !stopped && d.assigned != nil {
			d.take(d.assigned.Part)
		}
	default:
		d.makeSafe(orders.MakeSafe) // first, since the next part may be slow to come, or be refused
		if running && news.Digest == orders.Digest || d.obtain(orders.Digest) {
			d.enter(orders.Run)
		}
	}
}

// obtain runs the part with this digest, and reports whether it does.
func (d *Daemon) obtain(digest string) bool {
	if d.assigned != nil && d.assigned.Part.Digest() == digest {
		return d.take(d.assigned.Part)
	}
	if d.fetched == nil || d.fetched.Digest() != digest {
		part, err := d.fetch(digest)
		if err != nil {
			return false // the hub is gone or has changed its mind, and either will be heard of
		}
		if d.fetched = part; part.Digest() != digest {
			d.refuse(digest, errors.New("this release cannot read all of its part; run the same release on every machine"))
			return false
		}
	}
	return d.take(d.fetched)
}

// fetch gives up when the part is no longer wanted, so that a slow link does not hold up a stop.
func (d *Daemon) fetch(digest string) (*graph.Part, error) {
	ctx, cancel := context.WithCancel(d.alive)
	defer cancel()
	d.mu.Lock()
	d.abandon = cancel
	d.mu.Unlock()
	return d.uplink.Fetch(ctx, digest)
}

// take runs a part, and reports whether it does. One that is refused changes nothing.
func (d *Daemon) take(part *graph.Part) bool {
	digest := part.Digest()
	flow, err := d.admit(part)
	if err == nil {
		err = d.changeTo(fleet.Assignment{Part: part, Simulated: d.config.Sim, Programs: d.config.Programs}, flow)
	}
	if err != nil {
		d.refuse(digest, err)
		return false
	}
	d.fetched = nil
	d.update(func() { d.news.Digest, d.news.Refused, d.news.Problem = digest, "", "" })
	return true
}

// reason words an error for the hub, which names the machine itself.
func (d *Daemon) reason(err error) string {
	return d.secrets.Mask(strings.ReplaceAll(err.Error(), fmt.Sprintf("machine %q: ", d.spoke.Machine()), ""))
}

func (d *Daemon) refuse(digest string, cause error) {
	why, known := d.reason(cause), false
	d.update(func() {
		known = d.news.Problem == why
		d.news.Refused, d.news.Problem = digest, why
	})
	if !known && d.alive.Err() == nil {
		d.note(logs.Error, "this machine does not run its part of the flow: "+why)
	}
}

// changeTo stores a part before it runs, so that `agentkit safe` and the next boot know of its actuators.
func (d *Daemon) changeTo(next fleet.Assignment, flow *graph.Flow) (err error) {
	before := d.assigned
	if before == nil || before.Part != next.Part || before.Simulated != next.Simulated || before.Programs != next.Programs {
		if err := next.Save(d.config.Home); err != nil {
			return fmt.Errorf("it cannot be stored: %w", err)
		}
		d.assigned = &next
		defer func() {
			if err != nil && before != nil && before.Save(d.config.Home) == nil {
				d.assigned = before
			}
		}()
	}
	if nodes := d.nodes(); nodes != nil && nodes.Flow().Name == flow.Name {
		changes, err := nodes.Reload(d.alive, flow)
		d.update(func() { d.news.Stranded = strings.Join(changes.Warnings, "\n") })
		return err
	} else if nodes != nil {
		nodes.Leave()
	}
	if d.current != nil {
		_ = d.current.end() // the log has what may still be on
	}
	return d.launch(flow)
}

// enter joins a run of the hub, which gives the nodes that have ended another start.
func (d *Daemon) enter(run string) {
	d.update(func() {
		if !d.current.goesOn() {
			return // a stop has overtaken this
		}
		if d.news.Run != run {
			d.current.nodes.Revive()
		}
		d.news.Run, d.news.Refused, d.news.Problem = run, "", ""
		d.standing.Stopped, d.news.Stopped, d.news.StopError = false, "", ""
		wake(d.settling)
	})
}

// stopFlow carries out the hub's stop, which lasts until it starts a flow again.
func (d *Daemon) stopFlow(run string) {
	if nodes := d.nodes(); nodes != nil {
		nodes.Stop()
	}
	d.update(func() { d.standing.Stopped = true })
	err := d.saveStanding()
	if err != nil {
		err = fmt.Errorf("stopped, but that could not be saved, so its next boot starts the flow: %w", err)
	}
	if d.current != nil {
		err = errors.Join(d.current.end(), err)
	}
	d.sendLastLines()
	d.update(func() { d.news.Stopped, d.news.StopError = run, text(err) })
}

// makeSafe has each actuator drop its commands, once for each token.
func (d *Daemon) makeSafe(wanted map[string]string) {
	d.mu.Lock()
	before := d.news.MadeSafe
	d.mu.Unlock()
	if maps.Equal(before, wanted) {
		return
	}
	ctx, cancel := context.WithTimeout(d.alive, safeWait)
	defer cancel()
	done := map[string]string{}
	for node, token := range wanted {
		if before[node] == token || d.current == nil || d.current.catalog.MakeSafe(ctx, node) == nil {
			done[node] = token
		}
	}
	d.update(func() { d.news.MadeSafe = done })
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
