package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/dataflow/broker"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	"agentkit/internal/schema"
)

func runVerb() *cobra.Command {
	var sim bool
	var listen string
	var stopAfter duration
	var monitor metricsFlag
	var serving serveFlags
	var server *broker.External
	verb := takesFile(&cobra.Command{
		Use:   "run",
		Short: "Run a flow until it ends or is stopped",
		Long: `Run a flow (default dataflow.yml) until it ends or is stopped.

What nodes print goes to standard output, and all else to standard error.
Ctrl-C stops the flow in order; a second Ctrl-C kills what is left.
With --listen, SIGTERM and SIGHUP end only the hub, and other machines keep their loops.`,
	}, func(cmd *cobra.Command, file string) error {
		flow, err := loadFlowFor(sim, file)
		if err != nil {
			return err
		}
		state, err := home.Find()
		if err != nil {
			return err
		}
		if err := monitor.listen(); err != nil {
			return err
		}
		defer monitor.close()
		front, err := serving.listen(state)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s: starting %s%s; Ctrl-C stops it\n", flow.Name, plural(len(flow.Nodes), "node"), onBoard(sim, state))
		prompts := newPrompter()
		config := core.Config{
			Flow: flow, Reread: readerFor(sim), Home: state, Sim: sim, NATS: server, Listen: listen, Triggers: true,
			Show: console(flow, wantsJSON(cmd)), Prompt: prompts.add,
		}
		var notices []string
		if front != nil {
			defer front.Close()
			config.Front, notices = front, front.Notices()
		}
		dismissed := false
		err = runFlow(cmd.Context(), config, func(ctx context.Context, running *core.Core) {
			monitor.show(running.Metrics())
			if hub := running.Hub(); hub != nil {
				fmt.Fprintf(os.Stderr, "%s: the hub listens on %s; `agentkit invite MACHINE` makes a token to join it\n", flow.Name, hub.Link().Addr())
			}
			for _, notice := range notices {
				fmt.Fprintf(os.Stderr, "%s: %s\n", flow.Name, notice)
			}
			defer prompts.start(ctx, running.API(), nil)()
			defer attendSystemd(running.API(), running.Alive)()
			var timeUp <-chan time.Time
			if stopAfter > 0 {
				timeUp = time.After(time.Duration(stopAfter))
			}
			select {
			case <-timeUp:
			case <-running.Ended():
			case <-ctx.Done():
			}
			dismissed = running.Dismissed()
		})
		if err == nil {
			fmt.Fprintf(os.Stderr, "%s: ended\n", flow.Name)
		}
		return stayStopped(err, dismissed)
	})
	verb.Flags().BoolVar(&sim, "sim", false, "use the simulated board in place of all hardware")
	verb.Flags().StringVar(&listen, "listen", "", "be the hub of other machines, at `HOST:PORT` or :PORT")
	verb.Flags().Var(&stopAfter, "stop-after", "stop after this long, such as 30s")
	monitor.addTo(verb)
	serving.addTo(verb)
	external := natsFlags(verb)
	// `service install` calls this too, for the flags that it passes on.
	verb.PreRunE = func(*cobra.Command, []string) (err error) {
		if server, err = external(); err != nil {
			return badInput(err)
		}
		if err := serving.check(verb); err != nil {
			return badInput(err)
		}
		if verb.Flags().Changed("listen") && !hasPort(listen) {
			return badInput(fmt.Errorf("--listen %q: give HOST:PORT, or :PORT for every address of this machine, such as :7447", listen))
		}
		return nil
	}
	return verb
}

func hasPort(address string) bool {
	_, port, _ := net.SplitHostPort(address)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

func onBoard(sim bool, state home.Home) string {
	if !sim {
		return ""
	}
	return " on the SIMULATED board in " + state.Sim()
}

// runFlow runs a flow for as long as during does, and returns when nothing of it is left.
// The context of during ends on a signal. A flow that ends by itself
// still answers during's questions, so that their outcome is never left unknown.
func runFlow(ctx context.Context, config core.Config, during func(context.Context, *core.Core)) error {
	ctx, insisted, release := untilSignal(ctx)
	defer release()

	flow, err := core.Start(ctx, config)
	if err != nil {
		return err
	}
	defer context.AfterFunc(insisted, flow.Kill)()
	during(ctx, flow)
	// A machine that shuts down must not take the others' loops with it.
	if got, ok := errors.AsType[signalled](context.Cause(ctx)); ok && got.Signal != os.Interrupt && flow.Hub() != nil {
		fmt.Fprintf(os.Stderr, "%s: only the hub ends; other machines keep their loops, which Ctrl-C or `agentkit stop` would end too\n", config.Flow.Name)
		flow.Leave()
	} else {
		flow.Stop()
	}
	return flow.Wait()
}

// signalled is the cause of a context that a signal has ended.
type signalled struct{ os.Signal }

func (s signalled) Error() string { return fmt.Sprintf("got signal: %v", s.Signal) }

// untilSignal returns a context that ends at the first signal to end, and one that ends at a later Ctrl-C.
func untilSignal(ctx context.Context) (interrupted, insisted context.Context, release func()) {
	interrupted, interrupt := context.WithCancelCause(ctx)
	insisted, insist := context.WithCancel(context.Background())
	unwatch := watchSignals(interrupt, insist)
	return interrupted, insisted, func() { unwatch(); insist(); interrupt(nil) }
}

// watchSignals calls interrupt at the first signal to end, and insist at a later Ctrl-C.
func watchSignals(interrupt context.CancelCauseFunc, insist func()) (release func()) {
	signals, done := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for first := true; ; first = false {
			select {
			case got := <-signals:
				interrupt(signalled{got})
				if !first && got == os.Interrupt {
					insist()
				}
			case <-done:
				return
			}
		}
	}()
	return func() { signal.Stop(signals); close(done) }
}

// console shows a flow's log lines as they come.
func console(flow *graph.Flow, asJSON bool) func(logs.Line) {
	width := len(graph.Core)
	for _, node := range flow.Nodes {
		width = max(width, len([]rune(node.ID)))
	}
	return consoleOfWidth(width, asJSON)
}

func consoleOfWidth(width int, asJSON bool) func(logs.Line) {
	var stdout sync.Mutex
	return func(line logs.Line) {
		switch {
		case asJSON:
			stdout.Lock()
			defer stdout.Unlock()
			_ = printJSON(line) // a closed pipe ends the process, and the guardian clears up
		case line.Level == logs.Stdout:
			fmt.Println(line.Format(time.TimeOnly, width))
		case line.Level != logs.Debug:
			fmt.Fprintln(os.Stderr, line.Format(time.TimeOnly, width))
		}
	}
}

// duration is a flag that is written as in a dataflow file.
type duration time.Duration

func (d *duration) Set(text string) error {
	parsed, err := schema.ParseDuration(text)
	if err == nil && parsed == 0 {
		err = errors.New("it must be more than 0")
	}
	*d = duration(parsed)
	return err
}

func (d *duration) String() string {
	if *d == 0 {
		return "" // or help would show it as a default
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }
