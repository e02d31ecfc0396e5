package skill

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"agentkit/internal/schema"
)

// jsonText writes a JSON-like value for people to read.
func jsonText(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (h Host) mask(text string) string {
	if h.Mask == nil {
		return text
	}
	return h.Mask(text)
}

// show writes a value of a run for a message. It masks first, since what is left
// of a secret after a cut is no longer recognised.
func (h Host) show(v any) string { return clip(h.mask(jsonText(v))) }

// maskTree returns a copy of a JSON-like tree with its keys and texts masked.
func (h Host) maskTree(tree any) any {
	switch tree := tree.(type) {
	case string:
		return h.mask(tree)
	case schema.Plain:
		return schema.Plain(h.mask(string(tree)))
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = h.maskTree(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(tree))
		for key, field := range tree {
			fields[h.mask(key)] = h.maskTree(field)
		}
		return fields
	}
	return tree
}

// clip shortens text that holds no secret.
func clip(text string) string {
	if short := fmt.Sprintf("%.200s", text); len(short) < len(text) {
		return short + "..."
	}
	return text
}

// quoteID quotes a name from the file for a message.
func quoteID(name string) string { return strconv.Quote(clip(name)) }
