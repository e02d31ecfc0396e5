package task

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/internal/value"
)

// The limits, which docs/tasks.md states.
const (
	maxOpen         = 512
	maxOpenOfCaller = 128
	maxText         = 16 << 10
	maxName         = 256
	maxParams       = 1 << 20
	maxResult       = 1 << 20
	maxQuestions    = 32
	// replyWait is how long a question waits for the guest.
	replyWait = 10 * time.Minute
)

// NotFound is the class of the error for a task that does not exist or is another guest's,
// and WrongState that for one which cannot be cancelled or replied to now.
const (
	NotFound   catalog.Class = "not_found"
	WrongState catalog.Class = "wrong_state"
)

var (
	errCanceled = errors.New("cancelled by the caller")
	errGone     = errors.New("the caller is gone")
	errStopping = errors.New("the flow is stopping")
	// The journal would take an empty name for any.
	errNameless = catalog.Errorf(catalog.Denied, "a caller with no name has no tasks")

	// ErrTooMany is in the error, of class transient, that the limit on a guest's open tasks gives within the core's process.
	ErrTooMany = errors.New("too many open tasks")
)

// tooMany is both [ErrTooMany] and an error with a class.
type tooMany struct{ error }

func (e tooMany) Unwrap() []error { return []error{ErrTooMany, e.error} }

// Config is what a [Desk] works with.
type Config struct {
	Flow    string
	Journal *journal.Journal
	// Halted counts the flow's halts and resumes.
	Halted func() (halted bool, epoch uint64)
	Mask   func(string) string
	Log    func(level, message string)
	// ByModel reports whether a model words an action's results.
	ByModel func(action string) bool
}

// Desk takes in one flow's tasks. It is safe for concurrent use.
type Desk struct {
	config  Config
	working sync.WaitGroup
	// keyed makes looking for a key and adding its task one step.
	keyed sync.Mutex

	mu sync.Mutex
	// open is in the order of arrival.
	open   []*Job
	closed bool

	saving sync.RWMutex
	// unsaved holds, by id, the tasks whose ends wait for room on the disk.
	unsaved map[string]journal.Task
}

// Open returns a desk, having failed the tasks that the flow left unfinished. None is replayed.
func Open(config Config) *Desk {
	d := &Desk{config: config, unsaved: map[string]journal.Task{}}
	if err := d.recover(); err != nil {
		config.Log("error", "unfinished tasks could not be closed: "+err.Error())
	}
	return d
}

// Stop refuses new tasks, and begins to fail the open ones.
func (d *Desk) Stop() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	cancelAll(d.jobs(func(*Job) bool { return true }), errStopping)
}

// Close stops the desk, and returns when every task has ended.
func (d *Desk) Close() {
	d.Stop()
	d.working.Wait()
}

// Dismiss cancels the open tasks of a guest, or only those of its connection if it has one, and returns when they have ended.
func (d *Desk) Dismiss(guest gate.Caller) {
	jobs := d.jobs(func(j *Job) bool {
		return j.guest.Holder() == guest.Holder() && (guest.Connection == "" || j.guest.Connection == guest.Connection)
	})
	cancelAll(jobs, errGone)
	for _, j := range jobs {
		<-j.ended
	}
}

// cancelAll begins with the last, or one could take its turn as the one before it ends.
func cancelAll(jobs []*Job, cause error) {
	for _, j := range slices.Backward(jobs) {
		j.cancel(cause)
	}
}

func (d *Desk) jobs(chosen func(*Job) bool) []*Job {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.open), func(j *Job) bool { return !chosen(j) })
}

// Check refuses a request that is malformed or too large.
func (r Request) Check() error {
	kinds := slices.DeleteFunc([]string{r.Action, r.Skill, r.Goal}, func(s string) bool { return s == "" })
	if len(kinds) != 1 {
		return catalog.Errorf(catalog.Invalid, "give one of an action, a skill and a goal")
	} else if r.Timeout < 0 {
		return catalog.Errorf(catalog.Invalid, "the timeout must be more than 0")
	}
	return within(size{"goal", len(r.Goal), maxText}, size{"parameters", len(r.Params), maxParams}, size{"context id", len(r.Context), maxName},
		size{"key", len(r.Key), maxName}, size{"name", len(r.Action + r.Skill + r.Planner), maxName})
}

