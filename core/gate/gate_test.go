package gate_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

// rig is a gate with a real journal, in front of make-believe nodes. An action's
// name gives its risk: x.read, x.critical, and anything else acts. x.set is
// repeatable, a model serves x.do, x.type confines secrets, led is an actuator, and screen is exclusive.
type rig struct {
	*gate.Gate
	t       *testing.T
	dir     string
	waiting chan gate.Approval
	serve   func(ctx context.Context, action string, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error)

	mu        sync.Mutex
	delivered []string
}

func newRig(t *testing.T, policy graph.Policy) *rig {
	r := &rig{t: t, dir: filepath.Join(t.TempDir(), "state"), waiting: make(chan gate.Approval, 100)}
	records := journal.New(r.dir)
	t.Cleanup(func() { <-r.Close(); _ = records.Close() })
	r.Gate = gate.New(gate.Config{
		Flow: "test", Policy: func() graph.Policy { return policy }, Actions: nodes{r}, Journal: records, Secrets: secret.Open(filepath.Join(t.TempDir(), "secrets")),
		Emit: func(*pb.Event) {}, Log: func(string, string) {}, Alert: func(a gate.Approval) { r.waiting <- a },
	})
	return r
}

type nodes struct{ *rig }

func (nodes) Halted() (bool, uint64) { return false, 0 }

func (nodes) Find(_ context.Context, name string) (catalog.Found, error) {
	node, short, _ := strings.Cut(name, ".")
	risk, ok := map[string]pb.Risk{"read": pb.Risk_RISK_READ, "critical": pb.Risk_RISK_CRITICAL}[short]
	if !ok {
		risk = pb.Risk_RISK_ACT
	}
	return catalog.Found{
		Node: node, Params: &schema.Schema{Properties: map[string]*schema.Schema{"count": {Type: "integer"}}}, Actuator: node == "led", Exclusive: node == "screen",
		Declared: &pb.Action{
			Name: short, Risk: risk, Repeatable: short == "set" || short == "read", Untrusted: short == "do",
			SecretParam: map[string]string{"type": "text"}[short],
		},
	}, nil
}

func (n nodes) Deliver(ctx context.Context, found catalog.Found, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
	action := found.Node + "." + found.Declared.GetName()
	n.note(action)
	if n.serve != nil {
		return n.serve(ctx, action, d)
	}
	return json.RawMessage(d.Params), nil, nil
}

func (n nodes) MakeSafe(_ context.Context, node string) error { n.note("safe " + node); return nil }

func (r *rig) note(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delivered = append(r.delivered, what)
}

func (r *rig) want(delivered ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.delivered, delivered) {
		r.t.Errorf("delivered %q, want %q", r.delivered, delivered)
	}
}

func (r *rig) begin(spec gate.RunSpec) gate.Runner {
	r.t.Helper()
	run, err := r.Begin(context.Background(), spec)
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

// run begins the owner's run, which ends with the test.
func (r *rig) run(caller gate.Caller) gate.Runner {
	run := r.begin(gate.RunSpec{Skill: "demo", Caller: caller})
	r.t.Cleanup(func() { run.End(gate.Pass, "") })
	return run
}

func call(run gate.Runner, request gate.Request) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := run.Call(run.Context(), request)
		done <- err
	}()
	return done
}

func (r *rig) wantClass(done <-chan error, class catalog.Class) {
	r.t.Helper()
	err := <-done
	if (err == nil) != (class == "") || err != nil && catalog.Classify(err).Class != class {
		r.t.Errorf("got %v (%+v), want class %q", err, catalog.Classify(err), class)
	}
}

func (r *rig) decide(d gate.Decision) gate.Approval {
	r.t.Helper()
	a := <-r.waiting
	d.ID, d.By = a.ID, "tester"
	if err := r.Decide(d); err != nil {
		r.t.Fatal(err)
	}
	return a
}

func rules(actions ...string) (list []graph.Rule) {
	for _, action := range actions {
		list = append(list, graph.Rule{Action: action})
	}
	return list
}

