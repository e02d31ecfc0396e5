package mcp

import (
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/client"
	"agentkit/core/task"
)

const (
	// usualWait and longestWait end a request well before the 60 s after which clients give up.
	usualWait   = 25 * time.Second
	longestWait = 45 * time.Second
	// briefWait is how long an action has to end before it is kept as a task, and its progress reported.
	briefWait = time.Second
	// heartbeat is the longest between two reports of progress.
	heartbeat = 5 * time.Second
)

// A use is one call of a tool.
type use struct {
	guest   client.Guest
	shared  *shared
	request *sdk.CallToolRequest
	// reports counts the notifications of progress.
	reports int
}

func (u *use) start(ctx context.Context, request task.Request) (*sdk.CallToolResult, error) {
	if request.Action != "" {
		request.Wait = briefWait
	}
	t, err := u.guest.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	return u.own(ctx, t, usualWait-request.Wait)
}

// own is finish for a task that this request set going, and that is cancelled with it.
func (u *use) own(ctx context.Context, t task.Task, wait time.Duration) (*sdk.CallToolResult, error) {
	result, err := u.finish(ctx, t, wait)
	if ctx.Err() != nil && !t.State.Ended() {
		lingering, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeat)
		defer cancel()
		_, _ = u.guest.Cancel(lingering, t.ID) // nobody is left to hear how it went
	}
	return result, err
}

// finish reports a task once there is something to do about it, or the wait is over.
func (u *use) finish(ctx context.Context, t task.Task, wait time.Duration) (*sdk.CallToolResult, error) {
	id, deadline := t.ID, time.Now().Add(wait)
	for !u.hasNews(t) && time.Now().Before(deadline) {
		u.progress(ctx, t)
		step, cancel := context.WithTimeout(ctx, min(heartbeat, time.Until(deadline)))
		next, err := u.guest.Await(step, id, t.Revision)
		timeUp := step.Err() != nil && ctx.Err() == nil
		if cancel(); err == nil {
			t = next
		} else if !timeUp {
			return nil, fmt.Errorf("task %s may still be at work, or have ended: %w; ask get_task", id, err)
		}
	}
	if !t.State.Ended() {
		if now, err := u.guest.Task(ctx, id); err == nil { // for its evidence so far
			t = now
			u.hasNews(t)
		}
	}
	return u.report(ctx, t), nil
}

// hasNews is false for an approval that the caller knows of, so that it can wait for the owner's answer.
func (u *use) hasNews(t task.Task) bool {
	if t.State == task.ApprovalRequired {
		return u.shared.tell(*t.Approval)
	}
	return t.State.Ended() || t.State == task.InputRequired
}

func (u *use) progress(ctx context.Context, t task.Task) {
	token := u.request.Params.GetProgressToken()
	if token == nil {
		return
	}
	message := fmt.Sprintf("Task %s: %s", t.ID, t.Summary)
	if t.Latest != nil {
		message += fmt.Sprintf(" Latest call: %s, %s.", t.Latest.Action, t.Latest.Outcome)
	}
	u.reports++
	// A client that has gone cancels the request.
	_ = u.request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: float64(u.reports), Message: message})
}
