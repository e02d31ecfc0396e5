package node

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// metadataTypes is the key of a JSON object that says which of the other keys are "json" or "time".
const metadataTypes = "agentkit.types"

// Metadata makes metadata whose values keep their types for a Python receiver: strings, booleans,
// numbers, slices of those, and [time.Time]. A Go receiver sees each as text, such as "640".
// The result can serve for any number of messages.
func Metadata(values map[string]any) (map[string]string, error) {
	texts, kinds := make(map[string]string, len(values)+1), map[string]string{}
	for key, v := range values {
		if key == metadataTypes {
			return nil, fmt.Errorf("metadata %q: the key is reserved; choose another", key)
		}
		if moment, ok := v.(time.Time); ok {
			texts[key], kinds[key] = moment.UTC().Format("2006-01-02T15:04:05.000000-07:00"), "time"
		} else if v := reflect.ValueOf(v); v.Kind() == reflect.String {
			texts[key] = v.String()
		} else if text, ok := metadataJSON(v); ok {
			texts[key], kinds[key] = text, "json"
		} else {
			return nil, fmt.Errorf("metadata %q: %.80s is not a string, a boolean, a finite number, a slice of those or a time", key, fmt.Sprint(values[key]))
		}
	}
	if len(kinds) > 0 {
		text, _ := json.Marshal(kinds) // a map of strings cannot fail
		texts[metadataTypes] = string(text)
	}
	return texts, nil
}

func metadataJSON(v reflect.Value) (string, bool) {
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return scalarJSON(v)
	}
	items := make([]string, v.Len())
	for i := range items {
		var ok bool
		if items[i], ok = scalarJSON(reflect.ValueOf(v.Index(i).Interface())); !ok {
			return "", false
		}
	}
	return "[" + strings.Join(items, ",") + "]", true
}

func scalarJSON(v reflect.Value) (string, bool) {
	if v.Kind() != reflect.Bool && v.Kind() != reflect.String && !v.CanInt() && !v.CanUint() && !v.CanFloat() {
		return "", false
	}
	text, err := json.Marshal(v.Interface())
	if v.CanFloat() && !strings.ContainsAny(string(text), `.e"`) {
		text = append(text, ".0"...) // or Python would see an int
	}
	return string(text), err == nil
}
