package graph

import (
	"maps"
	"slices"

	"agentkit/internal/suggest"
)

// checkDesktop looks for the node whose display a media node would record.
func (l *loader) checkDesktop() {
	for _, d := range l.drafts {
		id, _ := d.checkedConfig["desktop"].(string)
		if d.Kind != "media" || id == "" {
			continue
		}
		switch at, asked := d.at("config", "desktop"), l.byID[id]; {
		case asked == nil:
			l.errorf(at, "there is no node %q%s", id, suggest.Hint(id, slices.Sorted(maps.Keys(l.byID))))
		case asked.Kind != "desktop":
			l.errorf(at, "the node %q is not of kind desktop", id)
		case asked.Machine != d.Machine && !asked.machineUnsure && !d.machineUnsure:
			l.errorf(at, "the node %q is on another machine, and its display can be reached only from there", id)
		}
	}
}
