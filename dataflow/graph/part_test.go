package graph

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// sent returns a machine's part as it is after crossing the link.
func sent(t testing.TB, f *Flow, machine string) *Part {
	t.Helper()
	part, err := f.Part(machine)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.MarshalIndent(part, "", " ")
	arrived := new(Part)
	if err != nil || json.Unmarshal(text, arrived) != nil || arrived.Digest() != part.Digest() {
		t.Fatalf("%v: the part does not survive as JSON: %s", err, text)
	}
	return arrived
}

func receive(t *testing.T, f *Flow, machine string, site Site) (*Flow, error) {
	t.Helper()
	return FromPart(sent(t, f, machine), testKinds(), site)
}

func mustReceive(t *testing.T, f *Flow, machine string, site Site) *Flow {
	t.Helper()
	board, err := receive(t, f, machine, site)
	if err != nil {
		t.Fatal(err)
	}
	return board
}

func ids(f *Flow) (ids []string) {
	for _, n := range f.Nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestAPartHoldsItsNodesAndBareNeighbours(t *testing.T) {
	f := mustLoad(t, "health_check_interval: 2s\nexit_when_nodes_finish: true\n"+greenhouse)
	board := mustReceive(t, f, "shed", Site{Dir: t.TempDir()})
	if !slices.Equal(ids(board), []string{"cold", "heater", "lamp"}) || !slices.Equal(board.Machines(), []string{Local, "pi"}) {
		t.Errorf("the board knows the nodes %q and the machines %q", ids(board), board.Machines())
	}
	if board.Name != "greenhouse" || board.Here != "shed" || board.HealthCheckInterval != f.HealthCheckInterval || !board.ExitWhenNodesFinish {
		t.Errorf("got %+v", board)
	}
	if cold := board.Node("cold"); !cold.Remote || cold.Kind != "" || cold.Setup.Config != "" || len(cold.Env)+len(cold.Setup.Inputs) > 0 {
		t.Errorf("the neighbour is %+v", cold)
	}
	if empty := mustReceive(t, f, "barn", Site{Dir: t.TempDir()}); len(empty.Nodes) != 0 {
		t.Errorf("a machine with no nodes has %q", ids(empty))
	}
	if _, err := f.Part(Local); err == nil {
		t.Error("the hub has a part")
	}
}

func TestVariablesAreExpandedOnceAndOnTheHub(t *testing.T) {
	t.Setenv("GRAPH_TEST_WORD", "${HOME} <&> 1.10")
	f := mustLoad(t, `nodes:
  - id: a
    path: dynamic
    deploy: {machine: pi}
    env: {APP_WORD: "${GRAPH_TEST_WORD}"}
    config: {kept: "$${GRAPH_TEST_WORD}", big: 18446744073709551615, text: "17", nothing: null, password: "{{secret.pin}}"}
`)
	t.Setenv("GRAPH_TEST_WORD", "the board's")
	n := mustReceive(t, f, "pi", Site{Dir: t.TempDir()}).Node("a")
	want := `{"big":18446744073709551615,"kept":"${GRAPH_TEST_WORD}","nothing":null,"password":"{{secret.pin}}","text":"17"}`
	if n.Env["APP_WORD"] != "${HOME} <&> 1.10" || n.Setup.Config != want {
		t.Errorf("got %q and %s", n.Env, n.Setup.Config)
	}
}

func TestADigestChangesOnlyWithWhatBearsOnItsMachine(t *testing.T) {
	before := sent(t, mustLoad(t, greenhouse), "pi").Digest()
	for _, c := range []struct {
		old, edited string
		same        bool
	}{
		{"nodes:", "policy: {deny: [fan.*]}\nnodes:\n  - {id: new, kind: exec, inputs: {x: cold/value}}", true},
		{"< 5", "< 6", true},
		{"machine: shed", "machine: barn", true},
		{"> 30", "> 31", false},
		{"north", "south", false},
		{"backpressure", "drop_oldest", false},
		{"nodes:", "nodes:\n  - {id: new, kind: exec, inputs: {x: fan/state}}", false},
	} {
		after := sent(t, mustLoad(t, strings.Replace(greenhouse, c.old, c.edited, 1)), "pi").Digest()
		if (before == after) != c.same {
			t.Errorf("with %s: the digest goes from %s to %s", c.edited, before, after)
		}
	}
}

func TestAPartDoesNotGrowWithTheFlow(t *testing.T) {
	size := func(machines int) int {
		text, inputs := "name: x\nnodes:\n", ""
		for i := range machines {
			text += fmt.Sprintf("  - {id: s%d, kind: temperature, deploy: {machine: m%[1]d}}\n", i)
			inputs += fmt.Sprintf("i%d: s%[1]d/reading, ", i)
		}
		return len(asJSON(sent(t, mustLoad(t, text+"  - {id: all, kind: exec, inputs: {"+inputs+"}}\n"), "m0")))
	}
	if one, many := size(1), size(50); one != many {
		t.Errorf("it has %d bytes with one machine, and %d with 50", one, many)
	}
}

// TestBoardsAgreeWithTheHub cuts random flows, and compares what each side makes of a node.
func TestBoardsAgreeWithTheHub(t *testing.T) {
	machines := []string{Local, "pi", "shed"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		count, text := 1+random.IntN(8), "nodes:\n"
		for i := range count {
			var inputs []string
			for _, name := range random.Perm(random.IntN(4)) {
				other := fmt.Sprint("n", random.IntN(count))
				source := pick(other+"/value", other+"/value", other+"/said", "timer/1s", "core/events", "dora/logs/warn/"+other)
				inputs = append(inputs, fmt.Sprintf("i%d: {source: %s, %s}", name, source, pick("queue_size: 3", "input_timeout: 5", "queue_policy: backpressure")))
			}
			text += fmt.Sprintf("  - {id: n%d, %s, send_stdout_as: said, deploy: {machine: %s}, inputs: {%s}}\n", i,
				pick("kind: map, config: {expr: 1 > 0}", "kind: exec, outputs: [value], max_log_size: 2KB",
					"path: dynamic, outputs: [value], output_types: {value: std/core/v1/Float64}, args: a 'b c', startup_timeout: 3"),
				pick(machines...), strings.Join(inputs, ", "))
		}
		f := mustLoad(t, text)
		for _, machine := range machines[1:] {
			board := mustReceive(t, f, machine, Site{Dir: f.Dir, Programs: f.Dir})
			for _, n := range f.Nodes {
				if n.Machine != machine {
					continue
				}
				there := *board.Node(n.ID)
				there.Remote = !there.Remote
				sameReceiver := func(a, b *pb.Receiver) bool { return proto.Equal(a, b) }
				if !n.Same(&there) || !slices.Equal(n.CutOffBy, there.CutOffBy) || !slices.EqualFunc(f.Receivers(n.ID), board.Receivers(n.ID), sameReceiver) {
					t.Fatalf("seed %d: the hub has\n%+v\nand the board has\n%+v\nof\n%s", seed, n, there, text)
				}
			}
		}
	}
}

func TestABoardChecksItsPartAgain(t *testing.T) {
	whole := string(asJSON(sent(t, mustLoad(t, greenhouse), "pi")))
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "has format 2, and this release reads format 1"},
		{`"root":{`, `"root":null,"x":{`, "is damaged"},
		{`"machine":"pi","root"`, `"machine":"local","root"`, "is reserved"},
		{`"flow":"greenhouse"`, `"flow":"a\nb"`, "must be printable"},
		{`"id":"fan"`, `"id":"../fan"`, "a name holds only"},
		{`"kind":"led"`, `"kind":"laser"`, `node "fan": kind: unknown kind "laser"`},
		{`"kind":"led"`, `"kind":"led","build":"make"`, "builds nothing"},
		{`"APP_SITE"`, `"LD_PRELOAD"`, "can change which code runs"},
		{`"line":"A"`, `"lime":"A"`, `config.lime: unknown key`},
		{`timer/1s`, `timer/1ns`, "the shortest is"},
	} {
		var part Part
		if err := json.Unmarshal([]byte(strings.Replace(whole, c[0], c[1], 1)), &part); err != nil {
			t.Fatal(err)
		}
		if f, err := FromPart(&part, testKinds(), Site{Dir: t.TempDir()}); f != nil || !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestAPartHasALimit(t *testing.T) {
	text := "x-big: &big {text: " + strings.Repeat("x", 250<<10) + "}\nnodes:\n"
	for i := range 17 {
		text += fmt.Sprintf("  - {id: n%d, path: dynamic, config: *big, deploy: {machine: pi}}\n", i)
	}
	if _, err := mustLoad(t, text).Part("pi"); !strings.Contains(fmt.Sprint(err), "the limit is 4 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestSalvagePartLeavesOutWhatMayNotRun(t *testing.T) {
	part := sent(t, mustLoad(t, greenhouse+"  - {id: tool, kind: exec, config: {program: sh}, deploy: {machine: pi}}\n"), "pi")
	f, problems := SalvagePart(part, testKinds(), Site{Dir: t.TempDir()})
	if !slices.Equal(ids(f), []string{"sensor", "hot", "fan"}) || len(problems) != 1 || problems[0].Node != "tool" {
		t.Errorf("got %q, and the problems:\n%v", ids(f), problems)
	}
}

// FuzzFromPart holds that, whatever a board is sent, it runs no program when it allows none.
func FuzzFromPart(f *testing.F) {
	for _, more := range []string{"", "  - {id: tool, path: sh, deploy: {machine: pi}}\n", "  - {id: tool, kind: exec, config: {program: sh}, deploy: {machine: pi}}\n"} {
		flow, _ := Load(write(f, f.TempDir(), "flow.yml", greenhouse+more), testKinds())
		f.Add([]byte(asJSON(sent(f, flow, "pi"))))
	}
	site := Site{Dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, text []byte) {
		var part Part
		if json.Unmarshal(text, &part) != nil {
			return
		}
		flow, problems := SalvagePart(&part, testKinds(), site)
		for _, n := range flow.Nodes {
			if n.Path != "" || n.Declared.GetProgram() != "" || n.Build != "" || CheckID(n.ID) != nil {
				t.Errorf("it would run %+v", n)
			}
		}
		if _, err := FromPart(&part, testKinds(), site); problems.Failed() && err == nil {
			t.Errorf("it is accepted despite:\n%v", problems)
		}
	})
}
