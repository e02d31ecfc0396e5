package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/bridges/web"
)

const (
	firstPoll = 20 * time.Millisecond
	lastPoll  = time.Second
	// CancelTime is how long a task that is given up is pursued: once to learn its id, and once to cancel it.
	CancelTime = 3 * time.Second
)

// ErrEnded means that a message names a task which takes no more.
var ErrEnded = errors.New("the task has ended")

// Abandoned is the error for a task that the agent took, and whose end was not seen.
type Abandoned struct {
	// Task is as it was last seen.
	Task *sdk.Task
	// Why says what ended the wait.
	Why error
	// NotCancelled is nil if the agent confirmed that it cancelled the task.
	NotCancelled error
}

func (a *Abandoned) Error() string { return a.Why.Error() }

// Hand sends a message once, and follows its task until that ends or asks for input. An answer with no task comes back as a
// completed one with no id. If ctx ends first, it cancels the task. Its error is an [*Error] or an [*Abandoned].
//
// It tells progress of each new status on the way.
func (s *Session) Hand(ctx context.Context, message *sdk.Message, progress func(*sdk.Task)) (*sdk.Task, error) {
	var asked *sdk.TaskStatus
	if message.TaskID != "" {
		before, err := s.Get(ctx, message.TaskID)
		if e, failed := errors.AsType[*Error](err); failed {
			e.Taken = false
			return nil, e
		}
		if before.Status.State.Terminal() {
			return nil, &Error{err: ErrEnded}
		}
		if message.ContextID == "" {
			message.ContextID = before.ContextID
		}
		// An agent that has the answer may show the question for a while yet. With no time and no words, a new one would look the same.
		if before.Status.Timestamp != nil || before.Status.Message != nil {
			asked = &before.Status
		}
	}
	task, err := s.send(ctx, message)
	if err != nil {
		return nil, err
	}
	var told sdk.TaskStatus
	for pause := firstPoll; ; pause = min(pause*3/2, lastPoll) {
		isNew := asked == nil || !reflect.DeepEqual(*asked, task.Status)
		if task.Status.State.Terminal() || isNew && task.Status.State == sdk.TaskStateInputRequired {
			return task, nil
		}
		if isNew && !reflect.DeepEqual(told, task.Status) {
			told = task.Status
			progress(task)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return s.abandon(ctx, task, context.Cause(ctx))
		}
		if latest, err := s.Get(ctx, task.ID); err == nil && latest.ID == task.ID {
			task = latest
		} else if isLasting(err) {
			return s.abandon(ctx, task, fmt.Errorf("the task was lost: %w", err))
		}
	}
}

// send outlasts ctx a little, since a task can be cancelled only by the id in the answer.
func (s *Session) send(ctx context.Context, message *sdk.Message) (*sdk.Task, error) {
	if ctx.Err() != nil {
		return nil, &Error{err: context.Cause(ctx)}
	}
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(CancelTime):
			cancel(context.Cause(ctx))
		case <-lasting.Done():
		}
	})()
	answer, err := request(lasting, 0, func(ctx context.Context) (sdk.SendMessageResult, error) {
		return s.client.SendMessage(ctx, &sdk.SendMessageRequest{
			Message: message, Config: &sdk.SendMessageConfig{ReturnImmediately: true, HistoryLength: new(0)},
		})
	})
	if e, failed := errors.AsType[*Error](err); failed {
		if e.Taken = e.Taken && !refusesMessage(e); e.Taken && message.TaskID != "" {
			return s.abandon(ctx, &sdk.Task{ID: message.TaskID}, e)
		}
		return nil, e
	}
	if reply, ok := answer.(*sdk.Message); ok && reply.TaskID != "" {
		return &sdk.Task{ID: reply.TaskID, ContextID: reply.ContextID, Status: sdk.TaskStatus{State: sdk.TaskStateWorking, Message: reply}}, nil
	} else if ok {
		return &sdk.Task{ContextID: reply.ContextID, Status: sdk.TaskStatus{State: sdk.TaskStateCompleted, Message: reply}}, nil
	}
	if task, ok := answer.(*sdk.Task); ok && task.ID != "" {
		return task, nil
	}
	return nil, &Error{Taken: true, err: errors.New("the agent answered with a task that has no id")}
}

// refusesMessage reports whether the agent's error is one that comes before any work.
func refusesMessage(e *Error) bool {
	for _, refusal := range []error{
		sdk.ErrParseError, sdk.ErrInvalidRequest, sdk.ErrMethodNotFound, sdk.ErrInvalidParams, sdk.ErrTaskNotFound,
		sdk.ErrUnsupportedOperation, sdk.ErrUnsupportedContentType, sdk.ErrExtensionSupportRequired,
		sdk.ErrVersionNotSupported, sdk.ErrUnauthenticated, sdk.ErrUnauthorized,
	} {
		if e.Answer != nil && errors.Is(e.Answer, refusal) {
			return true
		}
	}
	return false
}

// isLasting reports whether asking for a task again is of no use. An agent that is out of reach may come back with it.
func isLasting(err error) bool {
	if failure, ok := errors.AsType[*web.Error](err); ok {
		return failure.Cause == web.Unusable || failure.Cause == web.Forbidden ||
			failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
	}
	e, ok := errors.AsType[*Error](err)
	return ok && refusesMessage(e)
}

// abandon cancels a task, or returns it if it has ended by itself meanwhile.
func (s *Session) abandon(ctx context.Context, task *sdk.Task, why error) (*sdk.Task, error) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), CancelTime, fmt.Errorf("no answer within %v", CancelTime))
	defer cancel()
	after, err := s.Cancel(ctx, task.ID)
	if errors.Is(err, sdk.ErrTaskNotCancelable) {
		if latest, unread := s.Get(ctx, task.ID); unread == nil {
			after, err = latest, nil
		}
	}
	if err == nil && after.Status.State != sdk.TaskStateCanceled {
		if after.Status.State.Terminal() {
			return after, nil
		}
		err = errors.New("the agent has not stopped it yet")
	}
	return nil, &Abandoned{Task: task, Why: why, NotCancelled: err}
}
