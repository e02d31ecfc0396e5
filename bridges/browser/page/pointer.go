package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

func mouse(kind string, at uitree.Point, button string, held bool, count int) cdp.Params {
	event := cdp.Params{"type": kind, "x": at.X, "y": at.Y, "button": button, "clickCount": count}
	if held {
		event["buttons"], event["force"] = 1<<slices.Index([]string{"left", "right", "middle"}, button), 0.5
	}
	return event
}

const (
	mouseInput = "Input.dispatchMouseEvent"
	// wordPatience is how long the helper's word on a click is waited for before it is asked for.
	wordPatience = 20 * time.Millisecond
)

// Click presses and releases a mouse button.
func (p *Page) Click(ctx context.Context, at uitree.Spot, how uitree.Tap) error {
	if d := p.openDialog(); d != nil && d.part(at.ID) == "field" {
		return nil
	} else if d != nil && d.part(at.ID) != "" {
		return p.Answer(ctx, d.part(at.ID) == "ok", nil)
	}
	if at == p.crowded {
		return uitree.Refuse(uitree.Ambiguous, "%s is filled by several controls; name one of them", p.view.latest().tree.Describe(at.ID))
	}
	g, err := p.guard(ctx, "pointer", at.ID)
	if err != nil {
		return err
	}
	err = g.tap(ctx, at, cmp.Or(how.Button, "left"), max(how.Count, 1))
	if err == nil && len(g.sight.shown) == 1 {
		select {
		case word := <-p.landings:
			if !word.Landed { // otherwise Settle lifts the guard
				g.release()
			}
			return g.judge(at.ID, word)
		case <-time.After(wordPatience):
		}
	}
	released := g.release()
	// A click that closes its own tab is never acknowledged.
	if err != nil && (len(p.landings) == 0 || !errors.Is(err, cdp.ErrGone)) {
		return made(err)
	}
	return g.landed(ctx, at.ID, released)
}

// tap sends the events of a click. A field that loses the keyboard often shows or
// hides a message, which moves the element, so the release then follows it.
func (g *guarded) tap(ctx context.Context, at uitree.Spot, button string, times int) error {
	events := []cdp.Params{mouse("mouseMoved", at.Point, "none", false, 0)}
	for count := 1; count <= times; count++ {
		if events = append(events, mouse("mousePressed", at.Point, button, true, count)); g.Blurs && count == 1 {
			if err := g.send(ctx, mouseInput, events...); err != nil {
				g.session.Start(mouseInput, mouse("mouseReleased", at.Point, button, false, count))
				return err
			}
			// A press that began a navigation gets no answer, and its release is due all the same.
			brief, cancel := context.WithTimeout(ctx, framePatience)
			var moved bool
			if events = nil; g.in.ask(brief, &moved, "hasMoved") == nil && moved {
				if found, _, err := g.in.points(brief, g.local, false); err == nil && len(found.Points) > 0 {
					at.Point = uitree.Point{X: found.Points[0][0], Y: found.Points[0][1]}
				}
			}
			cancel()
		}
		events = append(events, mouse("mouseReleased", at.Point, button, false, count))
	}
	return g.send(ctx, mouseInput, events...)
}

// Hover moves the pointer onto an element.
func (p *Page) Hover(ctx context.Context, at uitree.Spot) error {
	return p.change(ctx, at.ID, func(*shown, int) error {
		return p.send(ctx, mouseInput, mouse("mouseMoved", at.Point, "none", false, 0))
	})
}

// Drag moves the pointer from one spot to another with the left button held. An
// end that came from Aim is found again, since reaching one may scroll the other away.
func (p *Page) Drag(ctx context.Context, from, to uitree.Spot) (err error) {
	followed := slices.Contains(p.aimed[:], to)
	if slices.Contains(p.aimed[:], from) {
		if from, err = p.Aim(ctx, from.ID); err != nil {
			return err
		}
	}
	g, err := p.guard(ctx, "pointer", from.ID)
	if err != nil {
		return err
	}
	at := from.Point
	err = p.send(ctx, mouseInput, mouse("mouseMoved", at, "none", false, 0), mouse("mousePressed", at, "left", true, 1))
	if err == nil && g.Tells {
		// A press that missed stays guarded, so that its release is kept from the page too.
		if err = g.landed(ctx, from.ID, []*cdp.Call{g.in.start("report")}); err != nil {
			_ = p.send(ctx, mouseInput, mouse("mouseReleased", at, "left", false, 1)) // the miss is the news
			g.release()
			return err
		}
	}
	g.release()
	if err == nil {
		at, err = p.carry(ctx, at, to, followed)
	}
	if err != nil {
		// Letting go where it began drops nothing on the way.
		p.session.Start("Input.cancelDragging", nil)
		p.session.Start(mouseInput, mouse("mouseMoved", from.Point, "left", true, 0))
		p.session.Start(mouseInput, mouse("mouseReleased", from.Point, "left", false, 0))
		if err = made(err); err != nil {
			return errors.New("the drag was broken off: " + err.Error())
		}
		return nil
	}
	return made(p.send(ctx, mouseInput, mouse("mouseReleased", at, "left", false, 1)))
}

// carry moves in steps, a frame each, since pages begin a drag only after some travel.
func (p *Page) carry(ctx context.Context, from uitree.Point, to uitree.Spot, followed bool) (uitree.Point, error) {
	move := func(at uitree.Point) error { return p.send(ctx, mouseInput, mouse("mouseMoved", at, "left", true, 0)) }
	const threshold, steps = 6, 5
	toward := func(a, b float64) float64 { return a + threshold*float64(cmp.Compare(b, a)) }
	if err := move(uitree.Point{X: toward(from.X, to.X), Y: toward(from.Y, to.Y)}); err != nil {
		return from, err
	}
	if followed {
		// What is dragged may lie over it, so there is no hit test.
		now, err := p.aim(ctx, to.ID, false)
		if err != nil {
			return from, refusal(err, to.ID)
		}
		to = now
	}
	for step := 1; step <= steps+1; step++ { // the last is twice, as a drop needs a dragover after the dragenter
		part := float64(min(step, steps)) / steps
		if err := move(uitree.Point{X: from.X + part*(to.X-from.X), Y: from.Y + part*(to.Y-from.Y)}); err != nil {
			return from, err
		}
	}
	return to.Point, nil
}

// Scroll moves the content of an area. A wheel would move whatever lies innermost under the pointer.
func (p *Page) Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error {
	return p.change(ctx, area, func(in *shown, local int) error { return in.ask(ctx, nil, "scrollBy", local, by.X, by.Y) })
}
