package fleet

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// listener is a party whose orders the test sets.
type listener struct {
	line *line

	mu     sync.Mutex
	orders Orders
	heard  []hearing
	lost   error
	lostAt time.Time
}

type hearing struct {
	halts uint64
	fresh bool
}

func (l *listener) hear(f frame, fresh bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, hearing{f.Orders.Halts, fresh})
}

func (l *listener) tell(bool) (state, [2]<-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return state{Orders: new(l.orders)}, [2]<-chan struct{}{}
}

func (l *listener) say(halts uint64) {
	l.mu.Lock()
	l.orders.Halts = halts
	l.mu.Unlock()
	l.line.poke()
}

// since lets so much time pass, and returns what was heard in it.
func (l *listener) since(d time.Duration) []hearing {
	<-time.After(d)
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	heard := l.heard
	l.heard = nil
	return heard
}

// connect joins two lines. What the hub sends takes as long as delay says, and keeps its order.
func connect(t *testing.T, delay func() time.Duration) (hub, board *listener) {
	hubEnd, hubWire := net.Pipe()
	boardEnd, boardWire := net.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	t.Cleanup(func() { cancel(); running.Wait() })
	carry := func(from, to net.Conn, delay func() time.Duration) {
		type packet struct {
			due  time.Time
			data []byte
		}
		packets := make(chan packet, 1000)
		running.Go(func() {
			defer close(packets)
			for {
				data := make([]byte, 1000)
				n, err := from.Read(data)
				if err != nil {
					return
				}
				packets <- packet{time.Now().Add(delay()), data[:n]}
			}
		})
		running.Go(func() {
			for p := range packets {
				pause(ctx, time.Until(p.due))
				_, _ = to.Write(p.data)
			}
		})
	}
	carry(hubWire, boardWire, delay)
	carry(boardWire, hubWire, func() time.Duration { return 0 })
	hub, board = &listener{line: newLine(hubEnd)}, &listener{line: newLine(boardEnd)}
	for _, l := range []*listener{hub, board} {
		running.Go(func() {
			err := l.line.run(ctx, l)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.lost, l.lostAt = err, time.Now()
		})
	}
	return hub, board
}

// after returns a delay that begins at a moment.
func after(moment, delay time.Duration) func() time.Duration {
	begins := time.Now().Add(moment)
	return func() time.Duration {
		if time.Now().Before(begins) {
			return 0
		}
		return delay
	}
}

func TestAnIdleLineOnlyBeatsAndAChangeGoesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, board := connect(t, after(0, 0))
		if first := board.since(beat / 5); !slices.Contains(first, hearing{0, true}) {
			t.Errorf("no contact before the first beat: %v", first)
		}
		if heard := board.since(time.Minute); len(heard) != 120 || slices.Contains(heard, hearing{0, false}) {
			t.Errorf("an idle minute gives %d frames: %v", len(heard), heard)
		}
		hub.say(1)
		if heard := board.since(0); !slices.Equal(heard, []hearing{{1, true}}) {
			t.Errorf("a change gives %v", heard)
		}
	})
}

func TestASlowLineStaysInTouch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, board := connect(t, after(0, time.Second))
		board.since(5 * time.Second)
		if heard := board.since(time.Minute); len(heard) == 0 || slices.Contains(heard, hearing{0, false}) || board.lost != nil {
			t.Errorf("heard %v, lost by %v", heard, board.lost)
		}
	})
}

func TestFramesThatWereHeldUpAreStaleAndNoContact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		hub, board := connect(t, after(1100*time.Millisecond, freshFor+100*time.Millisecond))
		board.since(1200 * time.Millisecond)
		hub.say(1)
		heard := board.since(time.Minute)
		if len(heard) < 2 || slices.ContainsFunc(heard, func(h hearing) bool { return h != hearing{1, false} }) {
			t.Errorf("heard %v", heard)
		}
		// The last fresh frame was the beat at one second.
		if took := board.lostAt.Sub(began); !errors.Is(board.lost, errSilent) || took != time.Second+silence+lastLook {
			t.Errorf("lost after %s by %v", took, board.lost)
		}
		if !errors.Is(hub.lost, errSilent) {
			t.Errorf("the hub, whose frames do not arrive in time, is lost by %v", hub.lost)
		}
	})
}

func TestWhatHasArrivedIsHeardBeforeALineIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, board := connect(t, after(1100*time.Millisecond, silence-200*time.Millisecond+lastLook/2))
		board.since(1200 * time.Millisecond)
		hub.say(1)
		if heard := board.since(time.Minute); !slices.Equal(heard, []hearing{{1, false}}) || !errors.Is(board.lost, errSilent) {
			t.Errorf("heard %v, lost by %v", heard, board.lost)
		}
	})
}
