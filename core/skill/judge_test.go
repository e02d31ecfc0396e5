package skill

import (
	"testing"

	"agentkit/core/gate"
)

func TestMissingOrTruncatedEvidenceCannotPass(t *testing.T) {
	const cut, whole = "a, action: ext.cut", "a, action: ext.whole"
	assert := func(that string) string { return "t, action: core.assert, params: {that: '" + that + "'}" }
	criterion := func(condition string) string { return "success_criteria: [{condition: '" + condition + "'}]" }
	block := func(keys, step string) string { return "l, " + keys + ", steps: [{step_id: " + step + "}]" }
	for _, c := range []struct {
		skill   string
		verdict gate.Verdict
		reason  string
	}{
		{steps(cut, assert(`a.text != "x"`)), gate.Fail, "the result of a is truncated"},
		{steps(cut, assert(`text != "x"`)), gate.Fail, "the result of a is truncated"},
		{steps(cut, "b, action: ext.whole", assert(`b.text != "x"`)), gate.Pass, ""},
		{steps(cut) + `success_criteria: [{action: core.assert, params: {that: text != "x"}, condition: true}]`, gate.Inconclusive, "truncated"},
		{steps(block("for_each: 1..1, results: a.text", cut)) + criterion(`"x" not in l.results`), gate.Inconclusive, "the result of l is truncated"},
		{steps(block("for_each: 1..1", cut)) + criterion(`len(results) == 1`), gate.Inconclusive, "the result of l is truncated"},
		{steps(block("for_each: 1..1, results: item", cut)) + criterion(`l.results[0] == 1`), gate.Pass, ""},
		{steps(block("for_each: 1..1, results: a.text", whole)) + criterion(`"x" not in l.results && l.truncated == nil`), gate.Pass, ""},
		{steps(cut, block("for_each: a.list", "b, action: ext.whole")) + criterion(`len(l.results) == 1`), gate.Inconclusive, "the result of l is truncated"},
		{steps(cut, block("for_each: a.list", assert(`item != "x"`))), gate.Fail, "the result of a is truncated"},
		{steps("c, action: core.skill, params: {skill: cut}") + criterion(`c.state.text != "x"`), gate.Inconclusive, "the result of c is truncated"},
		{steps("c, action: core.skill, params: {skill: whole}") + criterion(`c.state.text != "x"`), gate.Pass, ""},
		{steps("a, action: ext.part") + criterion(`a.status == 200`), gate.Pass, ""},
		{steps("a, action: ext.part") + criterion(`a.text != "x"`), gate.Inconclusive, "the result of a is truncated"},
		{steps("a, action: ext.part", assert(`text != "x"`)), gate.Fail, "the result of a is truncated"},

		{steps("a, action: web.get, on_error: continue") + criterion("StateBag.status != 500"), gate.Inconclusive, `StateBag has no field "status"`},
		{steps(whole) + criterion(`a.json.state != "error"`), gate.Inconclusive, `a.json has no field "state"`},
		{steps(whole, assert(`a.json.state != "error"`)), gate.Fail, `a.json has no field "state"`},
		{steps(whole) + "success_criteria: [{type: data_extracted, condition: '[a.json.state]'}]", gate.Inconclusive, `has no field "state"`},
		{steps(whole) + criterion(`a.json?.state != "error"`), gate.Pass, ""},
	} {
		t.Run(c.skill, func(t *testing.T) {
			w := newWorld(answers{"ext.cut": {`{"text":"a","list":["a"],"truncated":true}`}, "ext.whole": {`{"text":"a","json":{}}`}, "web.get": {"!fatal"},
				"ext.part": {`{"text":"a","text_truncated":true,"status":200}`}})
			w.skills["cut"], w.skills["whole"] = mustLoad(t, "skill_id: cut\n"+steps(cut)), mustLoad(t, "skill_id: whole\n"+steps(whole))
			wantOutcome(t, w.run(t.Context(), t, c.skill), c.verdict, c.reason)
		})
	}
}
