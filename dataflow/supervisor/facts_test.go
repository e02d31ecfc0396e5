//go:build unix

package supervisor

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/dataflow/graph"
)

// threeMachines starts no process on the hub.
const threeMachines = `
	id: here, path: dynamic
	id: a, kind: source` + onPi + `
	id: b, path: ./run, args: pass, inputs: {in: a/out}, outputs: [out]` + onPi + `
	id: c, kind: pass, inputs: {in: b/out}, deploy: {machine: shed}
	id: d, kind: lamp, inputs: {set: c/out}, deploy: {machine: barn}`

func ids(facts Facts) (ids []string) {
	for _, n := range facts.Nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestABoardIsToldOnlyWhatConcernsIt(t *testing.T) {
	r := newRig(t, threeMachines)
	hub := r.start(graph.Local)
	for _, name := range []string{"pi", "shed", "barn"} {
		hub.SetLost(name, false)
	}
	for name, want := range map[string][2][]string{
		"pi": {{"c"}, {"shed"}}, "shed": {{"b", "d"}, {"pi", "barn"}}, "barn": {{"c"}, {"shed", "pi"}}, "unknown": {},
	} {
		if got := hub.Facts(name); !slices.Equal(ids(got), want[0]) || !slices.Equal(got.InReach, want[1]) {
			t.Errorf("%s is told %+v", name, got)
		}
	}

	running := NodeFacts{ID: "b", State: Running, Ready: true, Boot: 1, Problem: "private", Counts: Counts{PID: 7}}
	shed, barn, before := hub.Changed("shed"), hub.Changed("barn"), hub.Facts("shed")
	hub.Observe("pi", Facts{Nodes: []NodeFacts{running}})
	if !isOpen(shed) || isOpen(barn) {
		t.Errorf("a neighbour is woken: %v; a board further off: %v", isOpen(shed), isOpen(barn))
	}
	if got := hub.Facts("shed"); !reflect.DeepEqual(got.Nodes[0], NodeFacts{ID: "b", State: Running, Ready: true}) || got.Ends(before) {
		t.Errorf("what is relayed is %+v", got)
	}

	shed, running.Inputs = hub.Changed("shed"), []InputCounts{{Received: 9, Dropped: 2}}
	hub.Observe("pi", Facts{Nodes: []NodeFacts{running}})
	if got := hub.node("b"); isOpen(shed) || got.Dropped != 2 || got.PID != 7 {
		t.Errorf("counts wake a board: %v; the status is %+v", isOpen(shed), got)
	}

	hub.Observe("pi", Facts{Nodes: []NodeFacts{{ID: "b", State: Finished}}})
	if got := hub.Facts("shed"); !got.Ends(before) || got.Ends(got) {
		t.Errorf("only the first word of an end closes an input: %+v", got)
	}
}

func TestABoardBelievesOnlyTheHubAboutOthers(t *testing.T) {
	r := newRig(t, threeMachines)
	shed := r.prepare("shed")
	failed := Facts{Nodes: []NodeFacts{{ID: "b", State: Failed}, {ID: "c", State: Failed}}}
	state := func(id string) State {
		contact, _ := shed.Contact(id)
		return contact.State
	}
	shed.Observe("pi", failed)
	if state("b") != Unreachable {
		t.Errorf("on another board's word, b is %s", state("b"))
	}
	shed.Observe(graph.Local, failed)
	if state("b") != Failed || state("c") != Starting {
		t.Errorf("on the hub's word, b is %s and the board's own c is %s", state("b"), state("c"))
	}
}

// checkObserved holds, whatever pi says, that the hub's view of all but pi's nodes stays as it was.
func checkObserved(t interface{ Fatalf(string, ...any) }, hub *machine, facts Facts) {
	others := func() []NodeStatus {
		return slices.DeleteFunc(hub.Status().Nodes, func(n NodeStatus) bool { return n.Machine == "pi" })
	}
	before := others()
	hub.Observe("pi", facts)
	if after := others(); !reflect.DeepEqual(before, after) {
		t.Fatalf("%+v became %+v", before, after)
	}
	for _, n := range hub.Status().Nodes[1:3] {
		if n.State == Unreachable || n.State == "" || len(n.Error) > 2*maxFactText || len(n.Inputs) > 1 {
			t.Fatalf("the status is %+v", n)
		}
	}
	if contact, _ := hub.Contact("a"); contact.Description.GetKind() != "source" || hub.Facts("shed").CoreClosed {
		t.Fatalf("a board has changed what only the hub knows: %+v", contact)
	}
}

func observer(t testing.TB) *machine {
	hub := newRig(t, threeMachines).start(graph.Local)
	hub.SetLost("pi", false)
	return hub
}

func TestTheHubBelievesABoardOnlyAboutItsOwn(t *testing.T) {
	hub := observer(t)
	node := rapid.Custom(func(t *rapid.T) NodeFacts {
		n := rapid.Make[NodeFacts]().Draw(t, "facts")
		n.ID = rapid.SampledFrom([]string{"here", "a", "b", "c", "d", graph.Core, ""}).Draw(t, "id")
		n.State = rapid.SampledFrom([]State{Starting, Running, Finished, Failed, Unreachable, ""}).Draw(t, "state")
		n.Problem = strings.Repeat("é", rapid.IntRange(0, 4*maxFactText).Draw(t, "length"))
		n.Described = digest(n.Description)
		return n
	})
	rapid.Check(t, func(t *rapid.T) {
		checkObserved(t, hub, Facts{Nodes: rapid.SliceOf(node).Draw(t, "nodes"), CoreClosed: true, InReach: []string{"shed"}})
	})
}

func FuzzObserve(f *testing.F) {
	hub := observer(f)
	f.Add([]byte(`{"nodes":[{"id":"b","state":"running","boot":"1","described":"x","inputs":[{},{}]},{"id":"c","state":"failed"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var facts Facts
		if json.Unmarshal(text, &facts) == nil {
			checkObserved(t, hub, facts)
		}
	})
}

// BenchmarkObserve is one board's word to a hub of 50, with ten nodes each.
func BenchmarkObserve(b *testing.B) {
	var nodes strings.Builder
	var facts Facts
	for i := range 500 {
		fmt.Fprintf(&nodes, "id: n%d, kind: pass, inputs: {in: n%d/out, tick: timer/1s}, deploy: {machine: m%d}\n", i, (i+1)%500, i/10)
		if i < 10 {
			facts.Nodes = append(facts.Nodes, NodeFacts{ID: fmt.Sprint("n", i), State: Running, Counts: Counts{Inputs: make([]InputCounts, 2)}})
		}
	}
	hub := newRig(b, nodes.String()).start(graph.Local)
	for name, change := range map[string]func(){"counts": func() { facts.Nodes[0].Inputs[0].Received++ }, "restart": func() { facts.Nodes[0].Boot++ }} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				change()
				hub.Observe("m0", facts)
			}
		})
	}
}
