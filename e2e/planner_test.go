//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"agentkit/bridges/llm/llmtest"
)

const boardFlow = `
name: board
policy: {allow: [fan.set, notes.*]}
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}}
  - {id: fan, kind: led, config: {line: GPIO17}}
  - {id: notes, kind: file, config: {folder: notes}}
`

const boardPlanner = "  - {id: planner, kind: planner}\n"

func openBoard(t *testing.T, more string) example {
	t.Parallel()
	e := example{testWorld(t, boardFlow+more), t}
	e.write("state/sim/temperature/sensor", "33.5")
	return e
}

func fanOn() move { return always(calling("The fan goes on.", "fan.set", `{"state":true}`)) }

func fanIsOn() move {
	return always(calling("", "finish", `{"answer":"Done.","checks":[{"action":"fan.get","condition":"result.state"}]}`))
}

func TestDoneAfterAFailedActionDoesNotPass(t *testing.T) {
	for name, claim := range map[string]move{
		"in words":            always(llmtest.Answer{Text: "Done! The note is written."}),
		"with no check":       always(calling("", "finish", `{"answer":"Done.","checks":[]}`)),
		"with an empty check": always(calling("", "finish", `{"answer":"Done.","checks":[{"condition":"true"}]}`)),
		"with another check":  fanIsOn(),
	} {
		t.Run(name, func(t *testing.T) {
			e := openBoard(t, "")
			e.write("notes/taken/file", "")
			e.scriptModel(fanOn(), always(calling("", "notes.write", `{"path":"taken","text":"hot"}`)), claim)
			report := e.doGoal(1, "turn the fan on and note it", "--save", "cool")
			if report.Verdict != "fail" || len(report.Steps) != 2 || report.Steps[1].Outcome != "failed" || isFile(e.path("skills/cool.yml")) {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestABadModelIsOutlastedOrEndsCleanly(t *testing.T) {
	for name, c := range map[string]struct {
		answer llmtest.Answer
		reason string
	}{
		"malformed arguments": {calling("", "fan.set", `{"state":tr`), "not one JSON object"},
		"a wrong parameter":   {calling("", "fan.set", `{"speed":3}`), "same mistake"},
		"a malformed reply":   {llmtest.Answer{Raw: []byte("data: {]\n\n")}, "openai/scripted"},
		"an unknown tool":     {calling("", "fan.spin", `{}`), "there is no tool"},
		"429":                 {llmtest.Answer{Status: 429, RetryAfter: "0", Text: "slow down"}, "slow down"},
		"a cut stream":        {llmtest.Answer{Text: "I will", Cut: true}, "openai/scripted"},
		"a loop":              {calling("", "sensor.read", `{}`), "same call 5 times"},
	} {
		t.Run(name, func(t *testing.T) {
			e := openBoard(t, "")
			e.scriptModel(always(c.answer), fanOn(), fanIsOn())
			e.doGoal(0, "turn the fan on")

			e.scriptModel(fanOn(), always(c.answer))
			if report := e.doGoal(1, "turn the fan on"); report.Verdict != "fail" || !strings.Contains(report.Reason, c.reason) {
				t.Errorf("got %+v", report)
			}
			check(t, until(e.nothingLeft))
		})
	}
}

func TestATaskShowsItsWorkAndCanBeInterrupted(t *testing.T) {
	for name, interrupt := range map[string]func(example){
		"halt":   func(e example) { e.agentkit(0, "halt") },
		"Ctrl-C": func(e example) { check(e.t, e.jobs["do"].cmd.Process.Signal(syscall.SIGINT)) },
	} {
		t.Run(name, func(t *testing.T) {
			e := openBoard(t, boardPlanner)
			thinking, ended := make(chan struct{}), make(chan struct{})
			defer close(ended)
			model := e.scriptModel(fanOn(), func(s sight) llmtest.Answer {
				close(thinking)
				<-ended
				return fanOn()(s)
			})
			e.serve()
			check(t, e.start("do", "agentkit", "do", "turn the fan on", "--json"))
			e.await("the progress", "\nok ", func() string { return e.read("do.err") })
			wantInOrder(t, e.read("do.err"), `thought +The fan goes on\. \(\d+ tokens\)`, `fan\.set`)
			<-thinking
			e.wantLevel("GPIO17", "1")

			interrupt(e)
			r, err := e.wait("do")
			check(t, err)
			if report := e.taskReportOf(r); r.code != 1 || report.Verdict != "fail" || len(model.Turns()) != 2 {
				t.Errorf("got %d, %+v", r.code, report)
			}
			e.await("the fan", "0", func() string { return e.read("state/sim/gpio/GPIO17") })
			e.stop()
		})
	}
}

func TestWithNoModelDoSaysHowToSetOne(t *testing.T) {
	e := openBoard(t, "")
	r := e.agentkit(2, "do", "turn the fan on", "-f", "dataflow.yml", "--sim")
	wantInOrder(t, r.stdout+r.stderr, "AGENTKIT_MODEL")
}

func TestAModelAsksTheOwnerAndRunsASkill(t *testing.T) {
	e := openBoard(t, boardPlanner)
	e.write("skills/cool.yml", `{description: Switches the fan., inputs: {state: false}, workflow: [{step_id: set, action: fan.set, params: {state: "{{state}}"}}]}`)
	e.scriptModel(always(calling("", "core.ask", `{"question":"On or off?"}`)),
		func(s sight) llmtest.Answer {
			return calling("", "skill.cool", `{"state":%t}`, s.last(`"answer":"(\w+)"`) == "on")
		}, fanIsOn())
	e.serve()
	check(t, e.start("do", "agentkit", "do", "switch the fan", "--json"))
	e.await("the progress", "agentkit deny", func() string { return e.read("do.err") })
	e.agentkit(0, "approve", sight(e.read("do.err")).last(`agentkit deny (\w+)`), "on")
	r, err := e.wait("do")
	check(t, err)
	if report := e.taskReportOf(r); report.Verdict != "pass" {
		t.Errorf("got %+v", report)
	}
	e.wantLevel("GPIO17", "1")
	e.stop()
}

func TestAHundredStepsStayUnderTheBound(t *testing.T) {
	const steps, bound = 100, 49152 // the default max_prompt
	e := openBoard(t, "")
	for i := range steps {
		e.write(fmt.Sprintf("notes/%d.txt", i), fmt.Sprintf("Next: %d.txt\n%s", i+1, strings.Repeat("Some \"filler\" <text>.\n", 1+i%7*100)))
	}
	model := e.scriptModel(func(s sight) llmtest.Answer {
		next := s.last(`Next: (\S+)`)
		if next == fmt.Sprint(steps, ".txt") {
			return calling("", "finish", `{"answer":"Read.","checks":[{"condition":"notes_read.text contains '1.txt' && notes_read_100.text contains '100.txt'"}]}`)
		}
		return calling("On to the next.", "notes.read", `{"path":%q}`, next)
	})
	report, largest := e.doGoal(0, "follow the notes. Next: 0.txt"), 0
	for _, turn := range model.Turns() {
		largest = max(largest, turn.Size)
	}
	t.Logf("the largest request had %d bytes", largest)
	if len(report.Steps) != steps || largest > bound {
		t.Errorf("%d steps, and a request of %d bytes", len(report.Steps), largest)
	}
}

func TestAModelSeesOnlyTheLatestScreenshot(t *testing.T) {
	e, _ := copyWebExample(t, "ticket")
	e.write("dataflow.yml", strings.Replace(heatFlow, "kind: planner", "kind: planner, config: {screenshots: true}", 1))
	look := always(calling("", "desk.screenshot", `{}`))
	model := e.scriptModel(look, look, always(llmtest.Answer{Status: 400, Text: "image input is not supported"}),
		always(calling("", "finish", `{"answer":"A form.","checks":[{"condition":"desk_screenshot.width > 0"}]}`)))
	e.doGoal(0, "look at the page")
	var got []string
	for _, turn := range model.Turns() {
		pictures := 0
		for _, message := range turn.Messages {
			pictures += len(message.Images)
		}
		got = append(got, fmt.Sprint(pictures, strings.Contains(fmt.Sprint(turn.Tools), "desk.screenshot")))
	}
	if want := "[0 true 1 true 1 true 0 false]"; fmt.Sprint(got) != want {
		t.Errorf("the pictures and the tool were %v, want %s", got, want)
	}
}
