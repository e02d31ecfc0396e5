//go:build unix

package supervisor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentkit/dataflow/graph"
	"agentkit/internal/process"
)

const loop = `
	id: sensor, kind: source
	id: rule, kind: pass, inputs: {in: sensor/out}
	id: lamp, kind: lamp, inputs: {set: rule/out}`

func edit(nodes string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(nodes) }

// reload wants the nodes that were started, restarted, stopped and kept.
func (m *machine) reload(nodes, want string) Changes {
	t := m.rig.t
	t.Helper()
	flow := m.rig.part(m.rig.load(nodes), m.name)
	m.rig.must(m.Check(flow))
	changes, err := m.Reload(t.Context(), flow)
	m.rig.must(err)
	if got := fmt.Sprint(changes.Started, changes.Restarted, changes.Stopped, changes.Kept); got != want || m.Flow() != flow {
		t.Errorf("the reload gave %s, want %s", got, want)
	}
	return changes
}

func runLoop(t *testing.T, more string) (*rig, *machine) {
	r := newRig(t, loop+more)
	hub := r.start(graph.Local)
	hub.pin("pin", "01")
	hub.reaches(Running, "sensor", "rule", "lamp")
	return r, hub
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	r, hub := runLoop(t, "\nid: spare, kind: lamp, config: {pin: spare}, inputs: {set: sensor/out}")
	hub.pin("spare", "01")
	sensor, rule, lamp := hub.node("sensor"), hub.node("rule"), hub.node("lamp")
	hub.reload(edit(loop, "kind: source", "kind: source, config: {tag: new}")+`
		id: added, kind: pass, inputs: {in: {source: rule/out, queue_policy: backpressure, queue_size: 2}}`,
		"[added] [sensor] [spare] [rule lamp]")
	if hub.history("spare") != "010" || process.Alive(sensor.PID) {
		t.Errorf("the reload returned with the removed lamp at %s, or the old sensor alive", hub.history("spare"))
	}
	hub.flows("added")
	hub.flows("lamp")
	hub.keeps(rule, lamp)
	hub.pin("pin", "01")
	r.hear("local node:spare: withdrawn")
	if said := r.transcript(); strings.Contains(said, "node_f") || strings.Contains(said, "node:rule") {
		t.Error("a node ended, or a kept one lost its credentials")
	}
	if added := hub.node("added"); added.Dropped != 0 {
		t.Errorf("the kept sender does not wait for its new receiver: %+v", added)
	}

	// Nor does it wait for that receiver once it has been removed.
	hub.reload(edit(loop, "kind: source", "kind: source, config: {tag: new}"), "[] [] [added] [sensor rule lamp]")
	hub.flows("lamp")
	hub.Stop()
	r.must(hub.ends())
}

func TestReloadReleasesHardwareBeforeItIsClaimed(t *testing.T) {
	r, hub := runLoop(t, "")
	hub.reload(edit(loop, "id: lamp", "id: light"), "[light] [] [lamp] [sensor rule]")
	hub.pin("pin", "0101")
	hub.Halt()
	r.must(hub.ConfirmHalt(t.Context()))
	hub.reload(loop, "[lamp] [] [light] [sensor rule]")
	hub.reaches(Running, "lamp")
	hub.flows("rule")
	hub.pin("pin", "01010")
	if strings.Contains(r.transcript(), "busy") {
		t.Error("the pin was claimed while it was held")
	}
}

func TestReloadMayReplaceEveryNode(t *testing.T) {
	_, hub := runLoop(t, "")
	hub.reload("id: other, kind: pass, inputs: {in: timer/20ms}", "[other] [] [sensor rule lamp] []")
	hub.flows("other")
}

func TestABadReloadChangesNothing(t *testing.T) {
	r, hub := runLoop(t, "")
	before, flow := hub.Status().Nodes, hub.Flow()
	changed := edit(loop, "kind: lamp", "kind: lamp, config: {tag: new}") + "\n"
	renamed := r.load(changed)
	renamed.Name = "other"
	for want, bad := range map[string]*graph.Flow{
		`cannot make that "other"`: renamed,
		"NOWHERE":                  r.load(changed + `id: x, kind: source, config: {tag: "{{secret.NOWHERE}}"}`),
		"build failed":             r.load(changed + "id: x, path: ./run, build: exit 3"),
		"unbuilt":                  r.load(changed + "id: x, path: ./unbuilt, build: exit 0"),
	} {
		_, err := hub.Reload(t.Context(), bad)
		wantError(t, err, want)
	}
	wantError(t, hub.Check(renamed), "other")
	hub.flows("lamp")
	hub.keeps(before...)
	hub.pin("pin", "01")
	if hub.Flow() != flow {
		t.Error("the flow was changed")
	}
}

