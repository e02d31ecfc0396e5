package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"agentkit/bridges/mcp"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

const (
	maxName   = 64
	maxOffers = 256
)

// Offer is a tool as the action that stands for it.
type Offer struct {
	Tool         mcp.Tool
	Action, Risk string
	// Unchecked, if not nil, says why the gate can check only the outline of its parameters.
	Unchecked error

	params     *schema.Schema
	repeatable bool
	timeout    time.Duration
}

// plan applies the owner's choices to a server's tools.
func (c config) plan(tools []mcp.Tool) (offers []Offer, err error) {
	var names []string
	byAction := map[string]string{}
	for _, t := range tools {
		if !c.wants(t) {
			continue
		}
		own := c.Tools[t.Name]
		o := Offer{
			Tool: t, Action: cmp.Or(own.As, actionName(t.Name)), Risk: cmp.Or(own.Risk, c.Risk),
			repeatable: own.Repeatable, timeout: cmp.Or(own.Timeout, c.Timeout),
		}
		if other, taken := byAction[o.Action]; taken && other == t.Name {
			return nil, fmt.Errorf("the server lists the tool %.80q twice; leave it out with only", t.Name)
		} else if taken {
			return nil, fmt.Errorf("the tools %.80q and %.80q would both be the action %q; rename one with tools: {%.80q: {as: NAME}}", other, t.Name, o.Action, t.Name)
		}
		if len(offers) == maxOffers {
			return nil, fmt.Errorf("one node offers at most %d tools; choose some with only", maxOffers)
		}
		o.params, o.Unchecked = schema.Adopt(cmp.Or(string(t.InputSchema), "{}"))
		byAction[o.Action], names, offers = t.Name, append(names, t.Name), append(offers, o)
	}
	// A slip here would leave a tool with less risk than the owner meant.
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("tools names %.80q, which is not among the tools to offer%s", name, suggest.Hint(name, names))
		}
	}
	return offers, nil
}

// actionName makes any tool's name that of an action.
func actionName(tool string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) || r == '-' {
			return r
		}
		return '_'
	}, tool)
	return fmt.Sprintf("%.*s", maxName, cmp.Or(name, "_"))
}

// summary is the whole description, since a model needs all of it, on one line.
func (o Offer) summary() string {
	return strings.Join(strings.Fields(cmp.Or(o.Tool.Description, o.Tool.Title, "Calls the tool "+o.Action+".")), " ")
}
