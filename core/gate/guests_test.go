package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/dataflow/graph"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

var visitor = gate.Caller{Name: "mcp", Guest: true, Connection: "one"}

// alone makes a call as a run of its own, as a guest does.
func (r *rig) alone(caller gate.Caller, action string, params any) <-chan error {
	run, done := r.begin(gate.RunSpec{Action: action, Caller: caller}), make(chan error, 1)
	go func() {
		err := <-call(run, gate.Request{Action: action, Params: params})
		run.End(gate.Pass, "")
		done <- err
	}()
	return done
}

func TestAGuestsUnansweredCallChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t, graph.Policy{}), time.Now()
		r.wantClass(r.alone(visitor, "led.set", nil), catalog.Denied)
		if late := r.Decide(gate.Decision{ID: (<-r.waiting).ID, Approve: true, RestOfRun: true}); time.Since(began) != 120*time.Second || late == nil {
			t.Errorf("it waited %s, or could be approved afterwards", time.Since(began))
		}
		r.wantClass(r.alone(visitor, "led.set", nil), catalog.Denied)
		r.want()
	})
}

func TestAConnectionsApprovalIsForOneGuestAndOneAct(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		done := r.alone(visitor, "x.push", nil)
		r.decide(gate.Decision{Approve: true, RestOfRun: true})
		r.wantClass(done, "")
		r.wantClass(r.alone(visitor, "x.push", nil), "")

		namesake := visitor
		namesake.Credential = "new"
		r.wantClass(r.alone(namesake, "x.push", nil), catalog.Denied)
		r.wantClass(r.alone(visitor, "x.pull", nil), catalog.Denied)
		r.serve = func(context.Context, string, catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
			return nil, &pb.Escalation{Risk: pb.Risk_RISK_CRITICAL, Target: "Pay"}, nil
		}
		r.wantClass(r.alone(visitor, "x.push", nil), catalog.Denied)

		r.serve = nil
		r.Disconnect(gate.Caller{Name: visitor.Name})
		r.wantClass(r.alone(visitor, "x.push", nil), catalog.Denied)
		r.want("x.push", "x.push", "x.push")
	})
}

func TestAGuestRepeatsAnUnknownCallOnlyWithApprovalOrMuchLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{Allow: rules("*")})
		lose := func() {
			r.serve = func(context.Context, string, catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
				return nil, nil, catalog.Errorf(catalog.Unknown, "lost")
			}
			r.wantClass(r.alone(visitor, "x.push", nil), catalog.Unknown)
			r.wantClass(r.alone(visitor, "x.set", nil), catalog.Unknown)
			r.serve = nil
		}
		lose()
		r.wantClass(r.alone(visitor, "x.set", nil), "")
		r.wantClass(r.alone(visitor, "x.push", map[string]any{"count": 2}), "")
		done := r.alone(visitor, "x.push", nil)
		if a := r.decide(gate.Decision{Approve: true}); !a.Repeat {
			t.Errorf("asked %+v", a)
		}
		r.wantClass(done, "")

		lose()
		time.Sleep(7 * time.Minute)
		r.wantClass(r.alone(visitor, "x.push", nil), catalog.Denied)
		time.Sleep(time.Minute)
		r.wantClass(r.alone(visitor, "x.push", nil), "")
	})
}

func TestGuestsLeaveRoomInTheOwnersList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		ask := func(caller gate.Caller, times int, params any, want int) {
			t.Helper()
			for range times {
				r.alone(caller, "x.critical", params)
				synctest.Wait()
			}
			if got := len(r.Approvals()); got != want {
				t.Errorf("after %s, %d wait, want %d", caller.Name, got, want)
			}
		}
		ask(visitor, 2, map[string]any{"text": strings.Repeat("x", 600_000)}, 1)
		ask(visitor, 33, nil, 32)
		ask(gate.Caller{Name: "token:ci", Guest: true}, 17, nil, 48)
		ask(gate.Owner(), 1, nil, 49)
	})
}

func TestASecretNeedsAParameterThatConfinesIt(t *testing.T) {
	t.Setenv("AGENTKIT_SECRET_MAIL", "correct-horse")
	r := newRig(t, graph.Policy{Allow: rules("*"), Secrets: map[string][]string{"MAIL": {"mail.example.com"}}})
	r.wantClass(r.alone(visitor, "x.push", secret.Find(map[string]any{"": "{{secret.MAIL}}"})), catalog.Denied)
	r.want()
}

func TestALongQuestionIsCutForTheTerminal(t *testing.T) {
	line := fmt.Sprint(gate.Approval{Caller: "mcp", Question: strings.Repeat("\x1b[2Jé", 9999)})
	if len(line) > 4100 || strings.Contains(line, "\x1b") || !strings.Contains(line, "(cut;") {
		t.Errorf("got %d bytes: %.80q", len(line), line)
	}
}

func TestOnlyAGuestsModelIsNamedBesideItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		for who, caller := range map[string]gate.Caller{"planner": {Name: "planner"}, "the planner, for mcp,": visitor} {
			run := r.begin(gate.RunSpec{Action: "x.do", Caller: caller})
			done := call(run, gate.Request{Action: "x.push", Untrusted: true})
			if asked := r.decide(gate.Decision{}); !strings.HasPrefix(asked.String(), who+" wants") || asked.ByModel != caller.Guest {
				t.Errorf("the owner was asked: %s", asked)
			}
			r.wantClass(done, catalog.Denied)
			run.End(gate.Fail, "")
		}
	})
}
