package graph

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

// greenhouse has a loop within pi, a path from pi through the hub to shed, and one from shed to the hub.
const greenhouse = `name: greenhouse
env: {APP_SITE: north}
nodes:
  - {id: sensor, kind: temperature, deploy: {machine: pi}, inputs: {tick: timer/1s}}
  - {id: hot, kind: map, deploy: {machine: pi}, config: {expr: t.celsius > 30}, inputs: {t: sensor/reading}}
  - {id: fan, kind: led, deploy: {machine: pi}, config: {line: A}, inputs: {set: hot/value}}
  - {id: cold, kind: map, config: {expr: t.celsius < 5}, inputs: {t: {source: sensor/reading, queue_policy: backpressure}}}
  - {id: heater, kind: led, deploy: {machine: shed}, config: {line: A}, inputs: {set: cold/value}}
  - {id: lamp, kind: led, config: {line: A}, inputs: {set: heater/state}}
`

func TestPlacement(t *testing.T) {
	f := mustLoad(t, greenhouse)
	if got := f.Machines(); f.Here != Local || !slices.Equal(got, []string{"pi", "shed"}) {
		t.Errorf("here is %q, and the others are %q", f.Here, got)
	}
	var got []string
	for _, n := range f.Nodes {
		got = append(got, fmt.Sprintf("%s %s %v %v", n.ID, n.Machine, n.Remote, n.Setup.Inputs[0].Remote))
	}
	want := []string{"sensor pi true false", "hot pi true false", "fan pi true false", "cold local false true", "heater shed true true", "lamp local false true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if r := f.Receivers("sensor"); len(r) != 2 || r[0].Remote || !r[1].Remote {
		t.Errorf("the sensor's receivers are %v", r)
	}
}

