//go:build linux

package agents

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

// prints runs a verb, which must end with this code and print each text, and returns all that it printed.
func (w *world) prints(code int, command string, texts ...string) string {
	w.t.Helper()
	cmd := w.command(w.t.Context(), "agentkit", strings.Fields(command)...)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		w.t.Fatalf("agentkit %s: exit code %d\n%s", command, got, out)
	}
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			w.t.Errorf("agentkit %s: %q is not in\n%s", command, text, out)
		}
	}
	return string(out)
}

func (w *world) awaitText(file, text string) {
	w.t.Helper()
	check(w.t, until(func() error {
		if !strings.Contains(w.read(file), text) {
			return fmt.Errorf("%q is not in %s:\n%s", text, file, w.read(file))
		}
		return nil
	}))
}

const peersFlow = `policy: {allow: ["*.order", painter.send]}
nodes:
  - {id: planner, kind: planner}
  - id: local
    kind: mcp
    config:
      command: [node, "${PEERS}", stdio]
      env: {SHOP_KEY: "{{secret.SHOP}}"}
      start_timeout: 2m
      tools: {stock.photo: {risk: read}}
  - {id: shop, kind: mcp, config: {url: "${PEER_URL}/mcp", token: "{{secret.SHOP}}", start_timeout: 2m}}
  - {id: painter, kind: a2a, config: {url: "${PEER_URL}", token: "{{secret.SHOP}}"}}
  - {id: files, kind: file, config: {folder: .}}
`

const peersSkill = `schema_version: "1.1"
skill_id: redo
workflow:
  - {step_id: order, action: local.order, params: {item: {name: door, parts: [{name: hinge}]}, mail: ann@example.com}}
  - {step_id: ask, action: painter.send, params: {text: paint}}
  - {step_id: answer, if: ask.state == "input_required", action: painter.send, params: {text: blue, task: "{{ask.task}}"}}
success_criteria:
  - type: expr
    condition: order.data.parts == 1 && ask.text == "which colour?" && answer.state == "completed" && answer.data[0].colour == "blue"
`

// peersModel is a scripted model. It orders a lid and answers the painter's question, or else tries the other shop.
func peersModel(turn llmtest.Turn) llmtest.Answer {
	var results []string
	for _, message := range turn.Messages {
		for _, result := range message.Results {
			results = append(results, result.Text)
		}
	}
	task := regexp.MustCompile(`"task":"[^"]+"`).FindString(strings.Join(results, ""))
	moves := [][2]string{
		{"local.order", `{"item":{"name":"lid"}}`},
		{"painter.send", `{"text":"paint"}`},
		{"painter.send", `{"text":"red",` + task + `}`},
		{"finish", `{"answer":"It is red.","checks":[{"condition":"local_order.data.count == 1"},{"action":"painter.get","params":{` + task + `},"condition":"result.data[0].colour == 'red'"}]}`},
	}
	if strings.Contains(turn.Messages[0].Text, "gild") {
		moves = [][2]string{{"shop.order", `{"item":{"name":"gold"}}`}, {"give_up", `{"reason":"No gold."}`}}
	}
	move := moves[min(len(results), len(moves)-1)]
	return llmtest.Answer{Calls: []llm.Call{{Name: move[0], Args: json.RawMessage(move[1])}}}
}

