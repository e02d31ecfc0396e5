package skill

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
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

// clip shortens text for a message.
func clip(text string) string {
	if short := fmt.Sprintf("%.200s", text); len(short) < len(text) {
		return short + "..."
	}
	return text
}

// quoteID quotes a name from the file for a message.
func quoteID(name string) string { return strconv.Quote(clip(name)) }
