package screen

import (
	"context"
	"image"
	"slices"
	"sync"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
)

const lineHeight = 10

// part is an element of the simulated screen. Its hooks run under the screen's lock.
type part struct {
	uitree.Node
	parts []*part
	// held is a field's text, and accept what the field makes of a text.
	held    string
	accept  func(string) string
	clicked func()
	dropped func(*part)
	submits *part
	cover   *part
}

func el(role uitree.Role, name string, parts ...*part) *part {
	return &part{Node: uitree.Node{Role: role, Name: name}, parts: parts}
}

func (p *part) with(change func(*part)) *part {
	change(p)
	return p
}

func (p *part) is(state uitree.State) *part { return p.with(func(p *part) { p.State |= state }) }

func (p *part) can(do uitree.Actions) *part { return p.with(func(p *part) { p.Actions |= do }) }

// path returns the parts from the one that fits up to p.
func (p *part) path(fits func(*part) bool) []*part {
	for _, inner := range p.parts {
		if found := inner.path(fits); found != nil {
			return append(found, p)
		}
	}
	if fits(p) {
		return []*part{p}
	}
	return nil
}

// simulator is a [Screen] in memory, with each leaf on a line of its own. It shows that
// the actions are right about trees, and nothing about any real screen.
type simulator struct {
	mu      sync.Mutex
	next    func() uitree.ID
	root    *part
	history []*part
	focus   uitree.ID
	events  []string
	// calls holds the name of each method that was called, and fault may make one fail.
	calls    []string
	fault    func(ctx context.Context, method string) error
	watchers []chan struct{}
}

func page(parts ...*part) *part {
	root := el("rootWebArea", "Shop", parts...)
	root.URL = "https://shop.example/cart"
	return root
}

// change edits the screen from outside a gesture.
func (s *simulator) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	for _, watcher := range s.watchers {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}

func (s *simulator) seen() (events []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

func (s *simulator) called() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// reports returns an element that records an event when it is clicked.
func (s *simulator) reports(event string, p *part) *part {
	p.clicked = func() { s.events = append(s.events, event) }
	return p
}

func (s *simulator) remove(gone *part) {
	if path := s.root.path(func(p *part) bool { return p == gone }); path != nil {
		path[1].parts = slices.DeleteFunc(path[1].parts, func(p *part) bool { return p == gone })
	}
}

// on runs a method on the path to an element, or to the root for 0.
func (s *simulator) on(ctx context.Context, method string, id uitree.ID, do func(path []*part) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, method)
	if s.fault != nil {
		if err := s.fault(ctx, method); err != nil {
			return err
		}
	}
	path := s.root.path(func(p *part) bool { return p.ID == id && id != 0 || p == s.root && id == 0 })
	if path == nil {
		return uitree.Refuse(uitree.Stale, "the element is gone")
	}
	return do(path)
}

// lay gives p an ID and a place from y on, and returns where the next part goes.
func (s *simulator) lay(p *part, y float64, view uitree.Rect, update *uitree.Update) float64 {
	if p.ID == 0 {
		p.ID = s.next()
	}
	end, inner := y, view
	if p.Scroll != nil {
		inner = uitree.Rect{Y0: y, X1: 100, Y1: y + 5*lineHeight}
		end -= p.Scroll.Y
	}
	p.Children = nil
	for _, child := range p.parts {
		end = s.lay(child, end, inner, update)
		p.Children = append(p.Children, child.ID)
	}
	if p.Scroll != nil {
		end = inner.Y1
	}
	p.Bounds = uitree.Rect{Y0: y, X1: 100, Y1: max(end, y+lineHeight)}
	if p.State &^= uitree.Offscreen | uitree.Covered; !view.Contains(p.Bounds.Center()) {
		p.State |= uitree.Offscreen
	} else if p.cover != nil {
		p.State |= uitree.Covered
	}
	n := p.Node
	if p.Scroll != nil {
		n.Scroll = new(*p.Scroll)
	}
	if isField(&n) && p.Role != "passwordInput" {
		n.Value = p.held
	}
	if p.submits != nil && s.focus == p.ID {
		n.Submits = p.submits.Name
	}
	update.Nodes = append(update.Nodes, &n)
	return p.Bounds.Y1
}

func (s *simulator) draw() (*uitree.Tree, error) {
	var update uitree.Update
	s.lay(s.root, 0, uitree.Rect{X1: 800, Y1: 600}, &update)
	if update.Root = s.root.ID; s.root.path(func(p *part) bool { return p.ID == s.focus }) != nil {
		update.Focus = s.focus
	}
	return (*uitree.Tree)(nil).Apply(update)
}

func (s *simulator) Look(ctx context.Context) (tree *uitree.Tree, err error) {
	err = s.on(ctx, "Look", 0, func([]*part) (err error) {
		tree, err = s.draw()
		return err
	})
	return tree, err
}

