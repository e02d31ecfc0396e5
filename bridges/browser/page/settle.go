package page

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentkit/bridges/browser/cdp"
)

const (
	// settlePatience bounds a chain of requests, timers and animations, from the
	// gesture or the latest new document.
	settlePatience = 5 * time.Second
	// changingRounds is how often a page is asked again that keeps changing, as one with a clock may for ever.
	changingRounds = 3
)

// touch tells the helper in a document that a gesture begins, and returns its reply.
// With a kind of input, the helper lets only the element local have that.
func (p *Page) touch(d *document, input string, local int) *cdp.Call {
	p.involve(d)
	return d.start("begin", p.gesture, input, local)
}

func (p *Page) involve(d *document) {
	p.traffic.begin()
	if p.armed = (armed{}); !slices.Contains(p.touched, d) {
		p.touched = append(p.touched, d)
	}
}

// Settle waits for the loads, requests, short timers and animations that the
// gestures since the last Settle began, and for the page to take in their outcome.
// It says what it gave up waiting for.
func (p *Page) Settle(ctx context.Context) (notes []string, pending string, err error) {
	defer func() {
		p.traffic.end()
		notes, p.notes, p.touched, p.armed = p.notes, nil, nil, armed{}
		p.gesture++
	}()
	ctx, done := p.untilDialog(ctx)
	defer done()
	ctx, cancel := context.WithTimeout(ctx, pagePatience+settlePatience)
	defer cancel()
	began := time.Now()
	cutoff := func(committed time.Time) time.Time {
		return began.Add(max(committed.Sub(began), 0) + settlePatience)
	}
	for changing, state := 0, p.traffic.quiet(ctx, cutoff); ; {
		busy := state.pending
		if ctx.Err() == nil && !state.loading {
			busy, err = p.busy(ctx)
		}
		after := p.traffic.quiet(ctx, cutoff)
		switch {
		case p.openDialog() != nil:
			return nil, "", nil
		case errors.Is(err, cdp.ErrGone):
			return nil, "", err
		case ctx.Err() != nil || after.loading:
			return nil, firstOf(after.pending, busy, "the page to answer"), nil
		case busy == "changing":
			if changing++; changing >= changingRounds {
				busy = ""
			}
		}
		if busy == "" && after.events == state.events && !errors.Is(err, errReplaced) {
			return nil, after.pending, nil
		}
		if time.Now().After(cutoff(after.committed)) {
			return nil, firstOf(after.pending, busy, "the page's requests to end"), nil
		}
		state = after
	}
}

func firstOf(texts ...string) string {
	return texts[slices.IndexFunc(texts, func(text string) bool { return text != "" && text != "changing" })]
}

// busy lifts the guard, lets the page catch up, and returns what the main frame or a touched one is still doing.
func (p *Page) busy(ctx context.Context) (string, error) {
	top, err := p.top(ctx)
	if err == nil {
		err = top.prepare(ctx)
	}
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(slices.Clone(p.touched), func(d *document) bool { return d.frameID == top.frameID })
	var calls []*cdp.Call
	for _, d := range others {
		calls = append(calls, d.start("busy"))
	}
	var busy string
	if err := top.ask(ctx, &busy, "busy"); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	for i, d := range others {
		var inner string
		// A frame that is gone or stuck has nothing to wait for.
		if d.finish(ctx, calls[i], &inner) == nil && inner != "" && (busy == "" || busy == "changing") {
			busy = inner
		}
	}
	return busy, nil
}
