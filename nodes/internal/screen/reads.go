package screen

import (
	"cmp"
	"context"
	"strings"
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
	Fallback
}

type snapshotResult struct {
	Text       string `json:"text"`
	Truncated  bool   `json:"truncated" doc:"Set if something was left out; the text says what"`
	URL        string `json:"url"`
	Title      string `json:"title"`
	Perception string `json:"perception" doc:"Which tier served: tree, ocr or vision"`
}

func (a *Actor) snapshot(ctx context.Context, p snapshotParams) (snapshotResult, error) {
	e, err := a.eye(p.Fallback, toList)
	if err != nil {
		return snapshotResult{}, err
	}
	tree, n, err := a.Resolve(ctx, p.Target)
	var root uitree.ID
	if p.Target == nil {
		n = nil
	} else if err == nil {
		root = n.ID
	}
	var drawn string
	if e.chain.has(byOCR) && (err == nil || p.Target == nil && unreadable(err)) {
		drawn, err = e.supplement(ctx, tree, n, err, p.MaxBytes/2)
	}
	if err != nil {
		return snapshotResult{}, err
	}
	result := snapshotResult{Perception: byTree}
	result.URL, result.Title = place(tree)
	if drawn == "" {
		shot := tree.Snapshot(root, p.MaxBytes)
		result.Text, result.Truncated = shot.Text, shot.Truncated || firstIn(tree, cmp.Or(n, tree.Root()), lacking) != nil
		return result, nil
	}
	// OCR misses text, so what it adds is never all.
	result.Text = strings.TrimLeft(strings.TrimRight(tree.Snapshot(root, p.MaxBytes-len(drawn)-1).Text, "\n")+"\n"+drawn, "\n")
	result.Truncated, result.Perception = true, byOCR
	return result, nil
}

type findParams struct {
	Target Target `json:"target" required:"true" doc:"What to look for"`
	Limit  int    `json:"limit" default:"50" min:"1" max:"1000" doc:"The most elements to return"`
	Offset int    `json:"offset" min:"0" doc:"How many to skip"`
	Fallback
}

type findResult struct {
	Elements   []element `json:"elements"`
	Count      int       `json:"count" doc:"How many fit in all"`
	Truncated  bool      `json:"truncated" doc:"Set if more elements follow, a text was cut, or more may be where not all could be read"`
	Perception string    `json:"perception" doc:"Which tier served: tree, ocr or vision"`
}

