package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
)

// catalog is the result of core.catalog.
type catalog struct {
	Actions []action `json:"actions"`
	Outputs []string `json:"outputs"`
	Skills  []skill  `json:"skills"`
	Secrets []grant  `json:"secrets"`
}

type action struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Risk        string          `json:"risk"`
	Repeatable  bool            `json:"repeatable"`
	Params      json.RawMessage `json:"params"`
	Result      json.RawMessage `json:"result"`
}

type skill struct {
	ID          string          `json:"skill_id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Keywords    []string        `json:"keywords"`
	Inputs      json.RawMessage `json:"inputs"`
}

type grant struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
}

func readCatalog(ctx context.Context) (c catalog, _ error) {
	value, err := node.Call[node.Value](ctx, "core.catalog", nil)
	if err != nil {
		return c, fmt.Errorf("listing the actions: %w", err)
	}
	text, _ := value.MarshalJSON() // it came as JSON
	if err := json.Unmarshal(text, &c); err != nil {
		return c, node.Errorf(node.Fatal, "listing the actions: %v", err)
	}
	return c, nil
}

// A tool is something that a model can call: an action, a skill, or one of the planner's own.
type tool struct {
	llm.Tool
	// run is set for the planner's own, and action for the others.
	run           func(context.Context, map[string]any) outcome
	action, skill string
	// screen is the action's node, if that is a screen, and targets are its parameters that take one.
	screen  string
	targets []string
	// fields are those of a read's result.
	fields []string
	// full has the rare parameters too.
	full json.RawMessage
	// chained is Params with [chainParam], until that is offered.
	chained             json.RawMessage
	keywords            []string
	changes, repeatable bool
	// rare tools are offered only if the goal or a search speaks of them.
	rare bool
}

func ownTool(name, description, params string, run func(context.Context, map[string]any) outcome) *tool {
	return &tool{Tool: llm.Tool{Name: name, Description: description, Params: json.RawMessage(params)}, run: run}
}

const (
	maxDescription = 400
	skillPreface   = "A saved procedure; prefer it where it fits. "
)

// tools leaves out what a model cannot use: planners, and the core's own machinery.
func (c catalog) tools(self string, screenshots bool) (tools []*tool) {
	names := map[string]bool{}
	for _, a := range c.Actions {
		names[a.Name] = true
	}
	for _, a := range c.Actions {
		owner, verb, _ := strings.Cut(a.Name, ".")
		isScreen := names[owner+".snapshot"] && names[owner+".find"]
		switch {
		case owner == self, names[owner+".do"] && names[owner+".repair"]:
		case owner == "core" && slices.Contains([]string{"catalog", "verify", "skill", "assert"}, verb):
		case isScreen && (verb == "record" || verb == "screenshot" && !screenshots):
		case a.Name == latestAction:
			tools = append(tools, c.latestTool(a))
		default:
			tools = append(tools, a.tool(isScreen, screenshots))
		}
	}
	for _, s := range c.Skills {
		t := &tool{action: "core.skill", skill: s.ID, keywords: s.Keywords, changes: true, rare: true}
		t.Name = "skill." + s.ID
		t.Description = skillPreface + clip(cmp.Or(s.Description, s.Name), maxDescription)
		if s.Name != "" {
			t.keywords = append(t.keywords, s.Name)
		}
		t.Params, _ = pruner{}.params(s.Inputs)
		t.full = t.Params
		tools = append(tools, t)
	}
	return tools
}

const latestAction = "core.latest"

// latestTool names the outputs of the nodes that have no action to read them by. Those nodes are its keywords.
func (c catalog) latestTool(a action) *tool {
	t := a.tool(false, false)
	t.rare, t.Description = true, a.Description
	var sources []string
	for _, output := range c.Outputs {
		id, _, _ := strings.Cut(output, "/")
		if !slices.ContainsFunc(c.Actions, func(a action) bool { return a.Risk == "read" && strings.HasPrefix(a.Name, id+".") }) {
			sources, t.keywords = append(sources, output), append(t.keywords, id)
		}
	}
	if len(sources) > 0 {
		t.Description += " Sources: " + clip(strings.Join(sources, ", "), maxDescription) + "."
	}
	t.Description += " Gives value, age_ms."
	return t
}

func (a action) tool(isScreen, points bool) *tool {
	owner, verb, _ := strings.Cut(a.Name, ".")
	t := &tool{action: a.Name, changes: a.Risk != "read", repeatable: a.Repeatable, rare: a.Name == "core.wait"}
	t.Name, t.Description = a.Name, clip(a.Description, maxDescription)
	omit := []string{"timeout", "max_bytes"}
	if isScreen {
		t.screen = owner
		omit = append(omit, "button", "count", "limit", "offset", "pages")
		switch verb {
		case "snapshot":
			omit = append(omit, "target")
		case "drag", "hover", "fullscreen", "playing", "eval", "tabs", "open_tab", "switch_tab", "close_tab", "upload", "download", "dialog":
			t.rare = true
		}
	} else if fields := fieldsOf(a.Result); !t.changes && len(fields) > 0 {
		// A check can name these without the model having made the call.
		t.fields = fields
		t.Description += " Gives " + clip(strings.Join(fields, ", "), maxParamText) + "."
	}
	if isScreen && strings.Contains(string(a.Params), `"`+chainParam+`"`) {
		t.chained, _ = pruner{omit: omit, points: true}.params(a.Params)
		omit = append(omit, chainParam)
	}
	t.Params, t.targets = pruner{omit: omit, points: points}.params(a.Params)
	t.full, _ = pruner{points: points, whole: true}.params(a.Params)
	return t
}
