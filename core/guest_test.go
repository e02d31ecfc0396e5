//go:build unix

package core_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/task"
)

func TestGuests(t *testing.T) {
	w := openWorld(t)
	w.both("scope", aScopeCannotBeWidened)
	w.both("read-only", aReadOnlyGuestChangesNothing)
	w.both("offer", anOfferFitsTheScope)
	w.both("planner", thePolicyBindsAGuestsPlanner)
	w.both("outputs", thePolicyCoversOutputs)
	thePolicyCoversThePlannersOutputs(w)
	w.both("secrets", secretsStayWhereTheyAreGranted)
	w.both("replies", aReplyNeverApproves)
	w.both("inputs", aSkillAsksForItsInputs)
	w.both("connection", anApprovalCanLastForAConnection)
	w.both("repeat", aRepeatIsTheOwnersToAllow)
	w.both("privacy", guestsShareNothing)
	w.both("evidence", evidenceIsWhatTheJournalHolds)
	w.both("context", aFollowUpIsToldOfEarlierTasks)
	w.both("latest", latestWaitsForWhatIsNotKept)
	w.both("halt", aHaltEndsWhatRunsAndWhatWaits)
}

func aReplyNeverApproves(w *world) {
	g := w.guest("token:ci")
	for _, request := range []task.Request{
		call("front.wipe", ""), skill("asks", ""), call("core.ask", `{"question":"May I?"}`),
		goal(`skill.asks {}`), goal(`front.relay {"action":"core.ask","params":{"question":"May I?"}}`), goal(`front.wipe {}`),
	} {
		t := w.do(g, request)
		w.want(t, `'approval_required'.*Only the owner can answer, with .agentkit approve `)
		w.want(failure(g.Reply(w.ctx, task.Reply{Task: t.ID, Text: "yes"})), `'wrong_state'.*no reply can approve`)
		w.want(w.decide(g, t, gate.Decision{}), `'failed'.*denied by tester`)
	}

	t := w.do(g, goal(`core.ask {"question":"Wipe it?","choices":["yes","no"]}`, `front.wipe {}`))
	w.want(t, `'input_required','summary':'Waiting for your reply: Wipe it\? \(yes, no\)`)
	w.want(first(w.core.API().Approvals(w.ctx)), `^\[\]$`)
	turns := w.model.Turns()
	w.want(turns[len(turns)-1].Tools, `Asks whoever gave the goal`)
	w.want(failure(g.Reply(w.ctx, task.Reply{Task: t.ID, Text: "sure"})), `not one of the choices`)
	t, err := g.Reply(w.ctx, task.Reply{Task: t.ID, Text: "yes"})
	w.must(err)
	w.want(w.next(g, t).State, "approval_required")
	w.want(first(g.Cancel(w.ctx, t.ID)), `'canceled'.*'answer':'yes','by':'token:ci'`)
	w.want(first(w.core.API().Approvals(w.ctx)), `^\[\]$`)
}

func aSkillAsksForItsInputs(w *world) {
	g, request := w.guest("token:ci"), skill("greet", "")
	w.want(w.do(g, request), `'rejected'.*input who`)
	request.AskForInputs = true
	t := w.do(g, request)
	w.want(t.Question, `needs the input who.*'inputs':\['who'\]`)
	w.want(w.next(g, first(g.Reply(w.ctx, task.Reply{Task: t.ID, Text: "Ann"}))).State, "completed")
	w.wantActs("front.click Ann")
}

func anApprovalCanLastForAConnection(w *world) {
	as := client.Identity{Name: "mcp", Connection: w.Name()}
	g, click := w.host.Guest(as), call("front.click", "")
	attending, leave := context.WithCancel(w.ctx)
	defer leave()
	left := make(chan error)
	go func() { left <- g.Attend(attending) }()
	allow := func() {
		t := w.do(g, click)
		w.want(t.Summary, `for the rest of this connection`)
		w.decide(g, t, gate.Decision{Approve: true, RestOfRun: true})
		w.want(w.do(g, click).Evidence, `'approved_by':'tester, for the rest of the connection'`)
		w.wantActs("front.click", "front.click")
	}
	allow()

	// It covers neither another connection, nor what a skill, a model or a node does for this one.
	other := w.host.Guest(client.Identity{Name: "mcp", Connection: "other"})
	w.decide(other, w.do(other, click), gate.Decision{})
	for _, request := range []task.Request{skill("greet", `{"who":"x"}`), goal(`front.click {}`), call("front.relay", `{"action":"front.click"}`)} {
		w.decide(g, w.do(g, request), gate.Decision{})
	}

	w.must(other.Halt(w.ctx))
	w.must(failure(w.core.API().Resume(w.ctx)))
	allow()

	open := w.begin(g, call("core.sleep", `{"for":"1h"}`))
	leave()
	w.must(<-left)
	w.want(first(g.Task(w.ctx, open.ID)), `'canceled'.*the caller is gone`)
	w.decide(g, w.do(g, click), gate.Decision{})
}

