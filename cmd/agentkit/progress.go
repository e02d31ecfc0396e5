package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/internal/terminal"
)

// attend sees a run through from a terminal: it shows approvals and, if asked, steps,
// and cancels the run's context on Esc or a signal.
func attend(ctx context.Context, c *client.Client, showSteps bool, run func(context.Context, func(gate.Event)) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	context.AfterFunc(ctx, release) // a second Ctrl-C does not wait for the run to end

	var onEscape func()
	if showSteps {
		onEscape = func() { cancel(errors.New("cancelled")) }
	}
	prompts := newPrompter()
	defer prompts.start(ctx, c, onEscape)()
	return run(ctx, func(event gate.Event) {
		switch a := event.Waiting; {
		case a != nil && terminal.Attended():
			prompts.add(*a)
		case a != nil:
			fmt.Fprintf(os.Stderr, "%s\nwaiting %s for `agentkit approve %s` or `agentkit deny %[3]s`\n", a, gate.ApprovalLifetime, a.ID)
		case event.Thought != nil && showSteps:
			fmt.Fprintln(os.Stderr, thoughtLine(event.Thought))
		case event.Step != nil && showSteps && event.Step.Action != "core.catalog":
			fmt.Fprintln(os.Stderr, stepLine(event.Step))
		}
	})
}

func thoughtLine(thought *gate.Thought) string {
	text := inertLine(strings.Join(strings.Fields(thought.Text), " "))
	if thought.Tokens > 0 {
		text += fmt.Sprintf(" (%d tokens)", thought.Tokens)
	}
	return fmt.Sprintf("%-8s %s", "thought", strings.TrimSpace(text))
}

func stepLine(step *journal.Step) string {
	line := strings.TrimSpace(step.ID + "  " + step.Action)
	// A skill's parameters are in its file, but a model's are news.
	if step.Outcome == journal.Running && strings.Contains(step.ID, "/") && len(step.Input) > len("{}") {
		line += " " + string(step.Input)
	}
	if step.Attempts > 1 {
		line += fmt.Sprintf(", attempt %d", step.Attempts)
	}
	switch {
	case step.Error != nil:
		line += fmt.Sprintf(": %s: %s", step.Error.Class, step.Error.Message)
	case step.Outcome == journal.OK && step.Duration >= time.Millisecond:
		line += fmt.Sprintf(" (%s)", step.Duration.Round(time.Millisecond))
	}
	return fmt.Sprintf("%-8s %s", step.Outcome, inertLine(line))
}
