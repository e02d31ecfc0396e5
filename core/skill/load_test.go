package skill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"agentkit/internal/schema"
)

const sample = `schema_version: "1.1"
skill_id: report-heat
name: Report overheating
description: Turns the light on and files a ticket when the room is hot.
trigger: {type: schedule, cron: "*/5 * * * *", keywords: [heat]}
inputs: {limit: {default: 30}}
workflow:
  - {step_id: read, action: sensor.read}
  - step_id: light
    if: read.celsius > limit
    action: lamp.set
    params: {state: true}
  - step_id: note
    name: Write the ticket
    action: browser.type
    params: {target: {role: textbox, name: Details}, text: "It is {{read.celsius}} C"}
    timeout_ms: 5000
    retry_policy: {max_attempts: 3, delay_ms: 1000}
    on_error: fallback
    fallback_action: {action: notify.send, params: {text: "No ticket: {{celsius}} C"}}
success_criteria:
  - {type: element_exists, condition: {node: browser, target: {name: Details}}}
  - {type: expr, condition: read.celsius > -40}
`

func TestLoadSample(t *testing.T) {
	s := mustLoad(t, sample)
	if s.ID != "report-heat" || s.Name != "Report overheating" || s.Trigger.Cron != "*/5 * * * *" {
		t.Errorf("got %+v", s)
	}
	if want := []string{"browser.find", "browser.type", "lamp.set", "notify.send", "sensor.read"}; !slices.Equal(s.actions, want) {
		t.Errorf("actions are %v, want %v", s.actions, want)
	}
	if got := schema.Marshal(s.InputSchema().Properties["limit"]); got != `{"type":"number","default":30}` {
		t.Errorf("limit is %s", got)
	}
}

// afterRead returns a skill whose line 2 reads the sensor, and whose line 3 is the step.
func afterRead(step string) string {
	return "workflow:\n  - {step_id: read, action: sensor.read}\n  - {step_id: s, " + step + "}\n"
}

func TestLoadAccepts(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"schema_version: 1.0\ntrigger: api\nfinally: []\nx-on: &on {state: on}\n" + afterRead("action: led.set, params: *on, confirm: yes"),
		afterRead(`if: "{{ celsius > 30 }}", action: led.set, params: {state: "{{StateBag.celsius > 3}}"}`),
		afterRead(`action: ext.anything, params: {a: "{{secret.KEY}}"}`) + `  - {step_id: u, if: "whatever > s.x", action: led.get}`,
		afterRead(`action: core.sleep, params: {for: "{{celsius}}ms"}`),
		afterRead(`action: core.wait, params: {source: core/events, since: read, until: value.type == "x" && celsius > 1}`),
		afterRead(`action: led.get, on_error: fallback, fallback_action: sensor.read`) + `  - {step_id: u, if: s.state || s.celsius > 1, action: led.get}`,
		"trigger: {type: event, source: sensor/reading}\n" + afterRead(`if: event.celsius > 1, action: led.get`),
	} {
		if _, problems := loadText(t, text); len(problems) > 0 {
			t.Errorf("%s\n%v", text, problems)
		}
	}
}

