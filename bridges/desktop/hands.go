package desktop

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// The ways to make a gesture.
const (
	byAction = "action"
	byInput  = "input"
)

// hands is what gestures leave for later ones. They come one at a time, so it needs no lock.
type hands struct {
	// method is how those since the last call of Method were made.
	method string
	// worked is the window of the last one that has not been waited for, and due is when it can first have had its effect.
	worked *window
	due    time.Time
	// late is when a toolkit that puts off a click will have made the last.
	late time.Time
	// numbered is the spin button that was last given a number, and not a text.
	numbered uitree.ID
}

// Method says how the gestures since it was last called were made: "input" if any took real events, else "action".
func (s *Screen) Method() string {
	method := s.hands.method
	s.hands.method = ""
	return method
}

// made records a gesture on a window, unless its error says that nothing was done. It returns that error.
func (s *Screen) made(w *window, method string, err error) error {
	if isRefusal(err) {
		return err
	}
	if s.hands.method != byInput {
		s.hands.method = method
	}
	s.hands.worked, s.hands.due = w, time.Now()
	return err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*uitree.Refusal](err)
	return refused
}

// declined reports whether a program said no to an act. Only then may another way be tried.
func declined(err error) bool { return errors.Is(err, atspi.ErrRefused) }

// acted makes a refusal of the error of an act on e that did nothing.
func acted(e *element, err error) error {
	switch {
	case err == nil:
		return nil
	case declined(err):
		return uitree.Refuse(uitree.Declined, "%s did not take it: %v", e, err)
	case errors.Is(err, atspi.ErrUnsent) && errors.Is(err, atspi.ErrGone):
		return uitree.Refuse(uitree.Stale, "%s is gone: %v", e, err)
	case errors.Is(err, atspi.ErrUnsent):
		return uitree.Refuse(uitree.Unavailable, "%s cannot be reached: %v", e, err)
	}
	return fmt.Errorf("the request was sent to %s, but %w", e, err)
}

// unmade makes a refusal of the error of a step that only prepares a gesture.
func unmade(e *element, err error) error {
	if err == nil || isRefusal(err) {
		return err
	}
	return uitree.Refuse(uitree.Unavailable, "%s cannot be reached: %v", e, err)
}

// halfway keeps a refusal that follows a part of a gesture from saying that nothing was done.
func halfway(done string, err error) error {
	if isRefusal(err) {
		return uitree.Refuse(uitree.Declined, "%s, but %v", done, err)
	}
	return err
}

// String names an element for a message.
func (e *element) String() string {
	return called(e.node.Role.Plain(), e.node.Name) + " [" + e.node.ID.Ref() + "]"
}

func (e *element) has(some atspi.Interfaces) bool {
	return e.object != nil && e.object.Interfaces.Has(some)
}

// workable returns an element of the latest look, unless its program does not answer or a modal dialog blocks it.
func (s *Screen) workable(id uitree.ID) (*element, error) {
	e, err := s.element(id)
	switch {
	case err != nil:
		return nil, err
	case e.window.silent():
		return nil, uitree.Refuse(uitree.Unavailable, "%s cannot be worked: %v", e, e.window.view.Err)
	case e.window.blocker != "":
		return nil, uitree.Refuse(uitree.Obscured, "%s is blocked by %s", e, e.window.blocker)
	}
	return e, nil
}

// afresh is workable after a new look.
func (s *Screen) afresh(ctx context.Context, id uitree.ID) (*element, error) {
	if _, err := s.see(ctx); err != nil {
		return nil, err
	}
	return s.workable(id)
}

// around returns e and what it is in, from the inside out, up to its window.
func (seen *sight) around(e *element) (chain []*element) {
	for e != nil {
		chain = append(chain, e)
		parent := seen.tree.Parent(e.node.ID)
		if parent == nil {
			break
		}
		e = seen.elements[parent.ID]
	}
	return chain
}

// display returns X11 for a deed on an element that has a window there.
func (s *Screen) display(e *element, deed string) (*x11.Display, error) {
	x, err := s.X11(deed)
	if err == nil && e.surface == nil {
		err = uitree.Refuse(uitree.Unready, "%s is in no window of the display", e)
	}
	return x, err
}

func pixel(p uitree.Point) image.Point { return image.Pt(int(math.Floor(p.X)), int(math.Floor(p.Y))) }

// pause waits until a time, or until ctx ends.
func pause(ctx context.Context, until time.Time) {
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
}
