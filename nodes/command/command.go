// Package command is the node kind that offers the owner's command lines as actions.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/offered"
)

type config struct {
	Commands map[string]command `json:"commands" required:"true" doc:"The commands, by the names of their actions"`
}

type command struct {
	Run []string `json:"run" format:"program" required:"true" doc:"The program and its arguments, which may hold {{PARAM}}; no shell is involved"`
	offered.Action
	Timeout time.Duration    `json:"timeout" default:"20s" doc:"When it is killed"`
	Params  map[string]param `json:"params" doc:"The parameters, by name"`
}

type param struct {
	offered.Param
	AllowDash bool `json:"allow_dash" doc:"A value may start with -, which the program may take for an option"`
}

// Kind declares the node.
var Kind = node.Define("command", "Offers configured command lines as actions.", func(d *node.Decl, c config) node.Opener {
	if len(c.Commands) == 0 {
		d.Reject("commands", errors.New("it names no command; write commands: {NAME: {run: [PROGRAM, ARGUMENT, ...]}}"))
	}
	var attach []func(nodeCtx context.Context)
	for _, name := range slices.Sorted(maps.Keys(c.Commands)) {
		cmd := c.Commands[name]
		l, err := compile(cmd)
		if err != nil {
			d.Reject("commands", fmt.Errorf("%s: %w", name, err))
			continue
		}
		if cmd.Description == "" {
			cmd.Description = "Runs " + cmd.Run[0] + "."
		}
		action := offered.Declare[result](d, name, cmd.Action, l.schema).Concurrent()
		attach = append(attach, func(nodeCtx context.Context) {
			action.Serve(func(ctx context.Context, params map[string]json.RawMessage) (result, error) {
				args, err := l.fill(params, filled.Secrets(nodeCtx))
				if err != nil {
					return result{}, node.Errorf(node.Invalid, "%w", err)
				}
				return run(ctx, args, cmd.Timeout)
			})
		})
	}

	return func(ctx context.Context) (io.Closer, error) {
		for _, serve := range attach {
			serve(ctx)
		}
		return nil, nil
	}
})
