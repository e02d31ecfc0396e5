package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/nodes"
)

// house returns the offer of testdata/house.yml, as the built-in kinds declare it.
func house(t *testing.T) client.Offer { return offerOf(t, "testdata/house.yml") }

func offerOf(t *testing.T, path string) client.Offer {
	kinds := graph.Kinds{}
	for _, kind := range nodes.All() {
		kinds[kind.Name()] = kind.Describe
	}
	flow, problems := graph.Load(path, kinds)
	if problems.Failed() {
		t.Fatal(problems)
	}
	offer := client.Offer{Revision: "1", Planners: []string{"planner"}, MayHalt: true}
	offer.Actions, _, offer.Outputs = catalog.Offline(flow, nil)
	offer.Skills = []client.OfferedSkill{{ID: "report-heat", Description: "Files a ticket when the room is too hot."}}
	return offer
}

var portableName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,47}$`)

// checkList holds a list to its size, and to what common clients accept. It returns the JSON of each tool.
func checkList(t rapid.TB, m *menu) map[string]string {
	t.Helper()
	reply := map[string]any{"jsonrpc": "2.0", "id": 1000, "result": &sdk.ListToolsResult{Tools: m.list()}}
	if size := sizeOf(reply); size == 0 || size > 12_000 {
		t.Fatalf("the reply has %d bytes", size)
	}
	listed := map[string]string{}
	for _, tool := range m.list() {
		text, _ := json.Marshal(tool)
		var read struct{ InputSchema map[string]any }
		if err := json.Unmarshal(text, &read); err != nil || !portableName.MatchString(tool.Name) || listed[tool.Name] != "" {
			t.Fatalf("%s: %v", text, err)
		}
		properties, ok := read.InputSchema["properties"].(map[string]any)
		if !ok || read.InputSchema["type"] != "object" || read.InputSchema["anyOf"] != nil {
			t.Fatalf("the top of the schema: %s", text)
		}
		for _, name := range tool.InputSchema.(*shape).Required {
			if properties[name] == nil {
				t.Fatalf("%s is required, and not there: %s", name, text)
			}
		}
		listed[tool.Name] = string(text)
	}
	return listed
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in\n%s", part, text)
		}
	}
}

func TestABrowserAPhoneAndTenDevicesFitIn12KB(t *testing.T) {
	offer := house(t)
	m := newMenu(offer)
	listed := checkList(t, m)
	t.Logf("%d tools in %d bytes: %s", len(listed), sizeOf(m.list()), m.listedNames())
	for _, name := range strings.Fields("snapshot find read wait screenshot click type press select scroll drag back") {
		wantIn(t, listed[name], `"node":{"type":"string","enum":["browser","phone"]}`, `"required":["node"`)
	}
	for _, name := range strings.Fields("browser_navigate actions call inspect latest run_skill ask_planner get_task reply_task cancel_task halt") {
		wantIn(t, listed[name], name)
	}
	wantIn(t, listed["snapshot"], `"readOnlyHint":true`, `"css":`)
	wantIn(t, listed["click"], `"readOnlyHint":false`, `"destructiveHint":false`, `"ref":`, "more keys in snapshot")
	wantIn(t, listed["call"], `"destructiveHint":true`)
	wantIn(t, listed["run_skill"], "report-heat (Files a ticket")

	// Whatever has no tool is named, so that a model knows what to ask for.
	for _, e := range m.entries {
		named := regexp.MustCompile(fmt.Sprintf(` %s\.(\{(\w+,)*)?%s\b`, e.nodes[0], e.verb)).MatchString(listed["call"])
		if named == (listed[e.name] != "") {
			t.Errorf("%s: listed as %q, and call is %s", e.action.Name, listed[e.name], listed["call"])
		}
	}
}

func TestADesktopFitsBesideThem(t *testing.T) {
	flow, err := os.ReadFile("testdata/house.yml")
	path := filepath.Join(t.TempDir(), "house.yml")
	if err = errors.Join(err, os.WriteFile(path, append(flow, "  - {id: desktop, kind: desktop}\n"...), 0o600)); err != nil {
		t.Fatal(err)
	}
	m := newMenu(offerOf(t, path))
	listed := checkList(t, m)
	t.Logf("%d tools in %d bytes: %s", len(listed), sizeOf(m.list()), m.listedNames())
	for _, name := range strings.Fields("snapshot find read wait screenshot click type press select scroll drag") {
		wantIn(t, listed[name], `"enum":["browser","phone","desktop"]`)
	}
	wantIn(t, listed["browser_navigate"], `"url":`)
	wantIn(t, listed["desktop_launch"], `"app":`)
	wantIn(t, listed["call"], "desktop.{back,")
	wantIn(t, listed["snapshot"], `"fallback_chain":`)
}

func TestOneLookGivesAllThatADeviceTakes(t *testing.T) {
	offer := house(t)
	for _, node := range strings.Fields("sensor led pump door fan vent volts bus port cam") {
		l, _ := choose(offer, node)
		if len(l.Actions) == 0 || slices.ContainsFunc(l.Actions, func(a listedAction) bool { return a.Params == nil }) {
			t.Errorf("%s:\n%s", node, l)
		}
	}
	for _, name := range []string{"", "browser"} {
		if l, _ := choose(offer, name); len(l.String()) > 2*nodeSchemas {
			t.Errorf("%q gives %d bytes", name, len(l.String()))
		}
	}
}

func TestOneScreenNeedsNoNode(t *testing.T) {
	offer := house(t)
	offer.Actions = slices.DeleteFunc(offer.Actions, func(a catalog.Action) bool { return !strings.HasPrefix(a.Name, "browser.") })
	offer.Planners, offer.Skills = nil, nil
	listed := checkList(t, newMenu(offer))
	wantIn(t, listed["click"], `"enum":["browser"]`, `"required":["target"]`)
	wantIn(t, listed["browser_open_tab"], `"url"`)
	for _, name := range []string{"ask_planner", "reply_task", "run_skill"} {
		if listed[name] != "" {
			t.Errorf("%s is listed, with nothing to use it on", name)
		}
	}
}

func TestNamesThatAreInvalidOrAmbiguousGetAHash(t *testing.T) {
	want := map[string]string{
		"led.set": `^led_set$`, "too-hot.get": `^too-hot_get$`, "1st.read": `^_1st_read_\w{8}$`,
		"a_b.c": `^a_b_c_\w{8}$`, "a.b_c": `^a_b_c_\w{8}$`, "get.task": `^get_task_\w{8}$`,
		"温度.read": `^_read_\w{8}$`, "湿度.read": `^_read_\w{8}$`, strings.Repeat("n", 64) + ".read": `^n{39}_\w{8}$`,
	}
	offer := client.Offer{Revision: "1"}
	for name := range want {
		offer.Actions = append(offer.Actions, catalog.Action{Name: name, Risk: read, Params: json.RawMessage("{}")})
	}
	m := newMenu(offer)
	listed := checkList(t, m)
	if len(m.entries) != len(want) {
		t.Errorf("%d actions have %d names", len(want), len(m.entries))
	}
	for name, e := range m.entries {
		if !regexp.MustCompile(want[e.action.Name]).MatchString(name) {
			t.Errorf("%s is named %s", e.action.Name, name)
		}
		wantIn(t, listed[name], e.action.Name)
	}
}

var oddSchemas = map[string]string{
	`{}`:                `{"type":"object","properties":{}}`,
	`{"type":"string"}`: `{"type":"object","properties":{}}`,
	`{"anyOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":true}}]}`:                           `{"type":"object","properties":{"a":{"type":"string"},"b":{}}}`,
	`{"allOf":[{"properties":{"a":{"const":1}},"required":["a","z"]}]}`:                                                       `{"type":"object","properties":{"a":{"enum":[1]}},"required":["a"]}`,
	`{"properties":{"z":{"type":["array","null"]},"a":{"type":"string","format":"duration"}}}`:                                `{"type":"object","properties":{"z":{"type":"array","items":{}},"a":{"type":"string","description":"such as 5s"}}}`,
	`{"$ref":"#/$defs/t","$defs":{"t":{"type":"object","properties":{"next":{"$ref":"#/$defs/t"}}}}}`:                         `{"type":"object","properties":{"next":{"type":"object","properties":{"next":{"type":"object"}}}}}`,
	`{"$ref":"#/$defs/t","$defs":{"t":{"allOf":[{"$ref":"#/$defs/t"},{"$ref":"#/$defs/t"},{"$ref":"https://example.com"}]}}}`: `{"type":"object","properties":{}}`,
	`{"properties":{"温度":{"type":"number"}}}`:                                                                                 `null`,
	`{"type":7}`: `null`,
}

func TestSchemasOfOtherProgramsAreMadePortable(t *testing.T) {
	for given, want := range oddSchemas {
		if got, err := json.Marshal(new(pruner).params("tool", json.RawMessage(given))); string(got) != want {
			t.Errorf("%s\nbecame %s (%v)\nwant   %s", given, got, err, want)
		}
	}
}

func TestAnyOfferFitsTheBudget(t *testing.T) {
	schemas := slices.Sorted(func(yield func(string) bool) {
		for given := range oddSchemas {
			yield(given)
		}
	})
	word := rapid.StringOfN(rapid.RuneFrom([]rune("ab_-9é<\"温")), 1, 70, -1)
	rapid.Check(t, func(t *rapid.T) {
		offer := client.Offer{Revision: "1", MayHalt: true, Planners: []string{"planner"}}
		verbs := rapid.SliceOfNDistinct(word, 1, 8, rapid.ID).Draw(t, "verbs")
		for _, node := range rapid.SliceOfNDistinct(word, 1, 30, rapid.ID).Draw(t, "nodes") {
			description := strings.Repeat(node, rapid.IntRange(0, 20).Draw(t, "length"))
			offer.Outputs, offer.Skills = append(offer.Outputs, node+"/out"), append(offer.Skills, client.OfferedSkill{ID: node, Description: description})
			for _, verb := range verbs {
				params := json.RawMessage(rapid.SampledFrom(schemas).Draw(t, "params"))
				offer.Actions = append(offer.Actions, catalog.Action{Name: node + "." + verb, Description: description, Risk: act, Params: params})
			}
		}
		m := newMenu(offer)
		if checkList(t, m); len(m.entries) != len(offer.Actions) {
			t.Fatalf("%d actions have %d names", len(offer.Actions), len(m.entries))
		}
	})
}

func FuzzSchema(f *testing.F) {
	for given := range oddSchemas {
		f.Add("node.action", given)
	}
	f.Fuzz(func(t *testing.T, name, params string) {
		checkList(t, newMenu(client.Offer{Revision: "1", Actions: []catalog.Action{{Name: name, Params: catalog.RawSchema(params)}}}))
	})
}