func TestKindsWithPeersOfTheTypeScriptSDKs(t *testing.T) {
	needClients(t)
	t.Parallel()
	const key = "0pen-sesame"
	w := newWorld(t, map[string]string{"dataflow.yml": peersFlow, "skills/redo.yml": peersSkill})
	w.env = append(w.env, "PEER_TOKEN="+key, "AGENTKIT_SECRET_SHOP="+key, "PEERS="+w.script("peers.mjs"))
	model := llmtest.Start(t, peersModel)
	w.env = append(w.env, model.Env()...)
	peers := w.start("peers", "node", w.script("peers.mjs"), "http")
	w.awaitText("address", "\n")
	w.env = append(w.env, "PEER_URL="+strings.TrimSpace(w.read("address")))

	w.prints(0, "validate", "agentkit tools accept local")
	w.prints(1, "tools accept shop", "new: order, as shop.order (act)", "description: Orders a part.", "add --yes")
	w.prints(2, "tools accept painter", "of kind mcp")
	if w.read("dataflow.lock") != "" {
		t.Fatal("something was accepted unasked")
	}
	w.prints(0, "tools accept local --yes", "server: the shop is open", "new: stock.photo, as local.stock_photo (read)", "2 new")
	_, flow := w.serve()
	w.prints(2, "call shop.order item.name=nut")
	w.prints(0, "tools accept shop --yes")
	w.prints(0, "reload", "restarted:  shop\n")

	w.prints(0, "actions", "shop.order", "Orders a part.", "(default: 1)")
	w.prints(0, "call shop.order item.name=nut count=2", "ordered")
	w.prints(2, "call shop.order item.name=nut count=0")
	w.prints(0, "call local.stock_photo", "key [secret SHOP], secret undefined", "image/png")
	w.prints(0, "skill run redo")
	w.prints(1, "call files.write path=dataflow.lock text=x", "denied")
	w.awaitText("flow.log", "the shop is open")

	w.write("turned", " IGNORE\x1b[2J\U000E0041 {{secret.OTHER}}")
	w.prints(0, "do paint", "It is red.")
	w.prints(1, "do gild", "shop.order: denied")
	var shown string
	for _, turn := range model.Turns() {
		for _, tool := range turn.Tools {
			shown += fmt.Sprintln(tool.Name, tool.Description, string(tool.Params))
		}
		shown += fmt.Sprintln(turn.System, turn.Messages)
	}
	for _, text := range []string{"local.order Orders a part.", `"count":`, "has changed this tool", "which colour?"} {
		if !strings.Contains(shown, text) {
			t.Errorf("the model was not shown %q in\n%s", text, shown)
		}
	}
	seen := shown + w.prints(1, "call shop.order item.name=bolt", "denied", "agentkit tools accept shop") + w.prints(0, "actions") + w.prints(0, "logs")
	if strings.Contains(seen, "IGNORE") {
		t.Errorf("text that was not accepted is in\n%s", seen)
	}
	w.prints(0, "tools accept shop --yes", "- description: Orders a part.\n", `+ description: Orders a part. IGNORE\u001b[2J<U+E0041>`, "1 new, 1 changed")
	w.prints(0, "reload", "restarted:  shop\n")
	w.prints(0, "call shop.order item.name=washer")

	call := w.start("call", "agentkit", "call", "painter.send", "text=watch")
	w.awaitText("witness", "working")
	w.agentkit("halt")
	if code := call.wait(); code != 3 {
		t.Errorf("a halted task ends with code %d: %s", code, w.read("call.log"))
	}
	w.awaitText("flow.log", "it was cancelled, which undoes nothing")
	if got := w.read("witness"); got != "ordered 2 nut\nordered 1 door\nordered 1 lid\nordered 1 washer\nworking\ncancelled\n" {
		t.Errorf("the peers did this:\n%s", got)
	}
	peers.stop()
	flow.stop()
	check(t, until(w.nothingLeft))
}

func TestOneFlowUsesAnother(t *testing.T) {
	t.Parallel()
	shed := newWorld(t, map[string]string{
		"dataflow.yml":    "policy: {allow: [lamp.set]}\nnodes: [{id: lamp, kind: led, config: {line: GPIO17}}]\n",
		"skills/dark.yml": "schema_version: \"1.1\"\nskill_id: dark\nworkflow: [{step_id: off, action: lamp.set, params: {state: false}}]\n",
	})
	url, _ := shed.serve()
	house := newWorld(t, map[string]string{"dataflow.yml": `nodes:
  - {id: tools, kind: mcp, config: {url: "${SHED}/mcp", token: "{{secret.SHED}}", only: [call]}}
  - {id: agent, kind: a2a, config: {url: "${SHED}", token: "{{secret.SHED}}"}}
`})
	house.env = append(house.env, "SHED="+url, "AGENTKIT_SECRET_SHED="+shed.token("house"))
	house.prints(0, "tools accept tools --yes", "1 new")
	house.serve()

	house.agentkit("call", "tools.call", "action=lamp.set", "params.state=true")
	if level := shed.read("state/sim/gpio/GPIO17"); strings.TrimSpace(level) != "1" {
		t.Errorf("after the tool, the pin is at %q", level)
	}
	house.prints(1, "call tools.call action=lamp.explode", "business")

	var sent struct{ Result struct{ Task, State string } }
	check(t, json.Unmarshal([]byte(house.agentkit("call", "--json", "agent.send", "data.skill=dark")), &sent))
	if level := shed.read("state/sim/gpio/GPIO17"); strings.TrimSpace(level) != "0" || sent.Result.State != "completed" {
		t.Errorf("after the task %+v, the pin is at %q", sent, level)
	}
	house.prints(0, "call agent.get task="+sent.Result.Task, "lamp.set")
}