func TestReloadBuildsWhileTheOldProcessRuns(t *testing.T) {
	r, hub := runLoop(t, "\nid: x, path: ./run, args: source, build: echo >>built")
	hub.reaches(Running, "x")
	x := hub.node("x")
	hub.reload(loop+"\nid: x, path: ./run, args: source, build: echo >>built", "[] [] [] [sensor rule lamp x]")
	_, err := hub.Reload(t.Context(), r.load(loop+"\nid: x, path: ./run, args: source, build: exit 1"))
	wantError(t, err, "build failed")
	hub.flows("lamp")
	hub.keeps(x)
	if built, _ := os.ReadFile(r.path("programs/built")); len(built) != 1 {
		t.Errorf("an unchanged node was built %d times", len(built))
	}

	endless, result := r.load(loop+"\nid: x, path: ./run, build: echo began; sleep 600"), make(chan error)
	go func() {
		_, err := hub.Reload(context.Background(), endless)
		result <- err
	}()
	r.hear("local x: began")
	hub.Stop()
	wantError(t, <-result, "the flow is ending")
	r.must(hub.ends())
}

func TestReloadTakesUpAChangedSecret(t *testing.T) {
	nodes := edit(loop, "kind: source", `kind: source, config: {tag: "{{secret.KEY}}"}`)
	r := newRig(t, nodes)
	r.must(os.Mkdir(r.path(graph.Local), 0o700))
	r.must(os.WriteFile(r.path("local/secrets"), []byte("KEY=first-value\n"), 0o600))
	hub := r.start(graph.Local)
	hub.reload(nodes, "[] [] [] [sensor rule lamp]")
	r.must(os.WriteFile(r.path("local/secrets"), []byte("KEY=the-second-value\n"), 0o600))
	hub.reload(nodes, "[] [sensor] [] [rule lamp]")
	hub.flows("lamp")
}

func TestReloadMendsAFailedSourceAndWhatItFed(t *testing.T) {
	nodes := edit(loop, "kind: source", "kind: source, restart_policy: never", "kind: lamp", "kind: lamp, config: {on_fault: true}")
	r := newRig(t, nodes)
	hub := r.start(graph.Local)
	hub.flows("lamp")
	mend := hub.mark("sensor.fail")
	r.hear("local lamp: its source has failed")
	mend()
	hub.reload(edit(nodes, "never", "on-failure"), "[] [sensor rule lamp] [] []")
	hub.reaches(Running, "sensor", "rule", "lamp")
	hub.flows("lamp")
	hub.Stop()
	r.must(hub.ends())
}

func TestANewNodeThatCannotOpenLeavesTheFlowRunning(t *testing.T) {
	r, hub := runLoop(t, "")
	hub.mark("added.missing")
	hub.reload(loop+"\nid: added, kind: source, restart_delay: 10m, max_restart_delay: 10m", "[added] [] [] [sensor rule lamp]")
	r.hear("local added: no such device; restarting")
	hub.flows("lamp")
	hub.reload(loop, "[] [] [added] [sensor rule lamp]")
}

func TestReloadRestartsAnOldSenderToRewireIt(t *testing.T) {
	const old = "\nid: old, path: ./run, args: old, outputs: [out], send_stdout_as: said"
	r, hub := runLoop(t, old)
	hub.reaches(Running, "old")
	was := hub.node("old")
	hub.reload(loop+old+"\nid: x, kind: pass, inputs: {in: old/said}", "[x] [] [] [sensor rule lamp old]")
	_, err := hub.Reload(t.Context(), r.load(loop+old+"\nid: x, kind: pass, inputs: {in: old/out}"+onPi))
	wantError(t, err, `node "old": it feeds a node on another machine`)
	hub.keeps(was)
	hub.reload(loop+old+"\nid: x, kind: pass, inputs: {in: old/out}", "[] [old x] [] [sensor rule lamp]")
	r.eventually("another process", func() bool { return hub.node("old").PID != was.PID && hub.node("old").State == Running })
	hub.reaches(Running, "x")
}

