//go:build unix

package core_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"agentkit/core/client"
	"agentkit/dataflow/node"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/nodes/led"
	"agentkit/nodes/planner"
	pb "agentkit/proto/agentkit/v1"
)

var kinds = map[string]*node.Kind{"kiosk": kiosk, "led": led.Kind, "planner": planner.Kind}

// TestMain also serves as the nodes and the guardian of a flow, and as a client that can be killed.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case supervisor.NodeVerb:
		node.Main(kinds[os.Args[2]])
	case supervisor.GuardianVerb:
		if err := supervisor.Guard(context.Background(), os.Args[2], os.Args[3]); err != nil {
			log.Fatal(err)
		}
	case "attend":
		c, err := client.Open(context.Background(), home.Home(os.Args[2]).Flow(flowName), patience)
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			log.Fatal(c.Guest(client.Identity{Name: "mcp", Connection: os.Args[3]}).Attend(context.Background()))
		}()
		time.Sleep(10 * time.Millisecond) // lets that be sent
		if _, err := c.Status(context.Background()); err != nil {
			log.Fatal(err)
		}
		fmt.Println("attending")
		<-c.Ended()
	default:
		m.Run()
	}
}

type kioskParams struct {
	Target map[string]any `json:"target"`
	Text   string         `json:"text"`
	Action string         `json:"action"`
	Params map[string]any `json:"params"`
	Size   int            `json:"size"`
}

type kioskResult struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

// kiosk is a make-believe screen. Each change adds a line to the file "acts".
var kiosk = node.Define("kiosk", "Poses as a screen.", func(d *node.Decl, _ node.None) node.Opener {
	action := func(name string, risk node.Risk) *node.Service[kioskParams, kioskResult] {
		return node.Action[kioskParams, kioskResult](d, name, risk, "A test's "+name+".")
	}
	looks := []*node.Service[kioskParams, kioskResult]{action("snapshot", node.Read), action("find", node.Read), action("read", node.Read)}
	click, wipe, typing := action("click", node.Act), action("wipe", node.Critical), action("type", node.Act).Confines("text")
	linger := action("linger", node.Act).Concurrent()
	relay := node.Action[kioskParams, node.Value](d, "relay", node.Read, "Calls another action.").Concurrent()
	keep := node.Action[kioskParams, *pb.Artifact](d, "keep", node.Read, "Stores text.")
	shown := node.Output[string](d, "shown", "The text of the last click.")
	tree := node.Output[*pb.TreeUpdate](d, "tree", "A change, and then the whole tree, for each new listener.")

	return func(context.Context) (io.Closer, error) {
		act := func(ctx context.Context, name, text string) (kioskResult, error) {
			file, err := os.OpenFile("acts", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err == nil {
				defer file.Close()
				_, err = fmt.Fprintln(file, strings.TrimSpace(node.ID(ctx)+"."+name+" "+text))
			}
			return kioskResult{Text: text}, err
		}
		for _, look := range looks {
			look.Serve(func(_ context.Context, p kioskParams) (kioskResult, error) {
				return kioskResult{Text: `button "Send" [e1]` + strings.Repeat(".", p.Size), Count: 1}, nil
			})
		}
		click.Serve(func(ctx context.Context, p kioskParams) (kioskResult, error) {
			if p.Target["name"] == "Gone" {
				return kioskResult{}, node.Errorf(node.Perception, "no such element")
			} else if err := shown.Send(ctx, p.Text+strings.Repeat(".", p.Size)); err != nil {
				return kioskResult{}, err
			}
			return act(ctx, "click", p.Text)
		})
		wipe.Serve(func(ctx context.Context, p kioskParams) (kioskResult, error) { return act(ctx, "wipe", p.Text) })
		typing.Serve(func(ctx context.Context, p kioskParams) (kioskResult, error) { return act(ctx, "type", p.Text) })
		linger.Serve(func(ctx context.Context, p kioskParams) (kioskResult, error) {
			result, _ := act(ctx, "linger", p.Text)
			<-ctx.Done()
			return result, ctx.Err()
		})
		relay.Serve(func(ctx context.Context, p kioskParams) (node.Value, error) {
			return node.Call[node.Value](ctx, p.Action, p.Params)
		})
		keep.Serve(func(ctx context.Context, p kioskParams) (*pb.Artifact, error) {
			return node.Store(ctx, "text/plain", []byte(p.Text))
		})
		tree.OnResync(func(ctx context.Context) error {
			for _, update := range []*pb.TreeUpdate{{Version: 1}, {Whole: true, Version: 2}, {Version: 3}} {
				if err := tree.Send(ctx, update); err != nil {
					return err
				}
			}
			return nil
		})
		return nil, nil
	}
})
