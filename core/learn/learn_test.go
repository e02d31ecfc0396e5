package learn_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"agentkit/core/learn"
)

// The page on learning shows this skill, so the two cannot drift apart.
func TestTheSkillThatTheDocsShow(t *testing.T) {
	failed := call("miss", "led.set", `{"state": "bright"}`, `null`)
	failed.Failed = true
	text, warnings, err := learn.Write(learn.Lesson{
		ID: "heat", Goal: "if the room is over 30 C, turn the LED on",
		Steps:     steps(sense("r", 31.84), failed, call("on", "led.set", `{"state": true}`, `{"state": true}`)),
		Decisions: []learn.Decision{{If: "celsius > 30", Steps: []string{"on"}}},
		Checks:    []learn.Check{check(`{"action": "led.get", "condition": "state == true"}`, `{"state": true}`)},
	}, known)
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	if page, _ := os.ReadFile("../../docs/learning.md"); !strings.Contains(string(page), "```yaml\n"+string(text)+"```") {
		t.Errorf("docs/learning.md does not show:\n%s", text)
	}
}

func TestALongTask(t *testing.T) {
	var all []learn.Step
	for i := range 150 {
		all = append(all, sense(fmt.Sprint("r", i), float64(i)+0.25), fill(fmt.Sprint("f", i), "Note", fmt.Sprintf("at %d.25", i)), press(fmt.Sprint("p", i), "Add"))
	}
	expect(t, learn.Lesson{Steps: all}, "at {{read_sensor.celsius}}", "at {{read_sensor_150.celsius}}", "!.25")
}

