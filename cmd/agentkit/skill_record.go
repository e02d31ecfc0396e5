package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/internal/home"
	"agentkit/internal/terminal"
)

const browserKind = "browser"

func skillRecordVerb() *cobra.Command {
	var own ownFlow
	var node string
	verb := picksFlow(&cobra.Command{
		Use:   "record ID [URL]",
		Short: "Do a task in a visible browser, and save it as a skill",
		Long: `Do a task in a visible browser, and save it as a skill.

End with Enter or Ctrl-C here, or close the window. Typed passwords become secrets.
With no flow given or running, a browser is started for the purpose.`,
		Example: "  agentkit skill record pay-rent https://bank.example",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := skill.CheckID(args[0]); err != nil {
				return badInput(err)
			}
			if err := ownBrowser(cmd, &own); err != nil {
				return err
			}
			r := recorder{}
			if len(args) > 1 {
				r.start = args[1]
			}
			var proposal library.Proposal
			err := own.use(cmd, func(ctx context.Context, c *client.Client) (err error) {
				if r.node, err = pickBrowser(ctx, c, node); err != nil {
					return err
				}
				r.client = c
				// What was recorded is worth saving even if the recording then broke off.
				if err = r.record(ctx); !slices.ContainsFunc(r.steps, recordedStep.isCall) {
					if err == nil {
						err = errors.New("nothing was recorded, so no skill was saved")
					}
					return err
				}
				if err != nil {
					r.show(recordedStep{Warning: "the recording broke off, so its last steps may be missing: " + err.Error()})
				}
				proposal, err = c.Save(context.WithoutCancel(ctx), r.lesson(args[0]))
				return err
			})
			if proposal.ID == "" {
				return err
			}
			proposal.Warnings = append(r.warnings(), proposal.Warnings...)
			if wantsJSON(cmd) {
				err = errors.Join(err, printJSON(map[string]any{"skill": proposal, "secrets": r.secrets()}))
			}
			err = errors.Join(err, offerProposal(cmd, proposal))
			explainSecrets(r.secrets())
			return err
		},
	})
	verb.Flags().StringVar(&node, "node", "", "the browser `NODE`, where the flow has several")
	own.addFlags(verb)
	return verb
}

// ownBrowser makes the verb start a visible browser, unless a dataflow file or a running flow says what to use.
func ownBrowser(cmd *cobra.Command, own *ownFlow) error {
	if own.file != "" || flowName(cmd) != "" {
		return nil
	}
	if len(own.kinds) == 0 {
		state, err := home.Target("")
		if err != nil {
			return err
		}
		if running, err := state.Running(); err != nil || len(running) > 0 {
			return err
		}
		own.kinds = []string{browserKind}
	}
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return badInput(errors.New("there is no display to show a browser on: run this on a desktop or under `ssh -X`, " +
			"or record on another machine and copy the skill here"))
	}
	own.configs = map[string]any{browserKind: map[string]any{"visible": true}}
	return nil
}

func pickBrowser(ctx context.Context, c *client.Client, want string) (string, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return "", err
	}
	actions, err := c.Actions(ctx)
	if err != nil {
		return "", err
	}
	var browsers []string
	for _, node := range status.Nodes {
		if node.Kind == browserKind {
			browsers = append(browsers, node.ID)
		}
	}
	switch {
	case len(browsers) == 0:
		return "", badInput(fmt.Errorf("flow %q has no browser; add one with `config: {visible: true}`, or give --with browser", status.Name))
	case want == "" && len(browsers) == 1:
		want = browsers[0]
	case !slices.Contains(browsers, want):
		return "", badInput(fmt.Errorf("give --node one of the browsers of flow %q: %s", status.Name, strings.Join(browsers, ", ")))
	}
	for _, action := range actions {
		if action.Name == want+".record" {
			return want, nil
		}
	}
	return "", badInput(fmt.Errorf("node %q is read_only, so it could not replay a recording; give --with browser", want))
}

// untilPersonEnds returns a context that ends at Enter in the terminal, or at a signal.
func untilPersonEnds(ctx context.Context) (context.Context, func()) {
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if terminal.Attended() {
			terminal.Discard()
		}
		for ctx.Err() == nil && terminal.Attended() {
			if input, err := terminal.Read(keyPoll); input.Entered || err != nil {
				release()
			}
		}
	}()
	return ctx, func() { release(); <-done }
}

func explainSecrets(names []string) {
	if len(names) == 0 {
		return
	}
	file := "the file `secrets` in the state folder"
	if state, err := home.Find(); err == nil {
		file = state.Secrets()
	}
	fmt.Fprintf(os.Stderr, "No password was recorded. Before the skill runs, put these lines in %s (mode 0600):\n", file)
	for _, name := range names {
		fmt.Fprintf(os.Stderr, "  %s=the password\n", name)
	}
	fmt.Fprintf(os.Stderr, "or set variables such as AGENTKIT_SECRET_%s where the flow starts.\n", names[0])
}
