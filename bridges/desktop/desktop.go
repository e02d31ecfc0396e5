package desktop

import (
	"context"
	"errors"
	"sync"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
	"agentkit/internal/watch"
)

// Options says which desktop to open.
type Options struct {
	// Env is the whole environment of a program on it, as [os.Environ] gives one.
	Env []string
	// NextID gives the IDs of new elements. With nil they count from 1.
	NextID func() uitree.ID
}

// Screen is one desktop.
type Screen struct {
	options Options
	// x is nil if the desktop is not X11's, and noX then says so.
	x   *x11.Display
	noX error

	// life ends at Close.
	life context.Context
	end  context.CancelFunc
	// turn is full during a look, and guards ids.
	turn chan struct{}
	ids  identities

	hands hands

	mu sync.Mutex
	// bus is nil while there is no accessibility, and noBus then says why.
	bus    *atspi.Bus
	noBus  error
	latest *sight

	watchers watch.Set
}

// Open connects to a desktop. It fails if X11 is named and cannot be reached, or if there is
// neither X11 nor accessibility.
func Open(ctx context.Context, o Options) (*Screen, error) {
	if o.NextID == nil {
		var last uitree.ID
		o.NextID = func() uitree.ID { last++; return last }
	}
	s := &Screen{options: o, turn: make(chan struct{}, 1), ids: identities{next: o.NextID}}
	if s.x, s.noX = x11.Open(ctx, o.Env); s.noX != nil && !errors.Is(s.noX, x11.ErrWayland) && !errors.Is(s.noX, x11.ErrNoDisplay) {
		return nil, s.noX
	}
	if s.bus, s.noBus = atspi.Open(ctx, o.Env, s.watchers.Signal); s.bus == nil && s.x == nil {
		return nil, errors.Join(s.noX, s.noBus)
	}
	s.life, s.end = context.WithCancel(context.Background())
	if s.x != nil {
		go s.relay(s.x.Watch(s.life))
	}
	return s, nil
}

// Close lets go of the desktop, and leaves its programs as they are.
func (s *Screen) Close() error {
	s.mu.Lock()
	s.end()
	bus := s.bus
	s.bus = nil
	s.mu.Unlock()
	if bus != nil {
		bus.Close()
	}
	if s.x != nil {
		return s.x.Close()
	}
	return nil
}

// X11 returns the display, or else a refusal that says that some deed, such as "a screenshot", needs one.
func (s *Screen) X11(deed string) (*x11.Display, error) {
	if s.x == nil {
		return nil, uitree.Refuse(uitree.Malformed, "%s needs X11: %v", deed, s.noX)
	}
	return s.x, nil
}

// Accessibility returns why no program can be read, or nil. Windows are then seen as empty.
func (s *Screen) Accessibility() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.noBus
}

// Watch reports the events of programs and of windows. None tells that something has moved within its window.
func (s *Screen) Watch(ctx context.Context) <-chan struct{} {
	return s.watchers.Add(ctx)
}

func (s *Screen) relay(changes <-chan struct{}) {
	for {
		select {
		case <-changes:
			s.watchers.Signal()
		case <-s.life.Done():
			return
		}
	}
}
