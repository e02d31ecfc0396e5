// Package ui sees and works a phone's screen. The tree comes from the Droidrun Portal or
// from uiautomator, and holds only what is in view. Gestures go through Android's "input".
//
// A method that fails with a [uitree.Refusal] can safely be called again. Look, Watch and
// Screenshot may be called beside any other method, and the rest are called one at a time.
package ui

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/portal"
	"agentkit/bridges/android/views"
	"agentkit/bridges/uitree"
	"agentkit/internal/watch"
)

// The names that [Screen.Source] and [Screen.Unicode] give.
const (
	viaPortal      = "portal"
	viaDump        = "uiautomator"
	viaADBKeyboard = "adbkeyboard"
)

// Options says how to see a phone.
type Options struct {
	// Source is "portal" or "uiautomator". With "" it is the Portal while that works.
	Source string
	// NextID gives the IDs of new elements. With nil they count from 1.
	NextID func() uitree.ID
	// Allows says which apps may be seen and touched. With nil, all may.
	Allows func(pkg string) bool
}

// Screen is the screen of one phone.
type Screen struct {
	link    link.Link
	options Options
	// dumpFile is where uiautomator writes, since it cannot write to a socket.
	dumpFile string

	// life ends at Close, which then waits for the looks.
	life  context.Context
	end   context.CancelFunc
	looks sync.WaitGroup
	// turn is full during a look, since a phone takes one uiautomator at a time, and suspends the Portal for it.
	turn chan struct{}

	mu      sync.Mutex
	next    *flight
	tracker *views.Tracker
	// aimed is the look in which a spot was last found. One for a watcher may have followed it.
	latest, aimed *sight
	// acted is when the last gesture ended, and unsettled is set until Settle has seen to it.
	acted     time.Time
	unsettled bool
	notes     []string

	watchers watch.Set
	// portal is nil while uiautomator serves, and sought is when that was decided.
	portal *portal.Client
	sought time.Time
	api    int
	// owed gives the user their keyboard back, and is "" unless that is still to do.
	owed string
}

// New returns a phone's screen. It sends nothing yet.
func New(l link.Link, o Options) *Screen {
	if o.NextID == nil {
		var last uitree.ID
		o.NextID = func() uitree.ID { last++; return last }
	}
	s := &Screen{
		link: l, options: o, dumpFile: "/data/local/tmp/agentkit-" + rand.Text()[:8] + ".xml",
		tracker: views.NewTracker(o.NextID), turn: make(chan struct{}, 1),
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends the looks that are under way, and leaves the link open.
func (s *Screen) Close() error {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.looks.Wait()
	return s.restoreKeyboard(context.Background())
}

// Watch reports the end of each gesture. A phone tells nothing of its own changes.
func (s *Screen) Watch(ctx context.Context) <-chan struct{} {
	return s.watchers.Add(ctx)
}

// level returns the phone's API level, or 1 if it does not say.
func (s *Screen) level(ctx context.Context) (int, error) {
	if api := locked(s, func() int { return s.api }); api > 0 {
		return api, nil
	}
	out, err := link.Capture(ctx, s.link, "getprop", "ro.build.version.sdk")
	if err != nil {
		return 0, err
	}
	api, _ := strconv.Atoi(out.Text())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.api = max(api, 1)
	return s.api, nil
}

func locked[T any](s *Screen, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func rest(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
