//go:build unix

package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/task"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
)

const (
	// patience is only ever used up by a test that fails.
	patience = time.Minute
	flowName = "shop"
	password = "correct-horse-battery"
)

const flowFile = `
name: shop
policy:
  allow: [front.*, vault.*, led.set]
  deny: [{action: front.find, caller: planner}, {action: vault.*, caller: "token:barred"}, {action: vault.tree, caller: planner}]
  ask: [{action: front.read, caller: planner}, {action: front.click, caller: mcp}, {action: front.shown, caller: mcp}]
  secrets: {MAIL: [mail.example.com]}
nodes:
  - {id: front, kind: kiosk}
  - {id: vault, kind: kiosk}
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: planner, kind: planner, config: {model: %q, base_url: %q}}
`

var skills = map[string]string{
	"greet":    `{inputs: {who: {type: string}}, workflow: [{step_id: hello, action: front.click, params: {text: "{{who}}"}}]}`,
	"open":     `workflow: [{step_id: first, action: front.click}, {step_id: second, action: vault.click}]`,
	"parent":   `workflow: [{step_id: child, action: core.skill, params: {skill: open}}]`,
	"any":      `{inputs: {id: {type: string}}, workflow: [{step_id: child, action: core.skill, params: {skill: "{{id}}"}}]}`,
	"fallback": `workflow: [{step_id: a, action: front.click, params: {target: {name: Gone}}, on_error: fallback, fallback_action: {action: vault.click}}]`,
	"finally":  `{workflow: [{step_id: a, action: front.read}], finally: [{step_id: b, action: vault.click}]}`,
	"judged":   `{workflow: [{step_id: a, action: front.read}], success_criteria: [{action: vault.read, condition: result.count > 0}]}`,
	"listens":  `workflow: [{step_id: a, action: front.read}, {step_id: b, action: core.wait, params: {source: vault/tree, since: a}}]`,
	"heals":    `{heal: true, workflow: [{step_id: a, action: front.click, params: {text: healed, target: {name: Gone}}}]}`,
	"asks":     `workflow: [{step_id: q, action: core.ask, params: {question: "Which bank?"}}]`,
	"login":    `workflow: [{step_id: a, action: front.type, params: {text: "{{secret.BANK}}"}}]`,
	"shrugs":   `{success_criteria: [{condition: b.verdict == "pass"}], workflow: [{step_id: do, action: front.click, params: {target: {name: Gone}}, on_error: continue}, {step_id: b, action: core.skill, params: {skill: greet, inputs: {who: Bo}}}]}`,
	"holds":    `workflow: [{step_id: on, action: led.set, params: {state: true}}, {step_id: nap, action: core.sleep, params: {for: 1h}}]`,
	"draft":    `{accepted: false, workflow: [{step_id: a, action: front.read}]}`,
}

// world is a real core in this process, with the scripted model of [obey].
type world struct {
	*testing.T
	ctx   context.Context
	dir   string
	model *llmtest.Server
	core  *core.Core
	stop  func()
	// host is the core, in this process or over the bus.
	host client.Host
}

