package mqtt

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"agentkit/dataflow/node"
)

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		v, _ := node.ValueOf(text)
		payload, _ := encodeText(v)
		if got, err := decodeText(payload); got != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

// A payload that is let in can be published again, and means the same.
func FuzzDecodeJSON(f *testing.F) {
	for _, seed := range []string{"{\"a\": [1,\n2.5, null]}", `"ON"`, "ON", "1e999", "null", "\"\xff\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		v, err := decodeJSON(payload)
		if err != nil {
			return
		}
		again, _ := v.MarshalJSON()
		w, err := decodeJSON(again)
		before, _ := v.View()
		after, _ := w.View()
		if err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%q becomes %q: %v", payload, again, err)
		}
	})
}
