package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// maxListed bounds the tables or lists that an error describes.
const maxListed = 8

type extractParams struct {
	Target   *screen.Target `json:"target" doc:"What to extract, or what holds it (default: the page)"`
	As       string         `json:"as" default:"markdown" enum:"markdown,table,list"`
	MaxBytes int            `json:"max_bytes" default:"262144" min:"256" max:"4194304" doc:"The most content to return"`
}

type extractResult struct {
	Markdown  *string          `json:"markdown,omitzero"`
	Columns   []string         `json:"columns,omitzero" doc:"A table's headers, in order"`
	Rows      []map[string]any `json:"rows,omitzero" doc:"Its rows, by header, with the addresses of a row's links under links"`
	Items     []uitree.Item    `json:"items,omitzero" doc:"A list's items"`
	Truncated bool             `json:"truncated" doc:"Set if the end was left out"`
}

func (a *actions) extract(ctx context.Context, p extractParams) (r extractResult, err error) {
	tree, n, err := a.actor.Resolve(ctx, p.Target)
	if err != nil {
		return r, err
	}
	// A table or list that is the target comes first, before any that it holds.
	itself := n.Role.Plain() == p.As
	switch p.As {
	case "table":
		table, err := only(tree.Tables(n.ID), itself, p.As, func(t uitree.Table) string {
			return fmt.Sprintf("%.60q with %d rows of %.100q", t.Name, len(t.Rows), strings.Join(t.Columns, ", "))
		})
		r.Rows, r.Truncated = fitting(table.Rows, p.MaxBytes)
		r.Columns, r.Truncated = append([]string{}, table.Columns...), r.Truncated || table.Truncated
		return r, err
	case "list":
		list, err := only(tree.Lists(n.ID), itself, p.As, func(l uitree.List) string {
			if len(l.Items) == 0 {
				return fmt.Sprintf("%.60q with no items", l.Name)
			}
			return fmt.Sprintf("%.60q with %d items from %.60q", l.Name, len(l.Items), l.Items[0].Text)
		})
		r.Items, r.Truncated = fitting(list.Items, p.MaxBytes)
		return r, err
	}
	text := tree.Markdown(n.ID)
	if r.Truncated = len(text) > p.MaxBytes; r.Truncated {
		text = strings.ToValidUTF8(text[:p.MaxBytes], "")
	}
	r.Markdown = &text
	return r, nil
}

// only returns the one table or list that was found, or the first of several if that is the target itself.
func only[T any](found []T, itself bool, role string, describe func(T) string) (one T, err error) {
	switch {
	case len(found) == 0:
		return one, node.Errorf(node.Perception, "there is no %s there; as: markdown shows what there is", role)
	case len(found) == 1 || itself:
		return found[0], nil
	}
	var list strings.Builder
	for _, each := range found[:min(len(found), maxListed)] {
		list.WriteString("\n  " + describe(each))
	}
	return one, node.Errorf(node.Perception, "there are %d %ss; choose one with a target such as {role: %s, nth: 0}:%s", len(found), role, role, &list)
}

// fitting returns as many leading values as fit into so many bytes of JSON, and never nil.
func fitting[T any](values []T, limit int) (kept []T, truncated bool) {
	for i, value := range values {
		text, _ := json.Marshal(value) // It holds only strings.
		if limit -= len(text) + len(","); limit < 0 {
			return values[:i], true
		}
	}
	return append([]T{}, values...), false
}
