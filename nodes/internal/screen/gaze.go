package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
)

// gaze is the search for one target by the tiers after the tree. The copies of the
// target share it. A nil gaze leaves all to the tree.
type gaze struct {
	eye     *eye
	locator uitree.Locator

	// found is what the current look sighted, and pictured is set if it went by a picture at all.
	found    []*sighting
	pictured bool
	// partial is set if OCR is unsure of further matches.
	partial bool
	// known is set once the tree has had the target.
	known bool
	// held waits for a look that shows it still in place, and recalled is from before an approval.
	held, recalled *sighting
	rechecks       int
	// answer is the model's.
	answer *finding
}

// finding is what one tier made of a picture.
type finding struct {
	sure, weak []*sighting
	// cause is 0 if sure has the target. NotFound lets the next tier try, as does blind.
	cause   uitree.Cause
	blind   bool
	account string
}

func missing(format string, args ...any) finding {
	return finding{cause: uitree.NotFound, account: fmt.Sprintf(format, args...)}
}

func doubtful(format string, args ...any) finding {
	return finding{cause: uitree.Unready, account: fmt.Sprintf(format, args...)}
}

func unable(format string, args ...any) finding {
	return finding{cause: uitree.Unready, blind: true, account: fmt.Sprintf(format, args...)}
}

// words returns what the locator says that the target reads as.
func (g *gaze) words() string {
	return cmp.Or(g.locator.Text, g.locator.Name, g.locator.Contains, g.locator.Regex)
}

// drawable reports whether a picture could show all that the locator asks for, but for its role.
func (g *gaze) drawable() bool {
	return g != nil && g.words() != "" && g.locator.ID == "" && g.locator.CSS == "" && g.locator.Has == ""
}

// skipsTree reports whether the tree is not to be asked for the target.
func (g *gaze) skipsTree() bool {
	return g.drawable() && (!g.eye.chain.has(byTree) || g.eye.unread != nil)
}

// sighting returns the first thing that a later tier found, or nil.
func (g *gaze) sighting() *sighting {
	if g == nil || len(g.found) == 0 {
		return nil
	}
	return g.found[0]
}

// inPicture reports whether a picture had the last word on the target.
func (g *gaze) inPicture() bool { return g != nil && (g.pictured || len(g.found) > 0) }

// perception names the tier that served.
func (g *gaze) perception() string {
	if s := g.sighting(); s != nil {
		return s.tier
	} else if g.inPicture() {
		return g.eye.chain[len(g.eye.chain)-1]
	}
	return byTree
}

// all goes on from what the tree's tier made of the target. For each sighting it returns the element that shows it.
func (g *gaze) all(ctx context.Context, tree *uitree.Tree, found []*uitree.Node, miss error) ([]*uitree.Node, error) {
	if g == nil {
		return found, miss
	}
	g.found, g.pictured, g.known = nil, false, g.known || miss == nil && !g.skipsTree()
	switch {
	case !g.eye.chain.has(byTree) && g.skipsTree():
	case g.eye.unread != nil:
		miss = g.eye.unread
	case causeOf(miss) != uitree.NotFound || g.locator == uitree.Locator{} || g.known && g.eye.purpose == toMiss:
		return found, miss
	}
	scopes, err := g.scopes(ctx, tree, miss)
	if err != nil {
		return nil, err
	}
	if g.found, err = g.seek(ctx, scopes, miss); err != nil {
		return nil, err
	}
	hosts := make([]*uitree.Node, len(g.found))
	for i, s := range g.found {
		hosts[i] = cmp.Or(tree.Node(s.host), new(uitree.Node))
	}
	return hosts, nil
}

// one is all for a target that must fit once.
func (g *gaze) one(ctx context.Context, tree *uitree.Tree, n *uitree.Node, miss error) (*uitree.Node, error) {
	if g == nil {
		return n, miss
	}
	hosts, err := g.all(ctx, tree, []*uitree.Node{n}, miss)
	switch s := g.sighting(); {
	case err != nil:
		return nil, err
	case len(hosts) > 1:
		return nil, uitree.Refuse(uitree.Ambiguous, "OCR reads %s in %d places: %s; add within or nth", quote(g.words()), len(hosts), listSightings(g.found))
	case s == nil || g.eye.purpose != toAct:
	case !s.steady:
		g.held = s
		return nil, errLookAgain
	case s.cover != "":
		return nil, uitree.Refuse(uitree.Obscured, "%s is covered by %s", s, s.cover)
	case hosts[0].ID == 0:
		return nil, uitree.Refuse(uitree.Unready, "cannot tell what would take a click on %s", s)
	}
	return hosts[0], nil
}

