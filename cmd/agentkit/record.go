package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/record"
	"agentkit/internal/home"
)

// recording holds the flags of `record`.
type recording struct {
	chosen     record.Selection
	path, file string
	sim, force bool
	stopAfter  duration
}

func recordVerb() *cobra.Command {
	var r recording
	verb := picksFlow(&cobra.Command{
		Use:   "record [NODE[/OUTPUT]...]",
		Short: "Keep a flow's messages in a file",
		Long: `Keep the messages of the running flow in a file, until Ctrl-C or the end of the flow.

Without arguments it records every output. It never slows the flow, and marks what it misses.
With -f it starts the flow itself, and so has every message from the first, as replay --check needs.
To learn a skill from what you do in a browser, see skill record.`,
		Example:           "  agentkit record -o morning.akrec\n  agentkit record camera -f dataflow.yml --stop-after 10s",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: completeFromFlow(listOutputs),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.chosen = args
			return r.run(cmd)
		},
	})
	verb.Flags().StringVarP(&r.path, "output", "o", "", "the `FILE` to write (default: the flow's name and the time)")
	verb.Flags().BoolVar(&r.force, "force", false, "replace that file if it exists")
	verb.Flags().StringVarP(&r.file, "file", "f", "", "run the flow in `FILE` for as long as the recording lasts")
	verb.Flags().BoolVar(&r.sim, "sim", false, "with -f: use the simulated board")
	verb.Flags().Var(&r.stopAfter, "stop-after", "stop after this long, such as 30s")
	for _, sub := range []*cobra.Command{recordInfoVerb(), recordExportVerb()} {
		explainArgs(sub)
		verb.AddCommand(sub)
	}
	return verb
}

func (r *recording) run(cmd *cobra.Command) error {
	for _, name := range r.chosen {
		if strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml") {
			return badInput(fmt.Errorf("%q is no output; to start that flow, put -f before it", name))
		} else if strings.Contains(name, ".") {
			return badInput(fmt.Errorf("%q is no output; to write that file, put -o before it", name))
		}
	}
	if _, err := os.Lstat(r.path); err == nil && !r.force {
		return errExists(r.path)
	}
	listen := r.ofRunningFlow
	switch {
	case r.file != "" && flowName(cmd) != "":
		return badInput(errors.New("give only one of -f and --flow"))
	case r.file != "":
		listen = r.ofOwnFlow
	case r.sim:
		return badInput(errors.New("--sim needs -f: a running flow keeps the board that it was started on"))
	}
	summary, err := listen(cmd)
	if summary == nil {
		return err
	}
	if err := cmp.Or(reportSummary(cmd, r.path, summary), err); err != nil || summary.Unbroken() {
		return err
	}
	return reported{catalog.Errorf(catalog.Unknown, "the recording has gaps")}
}

func (r *recording) ofRunningFlow(cmd *cobra.Command) (summary *record.Summary, err error) {
	flow, err := pickFlow(cmd)
	if err != nil {
		return nil, err
	}
	ctx, _, release := untilSignal(cmd.Context())
	release = sync.OnceFunc(release)
	defer release()
	context.AfterFunc(ctx, release) // a second Ctrl-C does not wait for the disk
	err = withClient(ctx, flow, connectWait, func(c *client.Client) error {
		session, err := r.listen(ctx, c, flow, false)
		if err != nil {
			return err
		}
		ctx, cancel := r.limit(ctx)
		defer cancel()
		summary, err = session.Run(ctx)
		return r.explain(err)
	})
	return summary, err
}

func (r *recording) ofOwnFlow(cmd *cobra.Command) (summary *record.Summary, err error) {
	flow, err := loadFlowFor(r.sim, r.file)
	if err != nil {
		return nil, err
	}
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "%s: starting %s%s\n", flow.Name, plural(len(flow.Nodes), "node"), onBoard(r.sim, state))
	var (
		c       *client.Client
		session *record.Session
		failure error
	)
	prompts := newPrompter()
	config := core.Config{
		Flow: flow, Reread: readerFor(r.sim), Home: state, Sim: r.sim, Triggers: true, Show: consoleBeside(cmd, flow), Prompt: prompts.add,
		BeforeLaunch: func(ctx context.Context, _ *core.Core) (err error) {
			if c, err = client.Open(ctx, state.Flow(flow.Name), connectWait); err != nil {
				return err
			}
			if session, err = r.listen(ctx, c, state.Flow(flow.Name), true); err != nil {
				c.Close()
			}
			return err
		},
	}
	err = runFlow(cmd.Context(), config, func(ctx context.Context, running *core.Core) {
		defer c.Close()
		defer prompts.start(ctx, running.API(), nil)()
		// The recording outlasts the stop, for what the nodes send as they end.
		limited, cancel := r.limit(ctx)
		defer cancel()
		defer context.AfterFunc(limited, running.Stop)()
		summary, failure = session.Run(context.WithoutCancel(ctx))
	})
	return summary, errors.Join(r.explain(failure), err)
}

func (r *recording) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.stopAfter == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(r.stopAfter))
}

func (r *recording) listen(ctx context.Context, c *client.Client, flow home.Flow, unstarted bool) (*record.Session, error) {
	outputs, err := c.Outputs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.chosen.Check("the flow", outputs); err != nil {
		return nil, badInput(err)
	}
	r.path = cmp.Or(r.path, plainName(flow.Name)+time.Now().Format("-20060102-150405")+record.Extension)
	disk, err := create(r.path, r.force)
	if err != nil {
		return nil, err
	}
	session, err := record.Listen(ctx, c, r.chosen, unstarted, disk)
	if err != nil {
		return nil, fmt.Errorf("the recording did not begin: %w", err)
	}
	session.Redial = func(ctx context.Context) (record.Flow, error) { return client.Open(ctx, flow, connectWait) }
	fmt.Fprintf(os.Stderr, "%s: recording %s to %s; Ctrl-C stops it\n", flow.Name, plural(session.Count(), "output"), r.path)
	for _, source := range slices.DeleteFunc(outputs, func(source string) bool { return len(r.chosen) == 0 || !r.chosen.Has(source) }) {
		warnIfUnreachable(ctx, c, source)
	}
	return session, nil
}

// plainName keeps a flow's name, which may be any text, from leading to another folder or reading as a flag.
func plainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return cmp.Or(strings.Join(words, "-"), "flow")
}

func (r *recording) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the recording is cut short, and %s holds what came before: %w", r.path, err)
}

func errExists(path string) error {
	return badInput(fmt.Errorf("%s exists; give another name with -o, or replace it with --force", path))
}

// create makes a file that only its owner can read, since messages are not masked.
func create(path string, force bool) (*os.File, error) {
	how := os.O_EXCL
	if force {
		how = os.O_TRUNC
		// A file that is there would keep its mode. A pipe or a device is left as it is.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
			if err := os.Chmod(path, info.Mode().Perm()&^0o077); err != nil {
				return nil, badInput(fmt.Errorf("others could read the file: %w; give another name with -o", err))
			}
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|how, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, errExists(path)
	} else if err != nil {
		return nil, badInput(err)
	}
	return file, nil
}

// consoleBeside is console for a verb that has a result of its own, which under --json is all that it prints.
func consoleBeside(cmd *cobra.Command, flow *graph.Flow) func(logs.Line) {
	show := console(flow, false)
	return func(line logs.Line) {
		if line.Level == logs.Stdout && wantsJSON(cmd) {
			fmt.Fprintln(os.Stderr, line.Format(time.TimeOnly, 0))
		} else {
			show(line)
		}
	}
}
