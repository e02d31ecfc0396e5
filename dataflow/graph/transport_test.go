package graph

import (
	"fmt"
	"strings"
	"testing"
)

// edge is a flow in which "b" has the one input "x".
func edge(senderMachine, receiverMachine, input string) string {
	return fmt.Sprintf(`nodes:
- {id: a, path: dynamic, outputs: [out], deploy: {machine: %s}}
- {id: b, path: dynamic, deploy: {machine: %s}, inputs: {x: {%s}}}
`, senderMachine, receiverMachine, input)
}

const directInput = "source: a/out, transport: direct"

func standIn(t *testing.T, goos string) {
	was := system
	system = goos
	t.Cleanup(func() { system = was })
}

func TestOnlyAnInputThatAsksIsDirect(t *testing.T) {
	standIn(t, "linux")
	direct := mustLoad(t, edge(Local, Local, directInput)).Node("b")
	if !direct.Setup.Inputs[0].Direct {
		t.Errorf("got %v", direct.Setup.Inputs[0])
	}
	for _, input := range []string{"source: a/out", "source: a/out, transport: bus"} {
		n := mustLoad(t, edge(Local, Local, input)).Node("b")
		n.Dir, n.folder = direct.Dir, direct.folder
		if n.Setup.Inputs[0].Direct || n.Same(direct) {
			t.Errorf("with %s: got %v, or a reload to direct would leave the node running", input, n.Setup.Inputs[0])
		}
	}
}

func TestMistakesInATransport(t *testing.T) {
	const at = `3: node "b": input "x": transport: `
	for _, c := range []struct{ from, to, input, want string }{
		{Local, Local, "source: a/out, transport: drect", at + `unknown value "drect" (did you mean "direct"?)`},
		{Local, Local, "source: a/out, transport: shm", at + `unknown value "shm" (choose from bus, direct)`},
		{Local, Local, "source: timer/1s, transport: direct", at + `a timer runs inside the node`},
		{Local, Local, "source: core/events, transport: direct", at + `direct joins two nodes, and core/events comes only over the bus`},
		{Local, Local, "source: dora/logs/warn, transport: direct", at + `direct joins two nodes, and dora/logs/warn comes only over the bus`},
		{"pi", Local, directInput, at + `direct works within one machine, but "a" runs on "pi" and "b" on "local": give both the same deploy.machine, or use transport: bus`},
		{"pi", "shed", directInput, at + `direct works within one machine, but "a" runs on "pi" and "b" on "shed"`},
		// One mistake is reported once.
		{"[pi]", "pi", directInput, `2: node "a": deploy.machine: expected a string`},
		{Local, Local, "source: z/out, transport: direct", `3: node "b": input "x": there is no node "z"`},
	} {
		expect(t, problemsOf(t, edge(c.from, c.to, c.input)), c.want)
	}
}

func TestAnotherSystemSaysThatItUsesTheBus(t *testing.T) {
	standIn(t, "darwin")
	expect(t, problemsOf(t, edge(Local, Local, directInput)), `3: warning: node "b": input "x": transport: direct needs Linux, so on darwin this input uses the bus`)
	expect(t, problemsOf(t, edge("pi", "pi", directInput))) // the hub does not know the board's system
}

func TestAPartNamesATransportOnlyIfItIsDirect(t *testing.T) {
	direct := mustLoad(t, edge("pi", "pi", directInput))
	if wire := mustReceive(t, direct, "pi", Site{Dir: t.TempDir()}).Node("b").Setup.Inputs[0]; !wire.Direct {
		t.Errorf("the board has %v", wire)
	}
	for _, input := range []string{"source: a/out", "source: a/out, transport: bus"} {
		if text := string(asJSON(sent(t, mustLoad(t, edge("pi", "pi", input)), "pi"))); strings.Contains(text, "transport") {
			t.Errorf("an earlier release would refuse %s", text)
		}
	}
}