func TestReloadRoutesTheCoresOutputs(t *testing.T) {
	_, hub := runLoop(t, "")
	listeners := loop + "\nid: events, kind: pass, inputs: {in: core/events}\nid: lines, kind: pass, inputs: {in: dora/logs}"
	hub.reload(listeners, "[events lines] [] [] [sensor rule lamp]")
	hub.reaches(Running, "events", "lines")
	for range 5 {
		hub.Halt()
		hub.Resume()
	}
	for _, id := range []string{"events", "lines"} {
		hub.rig.eventually(id, func() bool { return hub.node(id).Inputs[0].Received+hub.node(id).Dropped >= 10 })
	}
}

func TestReloadOffersAndWithdrawsADynamicLaunch(t *testing.T) {
	r, hub := runLoop(t, "")
	path := hub.config.State.DynamicLaunch("hand")
	hub.reload(loop+"\nid: hand, path: dynamic, outputs: [out]", "[hand] [] [] [sensor rule lamp]")
	hub.reload(loop+"\nid: hand, path: dynamic, outputs: [out]\nid: x, kind: pass, inputs: {in: hand/out}", "[x] [] [] [sensor rule lamp hand]")
	launch, err := os.ReadFile(path)
	if r.must(err); !strings.Contains(string(launch), `"x"`) || hub.node("hand").State != Waiting {
		t.Errorf("it is %s, and its launch lacks the new receiver", hub.node("hand").State)
	}
	hub.reload(loop, "[] [] [hand x] [sensor rule lamp]")
	if _, err := os.Stat(path); err == nil {
		t.Error("the launch of a removed node is still there")
	}
}

func TestAnActuatorThatAReloadLeftOnIsNotForgotten(t *testing.T) {
	r, hub := runLoop(t, "")
	free := hub.mark("pin.jam")
	changes := hub.reload(edit(loop, "kind: lamp", "kind: lamp, config: {pin: other}"), "[] [lamp] [] [sensor rule]")
	if len(changes.Warnings) != 1 || !strings.Contains(changes.Warnings[0], "MAY STILL BE ON") {
		t.Errorf("the warnings are %q", changes.Warnings)
	}
	hub.pin("other", "01")
	hub.Halt()
	wantError(t, hub.ConfirmHalt(t.Context()), "lamp (as it was before a reload)")
	wantError(t, hub.Unsafe(), "MAY STILL BE ON")

	free()
	hub.reload(loop, "[] [lamp] [] [sensor rule]")
	hub.reaches(Running, "lamp")
	r.must(hub.ConfirmHalt(t.Context()))
	hub.pin("pin", "010")
}

func TestReloadMovesANodeBetweenMachines(t *testing.T) {
	onBoard := edit(loop, "kind: source", "kind: source"+onPi, "kind: pass", "kind: pass"+onPi, "kind: lamp", "kind: lamp"+onPi)
	r := newRig(t, onBoard)
	hub, pi, cut := r.pair()
	pi.pin("pin", "01")
	pi.reaches(Running, "sensor")
	sensor := pi.node("sensor")

	moved := edit(onBoard, "kind: pass"+onPi, "kind: pass")
	pi.reload(moved, "[] [lamp] [rule] [sensor]")
	hub.reload(moved, "[] [rule lamp] [] [sensor]")
	hub.flows("rule")
	pi.pin("pin", "0101")
	cut()
	pi.pin("pin", "01010")

	// Only what the loss of the hub does to the lamp changes, and that takes no restart.
	r.link(hub, pi)
	pi.pin("pin", "010101")
	lamp, keep := pi.node("lamp"), edit(moved, "kind: lamp"+onPi, "kind: lamp, deploy: {machine: pi, on_hub_loss: keep}")
	pi.reload(keep, "[] [] [] [sensor lamp]")
	pi.SetLost(graph.Local, true)
	pi.flows("lamp")
	pi.pin("pin", "010101")
	pi.keeps(sensor, lamp)
}
