package skill

import (
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
)

// chainKey is a key of a call and of element_exists, and the parameter of a screen's action that it fills.
const chainKey = "fallback_chain"

// tiers are what a chain may list, in their order.
var tiers = []string{"tree", "ocr", "vision"}

func chainSchema() *schema.Schema {
	return &schema.Schema{Types: []string{"array", "null"}, Items: anyWord(tiers), MinItems: new(1), UniqueItems: true}
}

// readChain checks the chain among some keys, and gives it to a call whose parameters have been read.
func (l *loader) readChain(entry place, keys map[string]any, c *call) {
	at := entry.in(chainKey)
	if keys[chainKey] == nil {
		return
	}
	checked, problems := schema.Check(&schema.Schema{Type: "array", Items: anyWord(tiers), MinItems: new(1)}, keys[chainKey])
	chain, _ := checked.([]any)
	ordered := slices.DeleteFunc(slices.Clone(tiers), func(tier string) bool { return !slices.Contains(chain, any(tier)) })
	switch {
	case problems != nil:
		l.errors(at, problems)
	case !slices.EqualFunc(chain, ordered, func(given any, tier string) bool { return given == tier }):
		l.errorf(at, "each tier comes once, and the surer first: write [%s]", strings.Join(ordered, ", "))
	case c.paramSchema != nil && c.paramSchema.Properties[chainKey] == nil:
		l.errorf(at, "%s does not look for a target in a picture: leave this out", c.action)
	case c.params[chainKey] != nil:
		l.errorf(at, "params has it too: keep one of the two")
	case slices.Contains(ordered, "vision") && !l.mayLocate():
		l.errorf(at, "vision needs a node that has the action locate: add one such as {id: ai, kind: ai}")
	default:
		c.params = maps.Clone(c.params)
		if c.params == nil {
			c.params = map[string]any{}
		}
		c.params[chainKey] = chain
	}
}

// mayLocate reports whether some node may be the one that a screen's config names under "vision".
func (l *loader) mayLocate() bool {
	return len(l.known.Unchecked) > 0 || slices.ContainsFunc(l.known.Actions, func(a catalog.Action) bool { return strings.HasSuffix(a.Name, ".locate") })
}
