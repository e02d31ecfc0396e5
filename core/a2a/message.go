package a2a

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/client"
	"agentkit/core/task"
	"agentkit/internal/suggest"
)

const (
	maxParts = 64
	// maxNamed is how many skills an error lists.
	maxNamed = 30
)

// content is what a message says.
type content struct {
	// text is its text parts, one a line.
	text string
	// skill is an id from the card, or "".
	skill string
	// inputs is a JSON object, or empty.
	inputs json.RawMessage
}

func invalid(format string, args ...any) error { return refusal(a2a.ErrInvalidParams, format, args...) }

func readMessage(request *a2a.SendMessageRequest) (content, error) {
	m := request.Message
	switch {
	case m == nil:
		return content{}, invalid("message is missing")
	case m.ID == "":
		return content{}, invalid("message.messageId is missing; give each message a new one, such as a UUID")
	case m.Role != a2a.MessageRoleUser:
		return content{}, invalid("message.role is %.40q, and must be %s", m.Role, a2a.MessageRoleUser)
	case len(m.Parts) == 0 || len(m.Parts) > maxParts:
		return content{}, invalid("message.parts has %d parts, and must have 1 to %d", len(m.Parts), maxParts)
	}
	var c content
	var lines []string
	for i, part := range m.Parts {
		place := fmt.Sprintf("message.parts[%d]", i)
		err := checkPart(place, part)
		if err != nil {
			return content{}, err
		} else if data, ok := part.Content.(a2a.Data); !ok {
			lines = append(lines, part.Text())
		} else if err := c.takeData(place+".data", data.Value); err != nil {
			return content{}, err
		}
	}
	c.text = strings.TrimSpace(strings.Join(lines, "\n"))
	err := cmp.Or(c.take("message.metadata", m.Metadata), c.take("metadata", request.Metadata))
	return c, err
}

// checkPart lets only text and data by. Nothing is ever fetched.
func checkPart(place string, part *a2a.Part) error {
	if part == nil {
		return invalid("%s is null", place)
	}
	switch part.Content.(type) {
	case a2a.Text, a2a.Data:
	default:
		return refusal(a2a.ErrUnsupportedContentType, "%s is a file or a URL, and this agent takes only text and data parts", place)
	}
	kind, _, _ := mime.ParseMediaType(cmp.Or(part.MediaType, plainText)) // "" if it is malformed
	if !strings.HasPrefix(kind, "text/") && kind != jsonData && !strings.HasSuffix(kind, "+json") {
		return refusal(a2a.ErrUnsupportedContentType, "%s has the mediaType %.80q, and this agent takes only %s and %s", place, part.MediaType, plainText, jsonData)
	}
	return nil
}

// takeData reads a data part. One with neither of the keys skill and inputs is the inputs itself.
func (c *content) takeData(place string, data any) error {
	fields, ok := data.(object)
	if !ok {
		return invalid(`%s must be an object, such as {"skill":"ID","inputs":{}}`, place)
	}
	known := []string{"skill", "inputs"}
	if !slices.ContainsFunc(known, func(key string) bool { _, there := fields[key]; return there }) {
		return c.take(place, object{"inputs": fields})
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			return invalid("%s has the unknown key %.80q%s; a skill's inputs go under inputs", place, key, suggest.Hint(key, known))
		}
	}
	return c.take(place, fields)
}

// take reads the keys skill and inputs.
func (c *content) take(place string, fields object) error {
	if given := fields["skill"]; given != nil && given != anySkill {
		id, _ := given.(string)
		if id == "" {
			return invalid("%s.skill must be the id of a skill on the card", place)
		} else if c.skill != "" && c.skill != id {
			return invalid("%s.skill is %.80q, but the message has named %.80q already", place, id, c.skill)
		}
		c.skill = id
	}
	if given := fields["inputs"]; given != nil {
		if _, ok := given.(object); !ok {
			return invalid("%s.inputs must be an object", place)
		} else if c.inputs != nil {
			return invalid("%s gives inputs a second time; put them all in one object", place)
		}
		c.inputs, _ = json.Marshal(given) // it came from JSON
	}
	return nil
}

// request says what a message with no task asks for. The core judges whether it may be done.
func (c content) request(offer client.Offer) (task.Request, error) {
	if c.skill == "" && hasSkill(offer, c.text) {
		c.skill = c.text
	}
	planner := plannerOf(offer, c.skill)
	switch {
	case c.skill != "" && planner == "":
		return task.Request{Work: task.Work{Skill: c.skill}, Params: c.inputs, AskForInputs: true}, nil
	case c.text == "" || plannerOf(offer, c.text) != "":
		return task.Request{}, invalid("the message has no goal as text, and names no skill to run. %s", menu(offer))
	case planner == "" && len(offer.Planners) > 1:
		return task.Request{}, invalid("the flow has several planners, and the message names none. %s", menu(offer))
	case len(offer.Planners) == 1:
		planner = offer.Planners[0]
	}
	return task.Request{Work: task.Work{Goal: c.words(), Planner: planner}}, nil
}

// words is the whole message, for a model to read.
func (c content) words() string { return strings.TrimSpace(c.text + "\n" + string(c.inputs)) }

// menu says what can be asked.
func menu(offer client.Offer) string {
	var ids []string
	for _, s := range skillsOf(offer) {
		ids = append(ids, s.ID)
	}
	if len(ids) == 0 {
		return "This token has no skill or planner to use; the owner can add one to the flow, or give a wider scope."
	} else if len(ids) > maxNamed {
		ids = append(ids[:maxNamed], fmt.Sprintf("and %d more on the extended card", len(ids)-maxNamed))
	}
	return `Send a skill's id as text, or the data part {"skill":"ID","inputs":{...}}. The ids are: ` + strings.Join(ids, ", ") + "."
}
