package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
)

const (
	callTool = "call"
	haltTool = "halt"
	// namesBudget is the part of the list for the names of skills, and again for those of outputs.
	namesBudget = 400
)

// A runner carries out a call of a tool.
type runner = func(context.Context, *use) (*sdk.CallToolResult, error)

// A general tool is the same whatever the flow's nodes are.
type general struct {
	name   string
	run    runner
	params func() *schema.Schema
	about  func(client.Offer) about
}

// about is what the list says of a general tool.
type about struct {
	text, risk string
	repeatable bool
	// useless leaves the tool out of the list.
	useless bool
}

func (g general) describe(a about) *sdk.Tool {
	input := new(pruner).params(g.name, json.RawMessage(schema.Marshal(g.params())))
	return &sdk.Tool{Name: g.name, Description: a.text, InputSchema: input, Annotations: hints(a.risk, a.repeatable || a.risk == read)}
}

// generalNamed returns nil if there is no such tool. One that is not listed is the core's to refuse.
func generalNamed(name string) runner {
	for _, g := range generalTools() {
		if g.name == name {
			return g.run
		}
	}
	return nil
}

var generalTools = sync.OnceValue(defineGeneralTools)

func defineGeneralTools() []general {
	always := func(risk, text string) func(client.Offer) about {
		return func(client.Offer) about { return about{text: text, risk: risk} }
	}
	return []general{
		define("actions", listActions, always(read, "Lists every action, skill and output, or gives the parameters of those named.")),
		define(callTool, callAction, func(o client.Offer) about { return about{text: "Calls any action.", risk: gravest(o)} }),
		define("inspect", inspect, always(read, "Gives the state of the flow and its nodes, the builds that run, and your scope.")),
		define("latest", latest, func(o client.Offer) about {
			return about{text: "Gives the latest value of an output" + naming(o.Outputs, ", "), risk: read, useless: len(o.Outputs) == 0}
		}),
		define("run_skill", runSkill, func(o client.Offer) about {
			return about{text: "Runs a saved procedure, and gives its verdict and evidence" + nameSkills(o.Skills), risk: gravest(o), useless: len(o.Skills) == 0}
		}),
		define("ask_planner", askPlanner, func(o client.Offer) about {
			return about{text: "Hands a goal to the flow's own model, and gives its answer and the evidence.", risk: gravest(o), useless: len(o.Planners) == 0}
		}),
		define("get_task", getTask, always(read, "Waits for a task to end or need an answer, and gives its state and evidence.")),
		define("reply_task", replyTask, func(o client.Offer) about {
			return about{text: "Answers the planner's question. It cannot approve.", risk: act, useless: len(o.Planners) == 0}
		}),
		define("cancel_task", cancelTask, func(client.Offer) about {
			return about{text: "Stops a task. What it did is not undone.", risk: act, repeatable: true}
		}),
		define(haltTool, halt, func(o client.Offer) about {
			return about{text: "Emergency stop: makes this flow's actuators safe and ends its runs. Only the owner can resume.", risk: act, repeatable: true, useless: !o.MayHalt}
		}),
	}
}

// define makes a tool whose arguments are checked against the fields of P.
func define[P any](name string, run func(context.Context, *use, P) (*sdk.CallToolResult, error), about func(client.Offer) about) general {
	params := sync.OnceValue(func() *schema.Schema { return schema.For(reflect.TypeFor[P]()) })
	return general{params: params, about: about, name: name, run: func(ctx context.Context, u *use) (*sdk.CallToolResult, error) {
		var p P
		if err := decode(u.request.Params.Arguments, params(), &p); err != nil {
			return nil, err
		}
		return run(ctx, u, p)
	}}
}

func decode(arguments json.RawMessage, params *schema.Schema, into any) error {
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	if decoder.UseNumber(); len(arguments) > 0 && decoder.Decode(&given) != nil {
		return errNoObject()
	}
	checked, problems := schema.Check(params, given)
	if problems != nil {
		return catalog.Errorf(catalog.Invalid, "%v", problems[0])
	}
	text, err := json.Marshal(checked)
	return errors.Join(err, json.Unmarshal(text, into))
}

// gravest returns the most that an action of the offer risks. An empty offer is of a flow that is not known yet.
func gravest(o client.Offer) string {
	for _, risk := range []string{critical, act} {
		if o.Revision == "" && o.MayHalt || slices.ContainsFunc(o.Actions, func(a catalog.Action) bool { return a.Risk == risk }) {
			return risk
		}
	}
	return read
}

