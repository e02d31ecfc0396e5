package graph

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"agentkit/internal/suggest"
)

// Local is the hub's machine, where a node runs unless the file places it elsewhere.
const Local = "local"

// CheckMachine says why a machine other than the hub's cannot have a name.
func CheckMachine(name string) error {
	if foldID(name) == Local {
		return fmt.Errorf("%q is reserved for the machine where the flow is run: choose another name", Local)
	}
	return checkName(name)
}

// Machines returns, sorted, the other machines that this one has to do with: those of
// its remote nodes, and those whose loss cuts a node off. On a board the hub's is among them.
func (f *Flow) Machines() []string {
	names := map[string]bool{Local: true}
	for _, n := range f.Nodes {
		if n.Remote {
			names[n.Machine] = true
		}
		for _, machine := range n.CutOffBy {
			names[machine] = true
		}
	}
	delete(names, f.Here)
	return slices.Sorted(maps.Keys(names))
}

// OnOneMachine returns a copy of a file's flow in which every node runs here, as it
// may in a simulation. Each keeps the name of its machine, and has that machine's [Flow.SimDir].
func (f *Flow) OnOneMachine() *Flow {
	one := *f
	one.Nodes = make([]*Node, len(f.Nodes))
	for i, n := range f.Nodes {
		moved := *n
		moved.Remote, moved.CutOffBy, moved.Setup = false, nil, proto.CloneOf(n.Setup)
		for _, wire := range moved.Setup.GetInputs() {
			wire.Remote = false
		}
		one.Nodes[i] = &moved
	}
	return &one
}

// SimDir returns a node's simulated board, given that of this machine, which is "" for real hardware.
func (f *Flow) SimDir(n *Node, board string) string {
	if board == "" || n.Machine == "" || n.Machine == f.Here {
		return board
	}
	return filepath.Join(board, "machines", n.Machine)
}

// SimulatedHere reports whether a flow [Flow.OnOneMachine] has left the simulated board of a remote node on this machine.
func (f *Flow) SimulatedHere(board string) bool {
	return slices.ContainsFunc(f.Nodes, func(n *Node) bool {
		_, err := os.Stat(f.SimDir(n, board))
		return n.Remote && err == nil
	})
}

func (l *loader) readMachine(d *draft) {
	deploy, at := d.spec.Deploy, d.at("deploy", "machine")
	d.Machine = cmp.Or(deploy.Machine, Local)
	d.Remote = d.Machine != l.flow.Here
	d.OnHubLoss, d.choseOnHubLoss = deploy.OnHubLoss, deploy.OnHubLoss != ""
	if err := CheckMachine(d.Machine); err != nil && d.Machine != Local {
		l.errorf(at, "%v", err)
	}
	misspelt := deploy.Machine == "" && slices.ContainsFunc(l.flow.doc.Keys(d.at("deploy").full()...), func(key string) bool {
		word, _, _ := strings.Cut(key, ":")
		_, near := suggest.Nearest(word, []string{"machine"})
		return near && key != "machine"
	})
	d.machineUnsure = misspelt || l.unusable(d, "deploy") || l.wrong[at.key()] || l.wrong[d.at("_unstable_deploy").key()]
}

// checkMachines reports names that cannot be told apart, and what no board would run.
func (l *loader) checkMachines() {
	folded := map[string]*draft{}
	for _, d := range l.drafts {
		if d.Machine == Local || d.machineUnsure {
			continue
		}
		first := cmp.Or(folded[foldID(d.Machine)], d)
		if folded[foldID(d.Machine)] = first; first.Machine != d.Machine {
			l.errorf(d.at("deploy", "machine"), "differs only in case or accent encoding from %q, the machine of %s", first.Machine, first.mention())
		}
	}
}
