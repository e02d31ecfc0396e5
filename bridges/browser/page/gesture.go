package page

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// landing is the helper's word on a press of the pointer. One that missed was kept from the page.
type landing struct {
	Landed bool
	Cover  *cover
	// Parted says that the element was no longer under the pointer at the release,
	// and Slipped that this was because it had moved.
	Parted, Slipped bool
}

// outlook is the helper's word on a guard that it has put up.
type outlook struct {
	// Tells is false for a frame that runs no scripts, and so cannot guard.
	Tells bool
	// Blurs says that a press will take the keyboard from another element.
	Blurs bool
}

// armed is a guard for the pointer that Aim has put up, on a page with one frame.
type armed struct {
	id   uitree.ID
	when time.Time
	outlook
}

// guarded is a gesture that only one element may get.
type guarded struct {
	*Page
	sight *sight
	in    *shown
	local int
	outlook
}

// guard has every frame keep a kind of input from all but one element, until release.
func (p *Page) guard(ctx context.Context, input string, id uitree.ID) (*guarded, error) {
	if p.openDialog() != nil {
		return nil, refusal(errDialog, id)
	}
	g := &guarded{Page: p, sight: p.view.latest()}
	var err error
	if g.in, g.local, err = g.sight.find(id); err != nil {
		return nil, refusal(err, id)
	}
	for len(p.landings) > 0 {
		<-p.landings
	}
	if input == "pointer" && p.armed.id == id && time.Since(p.armed.when) < time.Second {
		g.outlook, p.armed = p.armed.outlook, armed{}
		return g, refusal(context.Cause(ctx), id)
	}
	others := map[*shown]*cdp.Call{}
	for _, other := range g.sight.shown {
		if other != g.in {
			others[other] = other.start("arm", input, 0)
		}
	}
	if err := g.in.finish(ctx, p.touch(g.in.document, input, g.local), &g.outlook); err != nil {
		g.release()
		return nil, refusal(err, id)
	}
	const patience = 200 * time.Millisecond // a frame that is stuck takes no input either
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for other, call := range others {
		_ = other.finish(brief, call, nil)
	}
	if ctx.Err() != nil {
		g.release()
		return nil, refusal(context.Cause(ctx), id)
	}
	return g, nil
}

// release returns the calls that lift the guard. Each is answered after that frame's word on a landing.
func (g *guarded) release() (calls []*cdp.Call) {
	for _, each := range g.sight.shown {
		calls = append(calls, each.start("arm", "", 0))
	}
	return calls
}

// landed says whether a press reached its element. It does not wait for the frames
// when it can help it, since the browser holds calls back while a click navigates.
func (g *guarded) landed(ctx context.Context, id uitree.ID, released []*cdp.Call) error {
	if !g.Tells {
		return nil
	}
	ctx, done := g.untilDialog(ctx)
	defer done()
	for i := 0; len(g.landings) == 0; i++ {
		if i == len(released) {
			return errors.New("the page did not report the click, which may have gone to a frame that is still loading")
		}
		select {
		case word := <-g.landings:
			return g.judge(id, word)
		case <-released[i].Done():
		case <-ctx.Done():
			return made(context.Cause(ctx))
		}
	}
	return g.judge(id, <-g.landings)
}

func (g *guarded) judge(id uitree.ID, word landing) error {
	switch {
	case !word.Landed:
		return g.sight.covered(id, g.in, word.Cover)
	case word.Slipped:
		return fmt.Errorf("%s was pressed, but moved away before the release, so it was probably not clicked", g.sight.tree.Describe(id))
	case word.Parted:
		g.notes = append(g.notes, g.sight.tree.Describe(id)+" was gone or covered once it was pressed, so it got no release")
	}
	return nil
}

// change makes a gesture that is one call of the helper.
func (p *Page) change(ctx context.Context, id uitree.ID, gesture func(in *shown, local int) error) error {
	if p.openDialog() != nil {
		return refusal(errDialog, id)
	}
	in, local, err := p.view.latest().find(id)
	if err == nil {
		err = in.finish(ctx, p.touch(in.document, "", 0), nil)
	}
	if err != nil {
		return refusal(err, id)
	}
	if err = gesture(in, local); errors.Is(err, errStale) {
		return refusal(err, id)
	}
	return made(err)
}

// send queues input together, since a move alone waits for the next frame.
func (p *Page) send(ctx context.Context, method string, events ...cdp.Params) error {
	calls := make([]*cdp.Call, len(events))
	for i, event := range events {
		calls[i] = p.session.Start(method, event)
	}
	for _, call := range calls {
		if err := p.wait(ctx, call, nil); err != nil {
			return err
		}
	}
	return nil
}
