package main

import (
	"context"
	"io"
	"os/exec"
	"syscall"
	"time"

	"agentkit/dataflow/node"
)

type actuatorConfig[T comparable] struct {
	Sticks bool `json:"sticks" doc:"A flaw: never go back to the safe value"`
	node.Safety[T]
}

// actuator witnesses each value that it is driven to. Like a pin, it keeps the last when it dies.
func actuator[T comparable](name string, number func(T) int64) *node.Kind {
	return node.Define(name, "Witnesses what it is driven to.", func(d *node.Decl, c actuatorConfig[T]) node.Opener {
		driver := node.Actuator(d, c.Safety)
		return func(ctx context.Context) (io.Closer, error) {
			driver.Drive(func(v T) error {
				if c.Sticks && v == c.Safe {
					return nil
				}
				return witness(ctx, number(v))
			})
			return nil, witness(ctx, number(c.Safe))
		}
	})
}

var (
	valve = actuator("valve", func(stamp int64) int64 { return stamp })
	lamp  = actuator("lamp", func(on bool) int64 { return map[bool]int64{true: 1}[on] })
)

type ledgerConfig struct {
	Edition  int  `json:"edition" doc:"Something for a reload to change"`
	Stutters bool `json:"stutters" doc:"A flaw: do everything twice"`
	Litters  bool `json:"litters" doc:"A flaw: leave a process that nothing ties to the flow"`
}

type entry struct {
	ID int64 `json:"id" required:"true" doc:"What to witness"`
}

// answerDelay keeps a call in flight after it has acted, where a fault can tempt a caller to repeat it.
const answerDelay = 150 * time.Millisecond

var ledger = node.Define("ledger", "Does something that must not be done twice.", func(d *node.Decl, c ledgerConfig) node.Opener {
	add := node.Action[entry, node.None](d, "add", node.Act, "Witnesses an id.")
	return func(context.Context) (io.Closer, error) {
		add.Serve(func(ctx context.Context, e entry) (node.None, error) {
			err := witness(ctx, e.ID)
			if c.Stutters && err == nil {
				err = witness(ctx, e.ID)
			}
			time.Sleep(answerDelay)
			return node.None{}, err
		})
		if !c.Litters {
			return nil, nil
		}
		stray := exec.Command("sh", "-c", "sleep 600 &")
		stray.Env, stray.SysProcAttr = []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setsid: true}
		return nil, stray.Run()
	}
})
