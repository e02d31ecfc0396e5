package node

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

// exitWait is how long an interrupted node waits for handlers that ignore their context.
const exitWait = 2 * time.Second

// Main runs a node as this program, and exits when it ends.
//
// Started by hand, the program joins the running flow as the dynamic node named by
// $AGENTKIT_NODE, or else by the kind's name. $AGENTKIT_FLOW picks among several flows.
func Main(kind *Kind) {
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Without this, logging to a dead supervisor would kill the node before it is safe.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	supervised := os.Getenv(home.SupervisedVar) != ""
	go func() {
		if got := <-signals; supervised {
			interrupt(fmt.Errorf("got signal: %v", got))
		} else {
			interrupt(ErrDone) // it is how a dynamic node leaves
		}
	}()
	context.AfterFunc(ctx, func() { time.AfterFunc(exitWait, func() { os.Exit(1) }) })

	var err error
	if supervised {
		err = runSupervised(ctx, interrupt, kind)
	} else {
		err = runDynamic(ctx, interrupt, kind)
	}
	if err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// runSupervised reads its launch from standard input, which then stays open for as
// long as the supervisor lives.
func runSupervised(ctx context.Context, interrupt context.CancelCauseFunc, kind *Kind) error {
	_ = os.Unsetenv(home.SupervisedVar) // this node's children are not nodes
	stdin := bufio.NewReader(os.Stdin)
	line, _ := stdin.ReadBytes('\n') // a line cut short does not parse
	launch, err := parseLaunch(line)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%v; a wrapper script must pass its standard input on to the node\n", err)
		return err
	}
	if !launch.GetSafeOnly() {
		go func() {
			_, _ = io.Copy(io.Discard, stdin)
			interrupt(errors.New("the supervisor is gone"))
		}()
	}
	if err = kind.Run(ctx, launch, os.Stderr); err != nil {
		slog.New(slog.NewJSONHandler(os.Stderr, nil)).Error(err.Error(), "final", true)
	}
	return err
}

func runDynamic(ctx context.Context, interrupt context.CancelCauseFunc, kind *Kind) (err error) {
	id := cmp.Or(os.Getenv("AGENTKIT_NODE"), kind.name)
	defer func() {
		if errors.Is(err, ErrDone) {
			err = nil
		} else if err != nil {
			fmt.Fprintf(os.Stderr, "node %q: %v\n", id, err)
		}
	}()
	state, err := home.Find()
	if err != nil {
		return err
	}
	flow, err := state.Pick(os.Getenv("AGENTKIT_FLOW"))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(flow.DynamicLaunch(id))
	if err != nil {
		return fmt.Errorf("flow %q has no node with this id and `path: dynamic`; add one, or set AGENTKIT_NODE", flow.Name)
	}
	launch, err := parseLaunch(text)
	if err != nil {
		return err
	}
	go func() {
		flow.AwaitEnd(ctx)
		interrupt(errors.New("the flow is gone"))
	}()
	return kind.run(ctx, launch, func(w io.Writer) slog.Handler { return slog.NewTextHandler(w, nil) }, os.Stderr)
}

func parseLaunch(text []byte) (*pb.Launch, error) {
	launch := new(pb.Launch)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, launch); err != nil {
		return nil, fmt.Errorf("read the launch message: %w", err)
	}
	return launch, nil
}
