package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/internal/suggest"
)

// Job is an open task, as the code that carries it out sees it.
type Job struct {
	desk                *Desk
	guest               gate.Caller
	id, context, digest string
	// epoch is the count of halts and resumes when the task arrived.
	epoch uint64
	// ahead holds the ends of the tasks before it in its context.
	ahead  []chan struct{}
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}
	// asking lets one question be open at a time.
	asking sync.Mutex

	mu   sync.Mutex
	task Task
	// changed is closed, and replaced, at each revision.
	changed   chan struct{}
	approvals []gate.Approval
	replies   chan Reply
	// kept is set once the task is in the journal, and began once its run is.
	kept, began bool
}

func newJob(d *Desk, guest gate.Caller, request Request) *Job {
	j := &Job{desk: d, guest: guest, id: gate.NewRunID(), context: request.Context, digest: request.digest(), ended: make(chan struct{}), changed: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	_, j.epoch = d.config.Halted()
	now := clock()
	j.task = Task{ID: j.id, Context: j.context, Work: request.Work, State: Submitted, Key: request.Key, Created: now, Updated: now, Revision: 1}
	j.task.Goal = d.config.Mask(request.Goal)
	return j
}

// clock is as fine as the journal's times, by which tasks are listed.
func clock() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// ID returns the id that the task's run must have.
func (j *Job) ID() string { return j.id }

func (j *Job) run(do func(context.Context, *Job) Outcome) {
	defer j.leave()
	outcome := j.perform(do)
	if len(outcome.Result) > maxResult {
		outcome.Result, outcome.ResultCut = nil, true
	}
	state, cause := Failed, context.Cause(j.ctx)
	switch {
	case outcome.Verdict == gate.Pass:
		state = Completed
	case errors.Is(cause, errCanceled) || errors.Is(cause, errGone):
		state = Canceled
	case outcome.Verdict == "" && cause == nil:
		state = Rejected
	}
	if state != Completed {
		failure := *cmp.Or(outcome.Error, &catalog.Error{Class: catalog.Fatal, Message: "no reason was given"})
		failure.Message = clip(j.desk.config.Mask(failure.Message))
		outcome.Error = &failure
	}
	j.update(func(t *Task) {
		t.State, t.Outcome, t.Question, t.Approval, t.Latest = state, outcome, nil, nil, nil
	})
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

func (j *Job) perform(do func(context.Context, *Job) Outcome) (outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			j.desk.config.Log("error", fmt.Sprintf("task %s panicked: %v\n%s", j.id, cause, debug.Stack()))
			outcome = Outcome{Verdict: gate.ManualReview, Error: &catalog.Error{Class: catalog.Fatal, Message: fmt.Sprint("internal error: ", cause)}}
		}
	}()
	for _, earlier := range j.ahead {
		select {
		case <-earlier:
		case <-j.ctx.Done():
		}
	}
	if err := j.stale(); err != nil {
		return Outcome{Error: catalog.Classify(err)}
	}
	j.update(func(t *Task) { t.State = Working })
	return do(j.ctx, j)
}

// stale refuses to go on with a task that was cancelled, or that was asked for before a halt.
func (j *Job) stale() error {
	if j.ctx.Err() != nil {
		return catalog.Errorf(catalog.Denied, "%v", context.Cause(j.ctx))
	}
	if _, epoch := j.desk.config.Halted(); epoch != j.epoch {
		return catalog.Errorf(catalog.Denied, "the flow was halted while the task waited")
	}
	return nil
}

func (j *Job) leave() {
	j.cancel(errors.New("the task has ended"))
	d := j.desk
	d.mu.Lock()
	d.open = slices.DeleteFunc(d.open, func(other *Job) bool { return other == j })
	d.mu.Unlock()
	close(j.ended)
	d.working.Done()
}

func (j *Job) update(change func(*Task)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revise(change)
}

// revise makes a revision, and records it if the state has changed. The caller holds mu.
func (j *Job) revise(change func(*Task)) {
	before := j.task.State
	change(&j.task)
	if t := &j.task; !t.State.Ended() && t.State != Submitted {
		t.State, t.Approval = Working, nil
		if len(j.approvals) > 0 {
			t.State, t.Approval = ApprovalRequired, new(j.approvals[0])
		} else if t.Question != nil {
			t.State = InputRequired
		}
	}
	if j.task.Revision++; j.task.State != before {
		j.task.Updated = clock()
		if j.kept {
			if err := j.desk.save(j.row()); err != nil {
				j.desk.config.Log("warn", fmt.Sprintf("task %s is %s, which is not recorded yet: %v", j.id, j.task.State, err))
			}
		}
	}
	close(j.changed)
	j.changed = make(chan struct{})
}

// row is called with mu held.
func (j *Job) row() journal.Task { return j.desk.row(j.guest.Holder(), stored{j.task, j.digest}) }

// keep puts the task into the journal, unless it is there or has ended.
func (j *Job) keep() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.kept || j.task.State.Ended() {
		return nil
	}
	err := j.desk.config.Journal.AddTask(j.row())
	j.kept = err == nil
	return err
}

func (j *Job) snapshot() Task {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.task
}