func TestLoadReportsEachMistakeOnce(t *testing.T) {
	const inner = "steps: [{step_id: in1, action: led.get}]"
	ok := afterRead("action: led.get")
	criterion := func(text string) string { return ok + "success_criteria: [" + text + "]" }
	for text, want := range map[string]string{
		"- a":                           `:1: a skill file starts with keys`,
		"nodes: []":                     `looks like a dataflow file`,
		"name: x":                       `workflow: required but not set`,
		"workflow: []":                  `workflow: expected a list of at least one step`,
		"workflow:":                     `:1: workflow: `,
		"workflow: [led.get]":           `workflow.0: expected a step`,
		"workflow: [{action: led.get}]": `workflow.0.step_id: required but not set`,
		"workflow: [{step_id: a-b, action: led.get}]":    `(call it "a_b")`,
		"workflow: [{step_id: secret, action: led.get}]": `"secret" is reserved`,
		"worklfow: []":                                         `worklfow: unknown key (did you mean "workflow"?)`,
		"schema_version: 2\n" + ok:                             `:1: schema_version: "2" is not supported`,
		"skill_id: ../x\n" + ok:                                `cannot be a skill's id`,
		"name: ${SKILL_TEST_UNSET}\n" + ok:                     `SKILL_TEST_UNSET`,
		"trigger: {type: schedule}\n" + ok:                     `trigger: a schedule needs cron`,
		"trigger: {type: event, source: sensor/readng}\n" + ok: `unknown source "sensor/readng" (did you mean "sensor/reading"?)`,
		"trigger: {type: schedule, cron: '@daily'}\ninputs: {a: {type: string}}\n" + ok: `inputs.a: needs a default`,
		"inputs: {read: 1}\n" + ok:                        `an input has this name too`,
		"inputs: {a: {type: integer, default: x}}\n" + ok: `inputs.a.default: expected a whole number`,
		"inputs: {a: {defualt: 1}}\n" + ok:                `(did you mean "default"?)`,
		ok + "  - {step_id: s, action: led.get}":          `:4: step "s": step_id: the step on line 3 has this id too`,

		afterRead("action: led.sett"):                                                                            `:3: step "s": action: unknown action "led.sett" (did you mean "led.set"?)`,
		afterRead("actoin: led.get"):                                                                             `actoin: unknown key (did you mean "action"?)`,
		afterRead("name: x"):                                                                                     `action: required but not set`,
		afterRead("action: led.set"):                                                                             `params.state: required but not set`,
		afterRead("action: led.set, parms: {state: on}"):                                                         `(did you mean "params"?)`,
		afterRead("action: led.set, params: [1]"):                                                                `params: expected keys and values`,
		afterRead("action: led.set, params: {state: 3}"):                                                         `params.state: expected true or false`,
		afterRead(`action: led.set, params: {stat: "{{true}}"}`):                                                 `params.stat: unknown key (did you mean "state"?)`,
		afterRead(`action: led.set, params: {state: "{{celsius}}"}`):                                             `takes the type boolean, but the template gives a number`,
		afterRead(`action: led.set, params: {state: "{{celsus > 1}}"}`):                                          `unknown variable "celsus"`,
		afterRead(`action: notify.send, params: {text: "{{read.celsus}}"}`):                                      `read has no field "celsus" (did you mean "celsius"?)`,
		afterRead(`action: notify.send, params: {text: "{{StateBag.x}}"}`):                                       `StateBag has no field "x"`,
		afterRead(`action: notify.send, params: {text: {{celsius}}}`):                                            `quote a value`,
		"workflow:\n  - step_id: a\n    if: {{x}}\n":                                                             `quote a value`,
		"workflow:\n  - step_id: a\n    if: {{x}} > 3\n":                                                         `quote`,
		afterRead("action: led.get, if: z.state") + "  - {step_id: z, action: led.get}":                          `step "z" (line 4) has no result yet`,
		afterRead("action: led.get, if: celsius"):                                                                `a condition must be true or false`,
		afterRead(`action: led.get, if: "{{celsius}} > 3"`):                                                      `write its variables without {{ and }}`,
		afterRead(`action: led.get, if: secret.A == "b"`):                                                        `a secret can only be written as {{secret.NAME}} in params`,
		afterRead("action: led.get, timeout: 1s, timeout_ms: 5"):                                                 `timeout is set too`,
		afterRead("action: led.get, timeout: 0"):                                                                 `must be more than 0`,
		afterRead("action: led.get, retry_policy: {max_attempts: 101}"):                                          `must be at most 100`,
		afterRead("action: led.get, on_error: fallback"):                                                         `needs a fallback_action`,
		afterRead("action: led.get, fallback_action: led.get"):                                                   `this would never run`,
		afterRead("action: led.get, expect_error: bussiness"):                                                    `(did you mean "business"?)`,
		afterRead("action: led.get, for_each: [1]"):                                                              `this belongs to a block`,
		afterRead("timeout: 1s, " + inner):                                                                       `a block has only steps`,
		afterRead("until: state, " + inner):                                                                      `needs max`,
		afterRead("max: 3, " + inner):                                                                            `this bounds an until`,
		afterRead("for_each: celsius, " + inner):                                                                 `expected a list, but this gives a number`,
		afterRead("for_each: [1], as: read, " + inner):                                                           `is called "read"`,
		afterRead(`for_each: ["{{secret.A}}"], ` + inner):                                                        `a secret cannot be kept`,
		afterRead("for_each: [1], "+inner) + "  - {step_id: z, action: led.get, if: item > 1}":                   `unknown variable "item"`,
		afterRead("action: web.get") + "  - {step_id: z, for_each: s.items, results: item.titel, " + inner + "}": `(did you mean "title"?)`,
		afterRead("action: core.assert, params: {that: nope}"):                                                   `params.that: column 1: unknown variable "nope"`,
		afterRead(`action: core.skill, params: {skill: a, inputs: {k: "{{secret.A}}"}}`):                         `take no secrets`,
		afterRead(`action: core.skill, params: {skill: test}`):                                                   `cannot run itself`,
		afterRead("action: core.wait, params: {source: uart/lin}"):                                               `(did you mean "uart/line"?)`,
		afterRead("action: core.wait, params: {source: uart/line, since: raed}"):                                 `(did you mean "read"?)`,
		afterRead("action: core.wait, params: {source: uart/line, since: s}"):                                    `does not come before`,

		criterion("{type: exp, condition: x}"):                                 `(did you mean "expr"?)`,
		criterion("{type: expr}"):                                              `condition: expected an expression`,
		criterion("{type: data_extracted}"):                                    `condition.field: required`,
		criterion("{action: led.set, params: {state: on}, condition: state}"):  `a criterion may only read`,
		criterion("{action: core.skill, params: {skill: a}, condition: true}"): `a criterion may only read`,
	} {
		s, problems := loadText(t, text)
		if s != nil || len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\ngot:  %v\nwant: %s", text, problems, want)
		}
	}
}