func TestPolicy(t *testing.T) {
	owner, guest := gate.Owner(), gate.Caller{Name: "planner"}
	for _, c := range []struct {
		policy       graph.Policy
		caller       gate.Caller
		action, want string
	}{
		{graph.Policy{}, guest, "x.read", "allowed"},
		{graph.Policy{}, owner, "x.push", "allowed"},
		{graph.Policy{}, guest, "x.push", "asked"},
		{graph.Policy{}, owner, "x.critical", "asked"},
		{graph.Policy{Allow: rules("x.*")}, guest, "x.push", "allowed"},
		{graph.Policy{Allow: rules("*")}, owner, "x.critical", "asked"},
		{graph.Policy{AllowCritical: rules("x.critical")}, guest, "x.critical", "allowed"},
		{graph.Policy{AllowCritical: rules("*"), Ask: rules("x.*")}, owner, "x.critical", "asked"},
		{graph.Policy{Ask: rules("*"), Deny: rules("x.read")}, owner, "x.read", "denied"},
		{graph.Policy{AllowCritical: []graph.Rule{{Action: "*", Skill: "demo", Step: "one"}}}, owner, "x.critical", "allowed"},
		{graph.Policy{AllowCritical: []graph.Rule{{Action: "*", Skill: "demo", Step: "two"}}}, owner, "x.critical", "asked"},
		{graph.Policy{Deny: []graph.Rule{{Action: "*", Caller: "planner"}}}, owner, "x.push", "allowed"},
		{graph.Policy{Deny: []graph.Rule{{Action: "*", Caller: "planner"}}}, guest, "x.read", "denied"},
	} {
		r, got := newRig(t, c.policy), "allowed"
		done := call(r.run(c.caller), gate.Request{Step: "one", Action: c.action})
		select {
		case a := <-r.waiting:
			got = "asked"
			_ = r.Decide(gate.Decision{ID: a.ID})
			r.wantClass(done, catalog.Denied)
		case err := <-done:
			if err != nil {
				got = "denied"
			}
		}
		if got != c.want || (got == "allowed") != (len(r.delivered) == 1) {
			t.Errorf("%+v: %s, and delivered %v", c, got, r.delivered)
		}
	}
}

func TestAChangeIsOnRecordBeforeItIsMade(t *testing.T) {
	r := newRig(t, graph.Policy{})
	r.serve = func(context.Context, string, catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		// What a crash now would leave for the next start to find.
		other := journal.New(r.dir)
		defer func() { _ = other.Close() }()
		if open, err := other.Recover("test"); open != 1 || err != nil || !strings.Contains(stored(t, r.dir), "the-very-input") {
			t.Errorf("%d open runs, %v", open, err)
		}
		return json.RawMessage("{}"), nil, nil
	}
	r.wantClass(call(r.run(gate.Owner()), gate.Request{Action: "x.push", Params: map[string]any{"a": "the-very-input"}}), "")
}

func stored(t *testing.T, dir string) (all string) {
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(path)
			all += string(text)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return all
}

