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
	f := &Flow{Here: part.Machine, Dir: site.Dir, given: fmt.Sprintf("machine %.80q", part.Machine), overlap: site.Overlap}
	l := newLoader(f, kinds)
	l.part, l.site = part, &site
	if tree, err := part.tree(); err != nil {
		l.errorf(root(), "%v", err)
	} else if f.doc = yamlfile.FromTree(tree); l.readFile(nil) {
		l.checkGraph()
		l.adoptOnHubLoss()
		if !l.problems.Failed() {
			l.checkPrograms(false)
		}
	}
	if problems := l.sorted(); problems.Failed() {
		return nil, slices.DeleteFunc(problems, func(p Problem) bool { return p.Warning })
	}
	return f, nil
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
