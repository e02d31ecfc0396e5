package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// hearWait is how long the core listens for the nodes' user, to see that they share an account.
const hearWait = 3 * time.Second

// External is a NATS server or cluster that someone else runs, as the owner's flags give it.
type External struct {
	// URLs is a list with commas. A user and password in it hold for all.
	URLs string
	// Prefix begins every subject. It defaults to [Subjects].
	Prefix string
	// These name files.
	Creds, CA, Cert, Key string
	// NodeUser, which is USER:PASSWORD, or the file NodeCreds gives nodes a user of their own.
	NodeUser, NodeCreds string
}

// Guests are a flow's ways onto an [External] server.
type Guests struct {
	// Core also serves the owner's front ends.
	Core, Nodes *pb.BusAccess
}

// Enter checks that the server admits the flow and grants what it needs. Each call gives
// subjects of its own, so that no two runs meet. Fill puts secrets into a password.
func (e External) Enter(ctx context.Context, fill func(string) (string, error)) (Guests, error) {
	g, err := e.guests(rand.Text()[:12], fill)
	if err != nil {
		return g, err
	}
	core, err := visit(g.Core)
	if err != nil {
		return g, err
	}
	defer core.Close()
	wires := []*pb.Wire{{Node: "check", Output: "check"}}
	node, owner := core.NodeRights(&pb.Setup{Id: "check", Inputs: wires}), core.OwnerRights()
	// No wire of a flow on one machine is remote.
	node.Publish = slices.DeleteFunc(node.Publish, func(subject string) bool { return strings.HasPrefix(subject, core.Injected("check", bus.Any)) })
	all := slices.Concat(node.Publish, node.Subscribe, owner.Publish, owner.Subscribe, []string{core.Injected(bus.Any, bus.Any)})
	if err := cmp.Or(core.CheckPayload(), checkRights(ctx, core, bus.Rights{Publish: all, Subscribe: all})); err != nil {
		return g, fmt.Errorf("--nats: %w", err)
	}
	if g.Nodes != g.Core {
		if err := checkNodes(ctx, core, g.Nodes, node); err != nil {
			return g, fmt.Errorf("the nodes' NATS user: %w", err)
		}
	}
	return g, nil
}

func visit(access *pb.BusAccess) (*bus.Conn, error) {
	conn, err := bus.Dial(access)
	if err == nil {
		return conn, nil
	}
	hint := "check the address, that the server runs, and whether it wants --nats-cert"
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		hint = "name the authority that signed the server's certificate with --nats-ca"
	} else if errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked) {
		hint = "check the user and password, or the credentials file"
	} else if errors.Is(err, nats.ErrSecureConnWanted) {
		hint = "the server has no TLS; give it a certificate, or use nats:// with no --nats-ca or --nats-cert"
	}
	return nil, fmt.Errorf("%w; %s", err, hint)
}

func checkRights(ctx context.Context, conn *bus.Conn, rights bus.Rights) error {
	err := conn.CheckRights(ctx, rights)
	if errors.Is(err, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w; grant the permissions in docs/nats.md, and check --nats-prefix", err)
	}
	return err
}

// checkNodes makes sure that the nodes' user can do its work, and cannot go round the gate.
func checkNodes(ctx context.Context, core *bus.Conn, access *pb.BusAccess, rights bus.Rights) error {
	nodes, err := visit(access)
	if err != nil {
		return err
	}
	defer nodes.Close()
	if err := checkRights(ctx, nodes, rights); err != nil {
		return err
	}
	if err := checkHeard(ctx, core, nodes); err != nil {
		return err
	}
	for _, subject := range []string{core.Request(bus.Any), core.Control(bus.Any), core.Question(bus.Any)} {
		conn, err := visit(access)
		if err != nil {
			return err
		}
		err = conn.CheckRights(ctx, bus.Rights{Publish: []string{subject}})
		conn.Close()
		if !errors.Is(err, nats.ErrPermissionViolation) {
			return cmp.Or(err, fmt.Errorf("it may publish to %s, and so go round the gate; grant it only the permissions in docs/nats.md", subject))
		}
	}
	return nil
}

func checkHeard(ctx context.Context, core, nodes *bus.Conn) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hearWait, errors.New("the core does not hear it; put both users in one account"))
	defer cancel()
	heard := errors.New("heard")
	ctx, hear := context.WithCancelCause(ctx)
	defer hear(nil)
	if err := bus.Listen(core, core.Report("check"), func(string, *pb.Report) { hear(heard) }); err != nil {
		return err
	}
	// Sent again and again, since word of a subscription takes time to spread through a cluster.
	for ticks := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-ticks {
		if err := nodes.Post(nodes.Report("check"), &pb.Report{}); err != nil {
			return err
		}
	}
	if cause := context.Cause(ctx); !errors.Is(cause, heard) {
		return cause
	}
	return nil
}