func naming(names []string, separator string) string {
	if len(names) == 0 {
		return "."
	}
	return ": " + joinWithin(names, separator, namesBudget)
}

// nameSkills gives the descriptions too, if all of them fit.
func nameSkills(skills []client.OfferedSkill) string {
	var ids, described []string
	for _, s := range skills {
		ids, described = append(ids, s.ID), append(described, fmt.Sprintf("%s (%s)", s.ID, cmp.Or(s.Description, s.Name, s.ID)))
	}
	if sizeOf(described) < namesBudget {
		return naming(described, "; ")
	}
	return naming(ids, ", ")
}

// duration is written as in a dataflow file.
type duration time.Duration

func (duration) IsDuration() {}

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := schema.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

// object is passed on for the core to check.
type object map[string]json.RawMessage

func (o object) text() json.RawMessage {
	text, _ := json.Marshal(o) // it was read from JSON
	return text
}

func callAction(ctx context.Context, u *use, p struct {
	Action  string   `json:"action" required:"true" doc:"NODE.ACTION"`
	Params  object   `json:"params"`
	Timeout duration `json:"timeout"`
},
) (*sdk.CallToolResult, error) {
	return u.start(ctx, task.Request{Work: task.Work{Action: p.Action}, Params: p.Params.text(), Timeout: time.Duration(p.Timeout)})
}

func latest(ctx context.Context, u *use, p struct {
	Source string `json:"source" required:"true"`
},
) (*sdk.CallToolResult, error) {
	params, _ := json.Marshal(p) // a string always can be
	return u.start(ctx, task.Request{Work: task.Work{Action: graph.Core + ".latest"}, Params: params})
}

func runSkill(ctx context.Context, u *use, p struct {
	Skill  string `json:"skill" required:"true"`
	Inputs object `json:"inputs"`
},
) (*sdk.CallToolResult, error) {
	return u.start(ctx, task.Request{Work: task.Work{Skill: p.Skill}, Params: p.Inputs.text()})
}

func askPlanner(ctx context.Context, u *use, p struct {
	Goal    string `json:"goal" required:"true"`
	Context string `json:"context" doc:"Any name; goals that share one follow on from each other"`
	Planner string `json:"planner" doc:"Its node, if there are several"`
},
) (*sdk.CallToolResult, error) {
	return u.start(ctx, task.Request{Work: task.Work{Goal: p.Goal, Planner: p.Planner}, Context: p.Context})
}

func getTask(ctx context.Context, u *use, p struct {
	Task string   `json:"task" required:"true"`
	Wait duration `json:"wait" default:"25s"`
},
) (*sdk.CallToolResult, error) {
	t, err := u.guest.Task(ctx, p.Task)
	if err != nil {
		return nil, err
	}
	return u.finish(ctx, t, min(time.Duration(p.Wait), longestWait))
}

func replyTask(ctx context.Context, u *use, p struct {
	Task string `json:"task" required:"true"`
	Text string `json:"text" required:"true"`
},
) (*sdk.CallToolResult, error) {
	t, err := u.guest.Reply(ctx, task.Reply{Task: p.Task, Text: p.Text})
	if err != nil {
		return nil, err
	}
	return u.own(ctx, t, usualWait)
}

func cancelTask(ctx context.Context, u *use, p struct {
	Task string `json:"task" required:"true"`
},
) (*sdk.CallToolResult, error) {
	soon, cancel := context.WithTimeout(ctx, usualWait)
	defer cancel()
	t, err := u.guest.Cancel(soon, p.Task)
	if err != nil {
		return nil, err
	}
	result := u.report(ctx, t)
	result.IsError = result.IsError && t.State != task.Canceled
	return result, nil
}

func inspect(ctx context.Context, u *use, _ struct{}) (*sdk.CallToolResult, error) {
	found, err := u.guest.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(found)
	return success(json.RawMessage(text), plainText(text)), err
}

func halt(ctx context.Context, u *use, _ struct{}) (*sdk.CallToolResult, error) {
	if err := u.guest.Halt(ctx); err != nil {
		return nil, err
	}
	return success(map[string]bool{"ok": true, "halted": true}, "Halted. Only the owner can lift this, with `agentkit resume`."), nil
}
