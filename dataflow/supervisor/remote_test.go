//go:build unix

package supervisor

import (
	"strings"
	"syscall"
	"testing"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
)

const (
	onPi = ", deploy: {machine: pi}"
	// bothWays has a loop on the board, and a lamp at each end that the other end drives.
	bothWays = `
		id: button, kind: source
		id: panel, kind: lamp, inputs: {set: sensor/out}
		id: sensor, kind: source` + onPi + `
		id: own, kind: lamp, config: {pin: own}, inputs: {set: sensor/out}` + onPi + `
		id: driven, kind: lamp, inputs: {set: button/out}` + onPi
)

func TestALostMachineCutsOffOnlyWhatDependsOnIt(t *testing.T) {
	r := newRig(t, bothWays)
	hub, pi, cut := r.pair()
	hub.reaches(Running, "sensor", "own", "driven")
	hub.pin("pin", "01")
	pi.pin("pin", "01")
	hub.flows("driven")
	before := []NodeStatus{pi.node("sensor"), pi.node("own"), pi.node("driven")}
	if got := hub.node("driven"); got.Machine != "pi" || got.PID != before[2].PID || len(pi.Status().Nodes) != 3 {
		t.Errorf("the hub shows %+v, and the board %+v", got, pi.Status().Nodes)
	}
	contact, _ := hub.Contact("driven")
	if contact.Beacon.GetEpoch() != 1 || contact.Machine != "pi" || isOpen(contact.Gone) {
		t.Errorf("the contact is %+v", contact)
	}

	cut()
	r.closes("the end of the contact", contact.Gone)
	hub.pin("pin", "010")
	pi.pin("pin", "010")
	pi.flows("own")
	if got := hub.node("driven"); got.State != Unreachable || got.PID != 0 {
		t.Errorf("the hub shows %+v", got)
	}

	r.link(hub, pi)
	hub.pin("pin", "0101")
	pi.pin("pin", "0101")
	pi.pin("own", "01")
	hub.reaches(Running, "sensor", "own", "driven")
	hub.keeps(before...)
}

func TestABoardRunsItsLoopWithNoHubInReach(t *testing.T) {
	r := newRig(t, strings.Replace(bothWays, "{set: sensor/out}", "{set: {source: sensor/out, queue_policy: backpressure}}", 1))
	pi := r.start("pi")
	pi.flows("own")
	pi.flows("own")
	pi.pin("pin", "0")
	pi.Stop()
	r.must(pi.ends())
}

func TestALosslessWireWaitsForItsMachine(t *testing.T) {
	r := newRig(t, `
		id: sensor, kind: source, config: {count: 5}`+onPi+`
		id: witness, kind: pass, inputs: {in: timer/20ms}`+onPi+`
		id: sink, kind: pass, inputs: {in: {source: sensor/out, queue_policy: backpressure}}`)
	pi := r.start("pi")
	pi.reaches(Running, "sensor")
	pi.flows("witness")
	hub := r.start(graph.Local)
	r.link(hub, pi)
	hub.reaches(Finished, "sink")
	if got := hub.node("sink").Inputs[0]; got.Received != 5 || got.Dropped != 0 {
		t.Errorf("the sink's input is %+v", got)
	}
}

func TestAnotherBoardsLossIsRelayed(t *testing.T) {
	r := newRig(t, `
		id: far, kind: source, deploy: {machine: shed}
		id: between, kind: pass, inputs: {in: far/out}
		id: lamp, kind: lamp, inputs: {set: between/out}`+onPi)
	hub, pi, _ := r.pair()
	shed := r.start("shed")
	cut := r.link(hub, shed)
	pi.pin("pin", "01")
	cut()
	pi.pin("pin", "010")
	r.link(hub, shed)
	pi.pin("pin", "0101")
}

