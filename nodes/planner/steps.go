package planner

import (
	"fmt"
	"slices"
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// steps remembers a task's calls of actions.
type steps struct {
	ids, succeeded []string
	outputs        map[string]output
	// denied has an entry for each denial: the action and its parameters.
	denied []string
}

// An output is the whole body of a step's result: its text, or if that is long an artifact.
type output struct {
	text   string
	stored *pb.Artifact
}

// name gives out a step's id, such as desk_click_2. With the node's name in it, it is
// never a word of the expression language, as "type" and "find" are.
func (s *steps) name(tool string) string {
	base := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, prefix(tool, 48))
	if base[0] <= '9' || base[0] == '_' {
		base = "step_" + base
	}
	id := base
	for n := 2; slices.Contains(s.ids, id); n++ {
		id = fmt.Sprintf("%s_%d", base, n)
	}
	s.ids = append(s.ids, id)
	return id
}

// reminder lists the latest ids that a check can read.
func (s *steps) reminder() string {
	const most = 12
	if len(s.succeeded) == 0 {
		return " No step has succeeded yet."
	}
	return " The latest step ids: " + strings.Join(s.succeeded[max(0, len(s.succeeded)-most):], ", ") + "."
}

// describes reports whether a target's other keys only repeat what the model was shown
// of its ref. A screen takes a ref or a locator, and small models give both.
func (s *steps) describes(target map[string]any) bool {
	mark := "[" + textOf(target["ref"]) + "]"
	for _, id := range slices.Backward(s.ids) {
		before, _, found := strings.Cut(s.outputs[id].text, mark)
		if !found {
			continue
		}
		shown := strings.ToLower(before[strings.LastIndexAny(before, "\n|]")+1:])
		for key, v := range target {
			said := strings.ToLower(textOf(v))
			switch {
			case key == "ref", key == "nth" && said == "0":
			case key == "role" && strings.Contains(shown, said+" "):
			case key == "contains" && strings.Contains(shown, said):
			case (key == "name" || key == "text") && strings.Contains(shown, `"`+said+`"`):
			default:
				return false
			}
		}
		return true
	}
	return false
}
