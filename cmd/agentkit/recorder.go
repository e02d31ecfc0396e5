package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/learn"
)

// recorder gathers what a browser's action "record" gives, and makes a lesson of it.
type recorder struct {
	client *client.Client
	// start is the address to begin at, or "".
	node, start string

	steps   []recordedStep
	outcome map[string]any
}

type recordedStep struct {
	Action, Element, Secret, Warning string
	Params                           map[string]any
}

func (s recordedStep) isCall() bool { return s.Action != "" }

type recordReply struct {
	Recording string
	Steps     []recordedStep
	Ended     bool
	Outcome   map[string]any
}

// record shows each step as it comes, until the person ends the recording.
func (r *recorder) record(ctx context.Context) error {
	var reply recordReply
	if err := r.call(ctx, "record", nil, &reply); err != nil {
		if catalog.Classify(err).Class == catalog.Invalid {
			return badInput(fmt.Errorf("node %q: %w, or give --with browser to record in a browser of its own", r.node, err))
		}
		return err
	}
	params := map[string]any{"recording": reply.Recording}
	if r.start != "" {
		if err := r.call(ctx, "navigate", map[string]any{"url": r.start}, new(any)); err != nil {
			params["stop"] = true
			_ = r.call(context.WithoutCancel(ctx), "record", params, new(any)) // it would lapse anyway
			return err
		}
	}
	watching, release := untilPersonEnds(ctx)
	defer release()
	fmt.Fprintln(os.Stderr, "Recording. Do the task in the browser, then press Enter or Ctrl-C here, or close its window.")
	for {
		for _, step := range reply.Steps {
			r.show(step)
		}
		if reply.Ended {
			r.outcome = reply.Outcome
			return nil
		}
		params["skip"], reply = len(r.steps), recordReply{}
		err := r.call(watching, "record", params, &reply)
		if err != nil && watching.Err() != nil {
			params["stop"] = true
			err = r.call(context.WithoutCancel(ctx), "record", params, &reply)
		}
		if err != nil {
			return err
		}
	}
}

func (r *recorder) call(ctx context.Context, action string, params map[string]any, result any) (err error) {
	call := client.Call{Action: r.node + "." + action}
	if params != nil {
		if call.Params, err = json.Marshal(params); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	outcome, err := r.client.Call(ctx, call, func(event gate.Event) {
		if a := event.Waiting; a != nil {
			fmt.Fprintf(os.Stderr, "%s\nwaiting for `agentkit approve %s`\n", a, a.ID)
		}
	})
	switch {
	case err != nil:
		return err
	case !outcome.OK:
		return outcome.Error
	}
	return json.Unmarshal(outcome.Result, result)
}

func (r *recorder) show(step recordedStep) {
	r.steps = append(r.steps, step)
	if !step.isCall() {
		fmt.Fprintf(os.Stderr, "%-10s %s\n", "warning", inertLine(step.Warning))
		return
	}
	line := step.Element
	for _, key := range [...]string{"url", "tab", "key", "accept", "text", "option", "button", "count"} {
		if value, ok := step.Params[key]; ok {
			if text, isText := value.(string); isText {
				value = fmt.Sprintf("%.200q", text)
			}
			line += fmt.Sprintf(" %s=%v", key, value)
		}
	}
	fmt.Fprintln(os.Stderr, strings.TrimSpace(fmt.Sprintf("%-10s %s", step.Action, inertLine(strings.TrimSpace(line)))))
}

func (r *recorder) lesson(id string) learn.Lesson {
	lesson := learn.Lesson{ID: id}
	var site string
	for _, step := range r.steps {
		if !step.isCall() {
			continue
		}
		taught := learn.Step{Action: r.node + "." + step.Action, Params: step.Params, Changes: true}
		if step.Secret != "" {
			taught.Secrets = []string{step.Secret}
		}
		address, _ := step.Params["url"].(string)
		if u, err := url.Parse(address); err == nil && site == "" && u.Host != "" {
			site = " on " + u.Host
		}
		lesson.Steps = append(lesson.Steps, taught)
	}
	lesson.Goal = "Repeats what was recorded" + site
	if r.outcome != nil { // The criterion looks only once.
		lesson.Steps = append(lesson.Steps, learn.Step{Action: r.node + ".wait", Params: map[string]any{"target": r.outcome}})
		lesson.Checks = []learn.Check{{Keys: map[string]any{
			"type": "element_exists", "condition": map[string]any{"node": r.node, "target": r.outcome},
		}}}
	}
	return lesson
}

func (r *recorder) warnings() (all []string) {
	for _, step := range r.steps {
		if !step.isCall() && !slices.Contains(all, step.Warning) {
			all = append(all, step.Warning)
		}
	}
	return all
}

func (r *recorder) secrets() []string {
	names := []string{}
	for _, step := range r.steps {
		if step.Secret != "" && !slices.Contains(names, step.Secret) {
			names = append(names, step.Secret)
		}
	}
	return names
}
