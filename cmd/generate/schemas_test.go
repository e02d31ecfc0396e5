package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"agentkit/core/skill"
	"agentkit/dataflow/graph"
	"agentkit/nodes"
)

// bareVariable is a ${VAR} that ends a {mapping}. Only the loader's parser takes that without quotes.
var bareVariable = regexp.MustCompile(`: ([\w/]*\$\{[^}]*\})\}`)

// editor checks YAML as an editor does: with a stock parser, and a stock validator on the committed schema.
func editor(t *testing.T, format string) func(text string) error {
	t.Helper()
	var s jsonschema.Schema
	if err := json.Unmarshal([]byte(read(t, "schemas/"+format+".schema.json")), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var tree any
		if err := yaml.UnmarshalWithOptions([]byte(bareVariable.ReplaceAllString(text, `: "$1"}`)), &tree, yaml.AllowDuplicateMapKey()); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		return resolved.Validate(tree)
	}
}

func TestEveryExampleFitsItsSchema(t *testing.T) {
	var texts []string
	for _, pattern := range []string{"dataflow.yml", "examples/*/*.yml", "examples/*/skills/*.yml", "templates/*/*.yml", "README.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range paths {
			text := read(t, strings.TrimPrefix(path, filepath.FromSlash(root)))
			if filepath.Ext(path) == ".yml" {
				texts = append(texts, text)
			}
			for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
				texts = append(texts, block[1])
			}
		}
	}
	check := map[bool]func(string) error{false: editor(t, "dataflow"), true: editor(t, "skill")}
	count := map[bool]int{}
	for _, text := range texts {
		isSkill := strings.Contains(text, "\nworkflow:")
		if err := check[isSkill](text); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
		count[isSkill]++
	}
	if count[false] < 20 || count[true] < 8 {
		t.Errorf("found only %d flows and %d skills", count[false], count[true])
	}
}

// agree holds both the schema and the loader to each text's verdict.
func agree(t *testing.T, format string, loads func(path string) bool, verdicts map[string]bool) {
	t.Setenv("N", "3")
	check := editor(t, format)
	for text, good := range verdicts {
		path := filepath.Join(t.TempDir(), "file.yml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err, loaded := check(text), loads(path); (err == nil) != good || loaded != good {
			t.Errorf("%s\nshould pass: %v; it loads: %v; the schema says: %v", text, good, loaded, err)
		}
	}
}

func TestDataflowSchemaAgreesWithTheLoader(t *testing.T) {
	kinds := graph.Kinds{}
	for _, kind := range nodes.All() {
		kinds[kind.Name()] = kind.Describe
	}
	one := func(keys string) string { return "nodes: [{id: a, " + keys + "}]" }
	led := func(keys string) string { return one("kind: led, config: {line: GPIO17, " + keys + "}") }
	input := func(wire string) string { return one("kind: log, inputs: {n: " + wire + "}") }
	agree(t, "dataflow", func(path string) bool {
		_, problems := graph.Load(path, kinds)
		return !problems.Failed()
	}, map[string]bool{
		led("safe: off, active_low: Yes"): true,
		led("max_on: 0.5"):                true,
		led("max_on: 1h30m"):              true,
		led(`max_on: "90"`):               true,
		led(`max_on: "${N}s"`):            true,
		led("max_on: null"):               true,
		one("path: ./x, args: [1, true], config: {any: thing}"):     true,
		one("path: ./x, args: -v 2, env: {A: 1.10}, name: 17"):      true,
		input("{source: timer/1s, queue_size: 0x10}"):               true,
		"x-shared: &s {kind: temperature}\n" + one("<<: *s"):        true,
		"nodes:\n- id: a\n  kind: temperature\n  config:\n":         true,
		"nodes:\n- id: a\n  path: x\n  max_restarts: ${N}\n":        true,
		"nodes:\n- id: a\n  kind: ${NO_SUCH_KIND:-temperature}\n":   true,
		"strict_types: ${NO_SUCH_FLAG:-on}\n" + one("path: ./x"):    true,
		"policy: {deny: [a.b, {action: a.c}]}\n" + one("path: ./x"): true,

		led("saef: off"):             false,
		led("safe: of"):              false,
		led("max_on: 5 minutes"):     false,
		led("max_on: -1"):            false,
		led("driver: ds18b20"):       false,
		one("kind: led"):             false,
		one("kind: led, config: {}"): false,
		one("kind: lde"):             false,
		one("name: nothing to run"):  false,
		one("kind: temperature, config: {driver: ds18b2}"):  false,
		one("kind: temperature, input: {tick: timer/1s}"):   false,
		one("path: ./x, restart_policy: sometimes"):         false,
		one("path: ./x, outputs: n"):                        false,
		one("kind: command, config: {commands: {a: {}}}"):   false,
		input("{source: timer/1s, queue_size: 0}"):          false,
		input("{source: timer/1s, queue_size: many}"):       false,
		input("{sorce: timer/1s}"):                          false,
		"policy: {deny: [{acton: a}]}\n" + one("path: ./x"): false,
		"nmae: x\n" + one("path: ./x"):                      false,
		"nodes: []":                                         false,
		"nodes: [{path: ./x}]":                              false,
	})
}

