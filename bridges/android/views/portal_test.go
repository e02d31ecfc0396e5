package views

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func quoted(text string) string {
	q, _ := json.Marshal(text)
	return string(q)
}

// anyReply wraps a payload in one of the ways that builds of the Portal do.
func anyReply(t *rapid.T, payload string) string {
	if rapid.Bool().Draw(t, "as a string") {
		payload = quoted(payload)
	}
	key := rapid.SampledFrom([]string{"result", "data", "message"}).Draw(t, "key")
	return rapid.SampledFrom([]string{"", rowPrefix}).Draw(t, "row") + `{"status":"success","` + key + `":` + payload + "}\n"
}

func TestEveryShapeOfReplyGivesTheTreeOfTheDump(t *testing.T) {
	t.Parallel()
	state := file(t, "testdata/state_full.json")
	var parts map[string]json.RawMessage
	var indented bytes.Buffer
	if json.Unmarshal([]byte(state), &parts) != nil || json.Indent(&indented, []byte(state), "", " ") != nil {
		t.Fatal("the fixture is not JSON")
	}
	payloads := []string{state, indented.String(), string(parts["a11y_tree"]), strings.Replace(state, `"height":2400`, `"height":2100`, 1)}
	rapid.Check(t, func(t *rapid.T) {
		reply := payloads[rapid.IntRange(0, len(payloads)-1).Draw(t, "payload")]
		if rapid.Bool().Draw(t, "wrapped") {
			reply = anyReply(t, reply)
		}
		expect(t, saved(t, resaved(reply)[rapid.IntRange(0, 5).Draw(t, "saving")]).Snapshot(0, 0).Text, garden)
	})
	p, err := ParsePortal([]byte(state))
	if err != nil || p.Package != "org.example.garden" || p.Activity != ".Beds" || p.Stale || p.Width != 1080 || p.Height != 2400 {
		t.Fatalf("got %+v, %v", p, err)
	}
	if list := p.Roots[0].Children[0].Children[3]; !list.AtStart || list.AtEnd {
		t.Errorf("the list is %+v", list)
	}
}

func TestTheShortFormIsReadByItsClasses(t *testing.T) {
	t.Parallel()
	const tree = `[{"index":1,"resourceId":"","className":"FrameLayout","text":"FrameLayout","bounds":"0, 0, 1080, 2400","children":[
		{"resourceId":"app:id/box","className":"LinearLayout","text":"box","bounds":"0, 0, 1080, 99","children":[]},
		{"className":"TextView","text":"Log in","bounds":"0, 100, 1080, 200"},
		{"resourceId":"app:id/pin","className":"EditText","text":"•••4","bounds":"0, 400, 1080, 500"},
		{"className":"ImageButton","text":"Help","bounds":"0, 500, 1080, 600"}]}]`
	rapid.Check(t, func(t *rapid.T) {
		payload := rapid.SampledFrom([]string{tree, `{"a11y_tree":` + tree + `,"phone_state":{}}`}).Draw(t, "payload")
		expect(t, saved(t, anyReply(t, payload)).Snapshot(0, 0).Text, `
window [e1]
  "Log in"
  textbox [e5] password filled id="app:id/pin"
  button "Help" [e6]`)
	})
}

func TestAPasswordIsKnownByItsInputType(t *testing.T) {
	t.Parallel()
	for inputType, hidden := range map[string]bool{"129": true, "524417": true, "225": true, "18": true, "1": false, "2": false, "33": false} {
		tree := saved(t, `{"className":"EditText","text":"hunter2","inputType":`+inputType+`,"boundsInScreen":{"right":99,"bottom":9}}`)
		if got := tree.Snapshot(0, 0).Text; strings.Contains(got, "hunter2") == hidden {
			t.Errorf("with %s:\n%s", inputType, got)
		}
	}
}

func TestACachedTreeIsMarkedStale(t *testing.T) {
	t.Parallel()
	const marks, node = `"degraded":true,"degradedReason":"a11y_timeout","snapshotAgeMs":2500`, `"className":"View","boundsInScreen":{"right":9,"bottom":9}`
	rapid.Check(t, func(t *rapid.T) {
		reply := anyReply(t, rapid.SampledFrom([]string{`{"a11y_tree":{` + node + `},` + marks + `}`, `{` + node + `,` + marks + `}`}).Draw(t, "payload"))
		if p, err := ParsePortal([]byte(reply)); err != nil || !p.Stale || p.Age != 2500*time.Millisecond {
			t.Fatalf("got %+v, %v", p, err)
		}
		expect(t, saved(t, reply).Root().Description, "stale: the Portal read this 2.5s before it answered")
	})
}

func TestThePortalsWindowsAndHiddenViews(t *testing.T) {
	t.Parallel()
	node := func(more string) string {
		return `{"className":"View","boundsInScreen":{"right":9,"bottom":9},` + more + `}`
	}
	p, err := ParsePortal([]byte(node(`"windowId":1,"children":[` + node(`"windowId":1,"isVisibleToUser":false`) + `,` + node(`"windowId":2`) + `]`)))
	if err != nil || len(p.Roots) != 2 || len(p.Roots[0].Children) != 0 {
		t.Errorf("got %+v, %v", p, err)
	}
	if _, err := ParsePortal([]byte(`{"status":"error","error":"No active window or root filtered out"}`)); !errors.Is(err, ErrNoRoot) {
		t.Error(err)
	}
	if _, err := ParsePortal([]byte(strings.Repeat(`{"result":`, 99) + "[]" + strings.Repeat("}", 99))); err == nil || !strings.Contains(err.Error(), "wrapped") {
		t.Error(err)
	}
}