func TestDeadEnds(t *testing.T) {
	quiet := func(s learn.Step) learn.Step { return with(s, "changed", false) }
	help := func() learn.Step { return gesture("help", "click", "link", "Help", "/help") }
	back := func() learn.Step { return call("back", "browser.back", `{}`, `{"changed": true, "url": "`+site+`/"}`) }
	wait := func() learn.Step {
		return call("w", "browser.wait", `{"target": {"name": "Ready"}}`, `{"count": 1}`)
	}
	for name, c := range map[string]struct {
		steps    []learn.Step
		unneeded string
		want     string
	}{
		"unused reads":           {steps(snapshot(""), sense("r", 20), look("l", "Hi")), "", ""},
		"a wait":                 {steps(wait()), "", "wait_ready"},
		"a scroll to no end":     {steps(quiet(gesture("s", "scroll", "list", "News", "/"))), "", ""},
		"a silent button":        {steps(quiet(press("a", "Add"))), "", "click_add"},
		"typed twice":            {steps(fill("a", "Name", "Al"), fill("b", "City", "Rome"), fill("c", "Name", "Bo")), "", "fill_city fill_name"},
		"typed, sent and typed":  {steps(fill("a", "Name", "Al"), press("b", "Add"), fill("c", "Name", "Bo")), "", "fill_name click_add fill_name_2"},
		"undone by back":         {steps(help(), wait(), back()), "", ""},
		"submitted before back":  {steps(help(), gesture("v", "click", "button", "Vote", "/help"), back()), "", "click_help click_vote go_back"},
		"read before back":       {steps(help(), wait(), look("l", "AB-123"), back(), fill("f", "Code", "AB-123")), "", "click_help wait_ready read_status go_back fill_code"},
		"undone by navigating":   {steps(press("a", "Add"), help(), open("n", "/next")), "", "click_add open_next"},
		"a query may submit":     {steps(press("a", "Add"), open("q", "/vote?for=x"), open("n", "/next")), "", "click_add open_vote open_next"},
		"unneeded":               {steps(press("a", "Add"), fanOn("on")), "a on", ""},
		"unneeded but read":      {steps(sense("r", 21.5), fill("f", "Heat", "21.5")), "r", "read_sensor fill_heat"},
		"unneeded but the way":   {steps(help()), "help", "click_help"},
		"unneeded but revealing": {steps(with(press("m", "Menu"), "changes", `+ button "Save" [e483]`)), "m", "click_menu"},
	} {
		t.Run(name, func(t *testing.T) {
			all := append(append(steps(open("o", "/")), c.steps...), press("save", "Save"))
			text := write(t, learn.Lesson{Steps: all, Unneeded: strings.Fields(c.unneeded)})
			var ids []string
			for _, found := range regexp.MustCompile(`step_id: (\w+)`).FindAllStringSubmatch(text, -1) {
				ids = append(ids, found[1])
			}
			if got := strings.Join(ids[1:len(ids)-1], " "); got != c.want {
				t.Errorf("kept %q, want %q:\n%s", got, c.want, text)
			}
		})
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		goal        string
		before      learn.Step
		typed, want string
	}{
		{"", sense("r", 31.84), "31.84", `"{{read_sensor.celsius}}"`},
		{"", sense("r", 31.84), "It is 31.8C.", `"It is {{round(read_sensor.celsius * 10) / 10}}C."`},
		{"", sense("r", 31.84), "about 32", `"about {{round(read_sensor.celsius)}}"`},
		{"", sense("r", 35), "35.0", `{{let n = int(round(read_sensor.celsius * 10));`},
		{"", sense("r", -4.5), "at -4.5", `"at {{read_sensor.celsius}}"`},
		{"", sense("r", 31), "131, 31.5, 10:31, A31", `text: "131, 31.5, 10:31, A31"`},
		{"", sense("r", 1), "1", `text: "1"`},
		{"", look("l", "Alice Smith"), "Dear Alice Smith,", `"Dear {{read_status.text}},"`},
		{"", look("l", "Total 59 due"), "Pay 59", `Pay {{split(split(read_status.text, "Total ")[1], " ")[0]}}`},
		{"", look("l", "It costs 5.25."), "5.25", `trimSuffix(`},
		{"", look("l", "Ann\nMain Street\nRome"), "Main Street", `split(read_status.text, "\n")[1]`},
		{"", look("l", "Order: blue kettle\nPaid"), "blue kettle", `split(split(read_status.text, "Order: ")[1], "\n")[0]`},
		{"", look("l", "ok"), "ok", `text: ok`},
		{"", snapshot(`  "Room is 21.5 C"`), "Now 21.5", `regex: '^Room is -?[\d.,]+ C$'`},
		{"", snapshot(`  textbox "Code" [e4] value="AB-12"`), "AB-12", `"{{read_code.value}}"`},
		{"", snapshot(`row: "Alice" | "42"` + "\n" + `row: "Bob" | "17"`), "17", `within: {role: row, has: Bob}`},
		{"", snapshot(`"42"`), "42", `"42" was seen on the screen`},
		{"", sense("r", 20), "68 F", `68 is neither in the goal`},
		{"greet Ann", sense("r", 20), "Ann", `note: {default: Ann}`},
		{`say "good day" 12 times`, sense("r", 20), "good day x 12, not 120", `"{{text}} x {{number}}, not 120"`},
		{"write to ann@example.com.", sense("r", 20), "To: ann@example.com", `"To: {{email}}"`},
		{"备注写“你好世界”", sense("r", 20), "说你好世界吧", `"说{{text}}吧"`},
		{"use code 007", sense("r", 20), "007", `{default: "007"}`},
	} {
		t.Run(c.typed, func(t *testing.T) {
			expect(t, learn.Lesson{Goal: c.goal, Steps: steps(c.before, fill("f", "Note", c.typed))}, c.want)
		})
	}
}

func TestAnInputInAnAddress(t *testing.T) {
	expect(t, learn.Lesson{Goal: `look up "red fox" on page 127`, Steps: steps(open("o", "/127?q=red+fox"))}, site+"/{{number}}?q={{text}}")
	expect(t, learn.Lesson{Goal: "open " + site + "/a.", Steps: steps(open("o", "/a"))}, `{url: "{{url}}"}`)
}

