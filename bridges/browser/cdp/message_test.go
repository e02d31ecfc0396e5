package cdp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestShortcutAgreesWithJSON(t *testing.T) {
	tricky := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"sessionId", `,"sessionId":"X"}`, `"}`, `\`}))
	rapid.Check(t, func(t *rapid.T) {
		payload, _ := json.Marshal(rapid.MapOf(tricky, tricky).Draw(t, "payload"))
		text := fmt.Sprintf(`{"id":%d,"result":%s`, rapid.Int32Min(1).Draw(t, "id"), payload)
		if rapid.Bool().Draw(t, "event") {
			text = fmt.Sprintf(`{"method":"Page.frameNavigated","params":%s`, payload)
		}
		if session := rapid.StringMatching(`[0-9A-F]*`).Draw(t, "session"); session != "" {
			text += `,"sessionId":"` + session + `"`
		}
		text += "}"
		var want message
		if err := json.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		if got, ok := parseEnds([]byte(text)); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v", text, got, ok)
		}
	})
}

func TestOtherLayouts(t *testing.T) {
	want := message{ID: 7, Result: []byte(`{"a":1}`), Session: "S"}
	for _, text := range []string{
		`{"sessionId":"S","id":7,"result":{"a":1}}`,
		`{"id":7,"sessionId":"S","result":{"a":1}}`,
		`{"id": 7, "result": {"a":1}, "sessionId": "S"}`,
		`{"id":7,"result":{"a":1},"sessionId":"\u0053"}`,
	} {
		if got, err := parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"id":1,"result":{},"sessionId":"A"}`))
	f.Add([]byte(`{"method":"M","params":{"sessionId":"A"}}`))
	f.Add([]byte(`{"id":1,"error":{"code":-1,"message":"no"}}`))
	f.Add([]byte(`"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		// The shortcut may take more members for the payload, but then decoding that fails.
		got, ok := parseEnds(text)
		if !ok || !json.Valid(text) || !json.Valid(got.Result) && !json.Valid(got.Params) {
			return
		}
		var want message
		if err := json.Unmarshal(text, &want); err != nil || got.ID != want.ID || got.Method != want.Method || got.Session != want.Session {
			t.Fatalf("got %+v, want %+v (%v)", got, want, err)
		}
	})
}
