package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// startWait is how long a reload waits to hear how the nodes that it started are doing.
	startWait = 10 * time.Second
	startPoll = 20 * time.Millisecond
)

// reloader reads a running flow's file again.
type reloader struct {
	config Config
	// busy is held for a whole reload. Nothing else waits for it, so a halt never does.
	busy sync.Mutex
}

// read returns the file's flow as it would be run, and the file's warnings.
func (r *reloader) read() (flow *graph.Flow, warnings []string, err error) {
	if r.config.Reread == nil {
		return nil, nil, errors.New("this flow was started for one command, and only one that `agentkit run` started can be reloaded")
	}
	file := r.config.Flow.File
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a plain file, so it cannot be read again", file)
	}
	flow, problems := r.config.Reread(file)
	if problems.Failed() {
		return nil, nil, problems
	}
	for _, problem := range problems {
		warnings = append(warnings, problem.String())
	}
	flow, err = r.config.place(flow)
	return flow, warnings, err
}

// Reload changes over in the supervisor alone: the catalogue, the gate and the journal
// ask that for the flow each time, so no call meets new nodes under the old policy.
func (o *owner) Reload(ctx context.Context) (client.Reloaded, error) {
	if !o.reloader.busy.TryLock() {
		return client.Reloaded{}, catalog.Errorf(catalog.Transient, "another reload is in progress; try again when it has ended")
	}
	defer o.reloader.busy.Unlock()
	flow, warnings, err := o.reloader.read()
	if err == nil {
		err = o.nodes.Check(flow)
	}
	if err == nil && o.hub != nil {
		err = o.hub.Check(ctx, flow)
	}
	if ctx.Err() != nil {
		return client.Reloaded{}, o.notReloaded(catalog.Transient, context.Cause(ctx))
	}
	if err != nil {
		return client.Reloaded{}, o.notReloaded(catalog.Invalid, err)
	}

	offered := o.known()
	changes, err := o.nodes.Reload(ctx, flow)
	if err != nil {
		return client.Reloaded{}, o.notReloaded(catalog.Fatal, err)
	}
	// The supervisor's warnings are of hardware that it could not make safe.
	done := client.Reloaded{Changes: changes, Errors: changes.Warnings}
	done.Warnings = warnings
	if o.hub != nil {
		err = o.hub.Apply(flow)
	}
	if !reflect.DeepEqual(offered, o.known()) {
		done.Warnings = append(done.Warnings, o.library.Recheck()...)
	}
	summary := fmt.Sprintf("%d started, %d restarted, %d stopped, %d kept", len(done.Started), len(done.Restarted), len(done.Stopped), len(done.Kept))
	o.nodes.Note(logs.Info, "reloaded: "+summary)
	o.nodes.Emit(&pb.Event{Type: "reloaded", Message: summary})

	if o.hub != nil && err == nil {
		outcome, refused := o.hub.ConfirmApply(ctx)
		done.Unreachable, err = outcome.Unreachable, refused
	}
	if err != nil {
		done.Errors = append(done.Errors, strings.Split(o.gate.Secrets.Mask(err.Error()), "\n")...)
	}
	o.watchStarts(ctx, flow, &done)
	return done, nil
}

func (o *owner) notReloaded(class catalog.Class, cause error) error {
	if _, badFile := errors.AsType[graph.Problems](cause); badFile {
		class = catalog.Invalid
	}
	message := "not reloaded:\n" + o.gate.Secrets.Mask(cause.Error())
	o.nodes.Note(logs.Warn, strings.ReplaceAll(message, "\n", " "))
	return catalog.Errorf(class, "%s", message)
}

// watchStarts adds what only opening a node can show, such as hardware that is not there.
func (o *owner) watchStarts(ctx context.Context, flow *graph.Flow, done *client.Reloaded) {
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	for _, id := range done.Kept {
		if contact, _ := o.nodes.Contact(id); contact.State == supervisor.Failed {
			done.Warnings = append(done.Warnings, fmt.Sprintf("node %q has failed, and stays so until one of its keys is changed", id))
		}
	}
	for _, id := range slices.Concat(done.Started, done.Restarted) {
		if flow.Node(id).Dynamic {
			done.Warnings = append(done.Warnings, fmt.Sprintf("node %q is dynamic, and waits for you to start it", id))
			continue
		}
		switch contact := o.awaitStart(ctx, id); {
		case isUp(contact):
		case contact.Problem != "":
			done.Errors = append(done.Errors, fmt.Sprintf("node %q did not start: %s", id, o.gate.Secrets.Mask(contact.Problem)))
		default:
			done.Warnings = append(done.Warnings, fmt.Sprintf("node %q is still %s; see `agentkit status`", id, contact.State))
		}
	}
}

// awaitStart returns how a node stands once it is up or has a problem, or ctx has ended.
func (o *owner) awaitStart(ctx context.Context, id string) supervisor.Contact {
	for {
		contact, _ := o.nodes.Contact(id)
		if isUp(contact) || contact.Problem != "" || ctx.Err() != nil {
			return contact
		}
		select {
		case <-time.After(startPoll):
		case <-ctx.Done():
		}
	}
}

// isUp reports whether there is nothing more to say of a node's start. A machine out of reach is named by itself.
func isUp(c supervisor.Contact) bool {
	return c.State == supervisor.Running || c.State == supervisor.Finished || c.State == supervisor.Unreachable
}
