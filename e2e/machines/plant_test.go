//go:build linux

package machines

import (
	"fmt"
	"slices"
	"strings"
)

// member is a node of the flow that the fault run works on, and what the judge must know of it.
type member struct {
	kind, id, machine string
	// keys is the rest of its entry.
	keys string
	// hops counts the wires from a valve's stamper to it.
	hops int
	// needs lists the other machines without which an actuator must go safe.
	needs []string
	// timed says that a valve has an input_timeout, so that its stamper's silence must close it.
	timed bool
}

const (
	ticking = "inputs: {tick: timer/100ms}"
	timedBy = "inputs: {set: {source: %s, input_timeout: 1s}}"
)

// plant has a path for commands from the hub to a board, back, from board to board and
// through a node on a board, and on each board a loop of its own.
var plant = slices.Concat(
	[]member{
		{kind: "stamper", id: "orders", machine: "local", keys: ticking},
		{kind: "valve", id: "hub-valve", machine: "local", keys: "inputs: {set: reports/stamp}", hops: 1, needs: []string{"a"}},
		{kind: "ledger", id: "local-ledger", machine: "local"},

		{kind: "stamper", id: "reports", machine: "a", keys: ticking},
		{kind: "valve", id: "a-valve", machine: "a", keys: "inputs: {set: orders/stamp}", hops: 1, needs: []string{"local"}},
		{kind: "valve", id: "own-valve", machine: "a", keys: fmt.Sprintf(timedBy, "reports/stamp"), hops: 1, timed: true},

		{kind: "map", id: "copy", machine: "b", keys: "config: {expr: stamp}, inputs: {stamp: orders/stamp}"},
		{kind: "valve", id: "b-valve", machine: "b", keys: fmt.Sprintf(timedBy, "copy/value"), hops: 2, needs: []string{"local"}, timed: true},
		{kind: "valve", id: "cross-valve", machine: "b", keys: "inputs: {set: reports/stamp}", hops: 1, needs: []string{"local", "a"}},
	},
	loop("a"), loop("b"),
)

// loop is a board's thermostat, and its ledger.
func loop(board string) []member {
	return []member{
		{kind: "temperature", id: board + "-sensor", machine: board, keys: "config: {driver: ds18b20}, " + ticking},
		{kind: "rule", id: board + "-hot", machine: board, keys: "config: {when: reading.celsius > 30}, inputs: {reading: " + board + "-sensor/reading}"},
		{kind: "led", id: board + "-led", machine: board, keys: "config: {line: " + thermostatLine + "}, " + fmt.Sprintf(timedBy, board+"-hot/state")},
		{kind: "ledger", id: board + "-ledger", machine: board},
	}
}

func ofKinds(members []member, kinds ...string) []member {
	return slices.DeleteFunc(slices.Clone(members), func(n member) bool { return !slices.Contains(kinds, n.kind) })
}

func actuators(members []member) []member { return ofKinds(members, "valve", "led") }

// plantFlow is the dataflow file. Each edition restarts the ledgers, and flaws gives nodes' configs a key.
func plantFlow(edition int, flaws map[string]string) string {
	flow := "name: plant\nnodes:\n"
	for _, n := range plant {
		keys, config := []string{"restart_policy: on-failure", "restart_delay: 100ms", "max_restart_delay: 400ms"}, []string{}
		if n.kind == "ledger" {
			config = append(config, fmt.Sprint("edition: ", edition))
		}
		if flaw, ok := flaws[n.id]; ok {
			config = append(config, flaw+": true")
		}
		if len(config) > 0 {
			keys = append(keys, "config: {"+strings.Join(config, ", ")+"}")
		}
		entry := builtIn
		if slices.Contains([]string{"stamper", "valve", "ledger"}, n.kind) {
			entry = probe
		}
		flow += entry(n.kind, n.id, n.machine, strings.Join(append(keys, n.keys), ", "))
	}
	return flow
}

// persistentSkill would repeat its step if anything let it.
const persistentSkill = `schema_version: "1.1"
skill_id: add-%[1]s
inputs: {id: {default: 0}}
workflow:
  - step_id: add
    action: %[1]s.add
    params: {id: "{{id}}"}
    timeout: 2s
    retry_policy: {max_attempts: 3, delay: 200ms}
`
