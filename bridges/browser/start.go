package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/uitree"
)

const (
	blankPage = "about:blank"
	// startTimeout bounds one attempt to load the start page.
	startTimeout = 30 * time.Second
	// maxStartPause is the longest time between two attempts.
	maxStartPause = 10 * time.Second
)

// start is the loading of the start page, which goes on until it succeeds.
type start struct {
	cancel context.CancelFunc
	done   chan struct{}
	// err is why the latest attempt failed, and nil during the first.
	err error
}

// begin gives a link that has no current tab one, and starts to load the start page in it.
// A tab that is still open as the target resume is taken as it stands.
func (b *Browser) begin(ctx context.Context, l *link, resume string) error {
	var t, first *tab
	var load bool
	b.update(func() {
		first = l.find(func(*tab) bool { return true })
		if t = l.byTarget(resume); t == nil && l.attached() && b.link != l {
			t = l.find(func(t *tab) bool { return b.o.URL == "" || t.firstURL == b.o.URL })
		}
		if load = t == nil && b.o.URL != ""; t == nil && !l.attached() && b.link != l {
			t = first
		}
	})
	if t == nil {
		var err error
		var refusal *uitree.Refusal
		switch t, err = b.create(ctx, l, false); {
		case errors.As(err, &refusal) && first != nil:
			t = first // A WebView has only the pages that its app made.
		case errors.As(err, &refusal):
			return uitree.Refuse(uitree.Unavailable, "the browser shows no page, and cannot open one")
		case err != nil:
			return err
		}
	}
	var err error
	b.update(func() {
		if err = t.fate; err != nil {
			return
		}
		t.blank = false
		b.show(t)
		if load {
			ctx, cancel := context.WithCancel(b.life)
			s := &start{cancel: cancel, done: make(chan struct{})}
			t.start = s
			b.workers.Go(func() { b.loadStart(ctx, t, s) })
		}
	})
	return err
}

func (b *Browser) loadStart(ctx context.Context, t *tab, s *start) {
	defer close(s.done)
	defer b.watchers.Signal()
	defer b.update(func() { t.start = nil })
	defer s.cancel()
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, maxStartPause) {
		err := b.tryStart(ctx, t)
		if err == nil || ctx.Err() != nil {
			return
		}
		b.update(func() {
			if s.err == nil {
				b.o.Log.Warn("the start page did not load, and is being tried again", "error", err)
			}
			s.err = err
		})
		if !sleep(ctx, pause) {
			return
		}
	}
}

func (b *Browser) tryStart(ctx context.Context, t *tab) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	status, err := b.load(ctx, t, b.o.URL)
	if err != nil {
		return err
	}
	if status >= 500 { // This is how a proxy answers for a server that is not up yet.
		return fmt.Errorf("it answers with status %d", status)
	}
	_, _, err = t.page.Settle(ctx)
	return err
}

// giveUpStart ends the attempts to load the start page in the current tab, which is about to go elsewhere.
func (b *Browser) giveUpStart() {
	var s *start
	b.update(func() {
		if b.link != nil && b.link.current != nil {
			s = b.link.current.start
		}
	})
	if s != nil {
		s.cancel()
		<-s.done
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