// digest tells a repeat of a request that has a key from another request.
func (r Request) digest() string {
	if r.Key == "" {
		return ""
	}
	params, _ := value.FromJSON(r.Params).View() // nil if there are none
	text, _ := json.Marshal([]any{r.Work, r.Context, params})
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

type size struct {
	of          string
	bytes, most int
}

func within(sizes ...size) error {
	for _, s := range sizes {
		if s.bytes > s.most {
			return catalog.Errorf(catalog.Invalid, "%s: it has %d bytes, and the limit is %d", s.of, s.bytes, s.most)
		}
	}
	return nil
}

// Start begins a task whose request has been checked. When its turn comes, do is called to carry it out.
func (d *Desk) Start(ctx context.Context, guest gate.Caller, request Request, do func(context.Context, *Job) Outcome) (Task, error) {
	j, earlier, err := d.accept(guest, request)
	if err != nil {
		return Task{}, err
	} else if j == nil {
		return d.settled(ctx, guest, earlier, request.Wait)
	}
	go j.run(do)
	if request.Wait <= 0 {
		return j.show(j.snapshot(), false), nil
	}
	if j.awaitSettled(ctx, request.Wait); ctx.Err() != nil && request.Key == "" {
		j.cancel(errCanceled)
		<-j.ended
	}
	if err := j.keep(); err != nil {
		d.config.Log("warn", fmt.Sprintf("task %s is not recorded: %v", j.id, err))
	}
	return j.show(j.snapshot(), true), nil
}

// accept returns a new job, or else the id of the task that has the request's key.
func (d *Desk) accept(guest gate.Caller, request Request) (j *Job, earlier string, err error) {
	if guest.Name == "" {
		return nil, "", errNameless
	}
	if request.Key != "" {
		d.keyed.Lock()
		defer d.keyed.Unlock()
		found, _, err := d.config.Journal.Tasks(journal.TaskFilter{Flow: d.config.Flow, Caller: guest.Holder(), Key: request.Key, Limit: 1})
		if err != nil {
			return nil, "", notRecorded(err)
		} else if len(found) > 0 {
			if first, err := parse(found[0]); err != nil {
				return nil, "", err
			} else if first.Digest != request.digest() {
				return nil, "", catalog.Errorf(catalog.Invalid, "the key %q is that of task %s, which asked for something else; give each request a key of its own", request.Key, first.ID)
			}
			return nil, found[0].ID, nil
		}
	}
	j = newJob(d, guest, request)
	if err := d.admit(j); err != nil {
		j.cancel(err)
		return nil, "", err
	}
	if request.Action == "" || request.Key != "" || request.Context != "" || request.Wait <= 0 {
		if err := j.keep(); err != nil {
			j.leave()
			return nil, "", notRecorded(err)
		}
	}
	return j, "", nil
}

func notRecorded(err error) error {
	return catalog.Errorf(catalog.Transient, "the task was not begun, since it could not be recorded: %v", err)
}

func (d *Desk) admit(j *Job) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	own := 0
	for _, other := range d.open {
		if other.guest.Holder() != j.guest.Holder() {
			continue
		}
		if own++; j.context != "" && other.context == j.context {
			j.ahead = append(j.ahead, other.ended)
		}
	}
	switch {
	case d.closed:
		return catalog.Errorf(catalog.Transient, "%v", errStopping)
	case own >= maxOpenOfCaller:
		return tooMany{catalog.Errorf(catalog.Transient, "%s has %d open tasks, which is the limit; wait for one to end, or cancel one", j.guest.Name, own)}
	case len(d.open) >= maxOpen:
		return catalog.Errorf(catalog.Transient, "the flow has %d open tasks, which is the limit; try again later", maxOpen)
	}
	d.open = append(d.open, j)
	d.working.Add(1)
	return nil
}

// settled returns an earlier task as [Desk.Start] would return a new one.
func (d *Desk) settled(ctx context.Context, guest gate.Caller, id string, wait time.Duration) (Task, error) {
	if j := d.find(guest, id); j != nil {
		j.awaitSettled(ctx, wait)
	}
	return d.Get(guest, id)
}

func (d *Desk) find(guest gate.Caller, id string) *Job {
	for _, j := range d.jobs(func(j *Job) bool { return j.id == id && j.guest.Holder() == guest.Holder() }) {
		return j
	}
	return nil
}

// Get returns a task with its evidence so far.
func (d *Desk) Get(guest gate.Caller, id string) (Task, error) {
	if j := d.find(guest, id); j != nil {
		return j.show(j.snapshot(), true), nil
	}
	return d.load(guest, id)
}

// Await returns a task once it has ended or is past a revision. Only one that has ended has its evidence.
func (d *Desk) Await(ctx context.Context, guest gate.Caller, id string, revision int) (Task, error) {
	j := d.find(guest, id)
	if j == nil {
		return d.load(guest, id)
	}
	if !j.await(ctx, func(t Task) bool { return t.Revision > revision }) {
		return Task{}, catalog.Errorf(catalog.Transient, "%v", context.Cause(ctx))
	}
	return j.show(j.snapshot(), false), nil
}

// Cancel returns the task once it has ended, which it may do in another way if it was about to.
func (d *Desk) Cancel(ctx context.Context, guest gate.Caller, id string) (Task, error) {
	j := d.find(guest, id)
	if j == nil || j.snapshot().State.Ended() {
		t, err := d.Get(guest, id)
		if err == nil && t.State != Canceled {
			err = catalog.Errorf(WrongState, "task %s has ended already, as %s, and cancelling would undo nothing", id, t.State)
		}
		return t, err
	}
	j.cancel(errCanceled)
	j.await(ctx, func(Task) bool { return false })
	return j.show(j.snapshot(), true), nil
}

// Reply answers a task's question, and returns the task, which is at work again.
func (d *Desk) Reply(guest gate.Caller, reply Reply) (Task, error) {
	if err := within(size{"reply", len(reply.Text), maxText}, size{"inputs", len(reply.Params), maxParams}, size{"key", len(reply.Key), maxName}); err != nil {
		return Task{}, err
	}
	j := d.find(guest, reply.Task)
	if j == nil {
		t, err := d.load(guest, reply.Task)
		if err == nil && !t.heard(reply.Key) {
			err = catalog.Errorf(WrongState, "task %s has ended, as %s; start another in its context", t.ID, t.State)
		}
		return t, err
	}
	t, err := j.reply(reply)
	return j.show(t, false), err
}
