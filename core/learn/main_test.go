package learn_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/core"
	"agentkit/core/learn"
	"agentkit/core/skill"
	"agentkit/dataflow/graph"
	"agentkit/nodes"
)

// known is what a flow of real kinds offers.
var known skill.Known

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	kinds := graph.Kinds{}
	for _, kind := range nodes.All() {
		kinds[kind.Name()] = kind.Describe
	}
	flow, problems := graph.Load(filepath.Join("testdata", "dataflow.yml"), kinds)
	if problems.Failed() {
		panic(problems)
	}
	known = core.Offered(flow)
	os.Exit(m.Run())
}

func object(text string) (tree map[string]any) {
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		panic(fmt.Sprint(text, ": ", err))
	}
	return tree
}

func call(id, action, params, result string) learn.Step {
	s := learn.Step{ID: id, Action: action, Params: object(params), Result: object(result)}
	for _, a := range known.Actions {
		s.Changes = s.Changes || a.Name == action && a.Risk != "read"
	}
	return s
}

func sense(id string, celsius float64) learn.Step {
	return call(id, "sensor.read", `{}`, fmt.Sprintf(`{"celsius": %v}`, celsius))
}

func fanOn(id string) learn.Step { return call(id, "fan.set", `{"state": true}`, `{"state": true}`) }

const site = "http://127.0.0.1:8000"

func open(id, path string) learn.Step {
	return call(id, "browser.navigate", fmt.Sprintf(`{"url": %q}`, site+path), fmt.Sprintf(`{"changed": true, "url": %q}`, site+path))
}

// gesture works the element with this role and name by its ref, and ends on the page at path.
func gesture(id, verb, role, name, path string) learn.Step {
	ref := fmt.Sprintf("e%d%d", len(name), name[0])
	return call(id, "browser."+verb, fmt.Sprintf(`{"target": {"ref": %q}}`, ref), fmt.Sprintf(
		`{"changed": true, "url": %q, "element": {"ref": %q, "role": %q, "name": %q, "url": %[1]q, "locator": {"role": %[3]q, "name": %[4]q}}}`, site+path, ref, role, name))
}

func fill(id, name, text string) learn.Step {
	s := gesture(id, "type", "textbox", name, "/")
	s.Params["text"] = text
	return s
}

func press(id, name string) learn.Step { return gesture(id, "click", "button", name, "/") }

func look(id, text string) learn.Step {
	return call(id, "browser.read", `{"target": {"ref": "e900"}}`, fmt.Sprintf(`{"ref": "e900", "role": "status", "text": %q, "locator": {"role": "status"}}`, text))
}

func snapshot(text string) learn.Step {
	return call("snap", "browser.snapshot", `{}`, fmt.Sprintf(`{"text": %q, "url": %q}`, text, site+"/"))
}

func with(s learn.Step, key string, v any, path ...string) learn.Step {
	tree := s.Result.(map[string]any)
	for _, inner := range path {
		tree = tree[inner].(map[string]any)
	}
	tree[key] = v
	return s
}

func check(keys, result string) learn.Check {
	return learn.Check{Keys: object(keys), Result: object(result)}
}

func steps(all ...learn.Step) []learn.Step { return all }

func write(t *testing.T, lesson learn.Lesson) string {
	t.Helper()
	lesson.ID = "task"
	before, _ := json.Marshal(lesson)
	text, _, err := learn.Write(lesson, known)
	if err != nil {
		t.Fatal(err)
	}
	if after, _ := json.Marshal(lesson); string(after) != string(before) {
		t.Error("the lesson was changed")
	}
	return string(text)
}

// expect checks that the skill holds each text, and none that starts with !.
func expect(t *testing.T, lesson learn.Lesson, wanted ...string) {
	t.Helper()
	text := write(t, lesson)
	for _, want := range append(wanted, "!ref:") {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(text, want) == absent {
			t.Errorf("holding %s should be %v:\n%s", want, !absent, text)
		}
	}
}