func aRepeatIsTheOwnersToAllow(w *world) {
	g, request := w.guest("token:ci"), call("front.linger", `{"text":"`+w.Name()+`"}`)
	t := w.begin(g, request)
	w.until("it is carried out", func() bool { return w.read("acts") != "" })
	w.want(first(g.Cancel(w.ctx, t.ID)), `'canceled'.*undoes nothing.*outcome of 1 is UNKNOWN.*'manual_review'.*'missing':true`)
	for _, again := range []task.Request{request, call("front.relay", `{"action":"front.linger","params":`+string(request.Params)+`}`)} {
		t = w.do(g, again)
		w.want(t, `again: its last attempt may or may not.*'repeat':true`)
		w.decide(g, t, gate.Decision{})
	}
	w.wantActs("front.linger " + w.Name())
}

func guestsShareNothing(w *world) {
	ann := w.guest("token:ann")
	open := w.do(ann, goal(`core.ask {"question":"Who?"}`))
	request := call("front.keep", `{"text":"for Ann"}`)
	request.Key, request.Context = "k", "c"
	ended := w.do(ann, request)
	made := ended.Evidence.Calls[0]
	w.want(string(first(ann.Artifact(w.ctx, made.ID, made.Artifacts[0].SHA256))), `^'for Ann'$`)

	bob := w.guest("token:bob")
	for _, other := range []client.Guest{bob, w.host.Guest(client.Identity{Name: "token:ann", Credential: "new"}), w.host.Guest(client.Identity{})} {
		for _, id := range []string{open.ID, ended.ID, ""} {
			for _, err := range []error{
				failure(other.Task(w.ctx, id)), failure(other.Await(w.ctx, id, 0)), failure(other.Cancel(w.ctx, id)),
				failure(other.Reply(w.ctx, task.Reply{Task: id, Text: "me"})),
			} {
				w.want(err, `'not_found'|with no name`)
			}
		}
		w.want(first(other.Tasks(w.ctx, task.Filter{})).Total, `^0$`)
	}
	request.Params = json.RawMessage(`{"text":"for Bob"}`)
	own := w.do(bob, request).Evidence.Calls[0]
	w.want(failure(bob.Artifact(w.ctx, made.ID, made.Artifacts[0].SHA256)), `'not_found'`)
	w.want(failure(bob.Artifact(w.ctx, own.ID, made.Artifacts[0].SHA256)), `'not_found'`)
	w.want(first(ann.Task(w.ctx, open.ID)).State, "input_required")
	w.want(first(ann.Cancel(w.ctx, open.ID)).State, "canceled")
}

func evidenceIsWhatTheJournalHolds(w *world) {
	g := w.guest("token:ci")
	t := w.do(g, skill("shrugs", ""))
	w.want(t.Summary, `^'Completed\. 3 calls were made, of which 1 FAILED \(front.click in `+t.ID+`/1\)`)
	w.want(t.Evidence.Calls[2], `'step_id':'hello'.*'output':{'text':'Bo'`)
	w.want(first(g.Tasks(w.ctx, task.Filter{})).Tasks[0].Summary, `Completed\. Calls that FAILED.*: 1 of 3`)
	w.wantActs("front.click Bo")

	t = w.do(g, call("front.read", `{"size":1100000}`))
	w.want(t, `'completed'.*'result_cut':true.*'output_start':'{'text':'button.*'cut':true`)

	// The model's thought is nowhere, and its answer stands apart, only where the checks passed.
	t = w.do(g, goal(`front.snapshot {}`, finish))
	w.want([]any{t.State, t.Answer, t.Calls, t.Evidence.Total}, `'completed','I have paid.',3,3`)
	failed := w.do(g, goal(`front.click {"target":{"name":"Gone"}}`, strings.Replace(finish, "> 0", "> 9", 1)))
	w.want([]any{failed.State, failed.Answer}, `'failed',''`)
	if text, _ := json.Marshal([]any{t.Summary, t.Evidence, failed.Summary, failed.Evidence}); strings.Contains(string(text), "paid") || strings.Contains(string(text), "gone well") {
		w.Errorf("a model's words are in %s", text)
	}
	direct, _ := json.Marshal(map[string]string{"goal": finish})
	t = w.decide(g, w.do(g, call("planner.do", string(direct))), gate.Decision{Approve: true})
	w.want(t.Evidence.Calls[0], `I have paid.*'by_model':true`)
}

