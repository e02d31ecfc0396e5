package task_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/core/task"
)

type work = func(context.Context, *task.Job) task.Outcome

var ann, bob = gate.Caller{Name: "ann"}, gate.Caller{Name: "bob"}

// rig is a desk with a real journal, under a fake clock.
type rig struct {
	*testing.T
	*task.Desk
	records *journal.Journal
	epoch   atomic.Uint64
}

func withDesk(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, records: journal.New(t.TempDir())}
		t.Cleanup(func() { r.must(r.records.Close()) })
		r.open()
		test(r)
	})
}

func (r *rig) open() {
	r.Desk = task.Open(task.Config{
		Flow: "test", Journal: r.records, Halted: func() (bool, uint64) { return false, r.epoch.Load() },
		Mask: strings.NewReplacer("hunter2", "***").Replace, Log: func(string, string) {}, ByModel: func(string) bool { return false },
	})
	r.Cleanup(r.Close)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// want matches a pattern with a value's JSON, in which ' stands for ".
func (r *rig) want(got any, pattern string) {
	r.Helper()
	if err, ok := got.(error); ok {
		got = catalog.Classify(err)
	}
	if text, _ := json.Marshal(got); !regexp.MustCompile(strings.ReplaceAll(pattern, "'", `"`)).Match(text) {
		r.Errorf("%s is not in %.2000s", pattern, text)
	}
}

// start returns once the task can go no further.
func (r *rig) start(guest gate.Caller, request task.Request, do work) string {
	r.Helper()
	t, err := r.Start(r.Context(), guest, request, do)
	r.must(err)
	synctest.Wait()
	return t.ID
}

func (r *rig) get(id string) task.Task {
	r.Helper()
	synctest.Wait()
	t, err := r.Get(ann, id)
	r.must(err)
	return t
}

func failure[T any](_ T, err error) error { return err }

func in(context string) task.Request {
	return task.Request{Work: task.Work{Skill: "s"}, Context: context}
}

func pass(context.Context, *task.Job) task.Outcome { return task.Outcome{Verdict: gate.Pass} }

func sleep(d time.Duration) work {
	return func(ctx context.Context, _ *task.Job) task.Outcome {
		select {
		case <-time.After(d):
			return task.Outcome{Verdict: gate.Pass}
		case <-ctx.Done():
			return task.Outcome{Verdict: gate.Fail, Error: catalog.Classify(context.Cause(ctx))}
		}
	}
}

func ask(ctx context.Context, job *task.Job) task.Outcome {
	for {
		reply, err := job.Ask(ctx, task.Question{Text: "More?"})
		if err != nil {
			return task.Outcome{Verdict: gate.Fail, Error: catalog.Classify(err)}
		} else if reply.Text == "no" {
			return task.Outcome{Verdict: gate.Pass}
		}
	}
}

func (r *rig) never(context.Context, *task.Job) task.Outcome {
	r.Error("a task was carried out that must not be")
	return task.Outcome{}
}

func TestAContextRunsOneTaskAtATime(t *testing.T) {
	withDesk(t, func(r *rig) {
		began := time.Now()
		first, dropped, last := r.start(ann, in("c"), sleep(time.Minute)), r.start(ann, in("c"), r.never), r.start(ann, in("c"), sleep(time.Minute))
		r.want(r.get(r.start(ann, in("other"), pass)).State, "completed")
		theirs, _ := r.Get(bob, r.start(bob, in("c"), pass))
		r.want(theirs.State, "completed")

		r.must(failure(r.Cancel(r.Context(), ann, dropped)))
		r.want([]task.State{r.get(first).State, r.get(dropped).State, r.get(last).State}, `'working','canceled','submitted'`)
		time.Sleep(time.Hour)
		if ended := r.get(last); ended.State != task.Completed || ended.Updated.Sub(began) != 2*time.Minute {
			r.Errorf("got %+v", ended)
		}
		r.must(failure(r.Cancel(r.Context(), ann, dropped)))
		r.want(failure(r.Cancel(r.Context(), ann, last)), `'wrong_state'.*would undo nothing`)
	})
}

func TestAQuestionWaitsTenMinutes(t *testing.T) {
	withDesk(t, func(r *rig) {
		id := r.start(ann, in(""), ask)
		time.Sleep(10*time.Minute - time.Second)
		r.want(failure(r.Reply(ann, task.Reply{Task: id})), `has no text`)
		r.want(failure(r.Reply(ann, task.Reply{Task: id, Text: strings.Repeat("x", 16<<10+1)})), `the limit is 16384`)
		for range 2 {
			r.must(failure(r.Reply(ann, task.Reply{Task: id, Key: "one", Text: "hunter2"})))
			synctest.Wait()
		}
		r.want(r.get(id), `'input_required'.*'dialogue':\[{'text':'More\?'},{'from_guest':true,'key':'one','text':'\*\*\*'},{'text':'More\?'}\]`)
		time.Sleep(10*time.Minute - time.Second)
		r.want(r.get(id).State, "input_required")
		time.Sleep(time.Second)
		r.want(r.get(id).Summary, `Failed: the question had no reply within 10m0s`)
		r.want(failure(r.Reply(ann, task.Reply{Task: id, Text: "late"})), `'wrong_state'`)
		r.must(failure(r.Reply(ann, task.Reply{Task: id, Key: "one", Text: "hunter2"})))
	})
}

func TestQuestionsEndAtTheLimitOrAHalt(t *testing.T) {
	withDesk(t, func(r *rig) {
		id := r.start(ann, in(""), ask)
		for range 32 {
			r.must(failure(r.Reply(ann, task.Reply{Task: id, Text: "yes"})))
			synctest.Wait()
		}
		r.want(r.get(id).Summary, `asked 32 questions, which is the limit`)

		id = r.start(ann, in(""), ask)
		r.epoch.Add(2)
		r.must(failure(r.Reply(ann, task.Reply{Task: id, Text: "no"})))
		r.want(r.get(id).Summary, `Failed: the flow was halted while the task waited`)
	})
}

func TestAKeyStartsOneTask(t *testing.T) {
	withDesk(t, func(r *rig) {
		request := task.Request{Work: task.Work{Action: "a.b"}, Key: "k", Params: json.RawMessage(`{"x":1,"y":2}`), Wait: time.Hour}
		var started atomic.Int32
		ids := make(chan string)
		for range 5 {
			go func() {
				t, _ := r.Start(r.Context(), ann, request, func(context.Context, *task.Job) task.Outcome {
					started.Add(1)
					return task.Outcome{Verdict: gate.Pass}
				})
				ids <- t.ID
			}()
		}
		all := []string{<-ids, <-ids, <-ids, <-ids, <-ids}
		request.Params = json.RawMessage(`{"y": 2, "x": 1}`)
		if all = append(all, r.start(ann, request, r.never)); started.Load() != 1 || len(slices.Compact(all)) != 1 {
			r.Errorf("%d were started, as %q", started.Load(), all)
		}
		request.Params = nil
		r.want(failure(r.Start(r.Context(), ann, request, r.never)), `'invalid'.*asked for something else`)
		r.start(bob, request, pass)

		request.Key = "busy"
		busy := r.start(ann, request, func(context.Context, *task.Job) task.Outcome {
			return task.Outcome{Error: &catalog.Error{Class: catalog.Transient, Message: "busy"}}
		})
		r.want([]task.State{r.get(r.start(ann, request, pass)).State, r.get(busy).State}, `'completed','rejected'`)
	})
}

func TestAGuestThatWaits(t *testing.T) {
	withDesk(t, func(r *rig) {
		request := task.Request{Work: task.Work{Action: "a.b"}, Wait: time.Minute}
		r.want(failure(r.Get(ann, r.start(ann, request, pass))), `'not_found'.*ended at once`)
		slow := r.start(ann, request, sleep(time.Hour))
		ended, err := r.Await(r.Context(), ann, slow, r.get(slow).Revision)
		r.must(err)
		r.want([]task.State{ended.State, r.get(slow).State}, `'completed','completed'`)

		for key, want := range map[string]string{"": "canceled", "k": "working"} {
			request.Key = key
			hasty, cancel := context.WithTimeout(r.Context(), time.Second)
			t, _ := r.Start(hasty, ann, request, sleep(time.Hour))
			cancel()
			r.want(t.State, want)
		}
	})
}

func TestLimits(t *testing.T) {
	withDesk(t, func(r *rig) {
		for pattern, request := range map[string]task.Request{
			"give one of":      {Work: task.Work{Skill: "s", Goal: "g"}},
			"goal: it has":     {Work: task.Work{Goal: strings.Repeat("x", 16<<10+1)}},
			"parameters: it":   {Work: task.Work{Skill: "s"}, Params: make([]byte, 1<<20+1)},
			"context id: it":   in(strings.Repeat("x", 257)),
			"timeout must be ": {Work: task.Work{Action: "a.b"}, Timeout: -1},
		} {
			r.want(request.Check(), `'invalid'.*`+pattern)
		}
		var last string
		for i := range 512 {
			guest := gate.Caller{Name: []string{"a", "b", "c", "ann"}[i/128]}
			last = r.start(guest, in("line"), sleep(time.Hour))
		}
		if err := failure(r.Start(r.Context(), ann, in(""), r.never)); !errors.Is(err, task.ErrTooMany) || catalog.Classify(err).Class != catalog.Transient {
			r.Errorf("got %v", err)
		}
		r.want(failure(r.Start(r.Context(), bob, in(""), r.never)), `'transient'.*the flow has 512 open tasks`)
		r.must(failure(r.Cancel(r.Context(), ann, last)))
		r.start(ann, in(""), pass)
		r.Stop()
		r.want(failure(r.Start(r.Context(), bob, in(""), r.never)), `the flow is stopping`)
	})
}

func TestPages(t *testing.T) {
	withDesk(t, func(r *rig) {
		var want, got []string
		var middle time.Time
		for i := range 7 {
			want = append(want, r.start(ann, in(fmt.Sprint(i%2)), pass))
			if i == 3 { // the others share their times
				time.Sleep(time.Second)
				middle = time.Now()
			}
		}
		r.start(ann, in("0"), ask)
		for filter := (task.Filter{Limit: 3, State: task.Completed}); ; {
			page, err := r.List(ann, filter)
			r.must(err)
			for _, t := range page.Tasks {
				got = append(got, t.ID)
			}
			if filter.Page = page.Next; page.Total != 7 || page.Next == "" {
				break
			}
		}
		if len(got) != 7 || !slices.Contains(want[4:], got[0]) || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			r.Errorf("got %q, want %q", got, want)
		}
		page, _ := r.List(ann, task.Filter{Context: "0", Since: middle})
		r.want(page.Total, `^3$`)
		for _, filter := range []task.Filter{{Limit: 101}, {Limit: -1}, {Page: "next"}, {State: "done"}} {
			r.want(failure(r.List(ann, filter)), `'invalid'`)
		}
	})
}

