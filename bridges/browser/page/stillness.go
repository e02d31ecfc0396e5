package page

import (
	"context"

	"agentkit/bridges/browser/cdp"
)

// smallPage is the number of nodes under which a walk takes less than asking whether one is needed.
const smallPage = 50

// effort is how much a process has computed, by the browser's own counters. The zero value is not known.
//
// The counters are read out of turn, even in the middle of a script. Only the order
// of the replies says when they were.
type effort struct {
	known                      bool
	styles, layouts, listeners float64
}

// refresh asks a document's helper what has changed since last, which may be nil.
//
// A page cannot look different unless its DOM, a field or a scroll position has
// changed, which the helper can tell, or its style or layout was computed again,
// which only the counters can. Where none has, there is no walk at all.
func (in *shown) refresh(ctx context.Context, last *shown, request lookRequest) (answer lookAnswer, err error) {
	in.request = request
	if last != nil {
		request.Version = last.answer.Version
	}
	if last != nil && last.answer.Size < smallPage {
		err = in.ask(ctx, &answer, "look", request)
		return in.keep(answer), err
	}
	if !in.stirred.Swap(false) && last != nil && last.effort.known && last.request == in.request {
		if still, err := in.isStill(ctx, last); err != nil || still {
			in.effort, in.answer = last.effort, last.answer
			return in.answer, err
		}
	}
	counters, look := in.count(), in.start("look", request)
	if err := in.finish(ctx, look, &answer); err != nil {
		return answer, err
	}
	// Counters from after the look could hide a change that it missed.
	if found := in.effortOf(ctx, counters); found.known && counters.Before(look) {
		in.effort = found
	}
	return in.keep(answer), nil
}

// keep notes what of an answer a later look may stand on.
func (in *shown) keep(answer lookAnswer) lookAnswer {
	in.answer = answer
	in.answer.Nodes, in.answer.Freed = nil, nil
	return answer
}

func (d *document) isStill(ctx context.Context, last *shown) (still bool, err error) {
	check, counters := d.start("isStill", last.answer.Version), d.count()
	if err := d.finish(ctx, check, &still); err != nil || !still {
		return false, err
	}
	found := d.effortOf(ctx, counters)
	if found == last.effort && counters.Before(check) { // before the helper had brought style up to date
		found = d.effortOf(ctx, d.count())
	}
	return found == last.effort, nil
}

func (d *document) count() *cdp.Call { return d.session.Start("Performance.getMetrics", nil) }

func (d *document) effortOf(ctx context.Context, counters *cdp.Call) (e effort) {
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	if d.page.wait(ctx, counters, &reply) != nil {
		return effort{}
	}
	for _, metric := range reply.Metrics {
		switch metric.Name {
		case "RecalcStyleCount":
			e.known, e.styles = true, metric.Value
		case "LayoutCount":
			e.layouts = metric.Value
		case "JSEventListeners":
			e.listeners = metric.Value
		}
	}
	return e
}
