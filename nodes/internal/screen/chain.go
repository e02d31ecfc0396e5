package screen

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
)

// The tiers, as a chain and a result's "perception" name them.
const (
	byTree   = "tree"
	byOCR    = "ocr"
	byVision = "vision"
)

// Chain lists the ways in which a target is looked for.
type Chain []string

// JSONSchema lists the tiers.
func (Chain) JSONSchema() *schema.Schema {
	return &schema.Schema{Type: "array", Items: &schema.Schema{Type: "string", Enum: []any{byTree, byOCR, byVision}}, MinItems: new(1), MaxItems: new(3)}
}

func (c Chain) has(tier string) bool { return slices.Contains(c, tier) }

// pictures reports whether any tier goes by a picture.
func (c Chain) pictures() bool { return c.has(byOCR) || c.has(byVision) }

func (c Chain) check() error {
	ordered := slices.DeleteFunc(Chain{byTree, byOCR, byVision}, func(tier string) bool { return !c.has(tier) })
	if !slices.Equal(c, ordered) {
		return fmt.Errorf("each tier comes once, and the surer first: write [%s]", strings.Join(ordered, ", "))
	}
	return nil
}

// Fallback is the parameter of an action that can find its target in a picture. Embed it in yours.
type Fallback struct {
	Chain Chain `json:"fallback_chain" doc:"How to look for any target; ocr reads a canvas"`
}

func (a *Actor) declareChain(d *node.Decl, c Config) {
	if a.chain, a.vision = c.FallbackChain, c.Vision; len(a.chain) == 0 {
		a.chain = Chain{byTree}
	}
	if err := a.chain.check(); err != nil {
		d.Reject("fallback_chain", err)
	}
	if a.vision != "" && !regexp.MustCompile(`^[\w-]+$`).MatchString(a.vision) {
		d.Reject("vision", errors.New("expected the id of a node of kind ai"))
	}
}

// isBlindSpot reports whether only a picture can show what is in n.
func isBlindSpot(n *uitree.Node) bool {
	return n.Role == "canvas" || len(n.Children) == 0 && (n.Role == "window" || n.Role == "webView" || isDialog(n) || isTerminal(n) && n.Value == "")
}

// isSurface also takes in what may merely have words in it.
func isSurface(n *uitree.Node) bool {
	switch n.Role {
	case "image", "video", "svgRoot", "embeddedObject", "pluginObject":
		return true
	}
	return isBlindSpot(n)
}

// blindSpotIn returns the first blind spot in view at or below n, or nil.
func blindSpotIn(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	shows := func(at *uitree.Node) bool { return isBlindSpot(at) && at.State&uitree.Offscreen == 0 }
	if n == nil || shows(n) {
		return n
	}
	for at := range tree.Below(n.ID) {
		if shows(at) {
			return at
		}
	}
	return nil
}