func TestOnOneMachine(t *testing.T) {
	f := mustLoad(t, greenhouse)
	one := f.OnOneMachine()
	for _, n := range one.Nodes {
		if n.Remote || n.CutOffBy != nil || n.Setup.Inputs[0].Remote || n.Machine != f.Node(n.ID).Machine {
			t.Errorf("got %+v", n)
		}
	}
	if len(one.Machines()) != 0 || !f.Node("heater").Remote || !f.Node("heater").Setup.Inputs[0].Remote {
		t.Errorf("the copy has the machines %q, and the original has %+v", one.Machines(), f.Node("heater"))
	}
	board := mustReceive(t, f, "pi", Site{Dir: t.TempDir()})
	got := []string{one.SimDir(one.Node("fan"), "sim"), one.SimDir(one.Node("lamp"), "sim"), one.SimDir(one.Node("fan"), ""), board.SimDir(board.Node("fan"), "sim")}
	if want := []string{filepath.Join("sim", "machines", "pi"), "sim", "", "sim"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnHubLoss(t *testing.T) {
	const sources = `nodes:
  - {id: button, path: dynamic, outputs: [on], deploy: {machine: pi}}
  - {id: far, path: dynamic, outputs: [on], deploy: {machine: shed}}
  - {id: desk, path: dynamic, outputs: [on]}
  - {id: blink, kind: map, config: {expr: t > 0}, inputs: {t: timer/1s}, deploy: {machine: pi}}
  - {id: relayed, kind: map, config: {expr: x}, inputs: {x: far/on}, deploy: {machine: pi}}
  - {id: round-trip, kind: map, config: {expr: x}, inputs: {x: button/on}}
  - {id: either, kind: map, config: {expr: x}, inputs: {x: button/on, y: desk/on}, deploy: {machine: pi}}
  - {id: echo, kind: map, config: {expr: x}, inputs: {x: it/state}, deploy: {machine: pi}}
  - {id: alarm, kind: map, config: {expr: "true"}, inputs: {x: core/events}, deploy: {machine: pi}}
  - {id: it, `
	const led, onPi = "kind: led, config: {line: A}, ", ", deploy: {machine: pi}"
	for entry, want := range map[string]string{
		led + "inputs: {set: button/on}" + onPi:                                         "keep []",
		led + "inputs: {set: blink/value}" + onPi:                                       "keep []",
		led + "inputs: {set: either/value}" + onPi:                                      "keep []",
		led + "inputs: {}" + onPi:                                                       "safe [local]",
		led + "inputs: {set: desk/on}" + onPi:                                           "safe [local]",
		led + "inputs: {set: round-trip/value}" + onPi:                                  "safe [local]",
		led + "inputs: {set: echo/value}" + onPi:                                        "safe [local]",
		led + "inputs: {set: alarm/value}" + onPi:                                       "safe [local]",
		led + "inputs: {set: relayed/value}" + onPi:                                     "safe [local shed]",
		led + "inputs: {set: desk/on}, deploy: {machine: pi, on_hub_loss: keep}":        "keep []",
		led + "inputs: {set: button/on}, deploy: {machine: pi, on_hub_loss: safe}":      "safe [local]",
		led + "inputs: {set: relayed/value}":                                            "safe [pi shed]",
		led + "inputs: {set: desk/on}":                                                  "keep []",
		led + "inputs: {}":                                                              "safe []",
		"path: dynamic, outputs: [state], inputs: {poll: timer/1s, set: far/on}" + onPi: "safe [local shed]",
		"kind: exec, outputs: [state], inputs: {set: far/on}" + onPi:                    " []",
	} {
		f := mustLoad(t, sources+entry+"}\n")
		for _, f := range []*Flow{f, mustReceive(t, f, "pi", Site{Dir: t.TempDir()})} {
			if n := f.Node("it"); !n.Remote || f.Here == Local {
				if got := fmt.Sprint(n.OnHubLoss, " ", n.CutOffBy); got != want {
					t.Errorf("%s on %s: got %s, want %s", entry, f.Here, got, want)
				}
			}
		}
	}
}

func TestMistakesInPlacement(t *testing.T) {
	const led = "  - {id: a, kind: led, config: {line: A}, deploy: {machine: pi}}\n"
	for entry, want := range map[string]string{
		"kind: led, config: {line: A}, deploy: {machine: pi}":           `GPIO line A is already used by "a" on line 2`,
		"kind: led, config: {line: B}, deploy: {machine: Pi}":           `deploy.machine: differs only in case or accent encoding from "pi", the machine of "a" on line 2`,
		"kind: led, config: {line: B}, deploy: {machine: LOCAL}":        `deploy.machine: "local" is reserved`,
		"kind: led, config: {line: B}, deploy: {machine: pi.local}":     `deploy.machine: a name holds only letters, digits, "_" and "-", and does not start with "-" (call it "pi-local")`,
		"kind: led, config: {line: B}, deploy: {on_hub_loss: off}":      `deploy.on_hub_loss: `,
		"kind: temperature, deploy: {on_hub_loss: safe}":                `deploy.on_hub_loss: this temperature node is not an actuator`,
		"path: x, build: make, deploy: {machine: pi}":                   `build: machine "pi" builds nothing`,
		"path: x, env: {Ld_Preload: y}, deploy: {machine: pi}":          `env.Ld_Preload: a variable can change which code runs`,
		"kind: tools, config: {shell: on}, deploy: {machine: pi}":       `config.shell: it would open all of machine "pi" to the hub`,
		"kind: desktop, deploy: {machine: pi}":                          `config.display: a desktop would open all of machine "pi" to the hub, so a board's node must have display: virtual`,
		"kind: desktop, config: {display: ':0'}, deploy: {machine: pi}": `config.display: a desktop would open all`,
	} {
		_, problems := Load(write(t, t.TempDir(), "flow.yml", "nodes:\n"+led+"  - {id: b, "+entry+"}\n"), testKinds())
		expect(t, problems, `3: node "b": `+want)
	}
	_, problems := Load(write(t, t.TempDir(), "flow.yml", "env: {PATH: /x}\nnodes:\n"+led+strings.NewReplacer("a,", "b,", "A", "B").Replace(led)), testKinds())
	expect(t, problems, `1: env.PATH: a variable can change which code runs, so machine "pi" takes only APP_*, TZ, LANG, NO_COLOR and RUST_LOG: move it`)
}

func TestANodeWhoseMachineIsInDoubtIsNotTakenForLocal(t *testing.T) {
	for _, slip := range []string{"deploy: {machin: pi}", "deploi: {machine: pi}", "deploy: pi", "deploy: {machine: [pi]}", "_unstable_deploy: {machine: pi}"} {
		text := "nodes:\n  - {id: a, kind: led, config: {line: A}}\n  - {id: b, kind: led, config: {line: A}, " + slip + "}\n"
		f, problems := Salvage(write(t, t.TempDir(), "flow.yml", text), testKinds())
		if len(problems) != 1 || len(f.Nodes) != 1 || f.Nodes[0].ID != "a" {
			t.Errorf("%s: %d nodes are salvaged, with the problems:\n%v", slip, len(f.Nodes), problems)
		}
	}
}

func TestTheHubLooksForNothingOfABoard(t *testing.T) {
	const text = `nodes:
  - {id: a, path: absent, deploy: {machine: pi, working_dir: absent}}
  - {id: b, kind: exec, config: {program: absent}, deploy: {machine: pi}}
  - {id: c, kind: led, config: {line: C}, deploy: {machine: pi}}
  - {id: d, kind: led, config: {line: D}, deploy: {machine: pi}}
`
	wiredTogether := func(_, _ string, here bool) (string, bool) {
		if here {
			return "they are one line on this board", true
		}
		return "", false
	}
	f, problems := LoadWith(wiredTogether, write(t, t.TempDir(), "flow.yml", text), testKinds())
	expect(t, append(problems, f.MissingPrograms()...))
	if got := f.OnOneMachine().MissingPrograms(); len(got) != 3 {
		t.Errorf("a simulation misses:\n%v", got)
	}
	_, err := receive(t, f, "pi", Site{Dir: t.TempDir(), Overlap: wiredTogether})
	if want := `machine "pi": node "d": GPIO line D is already used by "c", as GPIO line C`; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestWhatAProgramDeclaresIsHeldToItsMachine(t *testing.T) {
	f := mustLoad(t, greenhouse+"  - {id: mine, path: dynamic, deploy: {machine: barn, on_hub_loss: keep}}\n")
	expect(t, f.CheckDeclared("mine", &pb.Description{Actuator: true, Claims: []string{"GPIO line A"}}, nil))
	expect(t, f.CheckDeclared("mine", &pb.Description{}, nil), `10: node "mine": deploy.on_hub_loss: the program is not an actuator`)
}

func TestMermaidDrawsMachines(t *testing.T) {
	got := mustLoad(t, `nodes:
  - {id: a, kind: exec, inputs: {t: timer/1s, e: core/events}, outputs: [x], deploy: {machine: end}}
  - {id: b, kind: exec, inputs: {t: timer/1s, x: a/x}}
`).Mermaid()
	want := `flowchart LR
  subgraph m0["end"]
    n0["a<br/>exec"]
    n2(["timer/1s"])
  end
  subgraph m1["local"]
    n1["b<br/>exec"]
    n3(["core/events"])
    n4(["timer/1s"])
  end
  n2 -->|"t"| n0
  n3 -->|"e"| n0
  n4 -->|"t"| n1
  n0 -->|"x"| n1
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSame(t *testing.T) {
	const text = `env: {APP_A: a}
nodes:
  - {id: from, path: dynamic, outputs: [x, y]}
  - {id: it, path: tool, args: [a], config: {n: 1}, inputs: {in: from/x}, deploy: {}}
`
	dir := t.TempDir()
	load := func(text string) *Node {
		f, problems := Load(write(t, dir, "flow.yml", text), testKinds())
		if f == nil {
			t.Fatal(problems)
		}
		return f.Node("it")
	}
	before := load(text)
	write(t, dir, "tool", "") // as its build would
	for _, c := range []struct {
		old, edited string
		same        bool
	}{
		{"nodes:", "# a comment\nnodes:\n  - {id: new, path: dynamic, inputs: {x: from/x}}", true},
		{"args: [a]", "args: a, name: It, description: Works, restart_delay: 0.2, cpu_affinity: [], env: {APP_A: a}", true},
		{"in: from/x", "in: {source: from/x, queue_size: 10}", true},
		{"deploy: {}", "deploy: {machine: local, on_hub_loss: safe}", true},
		{"deploy: {}", "deploy: {machine: pi}", false},
		{"deploy: {}", "deploy: {working_dir: sub}", false},
		{"[x, y]", "[x, y], deploy: {machine: pi}", false},
		{"[x, y]", "[x, y], output_types: {x: std/core/v1/Bool}", false},
		{"from/x", "from/y", false},
		{"A: a", "A: b", false},
		{"n: 1", "n: 2", false},
		{"[a]", "[b]", false},
		{"path: tool", "path: other", false},
		{"args:", "max_restarts: 1, args:", false},
		{"args:", "cpu_affinity: [0], args:", false},
	} {
		if got := before.Same(load(strings.Replace(text, c.old, c.edited, 1))); got != c.same {
			t.Errorf("with %s: got %v", c.edited, got)
		}
	}
}
