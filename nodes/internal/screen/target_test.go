package screen

import (
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

func TestUnquotedNumbersAreText(t *testing.T) {
	within := object{"role": schema.Plain("row"), "has": schema.Plain("007"), "nth": schema.Plain("2"), "within": object{"name": schema.Plain("1.10")}}
	written := object{"target": object{"name": schema.Plain("7"), "within": within}, "option": schema.Plain("03")}
	// The core checks against the schema as text, and the node against its own.
	declared, err := schema.Parse(schema.Marshal(value.NewCodec[selectParams]().Schema))
	if err != nil {
		t.Fatal(err)
	}
	checked, problems := schema.Check(declared, written)
	p, more := value.NewCodec[selectParams]().FromTree(checked)
	if problems != nil || more != nil {
		t.Fatal(problems, more)
	}
	const want = `{name: "7", within: {role: row, has: "007", within: {name: "1.10"}, nth: 2}}`
	if got := p.Target.String(); got != want || p.Option.String() != `"03"` {
		t.Errorf("got %s and %s", got, p.Option)
	}
}

func TestAMalformedTargetIsRefusedWithoutALook(t *testing.T) {
	r := start(t, oneButton)
	deep := named("Go")
	for range maxWithin + 1 {
		deep = object{"name": "Go", "within": deep}
	}
	for says, target := range map[string]object{
		"give a ref":                 {},
		"only one":                   {"name": "Go", "x": 1, "y": 1},
		"both x and y":               {"x": 0},
		"not a ref":                  {"ref": "12"},
		"not RE2":                    {"regex": "("},
		`target.within.rol: unknown`: {"name": "Go", "within": object{"rol": "row"}},
		"within.within.ref: unknown": {"name": "Go", "within": object{"role": "row", "within": object{"ref": "e1"}}},
		strings.Repeat("within.", 3) + "within: unknown": deep,
	} {
		r.fails(node.Invalid, "click", object{"target": target}, says)
	}
	if calls := r.called(); calls != nil {
		t.Errorf("called %v", calls)
	}
	r.fails(node.Invalid, "click", object{"target": object{"css": "button"}}, "web page")
	r.fails(node.Invalid, "wait", object{"target": object{"x": 1, "y": 1}}, "point")
}
