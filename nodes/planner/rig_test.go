package planner

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/screen"
)

type object = map[string]any

// A rig is a planner between a scripted model and a stand-in for the core.
type rig struct {
	t       *testing.T
	config  object
	catalog catalog
	// serve answers an action, or returns nil and nil to leave it to the defaults.
	serve  func(action string, params object) (any, error)
	server *llmtest.Server
	node   *nodetest.Node

	mu    sync.Mutex
	calls []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	type clickParams struct {
		Target screen.Target `json:"target" required:"true"`
		Button string        `json:"button"`
		screen.Patience
		screen.Fallback
	}
	targeted := json.RawMessage(schema.Marshal(schema.For(reflect.TypeFor[clickParams]())))
	r := &rig{t: t, config: object{}}
	for _, name := range []string{"sensor.read", "led.get", "web.snapshot", "web.screenshot", "planner.repair",
		"core.ask", "core.sleep", "core.skill", "core.assert", "core.catalog", "core.verify"} {
		r.catalog.Actions = append(r.catalog.Actions, action{Name: name, Risk: "read", Repeatable: true})
	}
	r.catalog.Actions = append(r.catalog.Actions,
		action{Name: "planner.do", Risk: "act"}, action{Name: "phone.send", Risk: "act"}, action{Name: "led.set", Risk: "act", Repeatable: true},
		action{Name: "web.find", Risk: "read", Params: targeted}, action{Name: "web.read", Risk: "read", Params: targeted},
		action{Name: "web.click", Risk: "act", Params: targeted}, action{Name: "web.hover", Risk: "act", Params: targeted})
	return r
}

func (r *rig) answer(action string, text []byte) (any, error) {
	if action == "core.catalog" {
		return r.catalog, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var params object
	if err := json.Unmarshal(text, &params); err != nil {
		return nil, err
	}
	r.calls = append(r.calls, action+" "+encode(params))
	if r.serve != nil {
		if result, err := r.serve(action, params); result != nil || err != nil {
			return result, err
		}
	}
	switch action {
	case "core.verify":
		return object{"verdict": "pass"}, nil
	case "sensor.read":
		return object{"celsius": 33.5}, nil
	case "web.snapshot":
		return object{"text": "document \"Form\" [e1]\n  button \"Save\" [e2]\n  button \"Close\" [e3]", "truncated": false, "perception": "tree"}, nil
	}
	return object{}, nil
}

func (r *rig) start(script func(llmtest.Turn) llmtest.Answer) {
	r.server = llmtest.Start(r.t, script)
	config := object{"model": llmtest.Model, "base_url": r.server.URL}
	maps.Copy(config, r.config)
	r.node = nodetest.Start(r.t, Kind, nodetest.Setup{Config: config, Calls: r.answer})
}

func (r *rig) do(goal string, script func(llmtest.Turn) llmtest.Answer) (doResult, error) {
	r.start(script)
	return nodetest.Call[doResult](r.node, "do", object{"goal": goal})
}

func (r *rig) passes(goal string, script func(llmtest.Turn) llmtest.Answer) doResult {
	r.t.Helper()
	result, err := r.do(goal, script)
	if err != nil || result.Verdict != "pass" {
		r.t.Fatalf("got %+v, %v", result, err)
	}
	return result
}

func (r *rig) fails(class node.Class, message string, script func(llmtest.Turn) llmtest.Answer) {
	r.t.Helper()
	_, err := r.do("anything", script)
	wantError(r.t, err, class, message)
}

func wantError(t *testing.T, err error, class node.Class, message string) {
	t.Helper()
	if node.ClassOf(err) != class || !strings.Contains(err.Error(), message) {
		t.Fatalf("got %v (%v), want %q (%v)", err, node.ClassOf(err), message, class)
	}
}

// wantCalls compares what reached the core, apart from a last verify.
func (r *rig) wantCalls(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	got := r.calls
	if n := len(got); n == len(want)+1 && strings.HasPrefix(got[n-1], "core.verify") {
		got = got[:n-1]
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the calls were\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// wantTold checks the last message of a request.
func (r *rig) wantTold(index int, parts ...string) {
	r.t.Helper()
	got := told(r.server.Turns()[index])
	for _, part := range parts {
		if !strings.Contains(got, part) {
			r.t.Errorf("request %d lacks %q:\n%s", index, part, got)
		}
	}
}

func told(turn llmtest.Turn) string {
	last := turn.Messages[len(turn.Messages)-1]
	text := last.Text
	for _, result := range last.Results {
		text += "\n" + result.Text
	}
	return text
}

func toolNames(turn llmtest.Turn) (names []string) {
	for _, tool := range turn.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// calls takes names and arguments in turn.
func calls(pairs ...string) (a llmtest.Answer) {
	for pair := range slices.Chunk(pairs, 2) {
		a.Calls = append(a.Calls, llm.Call{Name: pair[0], Args: json.RawMessage(pair[1])})
	}
	return a
}

const finishArgs = `{"answer":"Done.","checks":[{"condition":"sensor_read.celsius > 0"}]}`

func finish() llmtest.Answer { return calls("finish", finishArgs) }

// inOrder finishes after its answers.
func inOrder(answers ...llmtest.Answer) func(llmtest.Turn) llmtest.Answer {
	return func(turn llmtest.Turn) llmtest.Answer {
		if turn.Index < len(answers) {
			return answers[turn.Index]
		}
		return finish()
	}
}

func forEver(answers ...llmtest.Answer) func(llmtest.Turn) llmtest.Answer {
	return func(turn llmtest.Turn) llmtest.Answer { return answers[turn.Index%len(answers)] }
}
