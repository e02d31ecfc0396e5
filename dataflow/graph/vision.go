package graph

import (
	"cmp"
	"slices"

	pb "agentkit/proto/agentkit/v1"
)

// checkVision looks for the node that a screen's fallback_chain would ask.
func (l *loader) checkVision() {
	for _, d := range l.drafts {
		if chain, _ := d.checkedConfig["fallback_chain"].([]any); d.Kind == "" || !slices.Contains(chain, any("vision")) {
			continue
		}
		named, _ := d.checkedConfig["vision"].(string)
		at, id := d.at("config", "fallback_chain"), cmp.Or(named, "ai")
		if named != "" {
			at = d.at("config", "vision")
		}
		switch asked := l.byID[id]; {
		case asked == nil:
			l.errorf(at, "the tier vision asks the node %q, and there is none: add {id: %s, kind: ai}, or name yours under \"vision\"", id, id)
		case asked.Declared != nil && !asked.portsUnsure && !slices.ContainsFunc(asked.Declared.GetActions(), func(a *pb.Action) bool { return a.GetName() == "locate" }):
			l.errorf(at, "the tier vision asks the node %q, which has no action locate: name one of kind ai under \"vision\"", id)
		}
	}
}
