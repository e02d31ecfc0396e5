package llm

import (
	"cmp"
	"context"
	"strings"
)

// chain is a model and its fallbacks. Every request starts again at the first.
type chain []*endpoint

func (c chain) Complete(ctx context.Context, r Request, onText func(string)) (Reply, error) {
	var (
		spoken   bool
		deliver  func(string)
		chief    *Error
		messages []string
	)
	if onText != nil {
		deliver = func(text string) {
			spoken = true
			onText(text)
		}
	}
	for _, e := range c {
		r.Temperature = cmp.Or(r.Temperature, e.temperature)
		reply, err := e.complete(ctx, r, deliver, &spoken)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return Reply{}, ctx.Err()
		}
		if chief == nil || !mendable(chief.Cause) && mendable(err.Cause) {
			chief = err
		}
		messages = append(messages, e.name()+": "+err.Message)
		if spoken {
			break
		}
	}
	return Reply{}, &Error{Cause: chief.Cause, Status: chief.Status, Message: strings.Join(messages, "; then ")}
}

// mendable reports whether the caller can get an answer by asking for less.
func mendable(c Cause) bool { return c == TooLong || c == NoTools || c == NoImages }
