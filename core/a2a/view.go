package a2a

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/task"
)

// view shows a guest's tasks as one request wants them.
type view struct {
	guest client.Guest
	// history is the most messages to show.
	history     int
	noArtifacts bool
	// accepted holds the media types that the client takes, or nothing for all. Only images heed it.
	accepted []string
}

func (a agent) view(ctx context.Context, historyLength *int) (view, error) {
	v := view{guest: a.guest(ctx), history: *cmp.Or(historyLength, new(math.MaxInt))}
	if v.history < 0 {
		return v, invalid("historyLength is %d, and must be 0 or more", v.history)
	}
	return v, nil
}

func (v view) task(ctx context.Context, t task.Task) *a2a.Task {
	history := historyOf(t)
	shown := &a2a.Task{ID: a2a.TaskID(t.ID), ContextID: contextOf(t), Status: statusOf(t), History: history[max(len(history)-v.history, 0):]}
	if !v.noArtifacts {
		shown.Artifacts = v.artifacts(ctx, t)
	}
	return shown
}

// follow yields a task and then its changes, up to the first state that is last. The artifacts come just before the end.
func (v view) follow(ctx context.Context, t task.Task, last func(task.State) bool, yield func(a2a.Event, error) bool) {
	first := v.task(ctx, t)
	for more := yield(first, nil); more && !last(t.State); {
		var err error
		if t, err = v.guest.Await(ctx, t.ID, t.Revision); err != nil {
			yield(nil, translate(err))
			return
		}
		if t.State.Ended() {
			for _, artifact := range v.artifacts(ctx, t) {
				if !yield(&a2a.TaskArtifactUpdateEvent{TaskID: first.ID, ContextID: first.ContextID, Artifact: artifact, LastChunk: true}, nil) {
					return
				}
			}
		}
		more = yield(&a2a.TaskStatusUpdateEvent{TaskID: first.ID, ContextID: first.ContextID, Status: statusOf(t)}, nil)
	}
}

// contextOf makes a context of its own for a task that came by another protocol without one.
func contextOf(t task.Task) string { return cmp.Or(t.Context, t.ID) }

func states() map[task.State]a2a.TaskState {
	return map[task.State]a2a.TaskState{
		task.Submitted: a2a.TaskStateSubmitted, task.Working: a2a.TaskStateWorking,
		task.InputRequired: a2a.TaskStateInputRequired, task.ApprovalRequired: a2a.TaskStateAuthRequired,
		task.Completed: a2a.TaskStateCompleted, task.Failed: a2a.TaskStateFailed,
		task.Canceled: a2a.TaskStateCanceled, task.Rejected: a2a.TaskStateRejected,
	}
}

// stateFrom returns "" for the unspecified state.
func stateFrom(theirs a2a.TaskState) task.State {
	for ours, each := range states() {
		if each == theirs {
			return ours
		}
	}
	return ""
}

// details is the data part of a status message.
type details struct {
	Latest   *evidence.Call `json:"latest,omitempty"`
	Question *task.Question `json:"question,omitempty"`
	Approval *gate.Approval `json:"approval,omitempty"`
	Verdict  gate.Verdict   `json:"verdict,omitempty"`
	Error    *catalog.Error `json:"error,omitempty"`
}

func statusOf(t task.Task) a2a.TaskStatus {
	parts := []*a2a.Part{textPart(t.Summary)}
	if d := (details{t.Latest, t.Question, t.Approval, t.Verdict, t.Error}); d != (details{}) {
		parts = append(parts, dataPart(d))
	}
	id := fmt.Sprintf("%s-status-%d", t.ID, t.Revision)
	return a2a.TaskStatus{State: states()[t.State], Timestamp: &t.Updated, Message: messageOf(t, id, a2a.MessageRoleAgent, parts...)}
}

// historyOf tells the request and the dialogue again, from what the core keeps of them.
func historyOf(t task.Task) []*a2a.Message {
	asked := textPart(t.Goal)
	if t.Goal == "" {
		asked = dataPart(t.Work)
	}
	history := []*a2a.Message{messageOf(t, cmp.Or(t.Key, t.ID), a2a.MessageRoleUser, asked)}
	for i, line := range t.Dialogue {
		role := a2a.MessageRoleAgent
		if line.FromGuest {
			role = a2a.MessageRoleUser
		}
		history = append(history, messageOf(t, cmp.Or(line.Key, fmt.Sprintf("%s-line-%d", t.ID, i+1)), role, textPart(line.Text)))
	}
	return history
}

func messageOf(t task.Task, id string, role a2a.MessageRole, parts ...*a2a.Part) *a2a.Message {
	return &a2a.Message{ID: id, TaskID: a2a.TaskID(t.ID), ContextID: contextOf(t), Role: role, Parts: parts}
}

func textPart(text string) *a2a.Part { return &a2a.Part{Content: a2a.Text(text), MediaType: plainText} }

func dataPart(data any) *a2a.Part {
	return &a2a.Part{Content: a2a.Data{Value: data}, MediaType: jsonData}
}
