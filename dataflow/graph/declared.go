package graph

import pb "agentkit/proto/agentkit/v1"

// CheckDeclared holds the file against what an outside program says of itself
// when it connects. It reports the description's own problems, the ports that
// the file uses and the program lacks, edges whose types disagree, and resources
// that another node of its machine claims. A problem with an edge names the edge's receiver.
//
// others returns what another node has declared so far, or nil.
func (f *Flow) CheckDeclared(id string, d *pb.Description, others func(id string) *pb.Description) Problems {
	r, types := newReport(f), newTypeCache()
	n := f.Node(id)
	if n == nil {
		r.errorf(root("nodes"), "there is no node %.80q", id)
		return r.sorted()
	}
	described := func(other *Node) *pb.Description {
		if other == n {
			return d
		}
		if others != nil {
			if declared := others(other.ID); declared != nil {
				return declared
			}
		}
		return other.Declared
	}

	for _, p := range d.GetProblems() {
		r.add(n.at(p.GetPath()...), 0, false, p.GetMessage())
	}
	r.checkSchemas(n, d, types)
	// A program that gave up on its setup has not said what its ports are. Load
	// has made sure that every wired output is listed, so the list stands for both.
	if len(d.GetProblems()) == 0 || len(d.GetInputs())+len(d.GetOutputs()) > 0 {
		r.checkPorts(n, d, "the program")
		r.checkOnHubLoss(n, d, "the program")
	}
	for _, to := range f.Nodes {
		theirs := described(to)
		for _, wire := range to.Setup.GetInputs() {
			if to != n && wire.Node != id {
				continue
			}
			sent := types.builtIn(wire)
			if from := f.Node(wire.Node); from != nil {
				sent = types.output(from, described(from), wire.Output)
			}
			r.checkTypes(to, wire, sent, types.input(to, theirs, wire.Input))
		}
		if to != n && to.Machine == n.Machine {
			var held holdings
			held.add(to, theirs.GetClaims())
			r.checkClaims(n, d.GetClaims(), &held)
		}
	}
	return r.sorted()
}
