package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/internal/suggest"
)

const (
	// maxListed bounds each of the three lists of the tool actions.
	maxListed = 300
	// nodeSchemas is how many bytes of schemas come with the actions of a node.
	nodeSchemas = 4000
)

// listing is the result of the tool actions. It has schemas only for what was asked for by name.
type listing struct {
	Actions []listedAction `json:"actions"`
	Skills  []listedSkill  `json:"skills"`
	Outputs []string       `json:"outputs"`
	Omitted int            `json:"omitted,omitempty"`
}

type listedAction struct {
	Name        string          `json:"name"`
	Risk        string          `json:"risk"`
	Description string          `json:"description"`
	Params      json.RawMessage `json:"params,omitempty"`
}

type listedSkill struct {
	ID          string          `json:"skill_id"`
	Description string          `json:"description"`
	Inputs      json.RawMessage `json:"inputs,omitempty"`
}

func listActions(ctx context.Context, u *use, p struct {
	Name string `json:"name" doc:"A NODE.ACTION, a skill or a node"`
},
) (*sdk.CallToolResult, error) {
	offer, err := u.guest.Offer(ctx, "")
	if err != nil {
		return nil, err
	}
	l, known := choose(offer, p.Name)
	if p.Name != "" && len(l.Actions)+len(l.Skills)+len(l.Outputs) == 0 {
		return nil, catalog.Errorf(catalog.Invalid, "name: there is no action, skill or node %.80q within your scope%s", p.Name, suggest.Hint(p.Name, known))
	}
	l.Actions, l.Skills, l.Outputs = bounded(l.Actions, &l.Omitted), bounded(l.Skills, &l.Omitted), bounded(l.Outputs, &l.Omitted)
	return success(l, l.String()), nil
}

// choose also returns the names that could have been asked for.
func choose(offer client.Offer, name string) (l listing, known []string) {
	l = listing{Actions: []listedAction{}, Skills: []listedSkill{}, Outputs: []string{}}
	room := nodeSchemas
	for _, a := range offer.Actions {
		if known = append(known, a.Name); a.Name == name {
			l.Actions = append(l.Actions, listedAction{a.Name, a.Risk, a.Description, a.Params})
		} else if name == "" || strings.HasPrefix(a.Name, name+".") {
			listed := listedAction{a.Name, a.Risk, clip(a.Description, maxDescription), nil}
			if name != "" && len(a.Params) <= room {
				listed.Params, room = a.Params, room-len(a.Params)
			}
			l.Actions = append(l.Actions, listed)
		}
	}
	for _, s := range offer.Skills {
		if known = append(known, s.ID); s.ID == name {
			l.Skills = append(l.Skills, listedSkill{s.ID, cmp.Or(s.Description, s.Name), s.Inputs})
		} else if name == "" {
			l.Skills = append(l.Skills, listedSkill{s.ID, clip(cmp.Or(s.Description, s.Name), maxDescription), nil})
		}
	}
	for _, output := range offer.Outputs {
		if name == "" || strings.HasPrefix(output, name+"/") {
			l.Outputs = append(l.Outputs, output)
		}
	}
	return l, known
}

func bounded[T any](list []T, omitted *int) []T {
	*omitted += max(len(list)-maxListed, 0)
	return list[:min(len(list), maxListed)]
}

func (l listing) String() string {
	var lines []string
	for _, a := range l.Actions {
		if lines = append(lines, fmt.Sprintf("%s (%s): %s", a.Name, a.Risk, a.Description)); a.Params != nil {
			lines = append(lines, "params: "+string(a.Params))
		}
	}
	for _, s := range l.Skills {
		if lines = append(lines, fmt.Sprintf("skill %s: %s", s.ID, s.Description)); s.Inputs != nil {
			lines = append(lines, "inputs: "+string(s.Inputs))
		}
	}
	if len(l.Outputs) > 0 {
		lines = append(lines, "outputs: "+strings.Join(l.Outputs, ", "))
	}
	if l.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("%d more are left out; ask by node or by name.", l.Omitted))
	}
	return strings.Join(lines, "\n")
}
