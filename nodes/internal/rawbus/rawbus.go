// Package rawbus is what the kinds i2c and spi share: transfers that come as
// actions or on a wire, and a safe payload.
package rawbus

import (
	"context"
	"errors"
	"sync"

	"agentkit/dataflow/node"
	"agentkit/internal/bytelist"
)

// Transfers are the ports and action of a node whose transfers are described by T.
type Transfers[T any] struct {
	action   *node.Service[T, result]
	input    *node.In[T]
	data     *node.Out[[]int]
	failsafe *node.SafeCall // nil without a safe payload
}

type result struct {
	Data []int `json:"data" doc:"The bytes that were read"`
}

// Declare declares the action and the input "transfer", and the output "data".
// Safe is the config's key of that name.
func Declare[T any](d *node.Decl, risk node.Risk, safe bytelist.Bytes, summary string) *Transfers[T] {
	t := &Transfers[T]{
		action: node.Action[T, result](d, "transfer", risk, summary),
		input:  node.Commands[T](d, "transfer", "Makes a transfer for each message, which holds the action's parameters."),
		data:   node.Output[[]int](d, "data", "The bytes that such a transfer read, if any."),
	}
	if len(safe) > 0 {
		t.failsafe = node.Failsafe(d)
	} else if safe != nil {
		d.Reject("safe", errors.New("list at least one byte, or leave safe out"))
	}
	return t
}

// Serve attaches the handlers. Safe is the transfer that sends the safe payload. Calls
// of exchange never overlap. After an error from it of any class but [node.Invalid],
// the chip's state counts as unknown until the safe payload has gone through.
func (t *Transfers[T]) Serve(safe T, exchange func(T) ([]byte, error)) {
	var mu sync.Mutex
	alone := func(transfer T) ([]byte, error) {
		mu.Lock()
		defer mu.Unlock()
		return exchange(transfer)
	}
	if t.failsafe != nil {
		t.failsafe.Do(func() error {
			if _, err := alone(safe); err != nil {
				return node.Errorf(node.Transient, "%w", err)
			}
			return nil
		})
	}
	command := func(_ context.Context, transfer T) (result, error) {
		data, err := alone(transfer)
		if err != nil && t.failsafe != nil && node.ClassOf(err) != node.Invalid {
			t.failsafe.Lost(err)
		}
		return result{bytelist.Numbers(data)}, err
	}
	t.action.Serve(command)
	t.input.On(func(ctx context.Context, transfer T) error {
		r, err := command(ctx, transfer)
		if err != nil || len(r.Data) == 0 {
			return err
		}
		return t.data.Send(ctx, r.Data)
	})
}
