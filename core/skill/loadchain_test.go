package skill

import (
	"slices"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

func TestAChainFillsItsParameter(t *testing.T) {
	const want = `browser.find{"fallback_chain":["tree","ocr"],"limit":1,"target":{"name":"Go"}}`
	w := newWorld(answers{"browser.find": {`{"elements":[{}]}`}})
	text := steps("look, action: browser.find, params: {target: {name: Go}, limit: 1}, fallback_chain: [tree, ocr]") + `success_criteria:
  - {type: element_exists, condition: {target: {name: Go}, fallback_chain: [tree, ocr]}}
  - {type: element_exists, condition: {target: {name: Go}}, fallback_chain: [tree, ocr]}`
	wantOutcome(t, w.run(t.Context(), t, text), gate.Pass, "")
	if !slices.Equal(w.calls, []string{want, want, want}) {
		t.Errorf("it called %q", w.calls)
	}
}

func TestAChainIsChecked(t *testing.T) {
	const find = "look, action: browser.find, fallback_chain: "
	known := testKnown()
	known.Unchecked = nil
	for step, want := range map[string]string{
		find + "[tree, orc]":    `"ocr"`,
		find + "[ocr, tree]":    "write [tree, ocr]",
		find + "[ocr, ocr]":     "write [ocr]",
		find + "[]":             "fallback_chain",
		find + "[tree, vision]": "kind: ai",
		find + "[ocr], params: {fallback_chain: [ocr]}":                          "keep one",
		"read, action: sensor.read, fallback_chain: [ocr]":                       "sensor.read does not look",
		"all, fallback_chain: [ocr], steps: [{step_id: a, action: sensor.read}]": "a block has only steps",
	} {
		_, problems := Parse("s.yml", []byte(steps(step)), known)
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %s", step, problems, want)
		}
	}
	known.Actions = append(known.Actions, catalog.Action{Name: "eyes.locate"})
	if _, problems := Parse("s.yml", []byte(steps(find+"[vision]")), known); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestAPictureDoesNotProveThatSomethingIsGone(t *testing.T) {
	if unproven("browser.wait", []byte(`{"count":0,"perception":"tree"}`)) || unproven("browser.click", []byte(`{"truncated":true,"perception":"ocr"}`)) {
		t.Error("only a wait that went by a picture is in doubt")
	}
	r := &run{skill: &Skill{}, state: newState(nil, map[string]any{})}
	r.settle("gone", "browser.wait", answer{result: []byte(`{"count":0,"truncated":true,"perception":"ocr"}`)})
	if got := r.judge(t.Context()); got.verdict != gate.Inconclusive || !strings.Contains(got.reason, `step "gone"`) {
		t.Errorf("got %+v", got)
	}
}
