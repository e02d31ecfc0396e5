package serial

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/serial"
)

const (
	maxCommand = 4096
	// maxWireTime keeps a handler under the 3 s after which an actuator counts as hung.
	maxWireTime = 2 * time.Second
	// maxSafeWireTime keeps the safe payload within the second that a halt waits.
	maxSafeWireTime = 400 * time.Millisecond
	maxReplyWait    = time.Minute
	// requestTimeout also covers the wait for the late reply to the request before.
	requestTimeout = 2*maxReplyWait + 10*time.Second
)

// mode is what differs between lines and bytes.
type mode struct {
	ending string
	// parseSafe turns the config's safe into what is written.
	parseSafe func(string) (string, error)
	serve     func(*serial.Link)
	send      func(context.Context, serial.Message) error
}

// declareSafe returns a nil SafeCall if the config has no safe payload.
func declareSafe(d *node.Decl, c config, m mode) (string, *node.SafeCall) {
	if c.Safe == "" {
		return "", nil
	}
	safe, err := m.parseSafe(c.Safe)
	if err == nil && safe == "" {
		err = errors.New("it holds nothing to send")
	} else if err == nil {
		err = c.fits(safe, maxSafeWireTime)
	}
	if err != nil {
		d.Reject("safe", err)
	}
	return safe, node.Failsafe(d)
}

func makeSafe(link *serial.Link, safe string) error {
	if err := link.WriteUrgently(safe); err != nil {
		return node.Errorf(node.Transient, "%w", err)
	}
	return nil
}

func (c config) fits(data string, limit time.Duration) error {
	if len(data) > maxCommand {
		return node.Errorf(node.Invalid, "%d bytes are more than the %d that one write may have", len(data), maxCommand)
	}
	if c.WireTime(len(data)) > limit {
		return node.Errorf(node.Invalid, "%d bytes take more than %s at %d baud; send less at a time, or raise baud", len(data), limit, c.Baud)
	}
	return nil
}

func (c config) write(ctx context.Context, link *serial.Link, data string) error {
	if err := c.fits(data, maxWireTime); err != nil {
		return err
	}
	return classify(link.Write(ctx, data))
}

// patience is the parameter that the requests of both modes have.
type patience struct {
	Timeout time.Duration `json:"timeout" default:"2s" doc:"How long to wait for the reply once the request is sent (at most 1m)"`
}

func (c config) request(ctx context.Context, link *serial.Link, request serial.Request) (string, error) {
	if request.Timeout <= 0 || request.Timeout > maxReplyWait {
		return "", node.Errorf(node.Invalid, "timeout must be above 0 and at most 1m")
	}
	if err := c.fits(request.Data, maxWireTime); err != nil {
		return "", err
	}
	reply, err := link.Request(ctx, request)
	return reply, classify(err)
}

func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, serial.ErrNotSent):
		return node.Errorf(node.Transient, "%w", err)
	}
	return node.Errorf(node.Unknown, "%w", err)
}

// follow writes each message of a command input, and counts those that fail as dropped.
func follow[T any](in *node.In[T], write func(context.Context, T) error) {
	in.On(func(ctx context.Context, v T) error {
		if err := write(ctx, v); err != nil {
			in.Drop()
			return fmt.Errorf("dropped a command: %w", err)
		}
		return nil
	})
}
