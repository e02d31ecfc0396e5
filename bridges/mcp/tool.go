// Package mcp uses the tools of an MCP server, through the official SDK's client.
//
// It offers the server nothing: no sampling, no elicitation and no roots. Only the answer
// to a call holds the server's own words; every other error is free of them.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools = 1000
	// maxMessage bounds one message from the server, and all the pages of its list.
	maxMessage = 16 << 20
)

// Tool is all that a server says of a tool which a person or a model may come to read.
type Tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
}

// A Field is a part of a tool's definition, as text that is the same for the same meaning.
type Field struct{ Name, Text string }

// Fields returns the parts that follow the name, always the same ones in the same order.
func (t Tool) Fields() []Field {
	return []Field{
		{"title", t.Title}, {"description", t.Description}, {"annotations", canonical(t.Annotations)},
		{"parameters", canonical(t.InputSchema)}, {"result", canonical(t.OutputSchema)},
	}
}

// Same reports whether two definitions say the same.
func (t Tool) Same(other Tool) bool {
	return t.Name == other.Name && slices.Equal(t.Fields(), other.Fields())
}

func canonical(text json.RawMessage) string {
	var v any
	if json.Unmarshal(text, &v) != nil {
		return string(text)
	}
	return string(encode(v))
}

// encode takes what was decoded from JSON. It gives nothing for null and for an empty object.
func encode(v any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v) != nil || text.String() == "null\n" || text.String() == "{}\n" {
		return nil
	}
	return json.RawMessage(strings.TrimSuffix(text.String(), "\n"))
}

func toolOf(t *sdk.Tool) Tool {
	tool := Tool{Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: encode(t.InputSchema), OutputSchema: encode(t.OutputSchema)}
	if a := t.Annotations; a != nil {
		// A struct of our own, so that what was accepted still matches when the SDK's gains a field.
		tool.Annotations = encode(struct {
			Title       string `json:"title,omitempty"`
			ReadOnly    bool   `json:"readOnlyHint,omitempty"`
			Idempotent  bool   `json:"idempotentHint,omitempty"`
			Destructive *bool  `json:"destructiveHint,omitempty"`
			OpenWorld   *bool  `json:"openWorldHint,omitempty"`
		}{a.Title, a.ReadOnlyHint, a.IdempotentHint, a.DestructiveHint, a.OpenWorldHint})
	}
	return tool
}

var errTooMany = fmt.Errorf("the server's list has more than %d tools or pages, or takes more than %d MiB", maxTools, maxMessage>>20)

func listTools(ctx context.Context, session *sdk.ClientSession) (tools []Tool, err error) {
	params, size := &sdk.ListToolsParams{}, 0
	for range maxTools {
		page, err := session.ListTools(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Tools {
			t := toolOf(listed)
			size += len(t.Name) + len(t.Title) + len(t.Description) + len(t.Annotations) + len(t.InputSchema) + len(t.OutputSchema)
			if tools = append(tools, t); len(tools) > maxTools || size > maxMessage {
				return nil, errTooMany
			}
		}
		if page.NextCursor == "" {
			return tools, nil
		}
		params = &sdk.ListToolsParams{Cursor: page.NextCursor}
	}
	return nil, errTooMany
}

// The reasons why a tool is not called.
var (
	ErrChanged = errors.New("the server has changed this tool since it was accepted")
	ErrGone    = errors.New("the server no longer offers this tool")
)

// Verify says why a server's list does not hold the tool as it was accepted.
func Verify(accepted Tool, offered []Tool) error {
	err := ErrGone
	for _, t := range offered {
		if t.Name != accepted.Name {
			continue
		}
		if err = nil; !t.Same(accepted) {
			return ErrChanged
		}
	}
	return err
}
