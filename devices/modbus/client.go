package modbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// maxWriteWait keeps a write within the second that a halt waits.
	maxWriteWait = 500 * time.Millisecond
	// courtesy is how long a read may wait for its reply while a write waits for the wire.
	courtesy = 250 * time.Millisecond
	// firstWriteRest ends before an actuator's first retry, which is after a second.
	firstWriteRest, laterWriteRest = 800 * time.Millisecond, 2500 * time.Millisecond
	// maxReadRest is in timeouts.
	maxReadRest = 3
)

var (
	errNoReply = errors.New("no reply")
	// ErrGaveWay is the error of a slow read that was given up for a write.
	ErrGaveWay = errors.New("the read was slow, and gave way to a write")
)

// transport carries one exchange at a time, and connects when it needs to.
type transport interface {
	// exchange returns a reply that fits the request. When ctx ends, its error wraps the cause.
	exchange(ctx context.Context, r request) ([]byte, error)
	close()
}

// client shares a transport. Writes go before reads, and a silent unit is left to
// rest, which spares the others and lets its late reply pass.
type client struct {
	transport transport
	name      string
	timeout   time.Duration
	// reading lets only one read at a time wait for wire, so a write is never behind two.
	reading, wire chan struct{}

	mu      sync.Mutex
	writers int
	// giveWay ends the read in progress, once its courtesy is over.
	giveWay func()
	silent  map[byte]*silence
}

// silence is the record of a unit since it last answered.
type silence struct {
	err error
	// reads and writes count the failures, as far as they lengthen the rest.
	reads, writes        int
	readAfter, lastWrite time.Time
}

func newClient(t transport, name string, timeout time.Duration) *client {
	return &client{
		transport: t, name: name, timeout: timeout, silent: map[byte]*silence{},
		reading: make(chan struct{}, 1), wire: make(chan struct{}, 1),
	}
}

func (c *client) Read(ctx context.Context, p Point) (float64, error) {
	data, err := c.read(ctx, readRequest(p))
	switch {
	case err != nil:
		return 0, c.locate(p, err)
	case p.IsBit():
		return float64(data[0] & 1), nil
	}
	return p.decode(data)
}

func (c *client) Write(p Point, value float64) error {
	data, err := p.encode(value)
	switch {
	case err != nil:
		return err
	case p.IsBit() && value != 0:
		err = c.write(writeOneRequest(p, writeCoil, []byte{0xff, 0}))
	case p.IsBit():
		err = c.write(writeOneRequest(p, writeCoil, []byte{0, 0}))
	case p.Count() > 1:
		err = c.write(writeManyRequest(p, data))
	default:
		// Some devices have only the function for several registers.
		if err = c.write(writeOneRequest(p, writeRegister, data)); errors.Is(err, illegalFunction) {
			err = c.write(writeManyRequest(p, data))
		}
	}
	return c.locate(p, err)
}

func (c *client) locate(p Point, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("unit %d on %s: %w", p.Unit, c.name, err)
}

func (c *client) Close() error {
	c.wire <- struct{}{}
	defer func() { <-c.wire }()
	c.transport.close()
	return nil
}

func (c *client) read(ctx context.Context, r request) ([]byte, error) {
	for _, lock := range []chan struct{}{c.reading, c.wire} {
		select {
		case lock <- struct{}{}:
			defer func() { <-lock }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	if err := c.resting(r, false); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	due := time.Now().Add(courtesy)
	c.mu.Lock()
	c.giveWay = sync.OnceFunc(func() { time.AfterFunc(time.Until(due), func() { cancel(ErrGaveWay) }) })
	if c.writers > 0 {
		c.giveWay()
	}
	c.mu.Unlock()
	return c.exchange(ctx, r, false, c.timeout)
}

func (c *client) write(r request) error {
	if err := c.resting(r, true); err != nil {
		return err
	}
	c.mu.Lock()
	c.writers++
	if c.giveWay != nil {
		c.giveWay()
	}
	c.mu.Unlock()

	c.wire <- struct{}{}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.writers--
		<-c.wire
	}()
	if err := c.resting(r, true); err != nil {
		return err
	}
	_, err := c.exchange(context.Background(), r, true, min(c.timeout, maxWriteWait))
	return err
}

// resting repeats the error of a silent unit, until it is time to try it again.
func (c *client) resting(r request, writing bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, now := c.silent[r.message[0]], time.Now()
	if s != nil && (writing && !c.mayWrite(s, now) || !writing && now.Before(s.readAfter)) {
		return s.err
	}
	return nil
}

// mayWrite has the units whose writes failed take turns, with a pause after each. Their
// actuators all retry every second, and would otherwise keep the wire busy for good.
// A unit that has failed only once goes first, since it may just have lost a reply.
func (c *client) mayWrite(s *silence, now time.Time) bool {
	if s.writes == 0 {
		return true
	}
	for _, other := range c.silent {
		ahead := cmp.Or(cmp.Compare(other.writes, s.writes), other.lastWrite.Compare(s.lastWrite)) < 0
		if other.writes > 0 && (ahead || now.Sub(other.lastWrite) < firstWriteRest) {
			return false
		}
	}
	return s.writes == 1 || now.Sub(s.lastWrite) >= laterWriteRest
}

func (c *client) exchange(ctx context.Context, r request, writing bool, timeout time.Duration) (data []byte, err error) {
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errNoReply)
	defer cancel()
	reply, err := c.transport.exchange(ctx, r)
	if err == nil {
		data, err = r.data(reply)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	unit := r.message[0]
	if reply != nil && !errors.Is(err, targetSilent) {
		delete(c.silent, unit) // a unit answers in order, so no older reply is to come
		return data, err
	}
	s := c.silent[unit]
	if reply == nil && ctx.Err() == nil {
		// The port or connection failed, which took no waiting. It still ends a turn.
		if s != nil && writing && s.writes > 0 {
			s.note(err, writing, began, c.timeout)
		}
		return nil, err
	}
	if s == nil {
		s = &silence{}
		c.silent[unit] = s
	}
	s.note(err, writing, began, c.timeout)
	return nil, err
}

func (s *silence) note(err error, writing bool, began time.Time, timeout time.Duration) {
	// What only gave way, or lost its caller, tells nothing new of the unit.
	if errors.Is(err, errNoReply) || errors.Is(err, targetSilent) {
		s.err = err
	} else if s.err == nil {
		s.err = ErrGaveWay
	}
	if writing {
		s.writes, s.lastWrite = min(s.writes+1, 2), time.Now()
		return
	}
	s.reads = min(s.reads+1, maxReadRest)
	s.readAfter = began.Add(time.Duration(1+s.reads) * timeout)
}
