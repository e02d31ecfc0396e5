package graph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"agentkit/internal/yamlfile"
)

// FromPart returns the flow that a machine runs. It takes nothing on trust: the part is
// checked as a file is, with this machine's kinds, and held to what the site allows.
// Its error is of type [Problems], without the warnings.
func FromPart(part *Part, kinds Kinds, site Site) (*Flow, error) {
	l := loadPart(part, kinds, site)
	if !l.problems.Failed() {
		l.checkPrograms(false)
	}
	if mistakes := l.mistakes(); len(mistakes) > 0 {
		return nil, mistakes
	}
	return l.flow, nil
}

// SalvagePart is to [FromPart] as [Salvage] is to [Load]: a program that has gone
// must not keep a pin on. It leaves out the neighbours, and each node that has a problem.
func SalvagePart(part *Part, kinds Kinds, site Site) (*Flow, Problems) {
	l := loadPart(part, kinds, site)
	mistakes := l.mistakes()
	l.flow.Nodes = slices.DeleteFunc(l.flow.Nodes, func(n *Node) bool {
		// A report that is full may lack the node's problem.
		return n.Remote || l.isFull() || slices.ContainsFunc(mistakes, func(p Problem) bool { return p.Node == n.ID || p.Node == "" })
	})
	return l.flow, mistakes
}

func loadPart(part *Part, kinds Kinds, site Site) *loader {
	f := &Flow{Name: part.Flow, Here: part.Machine, Dir: site.Dir, given: fmt.Sprintf("machine %.80q", part.Machine), overlap: site.Overlap}
	l := newLoader(f, kinds)
	l.part, l.site = part, &site
	if tree, err := part.tree(); err != nil {
		l.errorf(root(), "%v", err)
	} else if f.doc = yamlfile.FromTree(tree); l.readFile(nil) {
		l.checkGraph()
		l.adoptOnHubLoss()
	}
	return l
}

// mistakes leaves out the warnings, which the hub has shown with their lines.
func (r *report) mistakes() Problems {
	return slices.DeleteFunc(slices.Clone(r.sorted()), func(p Problem) bool { return p.Warning })
}

// tree returns the part as the content of a file.
func (p *Part) tree() (map[string]any, error) {
	if p.Version != partVersion {
		return nil, fmt.Errorf("its part of the flow has format %d, and this release reads format %d: run the same release on every machine", p.Version, partVersion)
	}
	if err := CheckMachine(p.Machine); err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := decode(p.Root, &tree); err != nil || tree == nil || p.Flow == "" {
		return nil, errDamagedPart
	}
	entries := make([]any, len(p.Nodes))
	for i, n := range p.Nodes {
		if decode(n.Entry, &entries[i]) != nil {
			return nil, errDamagedPart
		}
	}
	tree["name"], tree["nodes"] = p.Flow, entries
	return tree, nil
}

var errDamagedPart = errors.New("its part of the flow is damaged: run the hub, which sends it again")

func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// adoptOnHubLoss takes the hub's word, which rests on the whole graph. Unless
// that word is to keep going, the loss of the hub cuts a node off.
func (l *loader) adoptOnHubLoss() {
	for _, d := range l.drafts {
		if d.Remote || d.Declared != nil && !d.Declared.Actuator {
			continue
		}
		if d.OnHubLoss = d.placed.OnHubLoss; d.OnHubLoss != Keep {
			d.OnHubLoss, d.CutOffBy = Safe, slices.Compact(slices.Sorted(slices.Values(append([]string{Local}, d.placed.CutOffBy...))))
		}
	}
}
