package main

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/internal/terminal"
)

const (
	keyPoll = 100 * time.Millisecond
	// promptBacklog is more than the gate lets wait.
	promptBacklog = 128
)

// prompter puts approvals to the person at the terminal, if there is one.
type prompter struct {
	queue chan gate.Approval
}

func newPrompter() *prompter { return &prompter{queue: make(chan gate.Approval, promptBacklog)} }

func (p *prompter) add(a gate.Approval) {
	select {
	case p.queue <- a:
	default:
	}
}

// start prompts until the returned function is called. With onEscape, it also watches for Esc.
func (p *prompter) start(ctx context.Context, api client.API, onEscape func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if onEscape != nil {
			defer terminal.WatchEscape()()
		}
		for err := error(nil); err == nil && ctx.Err() == nil; {
			err = p.next(ctx, api, onEscape)
		}
	}()
	return func() { cancel(); <-done }
}

func (p *prompter) next(ctx context.Context, api client.API, onEscape func()) error {
	if onEscape != nil && len(p.queue) == 0 && terminal.Attended() {
		input, err := terminal.Read(keyPoll)
		if input.Escape {
			fmt.Fprintln(os.Stderr)
			onEscape()
		}
		return err
	}
	select {
	case a := <-p.queue:
		return prompt(ctx, api, a, onEscape)
	case <-ctx.Done():
		return nil
	}
}

func prompt(ctx context.Context, api client.API, a gate.Approval, onEscape func()) error {
	waiting := func() bool {
		list, _ := api.Approvals(ctx)
		return slices.ContainsFunc(list, func(other gate.Approval) bool { return other.ID == a.ID })
	}
	for terminal.Attended() && waiting() {
		terminal.Discard()
		fmt.Fprintf(os.Stderr, "%s\n%s ", a, invitation(a))
		var input terminal.Input
		for !input.Entered {
			var err error
			if input, err = terminal.Read(keyPoll); input.Escape && onEscape != nil {
				onEscape()
			}
			if !input.Entered && (err != nil || ctx.Err() != nil || !waiting()) {
				fmt.Fprintln(os.Stderr)
				return err
			}
		}
		if err := api.Decide(ctx, interpret(a, input.Line)); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	return nil
}

func invitation(a gate.Approval) string {
	switch {
	case a.Question != "":
		return "Your answer (Enter alone declines):"
	case a.Risk == "critical":
		return `This is critical. Type "yes" to allow it:`
	case a.Repeat:
		return "Allow it a second time? [y]es, [N]o:"
	case a.Risk == "act" && a.Connection:
		return "Allow it? [Y]es, [a]ll " + a.Action + " while this client is connected, [n]o:"
	case a.Risk == "act":
		return "Allow it? [Y]es, [a]ll in this run, [n]o:"
	}
	return "Allow it? [Y]es, [n]o:"
}

// interpret takes anything but a clear yes for a no.
func interpret(a gate.Approval, line string) gate.Decision {
	d := gate.Decision{ID: a.ID, By: decider("in the terminal")}
	switch word := strings.ToLower(line); {
	case a.Question != "":
		d.Approve, d.Answer = line != "", line
	case a.Risk == "critical":
		d.Approve = word == "yes"
	case a.Repeat:
		d.Approve = word == "y" || word == "yes"
	default:
		d.RestOfRun = a.Risk == "act" && (word == "a" || word == "all")
		d.Approve = d.RestOfRun || word == "" || word == "y" || word == "yes"
	}
	return d
}

// decider names the owner for the journal.
func decider(where string) string {
	if account, err := user.Current(); err == nil {
		return fmt.Sprintf("owner (%s, %s)", account.Username, where)
	}
	return fmt.Sprintf("owner (%s)", where)
}
