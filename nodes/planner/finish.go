package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/dataflow/node"
)

const (
	// maxFinishes is how often a model may try to finish.
	maxFinishes = 4
	maxAnswer   = 16 << 10
	maxReason   = 1 << 10
)

// A finisher hands a model's checks to the core, which alone can say that they hold.
type finisher struct {
	task            *task
	learn           bool
	tries           int
	answer          string
	verdict, reason string
}

const (
	finishKeys = `"answer":{"type":"string","description":"For the owner: what you found or did"},` +
		`"checks":{"type":"array","items":{"type":"object","properties":{"action":{"type":"string","description":"A tool that only reads"},` +
		`"params":{"type":"object"},"condition":{"type":"string"}},"required":["condition"]}}`

	learnSummary = ` Your steps will be replayed on other days with no model, so fill in decisions, inputs and unneeded, and write checks that hold then too.`
	learnKeys    = `,"decisions":{"type":"array","description":"One for each condition in the goal. if: a test of an earlier step that is true now, such as sensor_read.celsius > 30. ` +
		`steps: the ids of all steps done only because of it; [] if it ruled the work out",` +
		`"items":{"type":"object","properties":{"if":{"type":"string"},"steps":{"type":"array","items":{"type":"string"}}},"required":["if","steps"]}},` +
		`"inputs":{"type":"object","description":"Values from the goal that may differ next time, by name, such as {\"limit\":30}"},` +
		`"unneeded":{"type":"array","items":{"type":"string"},"description":"The ids of steps that were dead ends"}`
)

// finishSummary takes its examples from the flow, since a small model copies a placeholder as it stands.
func finishSummary(tools []*tool) string {
	text := "Ends the task. The checks are run, and must prove the goal. Read back each node that you changed."
	example := func(fits func(*tool) bool, format string) {
		if i := slices.IndexFunc(tools, fits); i >= 0 {
			text += fmt.Sprintf(format, tools[i].Name)
		}
	}
	example(func(t *tool) bool { return slices.Contains(t.fields, "state") },
		` For a switch: {"action":%q,"condition":"result.state == true"}.`)
	example(func(t *tool) bool { return t.Name == t.screen+".find" },
		` On a screen: {"action":%q,"params":{"target":{"contains":"the words to see"}},"condition":"result.count > 0"}.`)
	return text + ` With no action, a condition tests an earlier step's result: write the step's id in place of result.`
}

// readers lists what a check may call, for a model that named something else.
func readers(tools []*tool) string {
	var names []string
	for _, t := range tools {
		if !t.changes && !strings.HasPrefix(t.Name, "core.") {
			names = append(names, t.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " A check can call: " + clip(strings.Join(names, ", "), maxHeldNames) + "."
}

func (f *finisher) tool(tools []*tool) *tool {
	summary, keys, required := finishSummary(tools), finishKeys, `"answer","checks"`
	if f.learn {
		summary, keys, required = summary+learnSummary, keys+learnKeys, required+`,"decisions","inputs","unneeded"`
	}
	return ownTool("finish", summary, `{"type":"object","properties":{`+keys+`},"required":[`+required+`]}`, f.finish)
}

func (f *finisher) finish(ctx context.Context, args map[string]any) outcome {
	f.tries++
	f.answer = clip(textOf(args["answer"]), maxAnswer)
	claim := map[string]any{"checks": f.checks(args["checks"])}
	for _, key := range [...]string{"decisions", "inputs", "unneeded"} {
		if f.learn && args[key] != nil {
			claim[key] = unquote(args[key])
		}
	}
	finding, err := node.Call[map[string]any](ctx, "core.verify", claim)
	f.verdict, f.reason = textOf(finding["verdict"]), textOf(finding["reason"])
	why := f.verdict + ": " + f.reason
	switch {
	case err == nil && f.verdict == "pass":
		return outcome{done: true}
	case err != nil && node.ClassOf(err) != node.Invalid:
		return outcome{stop: fmt.Errorf("the checks could not be run: %w", err)}
	case err != nil:
		why = err.Error()
	}
	if f.tries == maxFinishes {
		return outcome{stop: node.Errorf(node.Business, "the model tried %d times to finish, and its checks did not pass: %s", f.tries, clip(why, maxReason))}
	}
	return outcome{
		failed: true, head: "finish was refused", body: why,
		advice: "Do what is missing or correct the checks, then call finish again. If the goal cannot be reached, call give_up." + readers(f.task.box.all) + f.task.steps.reminder(),
	}
}

// checks puts what models write for a list of checks into the core's form. What it
// does not recognise is left for the core to refuse.
func (f *finisher) checks(written any) []any {
	written = unquote(written)
	list, isList := written.([]any)
	if !isList && written != nil {
		list = []any{written}
	}
	checks := []any{}
	for _, entry := range list {
		switch check := entry.(type) {
		case string:
			entry = map[string]any{"condition": check}
		case map[string]any:
			dropEmpty(check)
			// A provider that allows no dots has shown the model another spelling.
			if t := f.task.box.lookup(textOf(check["action"])); t != nil && t.action == t.Name {
				check["action"] = t.action
				if params, ok := check["params"].(map[string]any); ok {
					f.task.tidy(t, params)
				}
			}
		}
		checks = append(checks, entry)
	}
	return checks
}
