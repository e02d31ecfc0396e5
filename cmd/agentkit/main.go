// Command agentkit runs and controls dataflows of device nodes. Built-in nodes and
// the guardian are this same program, started again under hidden verbs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/internal/service"
	"agentkit/internal/version"
)

// The exit codes, beyond 0 for done.
const (
	exitFailed       = 1
	exitBadInput     = 2
	exitInconclusive = 3
)

func main() {
	if len(os.Args) > 2 {
		// These come before cobra, since every node process pays for what runs here.
		switch os.Args[1] {
		case supervisor.NodeVerb:
			runNode(os.Args[2])
		case supervisor.GuardianVerb:
			runGuardian(os.Args[2:])
		}
	}
	os.Exit(run())
}

func run() int {
	root := &cobra.Command{
		Use:           "agentkit",
		Short:         "Runs a dataflow of sensors, actuators and programs, each a process of its own",
		Version:       version.Release,
		SilenceErrors: true, SilenceUsage: true,
	}
	for _, group := range []struct {
		title string
		verbs []*cobra.Command
	}{
		{"Write and run a flow:", []*cobra.Command{runVerb(), reloadVerb(), stopVerb(), serviceVerb(), newVerb(), validateVerb(), graphVerb(), kindsVerb(), toolsVerb(), schemaVerb(), treeVerb(), doctorVerb(), devicesVerb()}},
		{"Watch and work a running flow:", []*cobra.Command{statusVerb(), topVerb(), logsVerb(), echoVerb(), pubVerb(), actionsVerb(), callVerb()}},
		{"Record and replay messages:", []*cobra.Command{recordVerb(), replayVerb()}},
		{"Other machines:", []*cobra.Command{inviteVerb(), daemonVerb(), revokeVerb(), inspectVerb(), deployVerb()}},
		{"Skills and the journal:", []*cobra.Command{doVerb(), skillVerb(), runsVerb()}},
		{"Other agents and programs:", []*cobra.Command{mcpVerb(), tokenVerb()}},
		{"Safety:", []*cobra.Command{haltVerb(), resumeVerb(), safeVerb(), approvalsVerb(), approveVerb(), denyVerb()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, verb := range group.verbs {
			verb.GroupID = group.title
			explainArgs(verb)
			root.AddCommand(verb)
		}
	}
	cobra.EnableCommandSorting = false
	root.PersistentFlags().Bool("json", false, "print JSON")
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }

	root.SetArgs(joinAddresses(os.Args[1:]))
	verb, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if !understood {
		err = badInput(fmt.Errorf("%w\nusage: %s", err, verb.UseLine()))
	}
	if problems, ok := errors.AsType[graph.Problems](err); ok {
		fmt.Fprintln(os.Stderr, problems)
	} else if _, told := errors.AsType[reported](err); !told {
		fmt.Fprintln(os.Stderr, "agentkit:", err)
	}
	return exitCode(err)
}

// reported wraps an error that the verb has already shown.
type reported struct{ error }

func (r reported) Unwrap() error { return r.error }

func badInput(err error) error { return catalog.Errorf(catalog.Invalid, "%v", err) }

func exitCode(err error) int {
	_, badFile := errors.AsType[graph.Problems](err)
	_, stopped := errors.AsType[stoppedBadly](err)
	switch class := catalog.Classify(err).Class; {
	case stopped:
		return service.ExitStopped
	case badFile || class == catalog.Invalid || errors.Is(err, home.ErrSeveral):
		return exitBadInput
	case class == catalog.Unknown:
		return exitInconclusive
	}
	return exitFailed
}
