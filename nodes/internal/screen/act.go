package screen

import (
	"cmp"
	"context"
	"time"

	"agentkit/bridges/uitree"
)

const (
	maxChanges     = 4 << 10
	unknownChanges = "not known"
)

// Result is what an action that makes a gesture returns. Embed it in a result of your own.
type Result struct {
	Changed    bool     `json:"changed" doc:"Whether the screen changed"`
	Changes    string   `json:"changes" doc:"What changed, as text"`
	Cut        bool     `json:"changes_truncated" doc:"Set if changes is not whole"`
	Notes      []string `json:"notes" doc:"What the screen does not show, such as a download"`
	Pending    string   `json:"pending" doc:"What was still going on when the result was taken"`
	URL        string   `json:"url"`
	Title      string   `json:"title"`
	Element    *Subject `json:"element,omitempty" doc:"What was acted on"`
	Truncated  bool     `json:"truncated" doc:"Set if the outcome could not be seen"`
	Perception string   `json:"perception" doc:"Which tier served: tree, ocr or vision"`
	Method     string   `json:"method,omitempty" doc:"On a desktop: action (the element's own) or input (real pointer or key events)"`
}

// Subject is the element that an action was about, as it was before the gesture.
type Subject struct {
	Ref     string         `json:"ref"`
	Role    string         `json:"role"`
	Name    string         `json:"name"`
	URL     string         `json:"url,omitempty" doc:"Where a link leads"`
	Locator uitree.Locator `json:"locator" doc:"The most durable target that finds only this element"`
	// Alternatives is never nil.
	Alternatives Alternatives `json:"alternatives" doc:"Other locators, for a target's alternatives"`
	Recovered    bool         `json:"recovered,omitempty" doc:"Set if the target's alternatives found it"`
}

// SubjectOf names a node of a tree, with the locators that find it again. It returns nil for nil.
func SubjectOf(tree *uitree.Tree, n *uitree.Node) *Subject {
	if n == nil {
		return nil
	}
	locator := tree.Locate(n.ID)
	return &Subject{
		Ref: n.ID.Ref(), Role: n.Role.Plain(), URL: clip(n.URL, maxFoundText), Name: clip(n.Name, maxQuoted),
		Locator: locator, Alternatives: tree.Alternatives(n.ID, locator),
	}
}

// Options says how [Actor.ActOn] treats its target.
type Options struct {
	// Timeout is that of [Patience]. With 0 there is one try.
	Timeout time.Duration
	// Harmless is for a gesture that does not work the element, such as a hover. The
	// element may then be disabled, and its critical words do not count.
	Harmless bool
	// Unaimed is for a gesture that needs no pointer. Its spot has only an ID.
	Unaimed bool
	// Fallback is that of the action, if it has the parameter. A gesture that is Unaimed has only the tree.
	Fallback
}

// Act makes a gesture that has no target, and reports what it changed. It works on a
// screen that cannot be seen, since the gesture may be the way out. Its errors have their class.
func (a *Actor) Act(ctx context.Context, gesture func(context.Context) error) (Result, error) {
	ctx, cancel := inTime(ctx)
	defer cancel()
	glance, stop := keepBack(ctx, stepTime)
	defer stop()
	glance, stop = context.WithTimeout(glance, a.glance)
	defer stop()
	before, err := a.screen.Look(glance)
	if err != nil {
		before = nil
	}
	if err := gesture(ctx); err != nil {
		return Result{}, Classify(err)
	}
	result, _ := a.conclude(ctx, before, nil)
	return result, nil
}

// ActOn is like [Actor.Act], for a gesture on an element. It waits until the element is
// there, enabled and in reach, and has the owner asked if it is critical. The gesture
// is tried again after a refusal that may pass.
func (a *Actor) ActOn(ctx context.Context, t Target, o Options, gesture func(context.Context, uitree.Spot) error) (Result, error) {
	if err := t.check("target"); err != nil {
		return Result{}, err
	}
	var e *eye
	if !o.Unaimed {
		var err error
		if e, err = a.eye(o.Fallback, toAct, &t); err != nil {
			return Result{}, err
		}
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var n *uitree.Node
	before, err := a.persist(ctx, seekToAct(o.Timeout, &t).with(e), func(tree *uitree.Tree) (err error) {
		if n, err = a.locate(ctx, tree, t); err != nil {
			return err
		}
		spot, err := a.approach(ctx, tree, t, n, o)
		if err != nil {
			return err
		}
		return gesture(ctx, spot)
	})
	if err != nil {
		return Result{}, Classify(err)
	}
	result, _ := a.conclude(ctx, before, n)
	result.Element.foundBy(&t)
	e.afterGesture(ctx, &result, n, false)
	return result, nil
}

// approach does all that comes between finding an element and a gesture on it.
func (a *Actor) approach(ctx context.Context, tree *uitree.Tree, t Target, n *uitree.Node, o Options) (spot uitree.Spot, err error) {
	if !o.Harmless {
		if err := enabled(tree, n); err != nil {
			return spot, err
		}
	}
	if o.Unaimed {
		spot.ID = n.ID
	} else if spot, err = a.aim(ctx, t, n); err != nil {
		return spot, err
	}
	if o.Harmless {
		return spot, nil
	}
	if err := enabled(tree, tree.Node(spot.ID)); err != nil {
		return spot, err
	}
	var stake *uitree.Node
	if o.Unaimed {
		stake = a.words.onClick(tree, n)
	} else {
		stake = a.stakeAt(ctx, tree, n, spot)
	}
	if drawn := t.gaze.stake(ctx, tree, n, spot); stake != nil || drawn != "" {
		return spot, t.gaze.require(ctx, drawn, tree, cmp.Or(stake, n))
	}
	return spot, nil
}

// conclude reports on a gesture that was made, and so cannot fail. The tree is nil if
// the screen could not be seen afterwards. n may be nil.
func (a *Actor) conclude(ctx context.Context, before *uitree.Tree, n *uitree.Node) (Result, *uitree.Tree) {
	result := Result{Notes: []string{}, Perception: byTree}
	if versatile, ok := a.screen.(Versatile); ok {
		result.Method = versatile.Method()
	}
	subject := make(chan *Subject, 1)
	go func() { subject <- SubjectOf(before, n) }() // while the screen settles
	settling, cancel := keepBack(ctx, stepTime)
	notes, pending, err := a.screen.Settle(settling)
	cancel()
	result.Element = <-subject
	result.Notes, result.Pending = append(result.Notes, notes...), pending
	if err != nil {
		result.unseen("its effects could not be waited for", err)
	}
	after, err := a.screen.Look(ctx)
	if err != nil {
		result.unseen("the screen could not be seen afterwards", err)
		result.Changes = unknownChanges
		return result, nil
	}
	result.URL, result.Title = place(after)
	diff := uitree.Diff(before, after, maxChanges)
	result.Changed, result.Changes = diff.Text != "", diff.Text
	result.Cut = diff.Truncated
	if !result.Changed {
		result.Changes = "nothing changed"
	}
	return result, after
}

func (r *Result) unseen(what string, err error) {
	r.Notes, r.Truncated = append(r.Notes, "the action was carried out, but "+what+": "+err.Error()), true
}

func place(tree *uitree.Tree) (url, title string) {
	if root := tree.Root(); root != nil {
		return root.URL, root.Name
	}
	return "", ""
}
