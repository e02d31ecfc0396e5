package core

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// offer is what a planner has to work with.
type offer struct {
	Actions []catalog.Action `json:"actions"`
	Skills  []offeredSkill   `json:"skills"`
	Secrets []offeredSecret  `json:"secrets" doc:"Those that a model may type, by name."`
}

type offeredSkill struct {
	ID          string          `json:"skill_id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Keywords    []string        `json:"keywords"`
	Inputs      json.RawMessage `json:"inputs" doc:"A JSON Schema."`
}

type offeredSecret struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
}

// catalogAction returns core.catalog.
func (o *owner) catalogAction() catalog.Builtin {
	return catalog.NewBuiltin("catalog", pb.Risk_RISK_READ, "Lists the flow's actions and skills.", func(context.Context, struct{}) (offer, error) {
		offered := offer{Actions: o.catalog.Actions(), Skills: []offeredSkill{}, Secrets: []offeredSecret{}}
		for _, s := range o.library.Skills() {
			// What a model wrote is no tool for a model until the owner has read it.
			if !s.Unaccepted {
				inputs := json.RawMessage(schema.Marshal(s.InputSchema()))
				offered.Skills = append(offered.Skills, offeredSkill{s.ID, s.Name, s.Description, s.Trigger.Keywords, inputs})
			}
		}
		granted := o.gate.Policy().Secrets
		for _, name := range slices.Sorted(maps.Keys(granted)) {
			offered.Secrets = append(offered.Secrets, offeredSecret{name, granted[name]})
		}
		return offered, nil
	})
}
