package screen

import (
	"cmp"
	"context"
	"reflect"

	"agentkit/bridges/uitree"
	"agentkit/internal/schema"
)

// maxWithin is how many times "within" can be nested.
const maxWithin = 3

// Target is a ref, a locator or a point.
type Target struct {
	Ref string `json:"ref,omitempty" doc:"An element's ref, such as e12"`
	uitree.Locator
	Alternatives Alternatives `json:"alternatives,omitempty" doc:"Other locators of the same element, tried if this one fails"`
	X            *float64     `json:"x,omitempty" min:"0" doc:"With y, a point in the pixels of a screenshot"`
	Y            *float64     `json:"y,omitempty" min:"0"`

	// hunt is set while a target with alternatives is looked for, and its copies share it.
	hunt *hunt
	// gaze is set while a chain that has more than the tree looks for it.
	gaze *gaze
}

// JSONSchema spells out each level of "within". Left to [schema.For] the inner ones
// would be untyped, so that a misspelt key was ignored and `name: 7` was no text.
func (Target) JSONSchema() *schema.Schema {
	type fields Target
	root := schema.For(reflect.TypeFor[fields]())
	outer := root
	for range maxWithin {
		inner := schema.For(reflect.TypeFor[uitree.Locator]())
		for _, property := range inner.Properties {
			property.Description = ""
		}
		inner.Description = outer.Properties["within"].Description
		outer.Properties["within"], outer = inner, inner
	}
	dropKeys(outer, "within")
	root.Properties["alternatives"].Items = alternativeSchema()
	return root
}

func (t Target) isPoint() bool { return t.X != nil || t.Y != nil }

// fixed reports whether the target was found as a place, which would not follow a scroll.
func (t Target) fixed() bool { return t.isPoint() || t.gaze.sighting() != nil }

func (t Target) isLocator() bool { return t.Locator != uitree.Locator{} }

// check returns the classed error of a target that makes no sense, naming the parameter key.
func (t Target) check(key string) (err error) {
	switch {
	case t.Ref != "" && (t.isPoint() || t.isLocator()), t.isPoint() && t.isLocator():
		return malformed("%s: give only one of a ref, a locator, or x and y", key)
	case len(t.Alternatives) > 0 && !t.isLocator():
		return malformed("%s: alternatives go with a locator", key)
	case t.Ref != "":
		_, err = uitree.ParseRef(t.Ref)
	case t.isLocator():
		err = cmp.Or(t.Check(), t.Alternatives.check())
	case !t.isPoint():
		return malformed("%s: give a ref, a locator such as {role: button, name: Save}, or x and y", key)
	case t.X == nil || t.Y == nil:
		return malformed("%s: a point needs both x and y", key)
	}
	if err != nil {
		return malformed("%s: %v", key, err)
	}
	return nil
}

// Resolve finds the one element that a target means, waiting 5 seconds for a locator's.
// A nil target is the root. Its errors have their class.
func (a *Actor) Resolve(ctx context.Context, t *Target) (*uitree.Tree, *uitree.Node, error) {
	return a.resolve(ctx, t, Patience{defaultTimeout}, nil)
}

