package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/suggest"
	"agentkit/internal/version"
)

var errNoHub = catalog.Errorf(catalog.Invalid, "the running flow is not a hub; start it with `agentkit run --listen ADDR`")

func (o *owner) Invite(_ context.Context, invite client.Invite) (link.Invitation, error) {
	if o.hub == nil {
		return link.Invitation{}, errNoHub
	}
	if err := errors.Join(graph.CheckMachine(invite.Machine), link.CheckInvite(invite.Expiry, invite.Addresses)); err != nil {
		return link.Invitation{}, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	return o.hub.Link().Invite(invite.Machine, invite.Expiry, invite.Addresses...)
}

func (o *owner) Revoke(_ context.Context, machine string) (err error) {
	if o.hub == nil {
		err = link.Revoke(o.latch.Home, machine)
	} else if err = o.hub.Link().Revoke(machine); err == nil {
		o.nodes.Note(logs.Info, fmt.Sprintf("machine %q is revoked", machine))
	}
	return Uninvited(err)
}

// Uninvited makes the error about a machine that was never invited one of bad input.
func Uninvited(err error) error {
	if errors.Is(err, link.ErrNotInvited) {
		return catalog.Errorf(catalog.Invalid, "%v", err)
	}
	return err
}

func (o *owner) Inspect(ctx context.Context) ([]client.Build, error) {
	return o.inspectAll(ctx, o.machines()), nil
}

func (o *owner) inspectAll(ctx context.Context, machines []supervisor.MachineStatus) []client.Build {
	builds := make([]client.Build, len(machines))
	var asking sync.WaitGroup
	for i, machine := range machines {
		asking.Go(func() { builds[i] = o.inspect(ctx, machine) })
	}
	asking.Wait()
	return builds
}

func (o *owner) inspect(ctx context.Context, machine supervisor.MachineStatus) client.Build {
	if machine.Name == graph.Local {
		return client.Build{Name: graph.Local, Identity: version.Identify()}
	}
	report, err := o.sender.Inspect(ctx, machine.Name)
	switch {
	case errors.Is(err, fleet.ErrUnreachable) && machine.Error != "":
		return client.Build{Name: machine.Name, Error: fmt.Sprintf("%s: %s", machine.State, machine.Error)}
	case err != nil:
		return client.Build{Name: machine.Name, Error: err.Error()}
	}
	return client.Build{Name: machine.Name, Identity: report.Identity, Deployed: report.Deployed}
}

func (o *owner) Deploy(ctx context.Context, d client.Deployment) (client.Deployed, error) {
	if o.hub == nil {
		return client.Deployed{}, errNoHub
	}
	if joined := o.hub.Link().Joined(); d.Machine == graph.Local {
		return client.Deployed{}, catalog.Errorf(catalog.Invalid, "%q is the hub itself; install its new binary, and start it again", graph.Local)
	} else if !o.hub.Link().State(d.Machine).Joined {
		return client.Deployed{}, catalog.Errorf(catalog.Invalid, "no machine named %q has joined%s", d.Machine, suggest.Hint(d.Machine, joined))
	}
	file, err := os.Open(o.latch.Home.Parcel(d.Parcel))
	if err != nil {
		return client.Deployed{}, err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // so that a command that is killed leaves nothing; on Windows the command does it
	binary, err := deploy.Examine(file)
	if err != nil {
		return client.Deployed{}, err
	} else if binary.SHA256() != d.SHA256 {
		return client.Deployed{}, errors.New("the binary changed while it was being read; try again")
	}
	report, changed, err := o.sender.Send(ctx, d.Machine, binary, d.Trial)
	if errors.Is(err, deploy.ErrUnknown) {
		err = catalog.Errorf(catalog.Unknown, "%v", err)
	} else if changed {
		o.nodes.Note(logs.Info, fmt.Sprintf("machine %q runs the deployed binary %s", d.Machine, report.SHA256))
		o.awaitPart(ctx, d.Machine)
	}
	return client.Deployed{Build: client.Build{Name: d.Machine, Identity: report.Identity, Deployed: report.Deployed}, Changed: changed}, err
}

// awaitPart gives a machine's nodes time to come into reach, so that a run can follow a deploy at once.
func (o *owner) awaitPart(ctx context.Context, machine string) {
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	coming := func(node *graph.Node) bool {
		contact, _ := o.nodes.Contact(node.ID)
		return node.Machine == machine && (contact.State == supervisor.Unreachable || contact.State == supervisor.Starting)
	}
	for ctx.Err() == nil && slices.ContainsFunc(o.nodes.Flow().Nodes, coming) {
		select {
		case <-time.After(startPoll):
		case <-ctx.Done():
		}
	}
}
