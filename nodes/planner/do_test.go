package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func TestATaskActsAndIsVerified(t *testing.T) {
	r := newRig(t)
	script := inOrder(calls("sensor.read", ""), calls("led_set", `{"state":true}`, "sensor.read", "{}"),
		calls("finish", `{"answer":"It is on.","checks":[{"action":"led_get","params":{},"condition":"result.state"},"sensor_read.celsius > 30"],"unneeded":["x"]}`))
	got := r.passes("Light it", func(turn llmtest.Turn) llmtest.Answer {
		a := script(turn)
		a.Usage = llm.Usage{Input: 100, Output: 10}
		return a
	})
	if got.Answer != "It is on." || got.Usage != (usage{Input: 300, Output: 30, Requests: 3}) {
		t.Errorf("got %+v", got)
	}
	r.wantCalls(`sensor.read {}`, `led.set {"state":true}`, `sensor.read {}`,
		`core.verify {"checks":[{"action":"led.get","condition":"result.state"},{"condition":"sensor_read.celsius > 30"}]}`)
	r.wantTold(1, "step sensor_read: ok\n<data>\n{\"celsius\":33.5}\n</data>")
	r.wantTold(2, "step led_set: ok", "step sensor_read_2: ok")
}

func TestLearningPassesOnTheLesson(t *testing.T) {
	r := newRig(t)
	const lesson = `"decisions":[{"if":"a > 1","steps":["b"]}],"inputs":{"limit":30},"unneeded":["c"]}`
	r.start(inOrder(calls("finish", `{"answer":"","checks":"[{\"condition\":\"a\"}]",`+lesson)))
	if _, err := nodetest.Call[doResult](r.node, "do", object{"goal": "x", "learn": true}); err != nil {
		t.Fatal(err)
	}
	r.wantCalls(`core.verify {"checks":[{"condition":"a"}],` + lesson)
	if tools := r.server.Turns()[0].Tools; !strings.Contains(encode(tools), "unneeded") {
		t.Errorf("the tools are %s", encode(tools))
	}
}

func TestARefusedFinishGoesBackAFewTimes(t *testing.T) {
	r := newRig(t)
	r.serve = func(string, object) (any, error) {
		if len(r.calls) == 1 {
			return nil, node.Errorf(node.Invalid, "check 1 reads nothing")
		}
		return object{"verdict": "fail", "reason": "the LED is off"}, nil
	}
	r.fails(node.Business, "4 times to finish, and its checks did not pass: fail: the LED is off", inOrder())
	r.wantTold(1, "finish was refused", "check 1 reads nothing", "A check can call: sensor.read, led.get, web.snapshot, web.find, web.read.")
	r.wantTold(2, "the LED is off")
}

func TestExamplesOfChecksNameTheFlowsOwnActions(t *testing.T) {
	r := newRig(t)
	r.catalog.Actions = append(r.catalog.Actions, action{Name: "pump.get", Risk: "read", Result: []byte(`{"properties":{"state":{}}}`)})
	r.passes("x", inOrder())
	tools := r.server.Turns()[0].Tools
	if finish := tools[len(tools)-2].Description; !strings.Contains(finish, `"action":"pump.get"`) || !strings.Contains(finish, `"action":"web.find"`) {
		t.Errorf("finish says: %s", finish)
	}
}

func TestAnInvalidCallIsShownItsSchema(t *testing.T) {
	r := newRig(t)
	r.serve = func(action string, _ object) (any, error) {
		if action == "web.click" {
			return nil, node.Errorf(node.Invalid, "target: required but not set")
		}
		return nil, nil
	}
	r.passes("x", inOrder(calls("web.click", "{}")))
	r.wantTold(1, "fit this schema", `"required":["target"]`)
}

func TestCallsStopAtTheFirstFailure(t *testing.T) {
	r := newRig(t)
	r.serve = func(action string, _ object) (any, error) {
		if action == "led.set" {
			return nil, node.Errorf(node.Business, "stuck")
		}
		return nil, nil
	}
	r.passes("x", inOrder(calls("sensor.read", "{}", "led.set", "{}", "phone.send", "{}", "finish", finishArgs)))
	r.wantCalls("sensor.read {}", "led.set {}")
	r.wantTold(1, "step led_set: failed (business)\n<data>\nstuck\n</data>", "not run")
}

