package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"agentkit/dataflow/link"
)

const (
	beat = 500 * time.Millisecond
	// freshFor is the oldest echo that a frame may have: a beat, and a slow round trip.
	freshFor = 2 * time.Second
	// silence is how long a side goes without a fresh frame before it takes the other for lost.
	silence = 3 * time.Second
	// lastLook is how long a connection that has been given up is still read.
	lastLook = 20 * time.Millisecond
	// gap lets a burst of changes share a frame.
	gap = 5 * time.Millisecond
	// maxFrame leaves room for the descriptions of a board's programs.
	maxFrame = 4 << 20
	// frameRate is the most frames a second that are read. It is well over what a line sends.
	frameRate = 1000
	// maxAsides bounds the questions or answers that wait to be sent.
	maxAsides = 64
)

var (
	errSilent = fmt.Errorf("no answer for %s", silence)
	errHungUp = errors.New("it closed the connection")
)

// party is one end of a control connection.
type party interface {
	// hear is given each frame in turn. A stale one may have been held up for any time.
	hear(f frame, fresh bool)
	// tell acts on what has been heard, and returns the state to send, if any. It is
	// called again after each frame, beat or poke, and when one of the channels is closed.
	tell(onBeat bool) (state, [2]<-chan struct{})
}

// line is a control connection, which is the same at both ends.
type line struct {
	conn   net.Conn
	began  time.Time
	heard  atomic.Int64
	poked  chan struct{}
	asides chan frame
}

func newLine(conn net.Conn) *line {
	return &line{conn: conn, began: time.Now(), poked: make(chan struct{}, 1), asides: make(chan frame, maxAsides)}
}

// clock is never 0, which stands for nothing heard.
func (l *line) clock() time.Duration { return time.Since(l.began) + 1 }

// poke has the state sent if it has changed. It never blocks.
func (l *line) poke() { wake(l.poked) }

// aside queues a question or an answer, and reports whether there was room.
func (l *line) aside(f frame) bool {
	select {
	case l.asides <- f:
		return true
	default:
		return false
	}
}

// run returns why the connection is lost, once p is no longer called.
func (l *line) run(ctx context.Context, p party) error {
	ctx, end := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(silence, func() { end(errSilent) })
	defer watchdog.Stop()
	reading, doneReading := context.WithCancel(context.WithoutCancel(ctx))
	var both sync.WaitGroup
	both.Go(func() {
		defer doneReading()
		end(l.read(p, func() { watchdog.Reset(silence) }))
	})
	both.Go(func() { end(l.write(ctx, p)) })
	<-ctx.Done()
	// A process that was frozen finds its time up, and perhaps a halt still unread.
	pause(reading, lastLook)
	_ = l.conn.Close()
	both.Wait()
	return context.Cause(ctx)
}

func (l *line) read(p party, onContact func()) error {
	for limiter := rate.NewLimiter(frameRate, frameRate); ; time.Sleep(limiter.Reserve().Delay()) {
		var f frame
		if err := link.ReadFrame(l.conn, &f, maxFrame); err != nil {
			return explain(err)
		}
		age := l.clock() - f.Echo
		fresh := f.Echo > 0 && age >= 0 && age <= freshFor
		if fresh {
			onContact()
		}
		p.hear(f, fresh)
		l.heard.Store(int64(f.Clock))
		l.poke()
	}
}

func (l *line) write(ctx context.Context, p party) error {
	beats := time.NewTicker(beat)
	defer beats.Stop()
	var last frame
	for onBeat := true; ctx.Err() == nil; {
		// Read first, so that a frame never echoes one that its state does not yet reflect.
		heard := time.Duration(l.heard.Load())
		now, changes := p.tell(onBeat)
		due := onBeat || last.Echo == 0 && heard != 0 || len(now.Events) > 0 || !reflect.DeepEqual(now, last.state)
		if due && (now.Orders != nil || now.News != nil) {
			last = frame{Clock: l.clock(), Echo: heard, state: now}
			if err := link.WriteFrame(l.conn, last, maxFrame); err != nil {
				return explain(err)
			}
			last.Events = nil
			pause(ctx, gap)
		}
		onBeat = false
		select {
		case <-beats.C:
			onBeat = true
		case f := <-l.asides:
			f.Clock, f.Echo = l.clock(), heard
			if err := link.WriteFrame(l.conn, f, maxFrame); err != nil {
				return explain(err)
			}
		case <-l.poked:
		case <-changes[0]:
		case <-changes[1]:
		case <-ctx.Done():
		}
	}
	return nil
}

func explain(err error) error {
	if _, broken := errors.AsType[*net.OpError](err); broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// wake signals a channel of capacity 1 without ever blocking.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
