package catalog

import (
	"slices"

	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

// listing reads what a flow offers off its nodes' descriptions, live or from the file.
type listing struct {
	flow     *graph.Flow
	builtins []Builtin
	describe func(*graph.Node) *pb.Description
}

// Offline gives the three lists of a [Catalog] for a flow that is not running.
func Offline(flow *graph.Flow, builtins []Builtin) (actions []Action, undeclared, outputs []string) {
	l := listing{flow: flow, builtins: builtins, describe: func(node *graph.Node) *pb.Description { return node.Declared }}
	return l.actions(), l.undeclared(), l.outputs()
}

func (l listing) actions() []Action {
	actions := []Action{}
	for _, node := range l.flow.Nodes {
		for _, action := range l.describe(node).GetActions() {
			actions = append(actions, Describe(node.ID+"."+action.GetName(), action))
		}
	}
	for _, builtin := range l.builtins {
		actions = append(actions, builtin.Describe())
	}
	return actions
}

func (l listing) undeclared() (ids []string) {
	for _, node := range l.flow.Nodes {
		if l.describe(node) == nil {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func (l listing) outputs() (outputs []string) {
	for _, node := range l.flow.Nodes {
		names := append([]string{node.SendStdoutAs, node.SendLogsAs}, node.Setup.GetOutputs()...)
		for _, port := range l.describe(node).GetOutputs() {
			names = append(names, port.GetName())
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if name != "" {
				outputs = append(outputs, node.ID+"/"+name)
			}
		}
	}
	return append(outputs, graph.Core+"/"+graph.Events)
}