func TestALocatorWithAnInputForgetsTheOldElement(t *testing.T) {
	click := with(press("c", "Edit"), "locator", object(`{"name": "Edit", "within": {"role": "row", "has": "Alice"}}`), "element")
	click = with(click, "alternatives", []any{object(`{"id": "first"}`), object(`{"role": "button", "within": {"has": "Alice"}}`)}, "element")
	expect(t, learn.Lesson{Goal: "edit Alice", Inputs: map[string]any{"who": "Alice", "spare": 77}, Steps: steps(click)},
		`{role: button, within: {has: "{{who}}"}}`, "!first", "!has: Alice", `"spare" is left out`)
}

func TestAnInputThatOnlyAnAlternativeNamesStillPicksTheElement(t *testing.T) {
	click := with(press("c", "Edit"), "locator", object(`{"id": "first"}`), "element")
	click = with(click, "alternatives", []any{object(`{"name": "Edit", "within": {"has": "Alice"}}`)}, "element")
	expect(t, learn.Lesson{Goal: `edit "Alice"`, Steps: steps(click)}, `{name: Edit, within: {has: "{{item}}"}}`, "!first")
}

func TestAReadDoesNotFindItsElementByItsValue(t *testing.T) {
	read := func(text string, alternatives ...any) learn.Lesson {
		s := with(look("l", text), "locator", map[string]any{"role": "paragraph", "name": text})
		return learn.Lesson{Steps: steps(with(s, "alternatives", alternatives), fill("f", "Note", text))}
	}
	expect(t, read("21.5 C", object(`{"id": "heat"}`)), "target: {id: heat}", "!21.5")
	expect(t, read("21.5 C"), `regex: '^-?[\d.,]+ C$'`, "!21.5")
	expect(t, read("Sunny"), "finds its element by the text that it reads")
}

func TestChecks(t *testing.T) {
	lesson := learn.Lesson{
		Goal: "if it is over 30, note it for Ann", Inputs: map[string]any{"who": "Ann"},
		Steps:     steps(call("l", "led.set", `{"state": true}`, `{"state": true}`), sense("r", 31.5), fill("f", "Note", "Ann: 31.5")),
		Decisions: []learn.Decision{{If: "{{StateBag.celsius > 30}}", Steps: []string{"f"}}},
		Checks: []learn.Check{
			check(`{"action": "led.get", "condition": "result.state"}`, `{"state": true}`),
			check(`{"condition": "r.celsius > 30"}`, `null`),
			check(`{"action": "sensor.read", "condition": "celsius > 30"}`, `{"celsius": 31.6}`),
			check(`{"condition": "r.celsius == 31.5"}`, `null`),
			check(`{"action": "browser.read", "params": {"target": {"ref": "e478"}}, "condition": "value == 'Ann: 31.5'"}`, `{"value": "Ann: 31.5"}`),
			check(`{"type": "element_exists", "condition": {"target": {"ref": "e478"}}}`, `{"elements": []}`),
			check(`{"type": "element_exists", "condition": {"target": {"ref": "e1"}}}`, `{"elements": []}`),
		},
	}
	const guard = "if: read_sensor.celsius > limit\n"
	expect(t, lesson, "  - action: led.get\n", "  - "+guard+"    condition: read_sensor.celsius > limit",
		"  - "+guard+"    action: browser.read", `result.value == (who + ": " + string(read_sensor.celsius))`,
		guard+"    condition: {target: {role: textbox, name: Note}}", "type: manual_review",
		"  - "+guard+"    action: sensor.read", "expects the very number that was read")
}

func TestDecisions(t *testing.T) {
	for _, c := range []struct {
		goal    string
		celsius float64
		want    string
	}{
		{"if it is over 30, fan on", 31, "if: read_sensor.celsius > limit\n    action: fan.set"},
		{"如果温度低于18度就开风扇", 12, "if: read_sensor.celsius < limit"},
		{"如果温度不低于18度就开风扇", 20, "if: read_sensor.celsius >= limit"},
		{"fan on unless it is below -5", 20, "if: read_sensor.celsius >= limit"},
		{"if it is over 30 rest, otherwise fan on", 20, "that: read_sensor.celsius <= limit"},
		{"if it is hot, fan on", 31, "THE GOAL HAS A CONDITION"},
		{`fan on, for "if you like"`, 31, "!CONDITION"},
	} {
		t.Run(c.goal, func(t *testing.T) {
			expect(t, learn.Lesson{Goal: c.goal, Steps: steps(sense("r", c.celsius), fanOn("on"))}, c.want)
		})
	}
	expect(t, learn.Lesson{Goal: "if over 30, fan on", Steps: steps(sense("r", 20)), Decisions: []learn.Decision{{If: "r.celsius <= 30"}}},
		"action: core.assert", "that: read_sensor.celsius <= limit", "Only this case was learned")
}

