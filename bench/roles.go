package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/pprof"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

// These make this program one end of a pair. It then runs until its standard input closes.
const (
	roleVar    = "AGENTKIT_BENCH_ROLE"
	profileVar = "AGENTKIT_BENCH_PROFILE"
	nodeVar    = "AGENTKIT_NODE"
)

// A bare sender is at most bareWindow batches ahead. That is far more than the
// sockets hold, and less than the server would drop for a slow reader.
const (
	bareBatch  = 16 << 10
	bareWindow = 4
)

var roles = map[string]func() error{
	"sdk-sender":    func() error { node.Main(sdkSender); return nil },
	"sdk-receiver":  func() error { node.Main(sdkReceiver); return nil },
	"bare-sender":   bareSender,
	"bare-receiver": bareReceiver,

	"sdk-worker":     func() error { node.Main(sdkWorker); return nil },
	"bare-responder": bareResponder,
}

// playRole does not return if this process is one end of a pair.
func playRole() {
	play := roles[os.Getenv(roleVar)]
	if play == nil {
		return
	}
	err := startProfile(os.Getenv(profileVar))
	if err == nil {
		err = play()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, os.Getenv(nodeVar)+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func startProfile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

var sdkSender = node.Define("sender", "Sends what the bench orders.", func(d *node.Decl, _ node.None) node.Opener {
	out := node.Output[[]byte](d, "data", "The messages.")
	return func(ctx context.Context) (io.Closer, error) {
		node.Go(ctx, func(ctx context.Context) error {
			defer pprof.StopCPUProfile()
			return obey(os.Stdin, func(message []byte) error { return out.Send(ctx, message) })
		})
		return nil, nil
	}
})

var sdkReceiver = node.Define("receiver", "Counts and times messages.", func(d *node.Decl, _ node.None) node.Opener {
	in := node.Input[[]byte](d, "data", "The messages.")
	return func(ctx context.Context) (io.Closer, error) {
		m := meter{outcomes: os.Stdout}
		in.On(func(_ context.Context, message []byte) error { return m.receive(message) })
		node.Go(ctx, func(context.Context) error {
			awaitDismissal()
			return node.ErrDone
		})
		return nil, nil
	}
})

type setting struct {
	Level int `json:"level" doc:"Any number"`
}

var sdkWorker = node.Define("worker", "Serves actions that take no time.", func(d *node.Decl, _ node.None) node.Opener {
	look := node.Action[setting, setting](d, "look", node.Read, "Returns its parameters.")
	change := node.Action[setting, setting](d, "change", node.Act, "Returns its parameters, as a change.")
	return func(ctx context.Context) (io.Closer, error) {
		echo := func(_ context.Context, s setting) (setting, error) { return s, nil }
		look.Serve(echo)
		change.Serve(echo)
		node.Go(ctx, func(context.Context) error {
			awaitDismissal()
			return node.ErrDone
		})
		return nil, nil
	}
})

func awaitDismissal() {
	_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input as well
	pprof.StopCPUProfile()
}

// dialBare connects plain nats.go, at its defaults, with the credentials of a dynamic node.
func dialBare() (conn *nats.Conn, data, acks string, err error) {
	flow, err := home.Home(os.Getenv("AGENTKIT_HOME")).Pick("")
	if err != nil {
		return nil, "", "", err
	}
	return dialBareAs(flow, os.Getenv(nodeVar))
}

func dialBareAs(flow home.Flow, id string) (conn *nats.Conn, data, acks string, err error) {
	text, err := os.ReadFile(flow.DynamicLaunch(id))
	if err != nil {
		return nil, "", "", err
	}
	launch := new(pb.Launch)
	if err := protojson.Unmarshal(text, launch); err != nil {
		return nil, "", "", err
	}
	access := launch.GetBus()
	subjects := bus.Subjects(access.GetPrefix())
	conn, err = nats.Connect(access.GetUrl(), nats.UserInfo(access.GetUser(), access.GetPassword()))
	return conn, subjects.Output(bare.sender(), "data"), subjects.Feedback(bare.sender(), "data", bare.receiver()), err
}

func bareSender() error {
	conn, data, acks, err := dialBare()
	if err != nil {
		return err
	}
	defer conn.Close()
	defer pprof.StopCPUProfile()
	unacked := make(chan struct{}, bareWindow)
	if _, err := conn.Subscribe(acks, func(*nats.Msg) { <-unacked }); err != nil {
		return err
	}
	sent := 0
	return obey(os.Stdin, func(message []byte) error {
		if sent++; sent%bareBatch == 1 {
			unacked <- struct{}{}
		}
		return conn.Publish(data, message)
	})
}

func bareReceiver() error {
	m, received := meter{outcomes: os.Stdout}, 0
	return listenBare(func(message []byte) (ack []byte) {
		_ = m.receive(message) // a failure shows as a turn that does not end
		if received++; received%bareBatch == 0 {
			return []byte{}
		}
		return nil
	})
}

func bareResponder() error { return listenBare(func(request []byte) []byte { return request }) }

// listenBare handles messages until it is dismissed, and sends back each answer that is not nil.
func listenBare(handle func(message []byte) (answer []byte)) error {
	conn, data, acks, err := dialBare()
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Subscribe(data, func(message *nats.Msg) {
		if answer := handle(message.Data); answer != nil {
			_ = conn.Publish(acks, answer) // a failure shows as a turn that does not end
		}
	})
	if err == nil {
		err = conn.Flush()
	}
	if err == nil {
		// The supervisor does not know of this process, so an empty outcome says that it listens.
		_, err = fmt.Println("{}")
	}
	if err == nil {
		awaitDismissal()
	}
	return err
}