func TestSkillSchemaAgreesWithTheLoader(t *testing.T) {
	step := func(keys string) string { return "workflow: [{step_id: s, action: n.do, " + keys + "}]" }
	with := func(keys string) string { return keys + "\n" + step("name: plain") }
	block := func(inner string) string { return "workflow: [{step_id: b, for_each: 1..3, steps: [" + inner + "]}]" }
	agree(t, "skill", func(path string) bool {
		_, problems := skill.Load(path, skill.Known{Unchecked: []string{"n"}})
		return !problems.Failed()
	}, map[string]bool{
		step(`params: {count: "{{1 + 2}}"}, timeout: 5, confirm: yes, if: true`):       true,
		step("on_error: fallback, fallback_action: n.other"):                           true,
		step("on_error: fallback, fallback_action: {action: n.other, params: {a: 1}}"): true,
		step(`expect_error: denied, retry_policy: {delay: "${N}s"}`):                   true,
		step("expect_error: on"):                                                                  true,
		block("{step_id: s, action: n.do}"):                                                       true,
		with("schema_version: 1.0\nx-note: any\nfinally: []"):                                     true,
		with("schema_version: 1.1\ntrigger: manual\nfinally:"):                                    true,
		with("trigger: {type: schedule, cron: '@daily', catch_up: on}"):                           true,
		with("inputs: {a: 30, b: [1], c: {type: duration, default: 5}, d: null}"):                 true,
		with("success_criteria: [{type: data_extracted, condition: s}, {type: manual_review}]"):   true,
		with("success_criteria: [{type: element_exists, condition: {node: n, target: {id: a}}}]"): true,

		step("parms: {}"):                   false,
		step("params: [1]"):                 false,
		step("on_error: ignore"):            false,
		step("expect_error: deneid"):        false,
		step("retry_policy: {attempts: 2}"): false,
		step("timeout: soon"):               false,
		step("on_error: fallback, fallback_action: {actoin: n.other}"): false,
		block("{step_id: s, action: n.do, tiemout: 1}"):                false,
		block(""):                  false,
		with("schema_version: 2"):  false,
		with("trigger: scheduled"): false,
		with("trigger: {type: schedule, corn: '@daily'}"):                         false,
		with("inputs: {a: {defualt: 1}}"):                                         false,
		with("success_criteria: [{type: exp, condition: true}]"):                  false,
		with("success_criteria: [{type: data_extracted, condition: {feild: s}}]"): false,
		with("success_criteria: [{type: element_exists, condition: {node: n}}]"):  false,
		"workflow: [{step_id: s}]":                                                false,
		"workflow: [{action: n.do}]":                                              false,
		"name: no steps":                                                          false,
	})
}
