package a2a

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/client"
	"agentkit/internal/version"
)

// anySkill is the one entry of a card that names no skill, since a card must have one. No skill can have this id.
const anySkill = "agentkit:any"

const (
	plainText = "text/plain"
	jsonData  = "application/json"
)

func (a agent) serveCard(w http.ResponseWriter, r *http.Request) {
	card := publicCard(r.Context())
	var err error
	if _, known := client.IdentityOf(r.Context()); known {
		card, err = a.GetExtendedAgentCard(r.Context(), nil)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	text, _ := json.Marshal(card) // it holds only text and a known scheme
	w.Header().Set("Content-Type", jsonData)
	w.Header().Set("Cache-Control", "private, no-cache")
	w.Header().Add("Vary", "Authorization")
	w.Header().Set("ETag", `"`+digest(text)+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(text))
}

func digest(data []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(data)) }

// publicCard says nothing of the flow.
func publicCard(ctx context.Context) *a2a.AgentCard {
	endpoint, _ := ctx.Value(endpointKey{}).(string)
	return &a2a.AgentCard{
		Name: "AgentKit",
		Description: "Works its owner's devices and screens, within the owner's policy. " +
			"Every result has an artifact named evidence, with the calls that were really made.",
		Version: version.Release,
		SupportedInterfaces: []*a2a.AgentInterface{
			a2a.NewAgentInterface(endpoint, a2a.TransportProtocolJSONRPC),
			a2a.NewAgentInterface(endpoint, a2a.TransportProtocolHTTPJSON),
		},
		Capabilities: a2a.AgentCapabilities{Streaming: true, ExtendedAgentCard: true},
		SecuritySchemes: a2a.NamedSecuritySchemes{
			"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "A token that the owner made with `agentkit token add`."},
		},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
		DefaultInputModes:    []string{plainText, jsonData},
		DefaultOutputModes:   append([]string{plainText, jsonData}, imageTypes()...),
		Skills: []a2a.AgentSkill{{
			ID: anySkill, Name: "What a token allows", Tags: []string{"agentkit"},
			Description: "The extended card lists the skills that a token may use. If this entry is all that it lists, there are none.",
		}},
	}
}

func (a agent) GetExtendedAgentCard(ctx context.Context, _ *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	offer, err := a.guest(ctx).Offer(ctx, "")
	if err != nil {
		return nil, translate(err)
	}
	card := publicCard(ctx)
	card.Name = offer.Flow
	if skills := skillsOf(offer); len(skills) > 0 {
		card.Skills = skills
	}
	// A client keeps a card until its version changes.
	skills, _ := json.Marshal(card.Skills) // they hold only text
	card.Version += "+" + digest(skills)
	return card, nil
}

// skillsOf lists the planners, and then the skills.
func skillsOf(offer client.Offer) (skills []a2a.AgentSkill) {
	for _, node := range offer.Planners {
		if id := node + ".do"; plannerOf(offer, id) != "" {
			how := "Send the goal as text."
			if len(offer.Planners) > 1 {
				how = fmt.Sprintf(`Send the goal as text, with the data part {"skill":%q}.`, id)
			}
			skills = append(skills, a2a.AgentSkill{
				ID: id, Name: "Reach a goal", Tags: []string{"planner"},
				Description: "A model works towards a goal with the actions and skills that you may use. " + how,
			})
		}
	}
	for _, s := range offer.Skills {
		name := cmp.Or(s.Name, s.ID)
		how := fmt.Sprintf("Send the text %s.", s.ID)
		if hasInputs(s) {
			how = fmt.Sprintf(`Send the data part {"skill":%q,"inputs":{...}}, with inputs that fit this JSON Schema: %s`, s.ID, s.Inputs)
		}
		skills = append(skills, a2a.AgentSkill{
			ID: s.ID, Name: name, Tags: append([]string{"skill"}, s.Keywords...), Examples: []string{s.ID},
			Description: strings.TrimSpace(cmp.Or(s.Description, name)) + "\n" + how,
		})
	}
	return skills
}

func hasInputs(s client.OfferedSkill) bool {
	var schema struct{ Properties map[string]json.RawMessage }
	return json.Unmarshal(s.Inputs, &schema) == nil && len(schema.Properties) > 0
}

func hasSkill(offer client.Offer, id string) bool {
	return slices.ContainsFunc(offer.Skills, func(s client.OfferedSkill) bool { return s.ID == id })
}

// plannerOf returns the node that an id on the card stands for, or "". A skill with that id comes first.
func plannerOf(offer client.Offer, id string) string {
	if node, ok := strings.CutSuffix(id, ".do"); ok && slices.Contains(offer.Planners, node) && !hasSkill(offer, id) {
		return node
	}
	return ""
}
