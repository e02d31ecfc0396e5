package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/client"
)

const (
	// listBudget bounds the JSON of the tools, and leaves room for a reply's envelope within 12,000 bytes.
	listBudget = 11_700
	// indexBudget is the part of it for naming the actions that have no tool.
	indexBudget = 900
	// maxPassedOver is how many entries may fail to fit before the list counts as full.
	maxPassedOver = 8
)

// A menu is the tools that come of one offer.
type menu struct {
	offer client.Offer
	// entries can be called by name, whether or not there was room to list them.
	entries map[string]*entry
	// list is worked out when it is first wanted.
	list func() []*sdk.Tool
}

// newMenu takes an offer with no revision for that of a flow which has yet to be reached. It then
// lists every general tool, so that a client which never asks again can still work all of the flow.
func newMenu(offer client.Offer) *menu {
	m := &menu{offer: offer, entries: map[string]*entry{}}
	entries := entriesOf(offer)
	for _, e := range entries {
		m.entries[e.name] = e
	}
	m.list = sync.OnceValue(func() []*sdk.Tool {
		var fixed []*sdk.Tool
		for _, g := range generalTools() {
			if a := g.about(offer); !a.useless || offer.Revision == "" && (offer.MayHalt || a.risk == read) {
				fixed = append(fixed, g.describe(a))
			}
		}
		return fit(entries, fixed)
	})
	return m
}

// fit lists as many entries as the budget allows, in their order, and names the others in the description of call.
func fit(entries []*entry, fixed []*sdk.Tool) (list []*sdk.Tool) {
	room := listBudget - sizeOf(fixed)
	var rest []*entry
	var p pruner
	for i, e := range entries {
		if len(rest) == maxPassedOver {
			rest = append(rest, entries[i:]...)
			break
		}
		trial := p.clone()
		if t := e.describe(&trial); t != nil && sizeOf(t)+sizeOf(index(slices.Concat(rest, entries[i+1:]))) < room {
			p, list, room = trial, append(list, t), room-sizeOf(t)-len(",")
		} else {
			rest = append(rest, e)
		}
	}
	for _, t := range fixed {
		if t.Name == callTool {
			t.Description += index(rest)
		}
	}
	return append(list, fixed...)
}

// index names actions node by node, within its budget.
func index(entries []*entry) string {
	var nodes []string
	verbs := map[string][]string{}
	for _, e := range entries {
		for _, node := range e.nodes {
			if verbs[node] == nil {
				nodes = append(nodes, node)
			}
			verbs[node] = append(verbs[node], e.verb)
		}
	}
	if nodes == nil {
		return ""
	}
	parts := make([]string, len(nodes))
	for i, node := range nodes {
		parts[i] = fmt.Sprintf("%s.{%s}", node, strings.Join(verbs[node], ","))
		if len(verbs[node]) == 1 {
			parts[i] = node + "." + verbs[node][0]
		}
	}
	return " These have no tool: " + joinWithin(parts, " ", indexBudget)
}

// joinWithin joins the parts that fit in so many bytes of JSON, and counts the others.
func joinWithin(parts []string, separator string, room int) string {
	var kept []string
	for _, part := range parts {
		if size := sizeOf(part+separator) - len(`""`); size <= room {
			kept, room = append(kept, part), room-size
		}
	}
	if more := len(parts) - len(kept); more > 0 {
		kept = append(kept, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(kept, separator)
}

func sizeOf(v any) int {
	text, _ := json.Marshal(v) // tools and strings always can be
	return len(text)
}

func (m *menu) listedNames() (names []string) {
	for _, t := range m.list() {
		names = append(names, t.Name)
	}
	return names
}

// differs spares the work of listing where only the revision is new, as it is whenever a node starts.
func (m *menu) differs(other *menu) bool {
	a, b := m.offer, other.offer
	a.Revision, b.Revision = "", ""
	return m != other && !reflect.DeepEqual(a, b) && !reflect.DeepEqual(m.list(), other.list())
}

// hints tells a client what it risks. An act is not called destructive, since the gate asks again where it finds that one is.
func hints(risk string, repeatable bool) *sdk.ToolAnnotations {
	a := &sdk.ToolAnnotations{ReadOnlyHint: risk == read, IdempotentHint: repeatable}
	if risk != read {
		a.DestructiveHint = new(risk != act)
	}
	return a
}