func TestWhatACrashLeftOpenIsFailed(t *testing.T) {
	withDesk(t, func(r *rig) {
		request := in("c")
		request.Key = "k"
		began := r.start(ann, request, func(ctx context.Context, job *task.Job) task.Outcome {
			r.must(r.records.BeginRun(journal.Run{ID: job.ID(), Flow: "test"}))
			r.must(r.records.PutStep(journal.Step{Run: job.ID(), N: 1, Action: "door.open", Risk: "act", Outcome: journal.Running}, true))
			return ask(ctx, job)
		})
		queued := r.start(ann, in("c"), r.never)
		r.must(failure(r.records.Recover("test")))
		r.open()
		r.want(r.get(began), `'failed'.*outcome of 1 is UNKNOWN.*'class':'unknown'.*'missing':true`)
		r.want(r.get(queued), `'failed'.*'transient'.*before the task began`)
		r.want(r.start(ann, request, r.never), began)
	})
}

func TestAResultThatTheJournalLacksIsFlagged(t *testing.T) {
	withDesk(t, func(r *rig) {
		id := r.start(ann, in(""), func(_ context.Context, job *task.Job) task.Outcome {
			r.must(r.records.BeginRun(journal.Run{ID: job.ID(), Flow: "test"}))
			step := journal.Step{Run: job.ID(), N: 1, Action: "door.open", Risk: "act", Outcome: journal.Running}
			r.must(r.records.PutStep(step, true))
			step.Outcome = journal.OK
			job.Progress(gate.Event{Step: &step})
			return task.Outcome{Verdict: gate.Pass}
		})
		r.want(r.get(id), `Evidence is MISSING: the journal has the results of 0 calls, and 1 were made.*'missing':true`)
	})
}

func TestAPanicFailsOneTask(t *testing.T) {
	withDesk(t, func(r *rig) {
		id := r.start(ann, in("c"), func(context.Context, *task.Job) task.Outcome { panic("hunter2") })
		r.want(r.get(id), `'failed'.*manual_review: internal error: \*\*\*`)
		r.want(r.get(r.start(ann, in("c"), pass)).State, "completed")
	})
}
