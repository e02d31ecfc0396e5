package a2a

import (
	"cmp"
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
)

func (a agent) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	v, t, err := a.deliver(ctx, request)
	if err != nil {
		return nil, err
	}
	blocking := request.Config == nil || !request.Config.ReturnImmediately
	for blocking && !t.State.Ended() {
		if t.State.Waiting() {
			// News of an open task lacks the evidence so far.
			if t, err = v.guest.Task(ctx, t.ID); err == nil && t.State.Waiting() {
				break
			}
		} else {
			t, err = v.guest.Await(ctx, t.ID, t.Revision)
		}
		if err != nil {
			return nil, translate(err)
		}
	}
	return v.task(ctx, t), nil
}

func (a agent) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		v, t, err := a.deliver(ctx, request)
		if err != nil {
			yield(nil, err)
			return
		}
		// The reply to a question opens a stream of its own. An approval comes from elsewhere, so this one goes on.
		v.follow(ctx, t, func(s task.State) bool { return s.Ended() || s == task.InputRequired }, yield)
	}
}

// deliver starts a task or replies to one, and does not wait: so a client that goes cancels nothing.
func (a agent) deliver(ctx context.Context, request *a2a.SendMessageRequest) (view, task.Task, error) {
	config := cmp.Or(request.Config, &a2a.SendMessageConfig{})
	if config.PushConfig != nil {
		return view{}, task.Task{}, noPush()
	}
	v, err := a.view(ctx, config.HistoryLength)
	if err != nil {
		return v, task.Task{}, err
	}
	v.accepted = config.AcceptedOutputModes
	said, err := readMessage(request)
	if err != nil {
		return v, task.Task{}, err
	}
	act := start
	if request.Message.TaskID != "" {
		act = reply
	}
	t, err := act(ctx, v.guest, request.Message, said)
	return v, t, err
}

func start(ctx context.Context, guest client.Guest, m *a2a.Message, said content) (task.Task, error) {
	offer, err := guest.Offer(ctx, "")
	if err != nil {
		return task.Task{}, translate(err)
	}
	request, err := said.request(offer)
	if err != nil {
		return task.Task{}, err
	}
	// A new context is named after its first message, so that a retry is the same request.
	request.Key, request.Context = m.ID, cmp.Or(m.ContextID, digest([]byte(m.ID)))
	t, err := guest.Start(ctx, request)
	if err == nil {
		return t, nil
	}
	refused := translate(err)
	if request.Goal != "" && len(offer.Planners) == 0 {
		if catalog.Classify(err).Class == catalog.Invalid {
			refused.Message = "the text is not the id of a skill, and there is no planner to take it as a goal"
		}
		refused.Message += ". " + menu(offer)
	}
	return t, refused
}

func reply(ctx context.Context, guest client.Guest, m *a2a.Message, said content) (task.Task, error) {
	t, err := guest.Task(ctx, string(m.TaskID))
	if err != nil {
		return t, translate(err)
	} else if m.ContextID != "" && m.ContextID != contextOf(t) {
		return t, invalid("message.contextId is %.80q, but task %s is in the context %q", m.ContextID, t.ID, contextOf(t))
	}
	answer := task.Reply{Task: t.ID, Key: m.ID, Text: said.text, Params: said.inputs}
	if t.Goal != "" {
		answer.Text, answer.Params = said.words(), nil
	}
	if t, err = guest.Reply(ctx, answer); err != nil {
		return t, translate(err)
	}
	return t, nil
}
