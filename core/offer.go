package core

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/skill"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// offerPoll is how often a guest that waits for a change of the catalogue looks.
const offerPoll = 500 * time.Millisecond

// offer is what a planner has to work with.
type offer struct {
	Actions []catalog.Action      `json:"actions"`
	Outputs []string              `json:"outputs"`
	Skills  []client.OfferedSkill `json:"skills"`
	Secrets []offeredSecret       `json:"secrets" doc:"Those that a model may type, by name."`
}

type offeredSecret struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
}

// catalogAction returns core.catalog.
func (o *owner) catalogAction() catalog.Builtin {
	return catalog.NewBuiltin("catalog", pb.Risk_RISK_READ, "Lists the flow's actions, outputs and skills.", func(ctx context.Context, _ struct{}) (offer, error) {
		within := o.offerTo(gate.CallerOf(ctx))
		offered := offer{Actions: within.Actions, Outputs: within.Outputs, Skills: within.Skills, Secrets: []offeredSecret{}}
		if trail, _ := gate.TaskOf(ctx); trail != nil && trail.Ask != nil {
			i := slices.IndexFunc(offered.Actions, func(a catalog.Action) bool { return a.Name == "core.ask" })
			offered.Actions[i].Description = gate.AskGuest
		}
		granted := o.gate.Policy().Secrets
		for _, name := range slices.Sorted(maps.Keys(granted)) {
			offered.Secrets = append(offered.Secrets, offeredSecret{name, granted[name]})
		}
		return offered, nil
	})
}

// offerTo returns what a caller's scope covers, without a revision.
func (o *owner) offerTo(caller gate.Caller) client.Offer {
	flow, all, scope := o.nodes.Flow(), o.catalog.Actions(), caller.Scope
	offered := client.Offer{
		Flow: flow.Name, Kinds: map[string]string{}, Skills: []client.OfferedSkill{}, Planners: []string{}, MayHalt: !scope.ReadOnly,
		Actions: slices.DeleteFunc(slices.Clone(all), func(a catalog.Action) bool { return !scope.Covers(a.Name, a.Risk == "read") }),
		Outputs: slices.DeleteFunc(o.catalog.Outputs(), func(name string) bool { return !caller.CoversOutput(name) }),
	}
	for _, node := range flow.Nodes {
		if slices.ContainsFunc(offered.Actions, func(a catalog.Action) bool { return strings.HasPrefix(a.Name, node.ID+".") }) ||
			slices.ContainsFunc(offered.Outputs, func(name string) bool { return strings.HasPrefix(name, node.ID+"/") }) {
			offered.Kinds[node.ID] = node.Kind
		}
		if node.Kind == PlannerKind && scope.Covers(node.ID+".do", false) {
			offered.Planners = append(offered.Planners, node.ID)
		}
	}
	for _, s := range o.library.Skills() {
		// What a model wrote is no tool for a model until the owner has read it.
		if !s.Unaccepted && o.permitSkill(caller, s, all) == nil {
			offered.Skills = append(offered.Skills, client.OfferedSkill{
				ID: s.ID, Name: s.Name, Description: s.Description, Keywords: s.Trigger.Keywords,
				Inputs: json.RawMessage(schema.Marshal(s.InputSchema())), Trigger: s.Trigger.Type,
			})
		}
	}
	return offered
}

// permitSkill refuses a skill that the gate would not begin for this caller.
func (o *owner) permitSkill(caller gate.Caller, s *skill.Skill, all []catalog.Action) error {
	if !caller.Scope.ReadOnly && len(caller.Scope.Globs) == 0 {
		return nil
	}
	uses := o.engine.Uses(s)
	for _, a := range all {
		if err := caller.Permit(a.Name, a.Risk == "read"); err != nil && slices.Contains(uses, a.Name) {
			return catalog.Errorf(catalog.Denied, "skill %s was not begun: %v", s.ID, err)
		}
	}
	return nil
}

// revisions names each state of the catalogue and the skills.
type revisions struct {
	mu sync.Mutex
	// sources are pointers to things that never change, and are replaced when the catalogue does.
	sources []any
	name    string
	looked  time.Time
}

// revision may be as old as maxAge, so that guests who wait share one look at the skills folder.
func (o *owner) revision(maxAge time.Duration) string {
	o.revisions.mu.Lock()
	defer o.revisions.mu.Unlock()
	if time.Since(o.revisions.looked) < maxAge {
		return o.revisions.name
	}
	o.revisions.looked = time.Now()
	flow := o.nodes.Flow()
	sources := []any{flow}
	for _, node := range flow.Nodes {
		contact, _ := o.nodes.Contact(node.ID)
		sources = append(sources, contact.Description)
	}
	for _, s := range o.library.Skills() {
		sources = append(sources, s)
	}
	if !slices.Equal(sources, o.revisions.sources) {
		o.revisions.sources, o.revisions.name = sources, rand.Text()
	}
	return o.revisions.name
}

func (g guest) Offer(ctx context.Context, revision string) (client.Offer, error) {
	for maxAge := time.Duration(0); ; maxAge = offerPoll {
		if now := g.owner.revision(maxAge); now != revision {
			offered := g.owner.offerTo(g.caller)
			offered.Revision = now
			return offered, nil
		}
		select {
		case <-time.After(offerPoll):
		case <-ctx.Done():
			return client.Offer{}, catalog.Errorf(catalog.Transient, "%v", context.Cause(ctx))
		}
	}
}
