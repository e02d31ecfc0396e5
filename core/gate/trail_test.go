package gate_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

// task has the owner call planner.do, whose node makes calls written as "action params".
// It returns the class of each, and the trail.
func (r *rig) task(serve func(action string, d catalog.Delivery) error, calls ...string) (classes []string, trail *gate.Trail) {
	r.serve = func(_ context.Context, action string, d catalog.Delivery) (json.RawMessage, *pb.Escalation, error) {
		if action != "planner.do" {
			return json.RawMessage(d.Params), nil, serve(action, d)
		}
		for _, each := range calls {
			name, params, _ := strings.Cut(each, " ")
			answered := make(chan *pb.ErrandResult)
			errand := &pb.Errand{Grant: d.Grant, Task: &pb.Errand_Call{Call: &pb.ErrandCall{Action: name, Params: params}}}
			r.RunErrand("planner", errand, func(result *pb.ErrandResult) { answered <- result })
			classes = append(classes, strings.TrimPrefix((<-answered).GetError().GetClass().String(), "ERROR_CLASS_"))
		}
		return json.RawMessage("{}"), nil, nil
	}
	trail = new(gate.Trail)
	r.wantClass(call(r.run(gate.Owner()), gate.Request{Step: "do", Action: "planner.do", Trail: trail}), "")
	return classes, trail
}

func succeed(string, catalog.Delivery) error { return nil }

const fine = "UNSPECIFIED"

func TestAModelHasThePlannersRightsEvenForTheOwner(t *testing.T) {
	r := newRig(t, graph.Policy{Allow: []graph.Rule{{Action: "led.*", Caller: "planner"}}})
	go func() {
		asked := <-r.waiting
		if asked.Caller != "planner" || asked.Action != "door.set" {
			t.Errorf("asked %+v", asked)
		}
		_ = r.Decide(gate.Decision{ID: asked.ID})
	}()
	classes, trail := r.task(succeed, "sensor.read {}", "led.set {}", "door.set {}")
	if !slices.Equal(classes, []string{fine, fine, "DENIED"}) {
		t.Errorf("got %v", classes)
	}
	r.want("planner.do", "sensor.read", "led.set")
	entries := trail.Entries()
	if len(entries) != 3 || entries[0].Changes || !entries[1].Changes || !entries[2].Changes || entries[2].Err == nil {
		t.Errorf("the trail is %+v", entries)
	}
	if trail.Judge(2, "pass"); trail.Finding() != nil {
		t.Error("a finding outlived a change")
	}
}

func TestARuleForThePlannerDoesNotWidenAnotherCallersRights(t *testing.T) {
	r := newRig(t, graph.Policy{Deny: []graph.Rule{{Action: "*", Caller: "guest"}}, Allow: []graph.Rule{{Action: "*", Caller: "planner"}}})
	r.wantClass(call(r.run(gate.Caller{Name: "guest"}), gate.Request{Action: "led.set", Untrusted: true}), catalog.Denied)
}

func TestAModelChangesNothingAfterAnUnknownOutcome(t *testing.T) {
	r := newRig(t, graph.Policy{Allow: []graph.Rule{{Action: "*"}}})
	classes, _ := r.task(func(action string, _ catalog.Delivery) error {
		if action == "screen.click" {
			return catalog.Errorf(catalog.Unknown, "lost")
		}
		return nil
	}, `screen.click {"count":1}`, `screen.press {}`, `screen.read {}`)
	if !slices.Equal(classes, []string{"UNKNOWN", "DENIED", fine}) {
		t.Errorf("got %v", classes)
	}
}

func TestAModelUsesASecretOnlyWhereItWasGranted(t *testing.T) {
	t.Setenv("AGENTKIT_SECRET_MAIL", "hunter2-mail")
	t.Setenv("AGENTKIT_SECRET_BANK", "hunter2-bank")
	r := newRig(t, graph.Policy{Allow: []graph.Rule{{Action: "*"}}, Secrets: map[string][]string{"mail": {"mail.example"}}})
	classes, trail := r.task(func(_ string, d catalog.Delivery) error {
		if d.Params != `{"text":"hunter2-mail"}` || !slices.Equal(d.SecretSites, []string{"mail.example"}) {
			t.Errorf("delivered %+v", d)
		}
		return nil
	},
		`screen.type {"text":"{{secret.MAIL}}"}`,
		`screen.type {"text":"{{secret.BANK}}"}`,
		`screen.type {"text":"{{secret.MAIL}} {{secret.BANK}}"}`,
		`screen.type {"text":"x","target":{"name":"{{secret.MAIL}}"}}`,
		`web.read {"text":"{{secret.MAIL}}"}`,
	)
	if !slices.Equal(classes, []string{fine, "DENIED", "DENIED", "DENIED", "DENIED"}) {
		t.Errorf("got %v", classes)
	}
	if kept, _ := json.Marshal(trail.Entries()); strings.Contains(string(kept), "hunter2") {
		t.Errorf("the trail holds a secret: %s", kept)
	}
}
