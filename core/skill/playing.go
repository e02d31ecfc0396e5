package skill

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentkit/core/gate"
	"agentkit/internal/suggest"
)

// players names the nodes that can say whether they play, whatever their kind.
func (l *loader) players() (ids []string) {
	for _, action := range l.known.Actions {
		if id, ok := strings.CutSuffix(action.Name, ".playing"); ok && action.Risk == "read" {
			ids = append(ids, id)
		}
	}
	return ids
}

// readPlaying returns the read that a media_playing criterion is short for.
func (l *loader) readPlaying(entry place, keys map[string]any, spec callSpec) *call {
	at := entry.in("condition")
	condition, ok := keys["condition"].(map[string]any)
	if !ok && keys["condition"] != nil {
		l.errorf(at, "expected what is to play, as in {node: browser, target: {role: video}}")
		return nil
	}
	var id string
	if ok {
		id = decode[playingSpec](l, at, condition).Node
	}
	switch players := l.players(); {
	case slices.Contains(players, id) || slices.Contains(l.known.Unchecked, id):
	case id != "":
		l.errorf(at.in("node"), "the flow has no node %s with the read action playing%s", quoteID(id), suggest.Hint(id, players))
		return nil
	case len(players) == 1:
		id = players[0]
	case len(players) == 0:
		l.errorf(at, "the flow has nothing that plays: add a node of kind browser or media")
		return nil
	default:
		l.errorf(at.in("node"), "required, since several of the flow's nodes can play: %s", strings.Join(players, ", "))
		return nil
	}
	spec.Action = id + ".playing"
	c, _ := l.beginCall(entry, keys, spec)
	params := map[string]any{}
	if target, given := condition["target"]; given {
		params["target"] = target
	}
	l.readParams(at, c, params, c.paramSchema != nil)
	return c
}

// weighPlaying reads the result of a playing.
func weighPlaying(action string, result json.RawMessage) outcome {
	var found struct {
		Playing   *bool  `json:"playing"`
		State     string `json:"state"`
		Truncated bool   `json:"truncated"`
	}
	switch err := json.Unmarshal(result, &found); {
	case err != nil || found.Playing == nil:
		return undecided("the result of %s does not say whether anything plays", action)
	case *found.Playing:
		return outcome{verdict: gate.Pass}
	case found.Truncated:
		return undecided("the result of %s is truncated", action)
	case found.State != "":
		return outcome{verdict: gate.Fail, reason: fmt.Sprintf("%s found nothing playing (state: %.40s)", action, found.State)}
	}
	return outcome{verdict: gate.Fail, reason: action + " found nothing playing"}
}
