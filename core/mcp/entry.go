package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
	"agentkit/dataflow/graph"
	"agentkit/internal/suggest"
)

// The risks of [catalog.Action].
const (
	read     = "read"
	act      = "act"
	critical = "critical"
)

const (
	// maxName leaves room, within the 64 characters that models take, for the prefix that a client adds.
	maxName        = 48
	maxDescription = 300
	nodeParam      = "node"
)

// An entry is the tool of one action, or of an action that screens share.
type entry struct {
	name, verb string
	// action is that of the first node.
	action catalog.Action
	nodes  []string
	shared bool
	// round is the action's place among its node's own.
	round int
}

// isShared reports whether every screen has an action by this name.
func isShared(verb string) bool {
	switch verb {
	case "snapshot", "find", "read", "wait", "screenshot", "click", "type", "press", "select", "scroll", "drag", "back":
		return true
	}
	return false
}

// isScreenAction knows a screen by what it declares: a shared action that takes a locator.
func isScreenAction(a catalog.Action) bool {
	var params struct {
		Properties struct {
			Target struct {
				Properties struct{ Ref, Role json.RawMessage }
			}
		}
	}
	_ = json.Unmarshal(a.Params, &params) // any other shape is no screen's
	keys := params.Properties.Target.Properties
	return keys.Ref != nil && keys.Role != nil
}

// entriesOf returns the most wanted first: what screens share, then each node's first
// action, each node's second and so on, and last those that are critical.
func entriesOf(offer client.Offer) (entries []*entry) {
	screens := map[string]bool{}
	for _, a := range offer.Actions {
		if node, verb, _ := strings.Cut(a.Name, "."); !screens[node] && isShared(verb) {
			screens[node] = isScreenAction(a)
		}
	}
	shared, rounds := map[string]*entry{}, map[string]int{}
	for _, a := range offer.Actions {
		node, verb, _ := strings.Cut(a.Name, ".")
		e := &entry{verb: verb, action: a, nodes: []string{node}}
		switch first := shared[verb]; {
		case node == graph.Core || slices.Contains(offer.Planners, node):
			continue // the general tools stand for these
		case screens[node] && isShared(verb) && first == nil && !bytes.Contains(a.Params, []byte(`"`+nodeParam+`":`)):
			if e.shared, shared[verb] = true, e; verb == "drag" || verb == "back" {
				e.round = 1 // a browser has more need of its own first action
			}
		case screens[node] && first != nil && first.action.Risk == a.Risk && bytes.Equal(first.action.Params, a.Params):
			first.nodes = append(first.nodes, node)
			continue
		default:
			rounds[node]++
			e.round = rounds[node]
		}
		entries = append(entries, e)
	}
	leads := func(e *entry) bool { return screens[e.nodes[0]] && !e.shared && e.round == 1 && e.action.Risk == act }
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(firstIf(a.action.Risk != critical, b.action.Risk != critical), a.round-b.round,
			firstIf(screens[a.nodes[0]], screens[b.nodes[0]]), firstIf(leads(a), leads(b)), firstIf(a.shared, b.shared))
	})
	nameAll(entries)
	return entries
}

func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// nameAll names a tool NODE_ACTION. Where that is not valid, or could mean two things, the name ends in a hash of the action's.
func nameAll(entries []*entry) {
	claims := map[string]int{}
	for _, e := range entries {
		if e.name = e.nodes[0] + "_" + e.verb; e.shared {
			e.name = e.verb
		}
		claims[e.name]++
	}
	for _, e := range entries {
		valid := validName(e.name)
		if valid == e.name && len(valid) <= maxName && claims[valid] == 1 && generalNamed(valid) == nil {
			continue
		}
		sum := sha256.Sum256([]byte(e.action.Name))
		suffix := fmt.Sprintf("_%x", sum[:4])
		e.name = valid[:min(len(valid), maxName-len(suffix))] + suffix
	}
}

// validName keeps the characters that every model provider takes.
func validName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return -1
	}, name)
	if name == "" || name[0] <= '9' { // a digit or a hyphen
		return "_" + name
	}
	return name
}

// describe returns nil for an action whose parameters some clients would refuse, and with it the whole list.
func (e *entry) describe(p *pruner) *sdk.Tool {
	input := p.params(e.name, e.action.Params)
	if input == nil {
		return nil
	}
	description := clip(e.action.Description, maxDescription)
	if e.shared {
		node := &shape{Type: "string"}
		for _, id := range e.nodes {
			node.Enum = append(node.Enum, id)
		}
		if input.Properties = slices.Insert(input.Properties, 0, property{nodeParam, node}); len(e.nodes) > 1 {
			input.Required = slices.Insert(input.Required, 0, nodeParam)
		}
	} else if e.name != e.nodes[0]+"_"+e.verb || description == "" {
		description = strings.TrimSpace(clip(e.action.Name, maxDescription) + ": " + description)
	}
	return &sdk.Tool{Name: e.name, Description: description, InputSchema: input, Annotations: hints(e.action.Risk, e.action.Repeatable)}
}

// run leaves the parameters for the gate to check.
func (e *entry) run(ctx context.Context, u *use) (*sdk.CallToolResult, error) {
	node, params := e.nodes[0], u.request.Params.Arguments
	if e.shared {
		var err error
		if node, params, err = e.pickNode(params); err != nil {
			return nil, err
		}
	}
	return u.start(ctx, task.Request{Work: task.Work{Action: node + "." + e.verb}, Params: params})
}

// pickNode takes the node out of the arguments.
func (e *entry) pickNode(arguments json.RawMessage) (node string, params json.RawMessage, err error) {
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return "", nil, errNoObject()
	}
	if given := fields[nodeParam]; given != nil && json.Unmarshal(given, &node) != nil {
		return "", nil, catalog.Errorf(catalog.Invalid, "node: give the id of a screen%s", suggest.Hint("", e.nodes))
	}
	if node == "" && len(e.nodes) > 1 {
		return "", nil, catalog.Errorf(catalog.Invalid, "node: required, since there are several screens%s", suggest.Hint("", e.nodes))
	}
	delete(fields, nodeParam)
	params, err = json.Marshal(fields)
	return cmp.Or(node, e.nodes[0]), params, err
}

func errNoObject() error {
	return catalog.Errorf(catalog.Invalid, "a tool's arguments are a JSON object")
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