func TestLoadReportsEveryMistake(t *testing.T) {
	_, problems := loadText(t, strings.NewReplacer(
		"description:", "descripton:", "> limit", "> limt", "state: true", "state: warm", "browser.type", "printer.go", "{{celsius}}", "{{nope}}",
	).Replace(sample))
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.Line, p.Step))
	}
	if want := []string{"4", "10light", "12light", "15note", "20note"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v:\n%v", got, want, problems)
	}
}

func TestLoadLimits(t *testing.T) {
	nested := "action: led.get"
	for i := range maxNesting + 1 {
		nested = fmt.Sprintf("steps: [{step_id: b%d, %s}]", i, nested)
	}
	for text, want := range map[string]string{
		afterRead(nested): "nested more than 8 deep",
		"workflow:\n" + strings.Repeat("  - {step_id: a}\n", maxSteps+1): "the limit is 1000",
		"workflow:\n" + strings.Repeat("  - {step_id: a}\n", maxSteps):   "stopped looking after 1000 problems",
	} {
		if _, problems := loadText(t, text); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %.200s, want %s", problems.Error(), want)
		}
	}
}

// A skill with values of the wrong shape is refused, or else runs without a panic.
func TestLoadDamagedSkills(t *testing.T) {
	whole := strings.Replace(sample, "success_criteria:\n", `  - step_id: each
    for_each: [1, 2]
    as: n
    results: n
    steps:
      - step_id: poll
        until: true
        max: 2
        expect_error: false
        steps: [{step_id: w, action: core.wait, params: {source: uart/line, since: read, until: true, fail_on: false, timeout: 1ms}, on_error: continue}]
finally: [{step_id: a, action: core.assert, params: {that: true, message: m}}, {step_id: c, action: core.skill, params: {skill: x, inputs: {a: 1}}}]
success_criteria:
  - {type: data_extracted, condition: {field: celsius, min_count: 1}}
  - {type: action, action: led.get, condition: state}
`, 1)
	mustLoad(t, whole)
	values := regexp.MustCompile(`: (\{[^{}\n]*\}|\[[^\[\]\n]*\]|[\w./]+)`).FindAllStringSubmatchIndex(whole, -1)
	damage := []string{"null", `""`, "[]", "{}", "[null]", "{a: [1]}", "-1", "true", ".inf", "read", `"{{read}}"`, `"{{"`, `"{{secret.A}}"`}
	rapid.Check(t, func(rt *rapid.T) {
		at := rapid.SampledFrom(values).Draw(rt, "value")
		text := whole[:at[2]] + rapid.SampledFrom(damage).Draw(rt, "damage") + whole[at[3]:]
		s, problems := loadText(t, text)
		if (s == nil) != problems.Failed() {
			rt.Fatalf("%s\nthe skill is %v, with problems %v", text, s, problems)
		}
		if s == nil {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			result, _ := newWorld(answers{"sensor.read": {`{"celsius":40}`}}).Run(ctx, s, Start{})
			if strings.Contains(result.Reason, "internal error") {
				t.Errorf("%s\n%s", text, result.Reason)
			}
		})
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add(afterRead("for_each: [1], as: x, results: x, steps: [{step_id: w, action: core.wait, params: {source: a/b, since: read}}]"))
	f.Add(afterRead("until: true, max: 2, expect_error: true, steps: [{step_id: e, action: ext.a}]") + "success_criteria: [{action: led.get, condition: state}]\nfinally: [{step_id: f}]")
	path, known := filepath.Join(f.TempDir(), "fuzz.yml"), testKnown()
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s, problems := Load(path, known)
		if (s == nil) != problems.Failed() {
			t.Fatalf("the skill is %v, with problems %v", s, problems)
		}
		for _, p := range problems {
			if p.Message == "" || strings.ContainsAny(p.String(), "\r\n") {
				t.Fatalf("the problem %q is not one line", p)
			}
		}
	})
}