func TestAFlowEndsAcrossMachines(t *testing.T) {
	r := newRig(t, `
		id: first, kind: source, config: {count: 3}, send_stdout_as: said
		id: middle, kind: pass, inputs: {in: first/out, said: first/said}`+onPi+`
		id: last, kind: pass, inputs: {in: middle/out}
		id: listener, kind: pass, inputs: {in: core/events}`+onPi)
	hub, pi, _ := r.pair()
	r.must(hub.ends())
	if got := hub.node("last").Inputs[0].Received; got != 4 {
		t.Errorf("the last node got %d messages, want three values and one line", got)
	}
	if hub.node("listener").Inputs[0].Received == 0 || isOpen(pi.Ended()) {
		t.Errorf("the board is to hear the hub's events, and to outlast the flow: %+v", pi.Status())
	}
	r.hear("pi middle: node_finished on pi")
}

func TestARemoteFailureLastsUntilItsSourceIsBack(t *testing.T) {
	r := newRig(t, `
		id: sensor, kind: source, restart_policy: never`+onPi+`
		id: rule, kind: pass, inputs: {in: sensor/out}
		id: fan, kind: lamp, config: {on_fault: true}, inputs: {set: rule/out}`)
	hub, pi, cut := r.pair()
	hub.flows("fan")
	mend := pi.mark("sensor.fail")
	hub.reaches(Finished, "rule")
	r.hear("local fan: its source has failed")
	if got := hub.node("sensor"); got.State != Failed || got.Error != "it broke" {
		t.Errorf("the hub shows %+v", got)
	}

	// The board is rebooted.
	cut()
	pi.Leave()
	wantError(t, pi.ends(), `node "sensor" failed`)
	mend()
	pi = r.start("pi")
	r.link(hub, pi)
	hub.reaches(Running, "sensor", "rule", "fan")
	hub.flows("fan")

	pi.mark("sensor.fail")
	hub.reaches(Failed, "sensor")
	hub.Stop()
	wantError(t, hub.ends(), `node "sensor" on pi failed: it broke`)
}

func TestAHubLeavesAndAnotherRevives(t *testing.T) {
	r := newRig(t, bothWays+`
		id: once, kind: source
		id: after, kind: pass, inputs: {in: once/out}`+onPi)
	hub, pi, cut := r.pair()
	pi.pin("pin", "01")
	again := hub.mark("once.done")
	pi.reaches(Finished, "after")
	before := []NodeStatus{pi.node("sensor"), pi.node("own"), pi.node("driven")}

	hub.Leave()
	r.must(hub.ends())
	pi.Observe(graph.Local, hub.Facts("pi"))
	pi.flows("own")
	cut()
	pi.pin("pin", "010")

	again()
	hub = r.start(graph.Local)
	pi.Revive()
	r.link(hub, pi)
	pi.flows("after")
	pi.pin("pin", "0101")
	pi.pin("own", "01")
	pi.keeps(before...)
}

func TestAStopCrossesMachinesInOrder(t *testing.T) {
	r := newRig(t, bothWays+`
		id: ping, kind: pass, inputs: {in: pong/out}
		id: pong, kind: pass, inputs: {in: ping/out}`+onPi)
	hub, pi, _ := r.pair()
	hub.reaches(Running, "ping", "pong")
	hub.pin("pin", "01")
	pi.pin("pin", "01")
	changed := hub.Changed("pi")
	hub.Stop()
	r.closes("word of the stop", changed)
	pi.Stop()
	r.must(hub.ends())
	r.must(pi.ends())
	for _, n := range hub.Status().Nodes {
		if n.State != Finished {
			t.Errorf("the hub ended with %+v", n)
		}
	}
	pi.pin("pin", "010")
}

func TestAStopOutlastsABoardThatIgnoresIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for ten seconds")
	}
	r := newRig(t, bothWays)
	hub, _, _ := r.pair()
	hub.pin("pin", "01")
	hub.Stop()
	hub.pin("pin", "010")
	r.must(hub.ends())
}

func TestAStopDoesNotWaitForALostMachine(t *testing.T) {
	r := newRig(t, strings.Replace(bothWays, "kind: lamp", "finish_grace_secs: 600, kind: lamp", 1))
	hub, _, cut := r.pair()
	hub.pin("pin", "01")
	hub.Stop()
	cut()
	r.must(hub.ends())
}