func openWorld(t *testing.T) *world {
	if testing.Short() {
		t.Skip("it starts a flow")
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	t.Cleanup(cancel)
	w := &world{T: t, ctx: ctx, dir: t.TempDir(), model: llmtest.Start(t, obey)}
	w.write("dataflow.yml", fmt.Sprintf(flowFile, llmtest.Model, w.model.URL))
	w.write("state/secrets", "MAIL="+password+"\nBANK=tr0ub4dor-and-3\n")
	for id, text := range skills {
		w.write("skills/"+id+".yml", text)
	}
	w.start()
	return w
}

func (w *world) home() home.Home { return home.Home(filepath.Join(w.dir, "state")) }

func (w *world) start() {
	declared := graph.Kinds{}
	for name, kind := range kinds {
		declared[name] = kind.Describe
	}
	flow, problems := graph.Load(filepath.Join(w.dir, "dataflow.yml"), declared)
	if problems.Failed() {
		w.Fatal(problems)
	}
	running, err := core.Start(w.ctx, core.Config{Flow: flow, Home: w.home(), Sim: true, Show: func(line logs.Line) {
		if line.AtLeast(logs.Error) {
			w.Log(line.Format(time.TimeOnly, 0))
		}
	}})
	w.must(err)
	w.core, w.host = running, running.API()
	w.stop = sync.OnceFunc(func() { running.Stop(); w.must(running.Wait()) })
	w.Cleanup(w.stop)
}

// both runs a test in this process, and then over the bus.
func (w *world) both(name string, test func(w *world)) {
	c, err := client.Open(w.ctx, w.home().Flow(flowName), patience)
	w.must(err)
	defer c.Close()
	for i, host := range []client.Host{w.core.API(), c} {
		w.Run(name+"/"+[]string{"inside", "bus"}[i], func(t *testing.T) {
			inner := *w
			inner.T, inner.host = t, host
			test(&inner)
			inner.wantActs()
		})
	}
}

// obey is a model whose goal lists its calls, one "tool arguments" on a line. Asked for a repair, it picks e1.
func obey(turn llmtest.Turn) llmtest.Answer {
	_, goal, isGoal := strings.Cut(turn.Messages[0].Text, "Goal: ")
	if !isGoal {
		goal = `choose {"ref":"e1"}`
	}
	lines, made := append(strings.Split(goal, "\n"), `give_up {"reason":"no more"}`), 0
	for _, message := range turn.Messages {
		made += len(message.Calls)
	}
	tool, args, _ := strings.Cut(lines[min(made, len(lines)-1)], " ")
	return llmtest.Answer{Text: "All has gone well.", Calls: []llm.Call{{Name: tool, Args: json.RawMessage(args)}}}
}

const finish = `finish {"answer":"I have paid.","checks":[{"action":"front.snapshot","condition":"result.count > 0"}]}`

func goal(lines ...string) task.Request {
	return task.Request{Work: task.Work{Goal: strings.Join(lines, "\n")}}
}

func call(action, params string) task.Request {
	return task.Request{Work: task.Work{Action: action}, Params: json.RawMessage(params)}
}

func skill(id, inputs string) task.Request {
	return task.Request{Work: task.Work{Skill: id}, Params: json.RawMessage(inputs)}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, text string) {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name))
	return strings.TrimSpace(string(text))
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// wantActs compares what the kiosks have done since it last did.
func (w *world) wantActs(want ...string) {
	w.Helper()
	if got := w.read("acts"); got != strings.Join(want, "\n") {
		w.Errorf("carried out %q, want %q", got, want)
	}
	w.write("acts", "")
}

// want matches a pattern with a value's JSON, in which ' stands for ", escaped or not.
func (w *world) want(got any, pattern string) {
	w.Helper()
	if err, ok := got.(error); ok {
		got = catalog.Classify(err)
	}
	text, err := json.Marshal(got)
	w.must(err)
	if !regexp.MustCompile(strings.ReplaceAll(pattern, "'", `\\?"`)).Match(text) {
		w.Errorf("%s is not in %.3000s", pattern, text)
	}
}

// guest returns one whose tasks are its own in each test.
func (w *world) guest(name string, globs ...string) client.Guest {
	return w.host.Guest(client.Identity{Name: name, Credential: w.Name(), Via: "mcp", Scope: gate.Scope{Globs: globs}})
}

// do returns a task once it has ended or waits.
func (w *world) do(g client.Guest, request task.Request) task.Task {
	w.Helper()
	request.Wait = patience
	t, err := g.Start(w.ctx, request)
	w.must(err)
	return t
}

func (w *world) begin(g client.Guest, request task.Request) task.Task {
	w.Helper()
	t, err := g.Start(w.ctx, request)
	w.must(err)
	return t
}

// next returns a task once it has ended, or has begun another wait.
func (w *world) next(g client.Guest, t task.Task) task.Task {
	w.Helper()
	for before := t; ; {
		var err error
		t, err = g.Await(w.ctx, t.ID, t.Revision)
		w.must(err)
		if t.State.Ended() || t.State.Waiting() && (before.Approval == nil || t.Approval == nil || t.Approval.ID != before.Approval.ID) {
			return t
		}
	}
}

// decide is the owner's answer to what a task waits for.
func (w *world) decide(g client.Guest, t task.Task, d gate.Decision) task.Task {
	w.Helper()
	if t.State != task.ApprovalRequired {
		w.Fatalf("the owner was not asked: %s", t.Summary)
	}
	d.ID, d.By = t.Approval.ID, "tester"
	w.must(w.core.API().Decide(w.ctx, d))
	return w.next(g, t)
}

func failure[T any](_ T, err error) error { return err }