func (a *Actor) find(ctx context.Context, p findParams) (findResult, error) {
	if err := p.Target.check("target"); err != nil {
		return findResult{}, err
	}
	e, err := a.eye(p.Fallback, toList, &p.Target)
	if err != nil {
		return findResult{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var found []*uitree.Node
	tree, err := a.persist(ctx, seek(defaultTimeout, &p.Target).with(e), func(tree *uitree.Tree) (err error) {
		if found, err = a.matches(ctx, tree, p.Target); err != nil && p.Target.gaze.inPicture() {
			return final{err}
		}
		return err
	})
	if err != nil {
		return findResult{}, Classify(err)
	}
	result, size := findResult{Elements: []element{}, Count: len(found), Perception: p.Target.gaze.perception()}, 0
	if g := p.Target.gaze; g.inPicture() {
		for _, s := range g.found[min(p.Offset, len(found)):min(p.Offset+p.Limit, len(found))] {
			result.Elements = append(result.Elements, s.element())
		}
		// That a picture shows nothing is no proof, and a model is not asked how many it sees.
		result.Truncated = len(found) == 0 || g.partial || result.Perception == byVision || p.Offset+p.Limit < len(found)
		return result, nil
	}
	result.Truncated = mayBeMore(tree, p.Target, found)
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
	Fallback
}

type readResult struct {
	element
	Recovered  bool   `json:"recovered,omitempty" doc:"Set if the target's alternatives found it"`
	Truncated  bool   `json:"truncated" doc:"Set if a text was cut"`
	Perception string `json:"perception" doc:"Which tier served: tree, ocr or vision"`
}

func (a *Actor) read(ctx context.Context, p readParams) (readResult, error) {
	e, err := a.eye(p.Fallback, toRead, p.Target)
	if err != nil {
		return readResult{}, err
	}
	tree, n, err := a.resolve(ctx, p.Target, p.Patience, e)
	if err != nil {
		return readResult{}, err
	}
	if p.Target != nil && p.Target.gaze.sighting() != nil {
		// A model may have made up what it reads.
		s := p.Target.gaze.sighting()
		return readResult{element: s.element(), Truncated: s.tier == byVision, Perception: s.tier}, nil
	}
	result := readResult{Recovered: p.Target.recovered(), Perception: byTree}
	result.element, result.Truncated = elementOf(tree, n, maxReadText)
	result.Truncated = result.Truncated || firstIn(tree, n, lacking) != nil
	result.Alternatives = tree.Alternatives(n.ID, result.Locator)
	if !e.chain.has(byOCR) || !isSurface(n) && blindSpotIn(tree, n) == nil {
		return result, nil
	}
	drawn, err := e.survey(ctx, n)
	if err != nil {
		return readResult{}, Classify(uitree.Refuse(uitree.Unready, "OCR cannot read what is drawn in %s: %v", tree.Describe(n.ID), err))
	}
	for _, s := range drawn {
		result.Text = strings.TrimLeft(result.Text+"\n"+s.text, "\n")
	}
	result.Truncated, result.Perception = true, byOCR
	return result, nil
}

type waitParams struct {
	Target  Target        `json:"target" required:"true" doc:"A ref or a locator, which may fit several elements"`
	Gone    bool          `json:"gone" doc:"Wait until nothing fits"`
	Timeout time.Duration `json:"timeout" default:"10s" doc:"How long to wait"`
	Fallback
}

type waitResult struct {
	Count      int      `json:"count" doc:"How many elements fit"`
	Element    *Subject `json:"element,omitempty" doc:"The first of them"`
	Truncated  bool     `json:"truncated,omitempty" doc:"Set if only a picture says that it is gone, which is no proof"`
	Perception string   `json:"perception" doc:"Which tier served: tree, ocr or vision"`
}

func (a *Actor) wait(ctx context.Context, p waitParams) (waitResult, error) {
	if err := p.Target.check("target"); err != nil {
		return waitResult{}, err
	} else if p.Target.isPoint() {
		return waitResult{}, malformed("target: there is always something at a point; wait for a ref or a locator")
	}
	why := toAwait
	if p.Gone {
		why = toMiss
	}
	e, err := a.eye(p.Fallback, why, &p.Target)
	if err != nil {
		return waitResult{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	// A screen that cannot be seen may come back, and does not show that anything is gone.
	s := seek(p.Timeout, &p.Target).with(e)
	s.again = func(err error) bool { return passing(err) || causeOf(err) == uitree.Unavailable }
	var found []*uitree.Node
	tree, err := a.persist(ctx, s, func(tree *uitree.Tree) (err error) {
		if !p.Gone {
			found, err = a.present(ctx, tree, p.Target)
			return err
		}
		switch found, err = a.matches(ctx, tree, p.Target); {
		case err != nil:
			return err
		case len(found) == 0:
			return mayHide(tree, p.Target, lacking)
		case p.Target.gaze.sighting() != nil:
			return uitree.Refuse(uitree.Unready, "%s is still there, by %s", p.Target.gaze.sighting(), p.Target.gaze.perception())
		}
		return uitree.Refuse(uitree.Unready, "%s is still there", tree.Describe(found[0].ID))
	})
	if err != nil {
		return waitResult{}, Classify(err)
	}
	g := p.Target.gaze
	result := waitResult{Count: len(found), Perception: g.perception(), Truncated: p.Gone && g.inPicture()}
	if s := g.sighting(); s != nil {
		result.Element = s.subject()
	} else if len(found) > 0 {
		result.Element = SubjectOf(tree, found[0])
		result.Element.foundBy(&p.Target)
	}
	return result, nil
}