func TestAContactEndsWithItsProcess(t *testing.T) {
	r := newRig(t, "id: lamp, path: ./run, args: lamp, restart_policy: always, restart_delay: 10ms"+onPi)
	hub, pi, _ := r.pair()
	hub.AwaitFirstStart(t.Context(), "lamp")
	first, _ := hub.Contact("lamp")
	if first.State != Running || !first.Description.GetActuator() || hub.node("lamp").Kind != "lamp" {
		t.Fatalf("the contact is %+v", first)
	}
	r.eventually("facts without the description", func() bool { return pi.Facts(graph.Local).Nodes[0].Description == nil })

	r.must(syscall.Kill(pi.node("lamp").PID, syscall.SIGKILL))
	r.closes("the end of the contact", first.Gone)
	hub.reaches(Running, "lamp")
	pi.Void()
	r.eventually("a beacon of the new process and epoch", func() bool {
		second, _ := hub.Contact("lamp")
		return second.Beacon.GetEpoch() == 2 && second.Beacon.GetBoot() != first.Beacon.GetBoot() && hub.node("lamp").Restarts == 1
	})
}

func TestTheHubChecksARemoteProgramsPorts(t *testing.T) {
	r := newRig(t, `
		id: sensor, path: ./run, args: source, outputs: [out]`+onPi+`
		id: sum, kind: counter, inputs: {in: sensor/out}`)
	r.pair()
	r.hear(`flow.yml:5: node "sum": input "in"`)
}

func TestVoidDropsCommandsWithNoHalt(t *testing.T) {
	r := newRig(t, bothWays)
	pi := r.start("pi")
	pi.pin("own", "01")
	pi.Void()
	pi.pin("own", "0101")
	if halted, epoch := pi.Halted(); halted || epoch != 2 {
		t.Errorf("halted is %v, in epoch %d", halted, epoch)
	}
}

func TestMissingHardwareDoesNotStopOtherMachines(t *testing.T) {
	r := newRig(t, strings.ReplaceAll(bothWays, "kind: source", "kind: source, restart_delay: 50ms, max_restart_delay: 50ms"))
	hub, pi := r.prepare(graph.Local), r.prepare("pi")
	plugButton, plugSensor := hub.mark("button.missing"), pi.mark("sensor.missing")
	r.link(hub, pi)
	hub.Launch()
	pi.Launch()
	r.hear("local button: no such device; restarting")
	r.hear("pi sensor: no such device; restarting")
	plugButton()
	plugSensor()
	hub.pin("pin", "01")
	pi.pin("pin", "01")
}

func TestAnOldSDKIsRefusedAtALink(t *testing.T) {
	r := newRig(t, `
		id: alone, path: ./run, args: old
		id: sender, path: ./run, args: old, outputs: [out]
		id: printer, path: ./run, args: old, send_stdout_as: out
		id: receiver, path: ./run, args: old, inputs: {a: sender/out, b: printer/out}`+onPi)
	hub, _, _ := r.pair()
	hub.reaches(Running, "alone", "printer")
	for id, why := range map[string]string{"sender": "it feeds a node on another machine", "receiver": "it has an input from another machine"} {
		hub.reaches(Failed, id)
		if got := hub.node(id).Error; !strings.Contains(got, why) || !strings.Contains(got, "build it again") {
			t.Errorf("%s failed with %q", id, got)
		}
	}
}

func TestRecordTakesOnlyAMachinesOwnLines(t *testing.T) {
	r := newRig(t, bothWays)
	hub := r.prepare(graph.Local)
	for id, want := range map[string]bool{"sensor": true, graph.Core: true, "button": false, "nobody": false} {
		if got := hub.Record("pi", logs.Line{Node: id, Level: logs.Info, Message: "hello"}); got != want {
			t.Errorf("a line of %s: taken is %v", id, got)
		}
	}
	if hub.Record("shed", logs.Line{Node: "sensor"}) {
		t.Error("a line was taken from another board")
	}
	r.hear("local sensor: hello")
	r.hear("local core: pi: hello")
}