func (s *simulator) Watch(context.Context) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.watchers = append(s.calls, "Watch"), append(s.watchers, make(chan struct{}, 1))
	return s.watchers[len(s.watchers)-1]
}

func (s *simulator) Screenshot(context.Context) (uitree.Picture, error) {
	return picture.Encode(image.NewGray(image.Rect(0, 0, 800, 600)))
}

func (s *simulator) Aim(ctx context.Context, id uitree.ID) (spot uitree.Spot, err error) {
	err = s.on(ctx, "Aim", id, func(path []*part) (err error) {
		p := path[0]
		if p.cover != nil {
			return uitree.Refuse(uitree.Obscured, "%q is covered by %q", p.Name, p.cover.Name)
		}
		if p.State&uitree.Offscreen != 0 {
			path[1].Scroll.Y = min(path[1].Scroll.Y+p.Bounds.Y0-path[1].Bounds.Y0, path[1].Scroll.MaxY)
			_, err = s.draw()
		}
		spot = uitree.Spot{Point: p.Bounds.Center(), ID: id}
		return err
	})
	return spot, err
}

func (s *simulator) under(at uitree.Point) []*part {
	return s.root.path(func(p *part) bool { return p.Bounds.Contains(at) && p.State&uitree.Offscreen == 0 || p == s.root })
}

func (s *simulator) At(ctx context.Context, at uitree.Point) (spot uitree.Spot, err error) {
	err = s.on(ctx, "At", 0, func([]*part) error {
		spot = uitree.Spot{Point: at, ID: s.under(at)[0].ID}
		return nil
	})
	return spot, err
}

func (s *simulator) Click(ctx context.Context, at uitree.Spot, _ uitree.Tap) error {
	return s.on(ctx, "Click", at.ID, func([]*part) error {
		for _, p := range s.under(at.Point) {
			if p.clicked != nil {
				s.focus = p.ID
				p.clicked()
				break
			}
		}
		return nil
	})
}

func (s *simulator) Type(ctx context.Context, field uitree.ID, text string, add bool) error {
	return s.on(ctx, "Type", field, func(path []*part) error {
		p := path[0]
		if s.focus = field; add {
			text = p.held + text
		}
		if p.held = text; p.accept != nil {
			p.held = p.accept(text)
		}
		return nil
	})
}

func (s *simulator) Held(ctx context.Context, field uitree.ID) (held string, err error) {
	err = s.on(ctx, "Held", field, func(path []*part) error { held = path[0].held; return nil })
	return held, err
}

func (s *simulator) Focus(ctx context.Context, id uitree.ID) error {
	return s.on(ctx, "Focus", id, func([]*part) error { s.focus = id; return nil })
}

func (s *simulator) Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error {
	return s.on(ctx, "Press", focus, func(path []*part) error {
		switch p := path[0]; {
		case key.Key == "Tab":
			s.focus = s.root.parts[0].ID
		case key.Key == "Backspace":
			p.held = p.held[:len(p.held)-1]
		case key.Key == "Enter" && p.submits != nil:
			p.submits.clicked()
		case (key.Key == "Enter" || key.Key == " ") && p.clicked != nil:
			p.clicked()
		}
		return nil
	})
}

func (s *simulator) Choose(ctx context.Context, list uitree.ID, options []uitree.ID) error {
	return s.on(ctx, "Choose", list, func(path []*part) error {
		for _, option := range path[0].parts {
			if option.State &^= uitree.Selected; slices.Contains(options, option.ID) {
				option.State, path[0].Value = option.State|uitree.Selected, option.Name
			}
		}
		if path[0].clicked != nil {
			path[0].clicked()
		}
		return nil
	})
}

func (s *simulator) Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error {
	return s.on(ctx, "Scroll", area, func(path []*part) error {
		scroll := path[0].Scroll
		scroll.Y = max(0, min(scroll.Y+by.Y, scroll.MaxY))
		return nil
	})
}

func (s *simulator) Drag(ctx context.Context, from, to uitree.Spot) error {
	return s.on(ctx, "Drag", from.ID, func(path []*part) error {
		if end := s.under(to.Point)[0]; end.dropped != nil {
			end.dropped(path[0])
		}
		return nil
	})
}

func (s *simulator) Back(ctx context.Context) error {
	return s.on(ctx, "Back", 0, func([]*part) error {
		if len(s.history) == 0 {
			return uitree.Refuse(uitree.Declined, "there is no earlier screen")
		}
		s.root, s.history = s.history[0], s.history[1:]
		return nil
	})
}

func (s *simulator) Settle(ctx context.Context) ([]string, string, error) {
	return nil, "", s.on(ctx, "Settle", 0, func([]*part) error { return nil })
}