func TestWithoutAJournalOnlyReadsGoOn(t *testing.T) {
	r := newRig(t, graph.Policy{})
	if err := os.WriteFile(r.dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	run := r.run(gate.Owner())
	r.wantClass(call(run, gate.Request{Action: "x.push"}), catalog.Denied)
	r.wantClass(call(run, gate.Request{Action: "x.read"}), "")
	if err := os.Remove(r.dir); err != nil {
		t.Fatal(err)
	}
	r.wantClass(call(run, gate.Request{Action: "x.push"}), "")
	r.want("x.read", "x.push")
}

func TestAnUnknownOutcomeIsNeverRepeated(t *testing.T) {
	r := newRig(t, graph.Policy{})
	r.serve = func(context.Context, string, catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		return nil, nil, catalog.Errorf(catalog.Unknown, "lost")
	}
	run := r.begin(gate.RunSpec{Caller: gate.Owner()})
	r.wantClass(call(run, gate.Request{Action: "led.set"}), catalog.Unknown)
	r.wantClass(call(run, gate.Request{Action: "led.set"}), catalog.Unknown)
	r.wantClass(call(run, gate.Request{Action: "x.pay"}), catalog.Unknown)
	r.wantClass(call(run, gate.Request{Action: "x.pay"}), catalog.Denied)
	r.wantClass(call(run, gate.Request{Action: "x.pay", Params: map[string]any{"refund": true}}), catalog.Unknown)
	if verdict, reason := run.End(gate.Pass, ""); verdict != gate.ManualReview || !strings.Contains(reason, "x.pay") {
		t.Errorf("%s: %s", verdict, reason)
	}
	r.want("led.set", "led.set", "x.pay", "x.pay", "safe led")
}

func TestOnlyAFailedRunMakesWhatItChangedSafe(t *testing.T) {
	r := newRig(t, graph.Policy{})
	for _, c := range []struct {
		action  string
		verdict gate.Verdict
	}{{"led.set", gate.Pass}, {"led.read", gate.Fail}, {"led.set", gate.ManualReview}, {"led.set", gate.Fail}, {"led.set", gate.Inconclusive}} {
		run := r.begin(gate.RunSpec{Caller: gate.Owner()})
		r.wantClass(call(run, gate.Request{Action: c.action}), "")
		run.End(c.verdict, "")
	}
	r.want("led.set", "led.read", "led.set", "led.set", "safe led", "led.set", "safe led")
}

func TestAChildRunKeepsItsParentsRestrictionsAndCanCutItShort(t *testing.T) {
	r := newRig(t, graph.Policy{
		Deny: []graph.Rule{{Action: "x.push", Skill: "parent"}}, AllowCritical: []graph.Rule{{Action: "*", Skill: "parent"}},
	})
	r.serve = func(ctx context.Context, action string, _ catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		if action == "core.read" {
			child, _ := r.Begin(ctx, gate.RunSpec{Skill: "child"})
			r.wantClass(call(child, gate.Request{Action: "x.push"}), catalog.Denied)
			done := call(child, gate.Request{Action: "x.critical"})
			r.decide(gate.Decision{})
			r.wantClass(done, catalog.Denied)
			child.End(gate.ManualReview, "")
		}
		return json.RawMessage("{}"), nil, nil
	}
	parent := r.begin(gate.RunSpec{Skill: "parent", Caller: gate.Owner()})
	r.wantClass(call(parent, gate.Request{Action: "led.set"}), "")
	r.wantClass(call(parent, gate.Request{Action: "core.read"}), "")
	parent.End(gate.ManualReview, "")
	r.want("led.set", "core.read", "safe led")
}

func TestEscalationAsksAboutTheTargetAndAgainIfItChanges(t *testing.T) {
	r, targets := newRig(t, graph.Policy{}), []string{"Pay now", "Delete", "Delete"}
	r.serve = func(_ context.Context, _ string, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		target := targets[0]
		if targets = targets[1:]; d.Risk != pb.Risk_RISK_CRITICAL || d.Target != target {
			return nil, &pb.Escalation{Risk: pb.Risk_RISK_CRITICAL, Target: target}, nil
		}
		return json.RawMessage("{}"), nil, nil
	}
	done := call(r.run(gate.Owner()), gate.Request{Action: "x.click"})
	for _, want := range []string{"Pay now", "Delete"} {
		if a := r.decide(gate.Decision{Approve: true}); a.Target != want || a.Risk != "critical" {
			t.Errorf("asked about %+v", a)
		}
	}
	r.wantClass(done, "")
}

func TestAGrantCarriesItsCallersRightsAndEndsWithItsCall(t *testing.T) {
	r, grant := newRig(t, graph.Policy{}), ""
	errand := func(node, action string) *pb.ActionError {
		answered := make(chan *pb.ErrandResult, 1)
		r.RunErrand(node, &pb.Errand{Grant: grant, Task: &pb.Errand_Call{Call: &pb.ErrandCall{Action: action, Params: "{}"}}},
			func(result *pb.ErrandResult) { answered <- result })
		return (<-answered).GetError()
	}
	r.serve = func(_ context.Context, action string, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		if action == "agent.read" {
			grant = d.Grant
			if errand("agent", "x.read") != nil || errand("thief", "y.read") == nil || errand("agent", "x.push") == nil {
				t.Error("an errand got the wrong answer")
			}
		}
		return json.RawMessage("{}"), nil, nil
	}
	done := call(r.run(gate.Caller{Name: "planner"}), gate.Request{Action: "agent.read"})
	if a := r.decide(gate.Decision{}); a.Action != "x.push" || a.Caller != "planner" {
		t.Errorf("asked about %+v", a)
	}
	r.wantClass(done, "")
	if errand("agent", "z.read").GetClass() != pb.ErrorClass_ERROR_CLASS_DENIED {
		t.Error("the grant outlived its call")
	}
	r.want("agent.read", "x.read")
}

func TestALongSecretInTheWrongPlaceIsNotQuotedInPart(t *testing.T) {
	token := strings.Repeat("s3cr3t-", 40)
	t.Setenv("AGENTKIT_SECRET_TOKEN", token)
	r := newRig(t, graph.Policy{})
	err := <-call(r.run(gate.Owner()), gate.Request{Action: "x.push", Params: map[string]any{"count": token}})
	if err == nil || !strings.Contains(err.Error(), "count") || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("got %v", err)
	}
}

func TestASecretReachesOnlyTheNode(t *testing.T) {
	const token = `s3cr3t "&value`
	t.Setenv("AGENTKIT_SECRET_TOKEN", token)
	r := newRig(t, graph.Policy{})
	r.serve = func(_ context.Context, action string, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		var got map[string]string
		if _ = json.Unmarshal([]byte(d.Params), &got); got["key"] != token || got["data"] != "{{secret.TOKEN}}" {
			t.Errorf("the node got %s", d.Params)
		}
		if action == "x.critical" {
			return nil, nil, catalog.Errorf(catalog.Business, "bad key %q", token)
		}
		return json.RawMessage(d.Params), nil, nil
	}
	run, params := r.run(gate.Owner()), map[string]any{"key": secret.Parse("{{secret.TOKEN}}"), "data": "{{secret.TOKEN}}"}
	result, _ := run.Call(run.Context(), gate.Request{Action: "x.push", Params: params})
	done := call(run, gate.Request{Action: "x.critical", Params: params})
	seen := r.decide(gate.Decision{Approve: true}).String() + (<-done).Error() + stored(t, r.dir)
	if strings.Contains(seen, "s3cr3t") || !strings.Contains(seen, "[secret TOKEN]") || !strings.Contains(string(result), "s3cr3t") || os.Getenv("AGENTKIT_SECRET_TOKEN") != "" {
		t.Errorf("the secret got out, or the run was not given the real result, %s", result)
	}
}
