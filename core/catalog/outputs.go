package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/supervisor"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// CheckOutput says what is wrong with the name of an output, if anything.
func (c *Catalog) CheckOutput(name string) error {
	outputs := c.Outputs()
	if slices.Contains(outputs, name) {
		return nil
	}
	id, port, _ := strings.Cut(name, "/")
	if node := c.nodes.Flow().Node(id); node != nil {
		for _, wire := range node.Setup.GetInputs() {
			if wire.GetInput() == port && wire.GetTimer() == nil {
				return Errorf(Invalid, "%s is an input; use the output that feeds it, %s/%s", name, wire.GetNode(), wire.GetOutput())
			}
		}
	}
	return Errorf(Invalid, "there is no output %q%s", name, suggest.Hint(name, outputs))
}

// Watch calls handle with each message of an output, from when it returns until ctx ends.
func (c *Catalog) Watch(ctx context.Context, name string, handle func(value.Value)) error {
	if err := c.CheckOutput(name); err != nil {
		return err
	}
	id, output, _ := strings.Cut(name, "/")
	if err := c.conn.TapWhile(ctx, id, output, func(e *pb.Envelope) { handle(value.In(e)) }); err != nil {
		return err
	}
	return c.conn.Flush(ctx)
}

// Publish sends a JSON-like tree on an output, as if its node had.
func (c *Catalog) Publish(ctx context.Context, name string, tree any) error {
	if err := c.CheckOutput(name); err != nil {
		return err
	}
	id, output, _ := strings.Cut(name, "/")
	epoch := c.nodes.Epoch()
	var beacons []*pb.Beacon
	for _, receiver := range c.nodes.Flow().Receivers(id) {
		if receiver.GetOutput() != output {
			continue
		}
		c.nodes.AwaitFirstStart(ctx, receiver.GetNode())
		if contact, _ := c.nodes.Contact(receiver.GetNode()); contact.State == supervisor.Unreachable {
			return notRunning(receiver.GetNode(), contact)
		} else if contact.Beacon != nil {
			beacons = append(beacons, contact.Beacon)
		}
	}
	if ctx.Err() != nil {
		return Errorf(Transient, "the receivers of %s are still starting", name)
	}
	source, _ := c.nodes.Contact(id)
	if source.State == supervisor.Finished || source.State == supervisor.Failed {
		return notRunning(id, source)
	}
	if source.Epoch != epoch {
		return Errorf(Denied, "the flow was halted while the value waited for its receivers")
	}
	payload, err := encodeFor(source.Description, output, tree)
	if err == nil {
		err = c.conn.Inject(id, output, payload, epoch, beacons)
	}
	if err != nil {
		return Errorf(Invalid, "%s: %v", name, err)
	}
	now := time.Now()
	c.mu.Lock()
	c.published[name] = publication{&Message{Value: payload, Time: now, Known: now}, source.Beacon.GetBoot()}
	c.mu.Unlock()
	return c.conn.Sync(ctx)
}

func encodeFor(source *pb.Description, output string, tree any) (value.Value, error) {
	declared := ""
	for _, port := range source.GetOutputs() {
		if port.GetName() == output {
			declared = port.GetSchema()
		}
	}
	spec, err := schema.Parse(declared)
	if err != nil {
		return value.Value{}, err
	}
	return value.Conform(spec, tree)
}
