package llm

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const maxToolName = 64

// prepare returns a copy of r that every server takes, and the tools' true names
// by the ones that it gave them.
func prepare(r Request, provider string) (Request, toolNames) {
	names := toolNames{}
	r.Tools = slices.Clone(r.Tools)
	for i := range r.Tools {
		t := &r.Tools[i]
		t.Name, t.Params = names.wire(t.Name), objectSchema(t.Params)
	}
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		m := &r.Messages[i]
		m.Calls, m.Results = slices.Clone(m.Calls), slices.Clone(m.Results)
		for j := range m.Calls {
			c := &m.Calls[j]
			c.Name = names.wire(c.Name)
			if !isObject(c.Args) {
				c.Args = json.RawMessage("{}") // servers parse past calls, and refuse their own model's mistakes
			}
			var ours bool
			if c.Signature, ours = strings.CutPrefix(c.Signature, provider+":"); !ours {
				c.Signature = ""
			}
		}
		for j := range m.Results {
			m.Results[j].Name = names.wire(m.Results[j].Name)
		}
	}
	if len(r.Schema) > 0 {
		// Some servers only constrain the output, and never show the model the schema.
		r.System = strings.TrimSpace(r.System + "\n\nAnswer with one JSON value and nothing else. It must fit this JSON Schema:\n" + string(r.Schema))
	}
	return r, names
}

// restore undoes [prepare] in the calls of a reply to r, and makes their ids usable.
func restore(calls []Call, r Request, names toolNames, provider string) {
	taken := map[string]bool{"": true}
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			taken[c.ID] = true
		}
	}
	for i := range calls {
		c := &calls[i]
		if name, ok := names[c.Name]; ok {
			c.Name = name
		}
		if taken[c.ID] {
			c.ID = "call_" + rand.Text()[:12]
		}
		taken[c.ID] = true
		if args := strings.TrimSpace(string(c.Args)); args == "" || args == "null" {
			c.Args = json.RawMessage("{}")
		}
		if c.Signature != "" {
			c.Signature = provider + ":" + c.Signature
		}
	}
}

// objectSchema adds the two keywords without which some servers refuse a tool.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if len(schema) > 0 && json.Unmarshal(schema, &fields) != nil || fields["type"] != nil && fields["properties"] != nil {
		return schema
	}
	whole := object{"type": "object", "properties": object{}}
	for key, value := range fields {
		whole[key] = value
	}
	schema, _ = json.Marshal(whole) // it has just been parsed
	return schema
}

// toolNames maps names on the wire to true names.
type toolNames map[string]string

// wire returns a name of letters, digits, _ and -, which stands for name alone.
func (n toolNames) wire(name string) string {
	wire := plainName(strings.ReplaceAll(name, ".", "__"))
	if wire == "" || wire[0] == '-' || wire[0] >= '0' && wire[0] <= '9' {
		wire = "_" + wire
	}
	for salt := 0; ; salt++ {
		if owner, taken := n[wire]; len(wire) <= maxToolName && (!taken || owner == name) {
			n[wire] = name
			return wire
		}
		sum := sha256.Sum256(fmt.Append(nil, salt, name))
		wire = fmt.Sprintf("%.*s_%x", maxToolName-9, wire, sum[:4])
	}
}

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, name)
}

func isNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
}
