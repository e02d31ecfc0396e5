package graph

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	pb "agentkit/proto/agentkit/v1"
)

const (
	partVersion = 1
	// MaxPart is the most bytes that a [Part] has as JSON.
	MaxPart = 4 << 20
)

// Part is what one machine needs of a flow: its own nodes, and their neighbours. It is
// sent and stored as JSON, and changes only when something that bears on that machine does.
// It holds the values of the file's variables, and only the names of secrets.
type Part struct {
	Version int    `json:"version"`
	Flow    string `json:"flow"`
	Machine string `json:"machine"`
	// Root holds keys of the file's root.
	Root  json.RawMessage `json:"root"`
	Nodes []partNode      `json:"nodes"`
}

// A partNode is an entry as a file could have it, and what only the whole file can say of it.
type partNode struct {
	Entry json.RawMessage `json:"entry"`
	// Inputs gives the order of the entry's inputs.
	Inputs    []string `json:"inputs,omitempty"`
	OnHubLoss string   `json:"on_hub_loss,omitempty"`
	CutOffBy  []string `json:"cut_off_by,omitempty"`
	// Sends holds the schemas of a neighbour's outputs.
	Sends map[string]string `json:"sends,omitempty"`
}

// Digest is the same for two parts only if they are.
func (p *Part) Digest() string {
	text, _ := json.Marshal(p) // its raw members were made or read by encoding/json
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Part returns a machine's share of a file's flow. That of a machine with no nodes is empty.
func (f *Flow) Part(machine string) (*Part, error) {
	if err := CheckMachine(machine); err != nil {
		return nil, fmt.Errorf("machine %.80q: %w", machine, err)
	}
	keys := map[string]any{"exit_when_nodes_finish": f.ExitWhenNodesFinish, "strict_types": f.strictTypes}
	if f.HealthCheckInterval > 0 {
		keys["health_check_interval"] = f.HealthCheckInterval.String()
	}
	p := &Part{Version: partVersion, Flow: f.Name, Machine: machine, Root: asJSON(keys), Nodes: []partNode{}}

	own, heard := map[string]bool{}, map[string][]*pb.Wire{}
	for _, n := range f.Nodes {
		if own[n.ID] = n.Machine == machine; !own[n.ID] {
			continue
		}
		for _, wire := range n.Setup.GetInputs() {
			heard[wire.Node] = append(heard[wire.Node], wire)
			// The source dora/logs/LEVEL/NODE can be read only where that node is known.
			if _, logged, _ := ParseLogOutput(wire.Output); wire.Node == Core && logged != "" {
				heard[logged] = append(heard[logged], nil)
			}
		}
	}
	for _, n := range f.Nodes {
		if own[n.ID] {
			p.Nodes = append(p.Nodes, n.whole())
			continue
		}
		fed := slices.DeleteFunc(slices.Clone(n.Setup.GetInputs()), func(wire *pb.Wire) bool { return !own[wire.Node] })
		if len(fed)+len(heard[n.ID]) > 0 {
			p.Nodes = append(p.Nodes, n.asNeighbour(fed, heard[n.ID]))
		}
	}
	if size := len(asJSON(p)); size > MaxPart {
		return nil, fmt.Errorf("the nodes of machine %q are %d bytes as JSON, and the limit is %d MiB: make their configs smaller", machine, size, MaxPart>>20)
	}
	return p, nil
}

func (n *Node) whole() partNode {
	entry := maps.Clone(n.checked)
	entry["env"] = n.Env
	if inputs, ok := entry["inputs"].(map[string]any); ok {
		entry["inputs"] = withoutDefaultTransport(inputs)
	}
	if config := n.Setup.GetConfig(); config != "" {
		entry["config"] = json.RawMessage(config)
	}
	return partNode{Entry: asJSON(entry), Inputs: inputNames(n.Setup.GetInputs()), OnHubLoss: n.OnHubLoss, CutOffBy: n.CutOffBy}
}

// asNeighbour leaves only the wires by which the node is fed from a machine, and heard there.
func (n *Node) asNeighbour(fed, heard []*pb.Wire) partNode {
	inputs, sends := map[string]any{}, map[string]string{}
	for _, wire := range fed {
		input := map[string]any{"source": sourceOf(wire)}
		if wire.Backpressure {
			input["queue_policy"] = "backpressure"
		}
		inputs[wire.Input] = input
	}
	for _, wire := range heard {
		if wire != nil {
			sends[wire.Output] = wire.Schema
		}
	}
	entry := map[string]any{
		"id": n.ID, "deploy": map[string]any{"machine": n.Machine}, "inputs": inputs, "outputs": slices.Sorted(maps.Keys(sends)),
	}
	return partNode{Entry: asJSON(entry), Inputs: inputNames(fed), Sends: sends}
}

func inputNames(wires []*pb.Wire) (names []string) {
	for _, wire := range wires {
		names = append(names, wire.Input)
	}
	return names
}

// asJSON takes only values that loading has already passed through JSON.
func asJSON(v any) json.RawMessage {
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("graph: %v", err))
	}
	return text
}
