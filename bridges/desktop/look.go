package desktop

import (
	"context"
	"errors"
	"image"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// sight is one look. It never changes.
type sight struct {
	tree *uitree.Tree
	// elements has every node of the tree but its root.
	elements map[uitree.ID]*element
	// windows are the root's children, from front to back.
	windows []*window
	// stack is all that X11 shows, with menus, from front to back.
	stack []x11.Window
}

// element is what a node of the tree was made of.
type element struct {
	node   uitree.Node
	window *window
	// object is nil for a window with no accessibility, and for a row that only groups a table's cells.
	object *atspi.Object
	// bars are the scroll bars of a node that has a Scroll, where it has any.
	bars struct{ across, down *atspi.Object }
	// list is what scrolls the options of an open combo box. It is not in the tree.
	list *element
	// visible is the part of its bounds that is not scrolled away or off the screen.
	visible uitree.Rect
	// surface is the X11 window that it is drawn in: its window's, or an open menu's. It may be nil.
	surface *x11.Window
	// cover says what is in front of a node that is Covered.
	cover string

	key      identity
	children []*element
}

// Look returns what is on the desktop now. The window of a program that does not answer is empty, and Unread.
func (s *Screen) Look(ctx context.Context) (*uitree.Tree, error) {
	seen, err := s.see(ctx)
	if err != nil {
		return nil, err
	}
	return seen.tree, nil
}

// see looks, and makes that the latest sight.
func (s *Screen) see(ctx context.Context) (*sight, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, unseen(context.Cause(ctx))
	}
	var d scene
	var err error
	if d.views, err = s.programs(ctx); err != nil {
		return nil, unseen(err)
	}
	if s.x != nil {
		if d.stack, err = s.x.Windows(ctx); err != nil {
			return nil, unseen(err)
		}
		size, err := s.x.Size(ctx)
		if err != nil {
			return nil, unseen(err)
		}
		d.screen = image.Rectangle{Max: size}
	}
	seen, err := d.sight(&s.ids, s.lastSight().tree)
	if err != nil {
		return nil, unseen(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = seen
	return seen, nil
}

// programs reads the programs, on a new connection if the bus has been started again.
func (s *Screen) programs(ctx context.Context) ([]atspi.View, error) {
	s.mu.Lock()
	bus := s.bus
	s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, errors.New("it has been closed")
	case bus == nil:
		return nil, nil
	case bus.Lost():
		fresh, err := atspi.Open(ctx, s.options.Env, s.watchers.Signal)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		spent := fresh
		if s.life.Err() == nil {
			spent, s.bus = bus, fresh
		}
		s.mu.Unlock()
		spent.Close()
		bus = fresh
	}
	return bus.Read(ctx)
}

func unseen(err error) error {
	return uitree.Refuse(uitree.Unavailable, "the desktop cannot be seen: %v", err)
}

// lastSight returns the latest look, which is empty before the first.
func (s *Screen) lastSight() *sight {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil {
		return &sight{}
	}
	return s.latest
}

// element returns an element of the latest look.
func (s *Screen) element(id uitree.ID) (*element, error) { return s.lastSight().element(id) }

func (seen *sight) element(id uitree.ID) (*element, error) {
	if e := seen.elements[id]; e != nil {
		return e, nil
	} else if seen.tree.Node(id) != nil {
		return nil, uitree.Refuse(uitree.Malformed, "%s is the whole desktop: name a window, or something in one", id.Ref())
	}
	return nil, uitree.Refuse(uitree.Stale, "%s is no longer on the screen", id.Ref())
}