func (a *Actor) resolve(ctx context.Context, t *Target, p Patience, e *eye) (tree *uitree.Tree, n *uitree.Node, err error) {
	if t != nil {
		if err := t.check("target"); err != nil {
			return nil, nil, err
		}
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	tree, err = a.persist(ctx, seek(p.Timeout, t).with(e), func(tree *uitree.Tree) (err error) {
		if t != nil {
			n, err = a.locate(ctx, tree, *t)
		} else if n = tree.Root(); n == nil {
			err = uitree.Refuse(uitree.NotFound, "there is nothing on the screen")
		}
		return err
	})
	return tree, n, Classify(err)
}

// locate finds a checked target in the tree of the latest look. For one that only a
// picture shows, it returns the element on which that is drawn.
func (a *Actor) locate(ctx context.Context, tree *uitree.Tree, t Target) (*uitree.Node, error) {
	n, err := a.inTree(ctx, tree, t)
	return t.gaze.one(ctx, tree, n, err)
}

// inTree is the tier "tree". It gives nothing for a target that is left to the later ones.
func (a *Actor) inTree(ctx context.Context, tree *uitree.Tree, t Target) (*uitree.Node, error) {
	switch {
	case t.gaze.skipsTree():
		return nil, nil
	case t.Ref != "":
		if n := t.referent(tree); n != nil {
			return n, nil
		}
		if mayHide(tree, t, uitree.Unread) != nil {
			return nil, hintAtUnread(tree, t, t.stale()) // it is back once its program answers
		}
		return nil, final{t.stale()}
	case t.isPoint():
		return a.hit(ctx, tree, uitree.Point{X: *t.X, Y: *t.Y})
	case t.hunt != nil:
		n, recovered, err := tree.Recover(t.Locator, t.Alternatives, a.query(ctx), t.hunt.last)
		t.hunt.recovered = recovered
		return n, hintAtUnread(tree, t, hintAtScroll(tree, refusal(err)))
	}
	n, err := tree.One(t.Locator, a.query(ctx))
	return n, hintAtUnread(tree, t, hintAtScroll(tree, refusal(err)))
}

// matches is like locate, for a target that may fit any number of elements. It does not try the alternatives.
func (a *Actor) matches(ctx context.Context, tree *uitree.Tree, t Target) (found []*uitree.Node, err error) {
	switch {
	case t.gaze.skipsTree():
	case t.isLocator():
		if found, err = tree.Find(t.Locator, a.query(ctx)); err == nil && len(found) == 0 {
			err = uitree.Refuse(uitree.NotFound, "nothing matches")
		}
	default:
		found = make([]*uitree.Node, 1)
		found[0], err = a.inTree(ctx, tree, t)
	}
	found, err = t.gaze.all(ctx, tree, found, refusal(err))
	if cause := causeOf(err); cause == uitree.Stale || cause == uitree.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return found, nil
}

func (t Target) referent(tree *uitree.Tree) *uitree.Node {
	id, _ := uitree.ParseRef(t.Ref)
	return tree.Node(id)
}

func (t Target) stale() error {
	return uitree.Refuse(uitree.Stale, "the ref %s is stale: its element is not on the screen; take a new snapshot, or use a locator", t.Ref)
}

// hit returns the element that takes the pointer at a point.
func (a *Actor) hit(ctx context.Context, tree *uitree.Tree, at uitree.Point) (*uitree.Node, error) {
	spot, err := a.screen.At(ctx, at)
	if err != nil {
		return nil, refusal(err)
	}
	if n := tree.Node(spot.ID); n != nil {
		return n, nil
	}
	return nil, uitree.Refuse(uitree.Unready, "cannot tell what is at x %g, y %g", at.X, at.Y)
}

// aim returns where to put the pointer for a target whose element is n.
func (a *Actor) aim(ctx context.Context, t Target, n *uitree.Node) (uitree.Spot, error) {
	if s := t.gaze.sighting(); s != nil {
		return uitree.Spot{Point: s.at, ID: n.ID, Exact: true}, nil
	} else if t.isPoint() {
		return uitree.Spot{Point: uitree.Point{X: *t.X, Y: *t.Y}, ID: n.ID, Exact: true}, nil
	}
	spot, err := a.screen.Aim(ctx, n.ID)
	return spot, refusal(err)
}

// reveal brings an element into view and refuses if it is covered, for a gesture that
// needs no point of its own on it.
func (a *Actor) reveal(ctx context.Context, n *uitree.Node) error {
	_, err := a.screen.Aim(ctx, n.ID)
	return refusal(err)
}

func (a *Actor) query(ctx context.Context) uitree.Query {
	styled, ok := a.screen.(Styled)
	if !ok {
		return nil
	}
	return func(css string) ([]uitree.ID, error) { return styled.Query(ctx, css) }
}

// prime runs the targets' selectors ahead of a look, which then has a node for all that
// they match. A mistake in one comes up again in the search.
func (a *Actor) prime(ctx context.Context, targets []*Target) {
	query := a.query(ctx)
	for _, t := range targets {
		if t == nil || query == nil {
			continue
		}
		for l := &t.Locator; l != nil; l = l.Within {
			if l.CSS != "" {
				_, _ = query(l.CSS)
			}
		}
	}
}

// present is like matches, for a target that must fit at least one element, if only by its alternatives.
func (a *Actor) present(ctx context.Context, tree *uitree.Tree, t Target) (found []*uitree.Node, err error) {
	if t.isLocator() && !t.gaze.skipsTree() {
		found, err = tree.Find(t.Locator, a.query(ctx))
	}
	if err == nil && len(found) == 0 {
		found = make([]*uitree.Node, 1)
		found[0], err = a.inTree(ctx, tree, t)
	}
	return t.gaze.all(ctx, tree, found, refusal(err))
}
