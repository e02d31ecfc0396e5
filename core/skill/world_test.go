package skill

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
	"agentkit/internal/value"
)

func object(properties, required string) json.RawMessage {
	return json.RawMessage(`{"type":"object","additionalProperties":false,"properties":{` + properties + `},"required":[` + required + `]}`)
}

func testKnown() Known {
	state, none := object(`"state":{"type":"boolean"}`, `"state"`), object("", "")
	target := `"target":{"type":"object"},"text":{"type":"string"}`
	actions := []catalog.Action{
		{Name: "sensor.read", Risk: "read", Repeatable: true, Params: none, Result: object(`"celsius":{"type":"number"}`, "")},
		{Name: "led.set", Risk: "act", Repeatable: true, Params: state, Result: state},
		{Name: "lamp.set", Risk: "act", Repeatable: true, Params: state, Result: state},
		{Name: "led.get", Risk: "read", Repeatable: true, Params: none, Result: state},
		{Name: "notify.send", Risk: "act", Params: object(`"text":{"type":"string"}`, `"text"`), Result: none},
		{Name: "browser.type", Risk: "act", Params: object(target, ""), Result: none},
		{Name: "browser.snapshot", Risk: "read", Repeatable: true, Params: none, Result: none},
		{Name: "browser.playing", Risk: "read", Repeatable: true, Params: object(`"target":{"type":"object"}`, ""), Result: none},
		{
			Name: "browser.find", Risk: "read", Repeatable: true, Result: object(`"count":{"type":"integer"}`, ""),
			Params: object(`"limit":{"type":"integer"},"fallback_chain":{"type":"array"},"target":`+string(object(`"role":{"type":"string"},"name":{"type":"string"}`, "")), ""),
		},
		{
			Name: "web.get", Risk: "read", Repeatable: true, Params: object(`"url":{"type":"string","format":"uri"}`, ""),
			Result: object(`"status":{"type":"integer"},"truncated":{"type":"boolean"},"items":{"type":"array","items":`+string(object(`"title":{"type":"string"}`, ""))+`}`, ""),
		},
	}
	for _, builtin := range NewEngine(Host{}).Builtins() {
		actions = append(actions, builtin.Describe())
	}
	return Known{
		Actions: actions, Unchecked: []string{"ext"}, Outputs: []string{"sensor/reading", "uart/line"},
		Kinds: map[string]string{"browser": "browser", "ext": ""},
	}
}

func loadText(t testing.TB, text string) (*Skill, Problems) {
	t.Helper()
	return loadAgainst(t, text, testKnown())
}

func loadAgainst(t testing.TB, text string, known Known) (*Skill, Problems) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, known)
}

func mustLoad(t testing.TB, text string) *Skill {
	t.Helper()
	s, problems := loadText(t, text)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return s
}

// A world stands in for the gate and the nodes.
type world struct {
	*Engine
	skills map[string]*Skill
	// answers holds an action's next answers, of which the last repeats: JSON,
	// "!class", "hang", "panic", or "say:" and lines for uart/line.
	answers map[string][]string

	mu       sync.Mutex
	calls    []string
	notes    []string
	requests []gate.Request
	specs    []gate.RunSpec
	watchers []func(value.Value)
}

func newWorld(answers map[string][]string) *world {
	w := &world{skills: map[string]*Skill{}, answers: answers}
	w.Engine = NewEngine(Host{
		Actions: func() []catalog.Action { return testKnown().Actions },
		Begin: func(ctx context.Context, spec gate.RunSpec) (gate.Runner, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.specs = append(w.specs, spec)
			return &fakeRun{w, ctx, fmt.Sprint("run", len(w.specs))}, nil
		},
		Find: func(id string) (*Skill, error) {
			if s := w.skills[id]; s != nil {
				return s, nil
			}
			return nil, fmt.Errorf("no skill %q", id)
		},
		Watch: func(ctx context.Context, _ string, handle func(value.Value)) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.watchers = append(w.watchers, func(v value.Value) {
				if ctx.Err() == nil {
					handle(v)
				}
			})
			return nil
		},
	})
	return w
}

func (w *world) say(lines ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, line := range lines {
		for _, handle := range w.watchers {
			handle(value.FromJSON([]byte(jsonText(line))))
		}
	}
}

func (w *world) run(ctx context.Context, t testing.TB, text string) Result {
	t.Helper()
	result, err := w.Run(ctx, mustLoad(t, text), Start{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

type fakeRun struct {
	*world
	ctx context.Context
	id  string
}

func (r *fakeRun) ID() string               { return r.id }
func (r *fakeRun) Context() context.Context { return r.ctx }

func (r *fakeRun) End(verdict gate.Verdict, reason string) (gate.Verdict, string) {
	return verdict, reason
}

func (r *fakeRun) Note(step, _ string, _ any, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes = append(r.notes, fmt.Sprint(step, ": ", err))
}

func (r *fakeRun) Call(ctx context.Context, request gate.Request) (json.RawMessage, error) {
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, request.Timeout, catalog.Errorf(catalog.Business, "no result in time"))
		defer cancel()
	}
	shown, _ := secret.Show(request.Params)
	action, _ := findAction(testKnown().Actions, request.Action)
	params, problems := schema.Check(parseSchema(action.Params), shown)
	if err := value.Join(problems); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	switch request.Action {
	case "core.sleep":
		return serve(ctx, serveSleep, params)
	case assertAction:
		return serve(ctx, r.serveAssert, params)
	case waitAction:
		return serve(ctx, r.serveWait, params)
	case skillAction:
		return serve(ctx, r.serveSkill, params)
	}
	answer := r.nextAnswer(request, params)
	if class, ok := strings.CutPrefix(answer, "!"); ok {
		return nil, catalog.Errorf(catalog.Class(class), "it went wrong")
	}
	if lines, ok := strings.CutPrefix(answer, "say:"); ok {
		r.say(strings.Fields(lines)...)
		answer = "{}"
	}
	switch answer {
	case "panic":
		panic("boom")
	case "hang":
		<-ctx.Done()
		return nil, catalog.Errorf(catalog.Unknown, "no answer")
	}
	return json.RawMessage(answer), nil
}

func (w *world) nextAnswer(request gate.Request, params any) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, request)
	w.calls = append(w.calls, strings.TrimSuffix(request.Action+jsonText(params), "{}"))
	queue := w.answers[request.Action]
	if len(queue) == 0 {
		return "{}"
	}
	if len(queue) > 1 {
		w.answers[request.Action] = slices.Clone(queue[1:])
	}
	return queue[0]
}

func serve[P, R any](ctx context.Context, action func(context.Context, P) (R, error), params any) (json.RawMessage, error) {
	p, problems := value.NewCodec[P]().FromTree(params)
	if err := value.Join(problems); err != nil {
		return nil, err
	}
	result, err := action(ctx, p)
	if err != nil {
		return nil, catalog.Classify(err)
	}
	return json.Marshal(result)
}

func wantOutcome(t *testing.T, got Result, verdict gate.Verdict, reason string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Reason, reason) {
		t.Errorf("got %s: %s\nwant %s: %s", got.Verdict, got.Reason, verdict, reason)
	}
}

func wantElapsed(t *testing.T, since time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(since); got != want {
		t.Errorf("took %v, want %v", got, want)
	}
}
