package mcp

import (
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/task"
	"agentkit/internal/schema"
)

func (p *peer) want(name, arguments string, state task.State, isError bool, after time.Duration) {
	p.t.Helper()
	began := time.Now()
	got := p.ask(toolCall(name, arguments)).Result
	if o := got.StructuredContent; o.State != state || o.Task != "t1" || got.IsError != isError || o.OK != (state == task.Completed) || time.Since(began) != after {
		p.t.Errorf("%s gave %+v after %s", name, got, time.Since(began))
	}
}

func TestLongWorkReturnsBeforeAClientGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow := &scripted{script: []stage{{0, task.Task{State: task.Working}}, {80 * time.Second, task.Task{State: task.Completed}}}}
		p := connect(t, flow)
		p.want("run_skill", `{"skill":"slow"}`, task.Working, false, 25*time.Second)
		if p.progress != 5 {
			t.Errorf("there were %d reports of progress", p.progress)
		}
		p.want("get_task", `{"task":"t1","wait":0}`, task.Working, false, 0)
		p.want("get_task", `{"task":"t1","wait":"1h"}`, task.Working, false, 45*time.Second)
		p.want("get_task", `{"task":"t1"}`, task.Completed, false, 10*time.Second)
		if flow.cancels.Load() != 0 {
			t.Error("the task was cancelled")
		}
	})
}

func TestEachApprovalIsToldAtOnceAndThenWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waiting := func(id string) task.Task {
			return task.Task{State: task.ApprovalRequired, Approval: &gate.Approval{ID: id, Expires: time.Now().Add(2 * time.Minute)}}
		}
		refused := task.Task{State: task.Failed, Outcome: task.Outcome{Error: &catalog.Error{Class: catalog.Denied}}}
		p := connect(t, &scripted{script: []stage{{0, waiting("a")}, {30 * time.Second, waiting("b")}, {50 * time.Second, refused}}})
		p.want("run_skill", `{"skill":"risky"}`, task.ApprovalRequired, true, 0)
		p.want("get_task", `{"task":"t1"}`, task.ApprovalRequired, true, 25*time.Second)
		time.Sleep(10 * time.Second) // the second one begins between two requests
		p.want("get_task", `{"task":"t1"}`, task.ApprovalRequired, true, 0)
		p.want("get_task", `{"task":"t1"}`, task.Failed, true, 15*time.Second)
	})
}

func TestCancellingARequestCancelsOnlyATaskThatItSetGoing(t *testing.T) {
	for name, c := range map[string]struct {
		arguments string
		cancels   int32
	}{"call": {`{"action":"a.b"}`, 1}, "get_task": {`{"task":"t1"}`, 0}} {
		synctest.Test(t, func(t *testing.T) {
			flow := &scripted{began: time.Now(), script: []stage{{0, task.Task{State: task.Working}}, {time.Hour, task.Task{State: task.Completed}}}}
			p := connect(t, flow)
			p.send(toolCall(name, c.arguments))
			time.AfterFunc(2*time.Second, func() { p.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`) })
			if p.answer(); flow.cancels.Load() != c.cancels || time.Since(flow.began) != 2*time.Second {
				t.Errorf("%s: %d cancels after %s", name, flow.cancels.Load(), time.Since(flow.began))
			}
		})
	}
}

func TestCallsInProgressAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, &scripted{began: time.Now(), script: []stage{{0, task.Task{State: task.Working}}, {time.Hour, task.Task{State: task.Completed}}}})
		for id := range maxCalls {
			p.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":"%d","method":"tools/call","params":{"name":"get_task","arguments":{"task":"t1"}}}`, id))
		}
		synctest.Wait()
		wantIn(t, p.ask(toolCall("inspect", `{}`)).Result.StructuredContent.Error.Message, "256 calls in progress")
		if !p.ask(toolCall("halt", `{}`)).Result.StructuredContent.OK {
			t.Error("a halt was refused")
		}
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	p := connect(t, &scripted{})
	for arguments, want := range map[string]string{
		`{}`: "action: required", `[1]`: "a JSON object", `{"action":"a.b","parms":{}}`: `did you mean "params"`,
		`{"action":"a.b","params":"{}"}`: "params: expected", `{"action":"a.b","timeout":"soon"}`: "not a duration",
	} {
		got := p.ask(toolCall("call", arguments)).Result
		if e := got.StructuredContent.Error; !got.IsError || e.Class != catalog.Invalid {
			t.Errorf("%s gave %+v", arguments, got)
		} else {
			wantIn(t, e.Message, want)
		}
	}
}

func TestParametersArePassedOnAsTheyCame(t *testing.T) {
	const params = `{"big":9007199254740993,"list":[null,1.5],"none":null,"text":"5"}`
	var p struct {
		Params object `json:"params"`
	}
	if err := decode([]byte(`{"params":`+params+`}`), schema.For(reflect.TypeOf(p)), &p); err != nil || string(p.Params.text()) != params {
		t.Errorf("got %s (%v)", p.Params.text(), err)
	}
}

func TestASharedToolPicksItsScreen(t *testing.T) {
	one, two := &entry{nodes: []string{"web"}}, &entry{nodes: []string{"web", "phone"}}
	if node, params, err := two.pickNode([]byte(`{"node":"phone","x":1}`)); node != "phone" || string(params) != `{"x":1}` || err != nil {
		t.Errorf("got %s with %s (%v)", node, params, err)
	}
	if node, _, err := one.pickNode(nil); node != "web" || err != nil {
		t.Errorf("got %s (%v)", node, err)
	}
	for _, arguments := range []string{`{}`, `{"node":7}`} {
		_, _, err := two.pickNode([]byte(arguments))
		wantIn(t, errorText(catalog.Classify(err)), "(invalid): node:", "web, phone")
	}
}
