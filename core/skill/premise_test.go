package skill

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"agentkit/core/gate"
)

type fixedPremise struct {
	before, after gate.Verdict
	asked         string
}

func (p *fixedPremise) Before(context.Context, string) (gate.Verdict, string) {
	p.asked += "before"
	return p.before, "at first"
}

func (p *fixedPremise) After(context.Context) (gate.Verdict, string) {
	p.asked += ",after"
	return p.after, "at last"
}

func TestAPremiseHoldsBackEveryStepAndTakesBackOnlyAPass(t *testing.T) {
	for _, c := range []struct {
		premise      fixedPremise
		answer, want string
	}{
		{fixedPremise{before: gate.Fail}, "{}", "fail (at first), 0 calls, before"},
		{fixedPremise{before: gate.Inconclusive}, "{}", "inconclusive (at first), 0 calls, before"},
		{fixedPremise{before: gate.Pass, after: gate.Fail}, "{}", "fail (at last), 2 calls, before,after"},
		{fixedPremise{before: gate.Pass, after: gate.Inconclusive}, "!business", `fail (step "a": it went wrong), 2 calls, before,after`},
	} {
		w := newWorld(answers{"sensor.read": {c.answer}})
		s := mustLoad(t, steps("a, action: sensor.read")+"finally: [{step_id: z, action: led.get}]")
		result, err := w.Run(t.Context(), s, Start{Premise: &c.premise})
		if got := fmt.Sprintf("%s (%s), %d calls, %s", result.Verdict, result.Reason, len(w.requests), c.premise.asked); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestAnAssertionRecordsWhatItReadAndDescribesALongValue(t *testing.T) {
	long := strings.Repeat("x", 2*maxActual)
	that, err := new(scope).condition("that", `a.n == 1 && a.text != "" && len(a.list) > 0`, "a")
	if err != nil {
		t.Fatal(err)
	}
	seen := that.actual(map[string]any{"a": map[string]any{"n": 1, "unread": 2, "text": long, "list": []any{long, 1}}})
	if got, want := jsonText(seen), `{"a.list":"(2 values, too long to show)","a.n":1,"a.text":"(a text of 2048 bytes)"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
