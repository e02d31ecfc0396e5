//go:build unix

package supervisor

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// TestMain lets this binary be the guardian and the nodes, as agentkit is.
func TestMain(m *testing.M) {
	switch args := slices.Concat(os.Args[1:], []string{"", "", ""}); {
	case args[0] == GuardianVerb:
		exit(Guard(context.Background(), args[1], args[2]))
	case args[0] == NodeVerb && args[1] == "old":
		exit(runOldProgram())
	case args[0] == NodeVerb:
		node.Main(testKinds[args[1]])
	}
	// The tests mostly wait. Pass -rapid.seed=0 to try new cases.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("test.parallel", "4")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type sourceConfig struct {
	Count int    `json:"count" doc:"Finish after so many"`
	Tag   string `json:"tag" doc:"Only there to be changed"`
}

type lampConfig struct {
	Pin string `json:"pin" default:"pin" doc:"The file that gets a digit at each change"`
	Tag string `json:"tag" doc:"Only there to be changed"`
	node.Safety[bool]
}

// marked reports whether the test has put a file of this name on the node's simulated board.
func marked(ctx context.Context, name string) bool {
	_, err := os.Stat(filepath.Join(node.SimDir(ctx), name))
	return err == nil
}

var testKinds = map[string]*node.Kind{
	"source": node.Define("source", "Sends true, until the file ID.fail or ID.done is there.", func(d *node.Decl, c sourceConfig) node.Opener {
		out := node.Output[bool](d, "out", "")
		return func(ctx context.Context) (io.Closer, error) {
			if marked(ctx, node.ID(ctx)+".missing") {
				return nil, errors.New("no such device")
			}
			node.Go(ctx, func(ctx context.Context) error {
				fmt.Println("sending")
				for sent := 0; (c.Count == 0 || sent < c.Count) && !marked(ctx, node.ID(ctx)+".done"); sent++ {
					if marked(ctx, node.ID(ctx)+".fail") {
						return errors.New("it broke")
					}
					if err := out.Send(ctx, true); err != nil {
						return err
					}
					select {
					case <-time.After(20 * time.Millisecond):
					case <-ctx.Done():
					}
				}
				return nil
			})
			return nil, nil
		}
	}),
	"pass": node.Define("pass", "Passes on all that it gets.", func(d *node.Decl, _ struct{}) node.Opener {
		inputs, out := d.WiredInputs(), node.Output[node.Value](d, "out", "")
		return func(context.Context) (io.Closer, error) {
			for _, in := range inputs {
				in.On(out.Send)
			}
			return nil, nil
		}
	}),
	"counter": node.Define("counter", "Takes numbers.", func(d *node.Decl, _ struct{}) node.Opener {
		node.Input[int](d, "in", "")
		return nil
	}),
	"lamp": node.Define("lamp", "Holds a pin, which cannot be driven while the file PIN.jam is there.", func(d *node.Decl, c lampConfig) node.Opener {
		driver := node.Actuator(d, c.Safety)
		d.Claim(c.Pin)
		return func(ctx context.Context) (io.Closer, error) {
			path := filepath.Join(node.SimDir(ctx), c.Pin)
			lock := flock.New(path + ".lock")
			if held, err := lock.TryLock(); !held {
				return nil, errors.Join(errors.New("the pin is busy"), err)
			}
			driver.Drive(func(on bool) error {
				if marked(ctx, c.Pin+".jam") {
					return errors.New("the pin is jammed")
				}
				history, _ := os.ReadFile(path) // there is none at first
				digit := map[bool]byte{false: '0', true: '1'}[on]
				if len(history) > 0 && history[len(history)-1] == digit {
					return nil
				}
				file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
				if err == nil {
					_, err = file.Write([]byte{digit})
				}
				return errors.Join(err, file.Close())
			})
			return lock, nil
		}
	}),
}

// runOldProgram joins as a program built with an SDK of revision 0, and does nothing until the stop.
func runOldProgram() error {
	line, _ := bufio.NewReader(os.Stdin).ReadBytes('\n') // a line cut short does not parse
	launch := new(pb.Launch)
	if err := protojson.Unmarshal(line, launch); err != nil {
		return err
	}
	conn, err := bus.Dial(launch.GetBus())
	if err != nil {
		return err
	}
	id, clock, controls := launch.GetSetup().GetId(), bus.NewClock(), make(chan *pb.Control, 100)
	if err := bus.Listen(conn, conn.Control(id), func(_ string, c *pb.Control) { controls <- c }); err != nil {
		return err
	}
	report := &pb.Report{
		Phase: pb.Phase_PHASE_DECLARED, Version: &pb.Version{Protocol: version.Current().GetProtocol(), Release: "0.1.0"},
		Description: &pb.Description{Kind: "old", AnyInputs: true, AnyOutputs: true},
	}
	for {
		report.Beacon = clock.Beacon()
		if err := conn.Post(conn.Report(id), report); err != nil {
			return err
		}
		control := <-controls
		if control.GetRefusal() != "" {
			return errors.New(control.GetRefusal())
		} else if control.GetStopping() {
			return nil
		}
		clock.SetEpoch(control.GetEpoch())
		report.Phase = pb.Phase_PHASE_READY
	}
}
