// Package browser is a whole Chromium as one screen: its tabs, the hosts that it may
// reach, its downloads and its restarts. What happens inside a tab is package page's.
package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/folder"
	"agentkit/bridges/uitree"
	"agentkit/internal/watch"
)

// maxNotes bounds what waits for the next Settle.
const maxNotes = 16

// Options says which browser to use, and within what limits.
type Options struct {
	// Launch says how to start one. Its Width and Height are the viewport of a headless one.
	Launch chromium.Options
	// Connect is the address of a running browser, to be used instead. It is never closed.
	Connect string
	// URL is the start page, or "".
	URL   string
	Reach Reach
	// Folder is where uploads come from and downloads go.
	Folder    folder.Folder
	Downloads DownloadPolicy
	// Staging is a private folder for files on their way. It is emptied.
	Staging string
	// Patience is how long a tab or the browser may be silent before it counts as hung.
	Patience time.Duration
	NextID   func() uitree.ID
	Log      *slog.Logger
}

// Browser is a screen that shows the current tab. Its methods follow the rules of screen.Screen.
type Browser struct {
	o Options
	// life ends at Close, which then waits for the workers.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	// wake tells the keeper that there is no current tab.
	wake     chan struct{}
	watchers watch.Set
	uploads  []string

	// mu guards what follows, and all that changes in a link, tab, gesture or download.
	// The connection's listeners take it, so nothing waits while holding it.
	mu sync.Mutex
	// changed is closed and replaced whenever something that await may look at has changed.
	changed chan struct{}
	// link is nil while the browser is being restarted.
	link *link
	// down is why the latest restart failed.
	down error
	// loss says how the current page was lost, until the caller opens another.
	loss    string
	gesture *gesture
	// recent holds the downloads since the latest gesture began.
	recent  []*download
	notes   []string
	lastTab int
	// recording is the latest, and closedAt is when a person closed the last tab of one.
	recording *Recording
	closedAt  time.Time
}

// Open starts or attaches to a browser, and keeps one running until Close. It does not
// wait for the start page; the first look does. ctx bounds only the opening.
func Open(ctx context.Context, o Options) (*Browser, error) {
	b := &Browser{o: o, wake: make(chan struct{}, 1), changed: make(chan struct{})}
	b.life, b.end = context.WithCancel(context.WithoutCancel(ctx))
	err := os.RemoveAll(o.Staging)
	if err == nil {
		err = os.MkdirAll(o.Staging, 0o700)
	}
	var l *link
	if err == nil {
		l, err = b.connect(ctx, "")
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.workers.Go(func() { b.keep(l) })
	return b, nil
}

// Close ends a browser that Open started, or lets go of one that it attached to.
func (b *Browser) Close() error {
	b.end()
	b.workers.Wait()
	return os.RemoveAll(b.o.Staging)
}

// update makes a change under the lock, and wakes whoever awaits one.
func (b *Browser) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

// await reports whether a condition, which runs under the lock, came true before ctx ended or limit passed.
func (b *Browser) await(ctx context.Context, limit time.Duration, condition func() bool) bool {
	var late <-chan time.Time
	for {
		b.mu.Lock()
		met, changed := condition(), b.changed
		b.mu.Unlock()
		if met {
			return true
		}
		if late == nil {
			late = time.After(limit)
		}
		select {
		case <-changed:
		case <-late:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// note keeps a remark for the next Settle, pushing out the oldest. The caller holds the lock.
func (b *Browser) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(b.notes, text) {
		b.notes = append(b.notes[max(0, len(b.notes)-maxNotes+1):], text)
	}
}

// lose is an alarm about the current page. The caller holds the lock.
func (b *Browser) lose(format string, args ...any) {
	b.loss = fmt.Sprintf(format, args...)
	b.alarm("%s", b.loss)
}

// alarm is a note that is also logged, since a flow that only watches never collects it.
func (b *Browser) alarm(format string, args ...any) {
	b.o.Log.Warn(fmt.Sprintf(format, args...))
	b.note(format, args...)
}

// Watch returns a channel that gets a value when the current tab may have changed, or is another.
func (b *Browser) Watch(ctx context.Context) <-chan struct{} { return b.watchers.Add(ctx) }
