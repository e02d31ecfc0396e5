package page

import (
	"context"
	"fmt"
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
	in.stirred.Store(false)
	// These three cannot be sent together: the counters are read out of turn, and
	// must be read after the first and before the last.
	var still bool
	if err := in.ask(ctx, &still, "isStill", request.Version); err != nil {
		return lookAnswer{}, err
	}
	in.work = in.workDone(ctx)
	if still && last != nil && last.request == in.request && in.work != "" && in.work == last.work {
		in.answer = last.answer
		return in.answer, nil
	}
	var answer lookAnswer
	err := in.ask(ctx, &answer, "look", request)
	in.answer = answer
	in.answer.Nodes, in.answer.Freed = nil, nil
	return answer, err
}

// workDone returns a text that differs after any change of style, layout or
// listeners, or "" if the browser does not say.
func (d *document) workDone(ctx context.Context) (work string) {
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	if d.page.call(ctx, d.session, "Performance.getMetrics", nil, &reply) != nil {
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
