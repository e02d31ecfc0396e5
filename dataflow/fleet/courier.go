package fleet

import (
	"crypto/rand"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/supervisor"
)

// markUp carries a machine's marks to the hub, and markDown the hub's to it.
func markUp(s bus.Subjects, machine string) string   { return string(s) + ".mark.up." + machine }
func markDown(s bus.Subjects, machine string) string { return string(s) + ".mark.down." + machine }

// factSource is the part of a supervisor that a courier needs.
type factSource interface {
	Facts(to string) supervisor.Facts
	Changed(to string) <-chan struct{}
}

// courier picks the facts to send to another machine. They go by the control connection,
// and would overtake a node's last messages on the bus. So before facts that close an input,
// a mark is sent behind those messages, and the facts wait until the other side echoes it.
type courier struct {
	to   string
	post func(mark string)

	source factSource
	digest string
	// changed is closed when told is out of date. It is nil while facts are held.
	changed    <-chan struct{}
	told, held *supervisor.Facts
	mark       string
}

// facts returns what may be sent now of a source that runs the part with this digest.
// Counts are refreshed only on a beat. Crossed is the latest mark that was echoed.
func (c *courier) facts(source factSource, digest, crossed string, onBeat bool) *supervisor.Facts {
	if source != c.source || digest != c.digest {
		*c = courier{to: c.to, post: c.post, source: source, digest: digest}
	}
	switch {
	case source == nil:
		return nil
	case c.held != nil && crossed != c.mark:
		if onBeat {
			c.post(c.mark) // the bus may have lost it, or not have reached that far yet
		}
		return c.told
	case c.held != nil:
		c.told, c.held = c.held, nil
	case c.told != nil && !onBeat && !isClosed(c.changed):
		return c.told
	}
	c.changed = source.Changed(c.to)
	var before supervisor.Facts
	if c.told != nil {
		before = *c.told
	}
	if now := source.Facts(c.to); now.Ends(before) {
		c.held, c.mark, c.changed = &now, rand.Text(), nil
		c.post(c.mark)
	} else {
		c.told = &now
	}
	return c.told
}