// scopes returns the elements to look in, or none for the whole screen. It refuses a
// target that only the tree can settle.
func (g *gaze) scopes(ctx context.Context, tree *uitree.Tree, miss error) ([]*uitree.Node, error) {
	query := g.eye.actor.query(ctx)
	if !g.drawable() {
		return nil, fmt.Errorf("%w; a picture is searched only for a name, text, contains or regex, with no id, css or has", miss)
	}
	if !g.skipsTree() {
		// Such a target was turned down by its nth or its alternatives, and is no less the tree's for that.
		anyOne := g.locator
		anyOne.Nth = nil
		if found, _ := tree.Find(anyOne, query); len(found) > 0 {
			return nil, miss
		}
	}
	if g.locator.Within == nil {
		return nil, nil
	}
	scopes, err := tree.Find(*g.locator.Within, query)
	if err == nil && len(scopes) == 0 {
		err = cmp.Or(miss, uitree.Refuse(uitree.NotFound, "there is no %s to look in", g.locator.Within))
	}
	return scopes, refusal(err)
}

// seek tries the tiers whose turn has come, and says what each tried if none has the target.
func (g *gaze) seek(ctx context.Context, scopes []*uitree.Node, miss error) ([]*sighting, error) {
	if s, err := g.recheck(ctx, scopes); s != nil || err != nil {
		return []*sighting{s}, err
	}
	e := g.eye
	var tried []string
	if e.chain.has(byTree) {
		tried = append(tried, byTree+": "+miss.Error())
	}
	last, cause := finding{cause: uitree.NotFound}, uitree.NotFound
	for _, tier := range e.chain {
		if tier == byTree {
			continue
		} else if !e.due(tier) {
			if e.purpose == toMiss {
				cause = uitree.Unready // it is not gone until every tier says so
			}
			break
		}
		weak := last.weak
		if last = g.ask(ctx, tier, scopes, weak); last.cause == 0 {
			return last.sure, nil
		}
		g.pictured, tried = true, append(tried, tier+": "+last.account)
		if cause = last.cause; weak != nil && cause == uitree.NotFound {
			cause = uitree.Unready
		}
		if last.cause != uitree.NotFound && !last.blind && len(last.weak) != 1 {
			break
		}
	}
	switch {
	case e.unread != nil:
		cause = causeOf(e.unread)
	case !g.pictured && miss != nil && cause == uitree.NotFound:
		return nil, miss
	}
	return nil, uitree.Refuse(cause, "no tier found %s. %s", g.locator, strings.Join(tried, ". "))
}

func (g *gaze) ask(ctx context.Context, tier string, scopes []*uitree.Node, weak []*sighting) finding {
	ctx, cancel := keepBack(ctx, stepTime)
	defer cancel()
	f, err := g.eye.picture(ctx)
	switch {
	case err != nil:
		return unable("no picture could be taken: %v", err)
	case tier == byOCR:
		return g.read(ctx, f, scopes)
	case g.answer == nil:
		g.answer = new(g.consult(ctx, f, scopes, weak))
	}
	return *g.answer
}

// recheck returns the sighting of an earlier look, if a new picture shows it as it was.
// Reading and asking take time, in which the screen may have moved on.
func (g *gaze) recheck(ctx context.Context, scopes []*uitree.Node) (*sighting, error) {
	old, recalled := cmp.Or(g.held, g.recalled), g.held == nil
	if g.recalled = nil; old == nil {
		return nil, nil
	}
	f, err := g.eye.picture(ctx)
	if err != nil {
		return nil, refusal(err)
	}
	now := *old
	now.steady = !old.frame.differs(f, old.row())
	if !now.steady && !recalled && old.tier == byOCR {
		// Text on a moving background is steady if two readings put it in the same place.
		if again := g.read(ctx, f, scopes).sure; len(again) == 1 && again[0].coincides(old) {
			now, now.steady = *again[0], true
		}
	} else if recalled || old.tier == byVision {
		now.frame = f // the words around it may be new
	}
	if now.steady && g.eye.actor.place(ctx, f, &now) == nil && now.within(f.tree, scopes) {
		g.held = &now
		return &now, nil
	}
	switch g.held, g.rechecks = nil, g.rechecks+1; {
	case recalled:
	case old.tier == byVision:
		return nil, final{uitree.Refuse(uitree.Stale, "the screen changed around %s while the model was asked, so its answer was not used", old)}
	case g.rechecks >= maxRechecks:
		g.rechecks = 0
		return nil, uitree.Refuse(uitree.Unready, "%s is moving", old)
	}
	return nil, nil
}

// fits reports whether a text holds to a locator's words, by the rules of the tree.
func fits(text string, l uitree.Locator) bool {
	l = uitree.Locator{Name: l.Name, Text: l.Text, Contains: l.Contains, Regex: l.Regex}
	if l == (uitree.Locator{}) {
		return true
	}
	tree, _ := (*uitree.Tree)(nil).Apply(uitree.Update{Root: 1, Nodes: []*uitree.Node{{ID: 1, Role: "window", Children: []uitree.ID{2}}, {ID: 2, Role: "label", Name: text}}})
	found, _ := tree.Find(l, nil) // the locator was checked
	return slices.Contains(found, tree.Node(2))
}
