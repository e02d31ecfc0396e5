package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/bridges/a2a"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/peer"
)

const maxID = 1 << 10

type result struct {
	Task    string            `json:"task" doc:"The task's id; empty if the agent answered without one"`
	Context string            `json:"context" doc:"For a follow-up"`
	State   string            `json:"state" doc:"As the agent claims it, such as completed or input_required"`
	Data    []json.RawMessage `json:"data" doc:"The values that it gave"`
	peer.Content
}

func resultOf(ctx context.Context, task *sdk.Task) result {
	r := result{State: stateOf(task), Data: []json.RawMessage{}, Content: peer.NewContent()}
	if r.Truncated = len(task.ID) > maxID || len(task.ContextID) > maxID; !r.Truncated {
		r.Task, r.Context = string(task.ID), task.ContextID
	}
	if message := task.Status.Message; message != nil {
		r.add(ctx, message.Parts)
	}
	for _, artifact := range task.Artifacts {
		if artifact != nil {
			r.add(ctx, artifact.Parts)
		}
	}
	return r
}

// add joins texts that follow one another, since an agent that streams sends one in many pieces.
func (r *result) add(ctx context.Context, parts sdk.ContentParts) {
	var text strings.Builder
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case sdk.Text:
			text.WriteString(string(content))
		case sdk.Data:
			if value := r.Fit(content.Value); value != nil {
				r.Data = append(r.Data, value)
			}
		case sdk.Raw:
			r.AddFile(ctx, part.Filename, part.MediaType, content)
		case sdk.URL:
			r.AddLink(part.Filename, string(content))
		}
	}
	r.AddText(text.String())
}

func stateOf(task *sdk.Task) string {
	return strings.ToLower(strings.TrimPrefix(task.Status.State.String(), "TASK_STATE_"))
}

func label(task *sdk.Task) string { return fmt.Sprintf("%.200s", task.ID) }

// wordsOf returns the text of a task's status.
func wordsOf(task *sdk.Task) string {
	var words []string
	if message := task.Status.Message; message != nil {
		for _, part := range message.Parts {
			if part != nil && part.Text() != "" {
				words = append(words, part.Text())
			}
		}
	}
	return strings.Join(words, "\n")
}

// failureOf returns the error for a task that the agent ended without completing it.
func failureOf(task *sdk.Task) error {
	what, ended := map[sdk.TaskState]string{
		sdk.TaskStateRejected: "was rejected",
		sdk.TaskStateFailed:   "failed, perhaps after doing a part",
		sdk.TaskStateCanceled: "was cancelled at the agent, which undoes nothing",
	}[task.Status.State]
	if !ended {
		return nil
	}
	return node.Errorf(node.Business, "task %q %s; the agent says: %s", label(task), what, peer.Quote(wordsOf(task)))
}

// classify gives the error of a message its class.
func classify(err error) error {
	if lost, ok := errors.AsType[*a2a.Abandoned](err); ok {
		fate := "it was cancelled, which undoes nothing"
		if lost.NotCancelled != nil {
			fate = "it may still be at work, since cancelling failed: " + peer.Quote(lost.NotCancelled.Error())
		}
		if words := wordsOf(lost.Task); words != "" {
			fate += "; the agent last said: " + peer.Quote(words)
		}
		return node.Errorf(node.Unknown, "task %q: %s; %s", label(lost.Task), peer.Quote(lost.Why.Error()), fate)
	}
	if e, ok := errors.AsType[*a2a.Error](err); ok && e.Taken {
		return node.Errorf(node.Unknown, "%s; the agent may have started a task, and gave no id to cancel it by", peer.Quote(err.Error()))
	}
	return notDone(err)
}

// notDone classifies the error of a request that did nothing, or that may be repeated.
func notDone(err error) error {
	e, ok := errors.AsType[*a2a.Error](err)
	switch {
	case errors.Is(err, a2a.ErrCard):
		return node.Errorf(node.Fatal, "%w", err)
	case errors.Is(err, a2a.ErrEnded):
		return node.Errorf(node.Invalid, "%w; to follow it up, give its context and no task", err)
	case !ok || e.Answer == nil:
		return peer.NotSent(err)
	}
	class := node.Business
	switch {
	case errors.Is(err, sdk.ErrUnauthenticated), errors.Is(err, sdk.ErrUnauthorized):
		class = node.Denied
	case errors.Is(err, sdk.ErrInvalidParams), errors.Is(err, sdk.ErrInvalidRequest), errors.Is(err, sdk.ErrUnsupportedContentType):
		class = node.Invalid
	case errors.Is(err, sdk.ErrInternalError), errors.Is(err, sdk.ErrServerError):
		class = node.Transient
	}
	return node.Errorf(class, "the agent says: %s", peer.Quote(e.Answer.Error()))
}
