//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

// a2aFiles is a flow on the simulated board in which only the lamp needs an approval.
var a2aFiles = map[string]string{
	"dataflow.yml": `
name: room
policy: {allow: [fan.set, notes.*]}
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}}
  - {id: fan, kind: led, config: {line: GPIO17}}
  - {id: lamp, kind: led, config: {line: GPIO27}}
  - {id: notes, kind: file, config: {folder: notes}}
  - {id: camera, kind: camera, config: {width: 64, height: 48}}
  - {id: planner, kind: planner}
`,
	"state/sim/temperature/sensor": "33.5",
	"skills/measure.yml":           `{description: Reads the thermometer., workflow: [{step_id: read, action: sensor.read}]}`,
	"skills/look.yml":              `{description: Takes a picture., workflow: [{step_id: shot, action: camera.snapshot}]}`,
	"skills/light.yml":             `{description: Turns the lamp on., workflow: [{step_id: set, action: lamp.set, params: {state: true}}]}`,
	"skills/note.yml": `
description: Adds to a note, and rests.
inputs: {path: {type: string}, rest: 1ms}
workflow:
  - {step_id: write, action: notes.write, params: {path: "{{path}}", text: x, append: true}}
  - {step_id: pause, action: core.sleep, params: {for: "{{rest}}"}}
`,
	"skills/stumble.yml": `
description: Recovers from a call that fails.
workflow:
  - {step_id: read, action: notes.read, params: {path: absent}, on_error: fallback, fallback_action: {action: sensor.read}}
`,
}

// fanModel is a scripted model. It asks how to set the fan, unless it is told how an earlier task left it.
func fanModel(turn llmtest.Turn) llmtest.Answer {
	var prompt string
	var results []string
	for _, message := range turn.Messages {
		prompt += message.Text
		for _, result := range message.Results {
			results = append(results, result.Text)
		}
	}
	on := strings.Contains(strings.Join(results, ""), `"answer":"on"`)
	moves := [][2]string{
		{"core.ask", `{"question":"On or off?","choices":["on","off"]}`},
		{"fan.set", fmt.Sprintf(`{"state":%t}`, on)},
		{"finish", fmt.Sprintf(`{"answer":"The fan is %t.","checks":[{"action":"fan.get","condition":"result.state == %[1]t"}]}`, on)},
	}
	if strings.Contains(prompt, "The fan is true.") {
		moves = moves[1:]
	}
	move := moves[min(len(results), len(moves)-1)]
	return llmtest.Answer{Calls: []llm.Call{{Name: move[0], Args: json.RawMessage(move[1])}}}
}

// Each subtest is a function of a2a.mjs, which has the checks.
func TestA2AWithTheOfficialJavaScriptClient(t *testing.T) {
	needClients(t)
	t.Parallel()
	w := newWorld(t, a2aFiles)
	w.env = append(w.env, llmtest.Start(t, fanModel).Env()...)
	w.env = append(w.env, "TOKEN="+w.token("all"), "OTHER="+w.token("other"), "READER="+w.token("reader", "--read-only"))
	url, flow := w.serve()
	play := func(scenes ...string) {
		t.Run(strings.Join(scenes, ","), func(t *testing.T) {
			_, err := w.try("node", append([]string{w.script("a2a.mjs"), url}, scenes...)...)
			check(t, err)
		})
	}
	play("discover", "complete", "converse", "cancel", "approve", "list", "refuse")

	play("leaveUnfinished")
	check(t, flow.Process.Kill())
	flow.wait()
	check(t, until(w.nothingLeft))
	w.write("dataflow.yml", strings.Replace(a2aFiles["dataflow.yml"], "  - {id: planner, kind: planner}\n", "", 1))
	url, flow = w.serve()
	play("findFailed", "doWithoutPlanner")
	if code := flow.stop(); code != 0 {
		t.Errorf("the flow ended with %d", code)
	}
}
