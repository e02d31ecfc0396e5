package supervisor

import "testing"

func TestOnlyTheJunctionOfALoopThatGoesOnDropsLateMessages(t *testing.T) {
	r := newRig(t, `
		id: far, kind: source
		id: relay, kind: pass, inputs: {in: far/out}`+onPi+`
		id: junction, kind: pass, inputs: {in: relay/out, tick: timer/1s}`+onPi+`
		id: between, kind: pass, inputs: {in: junction/out}`+onPi+`
		id: fan, kind: lamp, inputs: {set: between/out}`+onPi+`
		id: recorder, kind: pass, inputs: {in: far/out, again: recorder/out}`+onPi+`
		id: warning, kind: pass, inputs: {in: far/out, tick: timer/1s}`+onPi+`
		id: horn, kind: lamp, config: {pin: horn}, inputs: {set: warning/out}, deploy: {machine: pi, on_hub_loss: safe}`)
	pi := r.start("pi")
	pi.reaches(Running, "relay", "junction", "between", "fan", "recorder", "warning", "horn")
	pi.mu.Lock()
	defer pi.mu.Unlock()
	for _, m := range pi.members {
		if m.remote == nil && pi.orders(m).GetDropLate() != (m.node.ID == "junction") {
			t.Errorf("%s is told %v", m.node.ID, pi.orders(m))
		}
	}
}