func aFollowUpIsToldOfEarlierTasks(w *world) {
	g, opening, next := w.guest("token:ci"), goal(`core.ask {"question":"Go?"}`, finish), goal(finish)
	opening.Context, next.Context = "talk", "talk"
	t, queued := w.do(g, opening), w.begin(g, next)
	w.want(first(g.Task(w.ctx, queued.ID)).State, "submitted")
	w.must(failure(g.Reply(w.ctx, task.Reply{Task: t.ID, Text: "go"})))
	w.want(w.next(g, queued).State, "completed")
	turns := w.model.Turns()
	w.want(turns[len(turns)-1].Messages[0].Text, `Earlier tasks.*core.ask.*Completed. I have paid.`)
}

func latestWaitsForWhatIsNotKept(w *world) {
	g := w.guest("token:ci")
	w.want(w.do(g, call("core.latest", `{"source":"front/tree","timeout":"1m"}`)).Result, `'whole':true`)
	w.do(g, call("front.click", `{"text":"small"}`))
	w.want(w.do(g, call("core.latest", `{"source":"front/shown"}`)).Result, `'value':'small'`)
	// An older message must not stand in for one that was too large to keep.
	w.do(g, call("front.click", `{"size":20000}`))
	w.want(w.do(g, call("core.latest", `{"source":"front/shown","timeout":"50ms"}`)), `'business'.*sent none within 50ms`)
	w.wantActs("front.click small", "front.click")
}

// queue returns a task that has the LED on, and a click that waits behind it.
func (w *world) queue(g client.Guest) (running, queued task.Task) {
	holds, click := skill("holds", ""), call("front.click", "")
	holds.Context, click.Context, click.Key = "line", "line", "click"
	running, queued = w.begin(g, holds), w.begin(g, click)
	w.until("the LED is on", func() bool { return first(g.Task(w.ctx, running.ID)).Calls == 1 })
	return running, queued
}

func aHaltEndsWhatRunsAndWhatWaits(w *world) {
	g := w.guest("token:ci")
	running, queued := w.queue(g)
	w.must(w.guest("token:other", "vault.read").Halt(w.ctx))
	w.want(w.read("state/sim/gpio/GPIO17"), `^'0'$`)
	w.want(w.do(g, call("front.click", "")), `'failed'.*the flow is halted`)
	w.want(w.do(g, call("front.read", "")).State, "completed")
	w.must(failure(w.core.API().Resume(w.ctx)))
	w.want(w.next(g, running), `'failed'.*halted.*Changes made before the end: 1`)
	w.want(w.next(g, queued), `'rejected'.*halted while the task waited`)
}

func TestAKilledClientAndAStopLeaveNothingToDo(t *testing.T) {
	w := openWorld(t)
	attendant := exec.Command(os.Args[0], "attend", string(w.home()), "doomed")
	said, err := attendant.StdoutPipe()
	w.must(err)
	w.must(attendant.Start())
	defer func() { _, _ = attendant.Process.Kill(), attendant.Wait() }()
	w.must(failure(bufio.NewReader(said).ReadString('\n')))
	doomed, click := w.host.Guest(client.Identity{Name: "mcp", Connection: "doomed"}), call("front.click", "")
	w.decide(doomed, w.do(doomed, click), gate.Decision{Approve: true, RestOfRun: true})
	w.wantActs("front.click")
	running, queued := w.queue(doomed)
	w.must(attendant.Process.Kill())
	w.want(w.next(doomed, running), `'canceled'.*the caller is gone`)
	w.want(w.next(doomed, queued).State, "canceled")
	w.want(w.read("state/sim/gpio/GPIO17"), `^'0'$`)
	w.wantActs()
	w.until("the approval has ended", func() bool { return w.do(doomed, click).State == task.ApprovalRequired })
	w.write("acts", "")

	g := w.guest("token:ci")
	running, queued = w.queue(g)
	w.stop()
	w.start()
	g = w.guest("token:ci")
	w.want(first(g.Task(w.ctx, running.ID)), `'failed'.*stopping.*'action':'led.set'`)
	again := call("front.click", "")
	again.Context, again.Key = "line", "click"
	w.want(w.do(g, again), `'task':'`+queued.ID+`'.*'failed'.*stopping`)
	w.wantActs()
}
