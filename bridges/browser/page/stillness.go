package page

import (
	"context"
	"fmt"

	"agentkit/bridges/browser/cdp"
)

// refresh asks a document's helper what has changed since last, which may be nil.
//
// A page cannot look different unless its DOM, a field or a scroll position has
// changed, which the helper can tell, or its style or layout was computed again,
// which only the browser's counters can. Where none has, there is no walk at all.
func (in *shown) refresh(ctx context.Context, last *shown, request lookRequest) (lookAnswer, error) {
	in.request = request
	if last != nil {
		request.Version = last.answer.Version
	}
	stirred := in.stirred.Swap(false)
	check, counters := in.start("isStill", request.Version), in.session.Start("Performance.getMetrics", nil)
	var look *cdp.Call
	if stirred || last == nil || last.request != in.request {
		look = in.start("look", request)
	}
	var still bool
	if err := in.finish(ctx, check, &still); err != nil {
		return lookAnswer{}, err
	}
	in.work = in.page.workDone(ctx, counters)
	if look == nil && still && in.work != "" && in.work == last.work {
		in.answer = last.answer
		return in.answer, nil
	}
	if look == nil {
		look = in.start("look", request)
	}
	var answer lookAnswer
	err := in.finish(ctx, look, &answer)
	in.answer = answer
	in.answer.Nodes, in.answer.Freed = nil, nil
	return answer, err
}

// workDone returns a text that differs after any change of style, layout or
// listeners, or "" if the browser does not say.
func (p *Page) workDone(ctx context.Context, counters *cdp.Call) (work string) {
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	if p.wait(ctx, counters, &reply) != nil {
		return ""
	}
	for _, metric := range reply.Metrics {
		switch metric.Name {
		case "RecalcStyleCount", "LayoutCount", "JSEventListeners":
			work += fmt.Sprint(metric.Value, " ")
		}
	}
	return work
}