func TestAnUnknownOutcomeStopsUnlessRepeatable(t *testing.T) {
	for _, last := range []string{"phone.send", "skill.greet"} {
		t.Run(last, func(t *testing.T) {
			r := newRig(t)
			r.catalog.Skills = []skill{{ID: "greet"}}
			r.serve = func(string, object) (any, error) { return nil, node.Errorf(node.Unknown, "lost") }
			r.fails(node.Unknown, "whether "+last+" took effect", inOrder(calls("led.set", "{}"), calls(last, "{}")))
		})
	}
}

func TestADenialIsNotRetried(t *testing.T) {
	r := newRig(t)
	r.serve = func(string, object) (any, error) { return nil, node.Errorf(node.Denied, "the policy says no") }
	r.fails(node.Denied, "3 denied calls", forEver(calls("led.set", `{"state":true}`)))
	r.wantCalls(`led.set {"state":true}`)
	r.wantTold(1, "Do not try it again")
}

func TestHowTasksEnd(t *testing.T) {
	varied := func(format string) func(llmtest.Turn) llmtest.Answer {
		return func(turn llmtest.Turn) llmtest.Answer {
			name, args, _ := strings.Cut(fmt.Sprintf(format, turn.Index), " ")
			return calls(name, args)
		}
	}
	for name, c := range map[string]struct {
		config          object
		script          func(llmtest.Turn) llmtest.Answer
		class           node.Class
		message, warned string
	}{
		"steps":      {object{"max_steps": 7}, varied(`led.set {"n":%d}`), node.Business, "after 7 steps", ""},
		"tokens":     {object{"max_tokens": 10}, varied(`led.set {"n":%d}`), node.Business, "max_tokens is 10", ""},
		"time":       {object{"max_time": "1ns"}, varied(`led.set {"n":%d}`), node.Business, "max_time is 1ns", ""},
		"giving up":  {nil, forEver(calls("give_up", `{"reason":"no fan"}`)), node.Business, "gave up: no fan", ""},
		"refusal":    {nil, forEver(llmtest.Answer{Text: "No.", Stop: llm.Refused}), node.Business, "refused the task", ""},
		"prose":      {object{"tools": "native"}, forEver(llmtest.Answer{Text: "Done!"}), node.Business, "same mistake 4 times", "words alone"},
		"bad JSON":   {nil, forEver(calls("led.set", `{"state":`)), node.Business, "not one JSON object", "this mistake before"},
		"no tool":    {nil, varied(`made.up%d {}`), node.Business, "failed 8 times in a row", "there is no tool"},
		"own action": {nil, forEver(calls("planner.do", `{"goal":"x"}`)), node.Business, "there is no tool", ""},
		"repeats":    {nil, forEver(calls("sensor.read", "{}")), node.Business, "same call 5 times", "this same call"},
		"cycle":      {nil, forEver(calls("led.set", "{}"), calls("led.get", "{}"), calls("phone.send", "{}")), node.Business, "round the same calls 6 times", "circle"},
		"unchanged":  {nil, varied(`web.click {"target":{"name":"b%d"}}`), node.Business, "unchanged 6 times", "screen unchanged"},
		"429":        {nil, forEver(llmtest.Answer{Status: 429, RetryAfter: "0", Text: "slow down"}), node.Transient, "slow down", ""},
		"no tools":   {object{"tools": "native"}, forEver(llmtest.Answer{Status: 400, Text: "tiny does not support tools"}), node.Business, "support tools", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config = c.config
			r.serve = func(string, object) (any, error) { return object{"changed": false}, nil }
			r.fails(c.class, c.message, c.script)
			if c.warned != "" && !slices.ContainsFunc(r.server.Turns(), func(turn llmtest.Turn) bool { return strings.Contains(told(turn), c.warned) }) {
				t.Errorf("the model was never told %q", c.warned)
			}
		})
	}
}

func TestTimeRunsOutWhileTheModelIsSilent(t *testing.T) {
	r := newRig(t)
	r.config["max_time"] = "200ms"
	ended := make(chan struct{})
	defer close(ended)
	r.fails(node.Business, "out of time", func(llmtest.Turn) llmtest.Answer {
		<-ended
		return finish()
	})
}

