package gate_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

func TestAnApprovalExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRig(t, graph.Policy{}), time.Now()
		r.wantClass(call(r.run(gate.Owner()), gate.Request{Action: "x.critical"}), catalog.Denied)
		if waited := time.Since(began); waited != 120*time.Second || r.Decide(gate.Decision{ID: (<-r.waiting).ID, Approve: true}) == nil {
			t.Errorf("it waited %s, or could be approved afterwards", waited)
		}
		r.want()
	})
}

func TestTheWaitForApprovalIsNotPartOfTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		r.serve = func(ctx context.Context, _ string, _ catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
			<-ctx.Done()
			return nil, nil, catalog.Errorf(catalog.Unknown, "%v", context.Cause(ctx))
		}
		began := time.Now()
		done := call(r.run(gate.Owner()), gate.Request{Action: "x.set", Confirm: true, Timeout: 5 * time.Second})
		time.Sleep(time.Minute)
		r.decide(gate.Decision{Approve: true})
		if r.wantClass(done, catalog.Unknown); time.Since(began) != 65*time.Second {
			t.Errorf("it ended after %s", time.Since(began))
		}
	})
}

func TestAnApprovalServesOneCallOrTheRestOfOneRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, guest, push := newRig(t, graph.Policy{}), gate.Caller{Name: "planner"}, gate.Request{Action: "x.push"}
		run := r.run(guest)
		for _, rest := range []bool{false, true} {
			done := call(run, push)
			r.decide(gate.Decision{Approve: true, RestOfRun: rest})
			r.wantClass(done, "")
		}
		r.wantClass(call(run, push), "")
		r.wantClass(call(r.run(guest), push), catalog.Denied)
		<-r.waiting

		done := call(run, gate.Request{Action: "x.critical"})
		if r.Decide(gate.Decision{ID: (<-r.waiting).ID, Approve: true, RestOfRun: true}) == nil {
			t.Error("a critical action was approved for a whole run")
		}
		r.wantClass(done, catalog.Denied)
		r.want("x.push", "x.push", "x.push")
	})
}

func TestTheWaitingListIsBoundedAndAHaltEmptiesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		run := r.run(gate.Owner())
		var calls []<-chan error
		for range 65 {
			calls = append(calls, call(run, gate.Request{Action: "x.critical"}))
		}
		if synctest.Wait(); len(r.Approvals()) != 64 {
			t.Errorf("%d are waiting", len(r.Approvals()))
		}
		r.Halt()
		if synctest.Wait(); len(r.Approvals()) != 0 {
			t.Errorf("%d are waiting after a halt", len(r.Approvals()))
		}
		for _, done := range calls {
			r.wantClass(done, catalog.Denied)
		}
		r.want()
	})
}

func TestRunsDoNotInterleaveOnAnExclusiveNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, graph.Policy{})
		first, second := r.begin(gate.RunSpec{Caller: gate.Owner(), Uses: []string{"screen.one"}}), r.run(gate.Owner())
		r.wantClass(call(second, gate.Request{Action: "screen.impatient", Timeout: time.Second}), catalog.Transient)
		done := call(second, gate.Request{Action: "screen.other"})
		synctest.Wait()
		r.wantClass(call(first, gate.Request{Action: "screen.one"}), "")
		r.wantClass(call(first, gate.Request{Action: "screen.two"}), "")
		first.End(gate.Pass, "")
		r.wantClass(done, "")
		r.want("screen.one", "screen.two", "screen.other")
	})
}