// show completes a snapshot. One of an open task gets evidence only if that is asked for.
func (j *Job) show(t Task, withEvidence bool) Task {
	j.mu.Lock()
	began := j.began
	j.mu.Unlock()
	return j.desk.complete(t, t.Verdict != "" || began && withEvidence)
}

// await returns true once the task has ended or is ready, and false if ctx ends first.
func (j *Job) await(ctx context.Context, ready func(Task) bool) bool {
	for {
		j.mu.Lock()
		t, changed := j.task, j.changed
		j.mu.Unlock()
		if t.State.Ended() {
			<-j.ended // so that it no longer counts as open
			return true
		} else if ready(t) {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (j *Job) awaitSettled(ctx context.Context, longest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	j.await(ctx, func(t Task) bool { return t.State.Waiting() })
}

// Progress takes the news of the task's run.
func (j *Job) Progress(event gate.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.began = true
	switch step := event.Step; {
	case event.Waiting != nil:
		a := *event.Waiting
		if a.Size() > maxText { // the owner sees it whole
			a.Params, a.Choices, a.Question = nil, nil, clip(a.Question)
		}
		j.revise(func(*Task) { j.approvals = append(j.approvals, a) })
	case event.Settled != nil:
		j.revise(func(*Task) {
			j.approvals = slices.DeleteFunc(j.approvals, func(a gate.Approval) bool { return a.ID == event.Settled.ID })
		})
	case step != nil && step.Outcome != journal.Running && evidence.IsCall(*step):
		if j.task.Goal != "" && step.Run == j.id && step.ID == evidence.GoalStep {
			return
		}
		j.revise(func(t *Task) {
			t.Latest, t.Calls = new(evidence.Outline(*step)), t.Calls+1
			if !t.Latest.OK {
				t.FailedCalls++
			}
		})
	}
}

// Ask waits for the guest's reply. Its errors have a class.
func (j *Job) Ask(ctx context.Context, q Question) (Reply, error) {
	j.asking.Lock()
	defer j.asking.Unlock()
	if err := within(size{"question", len(q.Text + strings.Join(q.Choices, "")), maxText}); err != nil {
		return Reply{}, err
	} else if len(j.snapshot().Dialogue) >= 2*maxQuestions {
		return Reply{}, catalog.Errorf(catalog.Denied, "the task has asked %d questions, which is the limit", maxQuestions)
	}
	replies := make(chan Reply, 1)
	q.Expires = clock().Add(replyWait)
	j.update(func(t *Task) {
		j.replies, t.Question, t.Dialogue = replies, &q, append(slices.Clip(t.Dialogue), Line{Text: q.Text})
	})
	expiry := time.NewTimer(replyWait)
	defer expiry.Stop()
	var err error
	select {
	case reply := <-replies:
		return reply, j.stale()
	case <-expiry.C:
		err = catalog.Errorf(catalog.Denied, "the question had no reply within %s", replyWait)
	case <-ctx.Done():
		err = catalog.Errorf(catalog.Denied, "the question had no reply: %v", context.Cause(ctx))
	}
	j.update(func(t *Task) { t.Question = nil })
	if len(replies) > 0 && ctx.Err() == nil {
		return <-replies, j.stale() // it was taken at the last moment
	}
	return Reply{}, err
}

func (t Task) heard(key string) bool {
	return key != "" && slices.ContainsFunc(t.Dialogue, func(l Line) bool { return l.Key == key })
}

func (j *Job) reply(reply Reply) (Task, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch q := j.task.Question; {
	case j.task.heard(reply.Key):
		return j.task, nil
	case q == nil && j.task.Approval != nil:
		return j.task, catalog.Errorf(WrongState, "no reply can approve. %s", howToApprove(*j.task.Approval))
	case q == nil:
		return j.task, catalog.Errorf(WrongState, "task %s is %s, and has asked nothing", j.id, j.task.State)
	case len(q.Choices) > 0 && !slices.Contains(q.Choices, reply.Text):
		return j.task, catalog.Errorf(catalog.Invalid, "%.80q is not one of the choices%s", reply.Text, suggest.Hint(reply.Text, q.Choices))
	case reply.Text == "" && (q.Inputs == nil || len(reply.Params) == 0):
		return j.task, catalog.Errorf(catalog.Invalid, "the reply has no text")
	}
	text := j.desk.config.Mask(cmp.Or(reply.Text, string(reply.Params)))
	if len(text) > maxText {
		text = fmt.Sprintf("(%d bytes)", len(text))
	}
	j.revise(func(t *Task) {
		t.Question, t.Dialogue = nil, append(slices.Clip(t.Dialogue), Line{FromGuest: true, Key: reply.Key, Text: text})
	})
	j.replies <- reply
	return j.task, nil
}

// Earlier returns the last tasks of its context that have ended, at most so many, the oldest first.
func (j *Job) Earlier(most int) []Task {
	if j.context == "" {
		return nil
	}
	rows, _, _ := j.desk.read(j.guest, journal.TaskFilter{Context: j.context, OnlyEnded: true, Limit: most}) // a planner can do without them
	tasks, _ := outlines(rows)
	slices.Reverse(tasks)
	return tasks
}