func TestNewRefsDoNotHideACycle(t *testing.T) {
	r := newRig(t)
	r.serve = func(string, object) (any, error) {
		return object{"changed": true, "changes": fmt.Sprintf(`button "Go" [f%d]`, len(r.calls))}, nil
	}
	r.fails(node.Business, "round the same calls", func(turn llmtest.Turn) llmtest.Answer {
		return calls("web.snapshot", "{}", "web.click", fmt.Sprintf(`{"target":{"ref":"f%d"}}`, 2*turn.Index+1))
	})
}

func TestPollingWithPausesIsNoLoop(t *testing.T) {
	newRig(t).passes("x", inOrder(slices.Repeat([]llmtest.Answer{calls("sensor.read", "{}", "core.sleep", `{"for":"1s"}`)}, 10)...))
}

func TestAReplyThatWasCutOffIsNotActedOn(t *testing.T) {
	r := newRig(t)
	r.config["max_reply"] = 100
	cut := calls("led.set", "{}")
	cut.Stop = llm.Length
	r.passes("x", inOrder(cut))
	r.wantCalls()
	r.wantTold(1, "cut off")
	if got := r.server.Turns()[0].MaxTokens; got != 100 {
		t.Errorf("the server was given a limit of %d", got)
	}
}

func TestJSONReplies(t *testing.T) {
	read := llmtest.Answer{Text: `{"thought":"Look first.","tool":"sensor.read","args":{}}`}
	end := llmtest.Answer{Text: "```json\n" + `{"tool":"finish","args":` + finishArgs + "}\n```"}
	for name, c := range map[string]struct {
		tools  string
		before []llmtest.Answer
		schema bool
	}{
		"by config":             {"json", nil, true},
		"with no schema":        {"json", slices.Repeat([]llmtest.Answer{{Status: 400, Text: "unknown field response_format"}}, 2), false},
		"after a refusal":       {"auto", []llmtest.Answer{{Status: 400, Text: "tiny does not support tools"}}, true},
		"when tools are unused": {"auto", []llmtest.Answer{{Text: "Sure."}, {Text: "Done."}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config["tools"] = c.tools
			r.passes("x", inOrder(append(c.before, read, end)...))
			r.wantCalls("sensor.read {}")
			last := r.server.Turns()[len(c.before)+1]
			if len(last.Tools) > 0 || (last.Schema != nil) != c.schema || !strings.Contains(last.System, "\nled.set: ") || !strings.Contains(told(last), "33.5") {
				t.Errorf("got %+v", last)
			}
		})
	}
}

func TestACallInTextCountsOnlyUnderAuto(t *testing.T) {
	for tools, want := range map[string][]string{"auto": {"led.set {}"}, "native": nil} {
		t.Run(tools, func(t *testing.T) {
			r := newRig(t)
			r.config["tools"] = tools
			r.passes("x", inOrder(llmtest.Answer{Text: "<tool_call>\n" + `{"name":"led_set","arguments":{}}` + "\n</tool_call>"}))
			r.wantCalls(want...)
		})
	}
}

func TestSlipsInATarget(t *testing.T) {
	r := newRig(t)
	r.passes("x", inOrder(calls("web.snapshot", "{}", "web.click", `{"target":"[e1]"}`,
		"web.click", `{"target":{"ref":"e2","role":"button","name":"save","text":""}}`, "web.click", `{"target":{"ref":"e3","name":"Save"}}`)))
	r.wantCalls("web.snapshot {}", `web.click {"target":{"ref":"e1"}}`, `web.click {"target":{"ref":"e2"}}`,
		`web.click {"target":{"name":"Save","ref":"e3"}}`) // they disagree, so the screen must refuse it
}

func TestABadGoalCostsNoRequest(t *testing.T) {
	r := newRig(t)
	_, err := r.do(strings.Repeat("x", 7000), inOrder())
	wantError(t, err, node.Invalid, "an eighth of max_prompt")
	_, err = nodetest.Call[doResult](r.node, "do", object{"goal": " "})
	wantError(t, err, node.Invalid, "say what")
	if n := len(r.server.Turns()); n > 0 {
		t.Errorf("%d requests", n)
	}
}
