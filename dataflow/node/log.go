package node

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	logBacklog = 256
	// logCloseWait is how long an ending node waits for its log to be read.
	logCloseWait = time.Second

	repeatBurst    = 10
	repeatInterval = 5 * time.Second
	// maxRemembered bounds the distinct messages whose repeats are counted.
	maxRemembered = 256
)

// logQueue is a writer that drops lines rather than wait, so that a stuck
// terminal or disk never holds up a control loop.
type logQueue struct {
	lines         chan []byte
	closing, done chan struct{}
}

func newLogQueue(w io.Writer) *logQueue {
	q := &logQueue{lines: make(chan []byte, logBacklog), closing: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for {
			select {
			case line := <-q.lines:
				_, _ = w.Write(line) // there is nowhere to report this
			case <-q.closing:
				if len(q.lines) == 0 {
					return
				}
			}
		}
	}()
	return q
}

func (q *logQueue) Write(line []byte) (int, error) {
	select {
	case q.lines <- bytes.Clone(line):
	default:
	}
	return len(line), nil
}

func (q *logQueue) Close() {
	close(q.closing)
	select {
	case <-q.done:
	case <-time.After(logCloseWait):
	}
}

// throttle holds back a message that keeps coming, which spares an SD card.
// The next one to pass says how many were held back.
type throttle struct {
	slog.Handler
	*repeats
}

type repeats struct {
	mu        sync.Mutex
	byMessage map[string]*repeat
}

type repeat struct {
	limit *rate.Limiter
	held  int
}

func newThrottle(next slog.Handler) throttle {
	return throttle{Handler: next, repeats: &repeats{byMessage: map[string]*repeat{}}}
}

func (t throttle) Handle(ctx context.Context, record slog.Record) error {
	held, pass := t.admit(record.Message)
	if !pass {
		return nil
	}
	if held > 0 {
		record.AddAttrs(slog.Int("held_back", held))
	}
	return t.Handler.Handle(ctx, record)
}

func (t throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttle{Handler: t.Handler.WithAttrs(attrs), repeats: t.repeats}
}

func (t throttle) WithGroup(name string) slog.Handler {
	return throttle{Handler: t.Handler.WithGroup(name), repeats: t.repeats}
}

func (r *repeats) admit(message string) (held int, pass bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.byMessage[message]
	if seen == nil {
		if len(r.byMessage) >= maxRemembered {
			clear(r.byMessage)
		}
		seen = &repeat{limit: rate.NewLimiter(rate.Every(repeatInterval), repeatBurst)}
		r.byMessage[message] = seen
	}
	if !seen.limit.Allow() {
		seen.held++
		return 0, false
	}
	held, seen.held = seen.held, 0
	return held, true
}