func TestARecordingKeepsEveryStep(t *testing.T) {
	act := func(verb, params string) learn.Step {
		return learn.Step{Action: "browser." + verb, Params: object(params), Changes: verb != "wait"}
	}
	password := act("type", `{"target": {"name": "Password", "alternatives": [{"id": "pw"}]}, "text": "{{secret.PW}} {{secret.OTHER}}"}`)
	password.Secrets = []string{"PW"}
	expect(t, learn.Lesson{Steps: steps(act("navigate", `{"url": "`+site+`/a"}`), act("navigate", `{"url": "`+site+`/b"}`), password, act("wait", `{"target": {"name": "Hi"}}`))},
		"open_a", "open_b", "wait_hi", "alternatives: [{id: pw}]", `'{{secret.PW}} {{"{{"}}secret.OTHER}}'`)
}

func TestRefusals(t *testing.T) {
	for want, lesson := range map[string]learn.Lesson{
		"nothing to learn":         {ID: "a"},
		"cannot be a skill's id":   {ID: "../a", Steps: steps(fanOn("on"))},
		"unknown action":           {ID: "a", Steps: []learn.Step{{Action: "door.open", Changes: true}}},
		"no result says":           {ID: "a", Steps: steps(call("c", "browser.click", `{"target": {"ref": "e1"}}`, `{}`))},
		"not true of what was":     {ID: "a", Steps: steps(sense("r", 20), fanOn("on")), Decisions: []learn.Decision{{If: "r.celsius > 30", Steps: []string{"on"}}}},
		"at most 2000 can be lear": {ID: "a", Steps: make([]learn.Step, 2001)},
	} {
		if _, _, err := learn.Write(lesson, known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestALinkThatLeadsElsewhereMayHaveDoneSomething(t *testing.T) {
	add := gesture("add", "click", "link", "Add tea", "/cart")
	add.Result.(map[string]any)["element"].(map[string]any)["url"] = site + "/add/tea"
	expect(t, learn.Lesson{Steps: steps(open("o", "/"), add, open("n", "/summary"), press("r", "Reserve"))}, "click_add_tea")
}

func TestACheckThatRestatesADecisionIsSkippedWithIt(t *testing.T) {
	const down = "status.text contains 'down'"
	text := write(t, learn.Lesson{
		Steps:     steps(open("o", "/"), look("status", "Status: down"), fanOn("on")),
		Decisions: []learn.Decision{{If: down, Steps: []string{"on"}}},
		Checks:    []learn.Check{check(`{"condition": "`+down+`"}`, `null`)},
	})
	if _, criteria, _ := strings.Cut(text, "success_criteria:"); !strings.Contains(criteria, "if: ") {
		t.Errorf("the check always applies:\n%s", text)
	}
}

func TestAConditionThatIsLostWithItsStepsIsMissed(t *testing.T) {
	expect(t, learn.Lesson{
		Steps: steps(sense("r", 31), fanOn("on")), Decisions: []learn.Decision{{If: "r.celsius > 30", Steps: []string{"failed"}}},
	}, "NONE WAS LEARNED")
}

func TestACheckDoesNotKeepANumberThatThePageChose(t *testing.T) {
	filed := check(`{"action": "browser.find", "params": {"target": {"contains": "Ticket #41 filed"}}, "condition": "result.count > 0"}`, `{"count": 1}`)
	expect(t, learn.Lesson{Steps: steps(open("o", "/"), press("f", "File")), Checks: []learn.Check{filed}}, "regex: ", "any number", "!contains: ")
}
