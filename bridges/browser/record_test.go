package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentkit/bridges/browser/page"
	"agentkit/bridges/uitree"
)

func locatorOf(tree *uitree.Tree, id uitree.ID) any { return tree.Locate(id) }

func TestARecordingThatNobodyAsksAboutLapses(t *testing.T) {
	url, _ := serve(t)
	_, address, _ := theirs(t, url+"/theirs")
	r, err := open(t, Options{Connect: address}).Record(t.Context(), locatorOf)
	if err != nil {
		t.Fatal(err)
	}
	r.lapse.Reset(0)
	<-r.done
	if steps, ended := r.Steps(t.Context(), 0, time.Minute); ended == nil || len(steps) != 1 || !strings.Contains(steps[0].Warning, "nothing asked") {
		t.Errorf("got %+v, %v", steps, ended)
	}
}

// Deeds come from frames that may vanish at any moment, so any order must give sound steps.
func TestAnyDeedsGiveStepsThatEndWithTheLastText(t *testing.T) {
	const field = uitree.Click | uitree.Focus | uitree.SetValue
	tree, err := (*uitree.Tree)(nil).Apply(uitree.Update{Root: 1, Nodes: []*uitree.Node{
		{ID: 1, Role: "rootWebArea", URL: "https://www.shop.example/", Children: []uitree.ID{2, 3, 4}},
		{ID: 2, Role: "textInput", Name: "User", Actions: field},
		{ID: 3, Role: "passwordInput", Name: "Your PIN", Actions: field},
		{ID: 4, Role: "button", Name: "Go", Actions: uitree.Click | uitree.Focus},
	}})
	if err != nil {
		t.Fatal(err)
	}
	kinds := strings.Fields("down up undo drag menu double click type select key files chord shortcut")
	rapid.Check(t, func(t *rapid.T) {
		var steps []Step
		s := script{target: locatorOf, publish: func(more []Step) { steps = append(steps, more...) }}
		want, got := map[string]any{}, map[string]any{}
		for i := range rapid.IntRange(0, 30).Draw(t, "deeds") {
			d := page.Deed{Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Tree: tree, Target: uitree.ID(rapid.IntRange(1, 5).Draw(t, "target"))}
			d.Element, d.NewLine = tree.Node(d.Target), rapid.Bool().Draw(t, "new line")
			d.Text = rapid.SampledFrom([]string{"left", "right", "Tab", "Enter"}).Draw(t, "text")
			if d.Kind == "type" && d.Element != nil && d.Target != 1 {
				d.Text, d.Secret = fmt.Sprint(i), d.Target == 3
				if want[tree.Describe(d.Target)] = d.Text; d.Secret {
					want[tree.Describe(d.Target)] = "{{secret.SHOP_EXAMPLE_YOUR_PIN}}"
				}
			}
			if s.hear(d); rapid.Bool().Draw(t, "pause") {
				s.rest()
			}
		}
		s.flush()
		for _, step := range steps {
			if (step.Action == "") == (step.Warning == "") {
				t.Fatalf("neither a call nor a warning: %+v", step)
			}
			if step.Action == "type" {
				got[step.Element] = step.Params["text"]
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
