package screen

import (
	"context"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// maxReadText bounds each text of the element that read gives, and maxFoundText those of find.
	maxReadText  = 256 << 10
	maxFoundText = 4 << 10
	// maxFound bounds all the texts of one find together.
	maxFound = 1 << 20
)

type snapshotParams struct {
	Target   *Target `json:"target" doc:"Describe only this element and what is in it"`
	MaxBytes int     `json:"max_bytes" default:"8192" min:"256" max:"1048576" doc:"The most text to return"`
}

type snapshotResult struct {
	Text       string `json:"text"`
	Truncated  bool   `json:"truncated" doc:"Set if something was left out; the text says what"`
	URL        string `json:"url"`
	Title      string `json:"title"`
	Perception string `json:"perception" doc:"How the screen was seen"`
}

func (a *Actor) snapshot(ctx context.Context, p snapshotParams) (snapshotResult, error) {
	tree, n, err := a.Resolve(ctx, p.Target)
	if err != nil {
		return snapshotResult{}, err
	}
	var root uitree.ID
	if p.Target != nil {
		root = n.ID
	}
	shot := tree.Snapshot(root, p.MaxBytes)
	url, title := place(tree)
	return snapshotResult{Text: shot.Text, Truncated: shot.Truncated || unreadIn(tree, n) != nil, URL: url, Title: title, Perception: perceivedBy}, nil
}

type findParams struct {
	Target Target `json:"target" required:"true" doc:"What to look for"`
	Limit  int    `json:"limit" default:"50" min:"1" max:"1000" doc:"The most elements to return"`
	Offset int    `json:"offset" min:"0" doc:"How many to skip"`
}

type findResult struct {
	Elements   []element `json:"elements"`
	Count      int       `json:"count" doc:"How many fit in all"`
	Truncated  bool      `json:"truncated" doc:"Set if more elements follow, a text was cut, or none was found where not all could be read"`
	Perception string    `json:"perception" doc:"How the screen was seen"`
}

func (a *Actor) find(ctx context.Context, p findParams) (findResult, error) {
	if err := p.Target.check("target"); err != nil {
		return findResult{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var found []*uitree.Node
	tree, err := a.persist(ctx, seek(defaultTimeout, &p.Target), func(tree *uitree.Tree) (err error) {
		found, err = a.matches(ctx, tree, p.Target)
		return err
	})
	if err != nil {
		return findResult{}, Classify(err)
	}
	result, size := findResult{Elements: []element{}, Count: len(found), Perception: perceivedBy}, 0
	result.Truncated = len(found) == 0 && mayHide(tree, p.Target) != nil
	for _, n := range found[min(p.Offset, len(found)):] {
		if len(result.Elements) == p.Limit || size > maxFound || ctx.Err() != nil {
			result.Truncated = true
			break
		}
		e, cut := elementOf(tree, n, maxFoundText)
		size += len(e.Name) + len(e.Text) + len(e.Value) + len(e.URL)
		result.Elements, result.Truncated = append(result.Elements, e), result.Truncated || cut
	}
	if len(result.Elements) == 1 {
		only := &result.Elements[0]
		only.Alternatives = tree.Alternatives(found[p.Offset].ID, only.Locator)
	}
	return result, nil
}

type readParams struct {
	Target *Target `json:"target" doc:"What to read (default: the whole screen)"`
	Patience
}

type readResult struct {
	element
	Recovered  bool   `json:"recovered,omitempty" doc:"Set if the target's alternatives found it"`
	Truncated  bool   `json:"truncated" doc:"Set if a text was cut"`
	Perception string `json:"perception" doc:"How the screen was seen"`
}

func (a *Actor) read(ctx context.Context, p readParams) (readResult, error) {
	tree, n, err := a.resolve(ctx, p.Target, p.Patience)
	if err != nil {
		return readResult{}, err
	}
	e, cut := elementOf(tree, n, maxReadText)
	e.Alternatives = tree.Alternatives(n.ID, e.Locator)
	return readResult{element: e, Recovered: p.Target.recovered(), Truncated: cut || unreadIn(tree, n) != nil, Perception: perceivedBy}, nil
}

type waitParams struct {
	Target  Target        `json:"target" required:"true" doc:"A ref or a locator, which may fit several elements"`
	Gone    bool          `json:"gone" doc:"Wait until nothing fits"`
	Timeout time.Duration `json:"timeout" default:"10s" doc:"How long to wait"`
}

type waitResult struct {
	Count      int      `json:"count" doc:"How many elements fit"`
	Element    *Subject `json:"element,omitempty" doc:"The first of them"`
	Perception string   `json:"perception" doc:"How the screen was seen"`
}

func (a *Actor) wait(ctx context.Context, p waitParams) (waitResult, error) {
	if err := p.Target.check("target"); err != nil {
		return waitResult{}, err
	} else if p.Target.isPoint() {
		return waitResult{}, malformed("target: there is always something at a point; wait for a ref or a locator")
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	// A screen that cannot be seen may come back, and does not show that anything is gone.
	s := seek(p.Timeout, &p.Target)
	s.again = func(err error) bool { return passing(err) || causeOf(err) == uitree.Unavailable }
	var found []*uitree.Node
	tree, err := a.persist(ctx, s, func(tree *uitree.Tree) (err error) {
		switch found, err = a.matches(ctx, tree, p.Target); {
		case err != nil:
			return err
		case p.Gone && len(found) > 0:
			return uitree.Refuse(uitree.Unready, "%s is still there", tree.Describe(found[0].ID))
		case p.Gone:
			return mayHide(tree, p.Target)
		case len(found) > 0:
			return nil
		}
		n, err := a.locate(ctx, tree, p.Target) // for the alternatives, and its account of what is missing
		found = []*uitree.Node{n}
		return err
	})
	if err != nil {
		return waitResult{}, Classify(err)
	}
	result := waitResult{Count: len(found), Perception: perceivedBy}
	if len(found) > 0 {
		result.Element = SubjectOf(tree, found[0])
		result.Element.foundBy(&p.Target)
	}
	return result, nil
}
