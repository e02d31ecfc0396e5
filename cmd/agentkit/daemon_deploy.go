package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentkit/core/daemon"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
)

// bootDeployed hands this process to the deployed binary, if there is one. Otherwise it readies the daemon to take one.
func bootDeployed(cmd *cobra.Command, config *daemon.Config, allowed bool) *deploy.Board {
	// A later daemon has joined already, and could not read a token from standard input again.
	again := []string{cmd.Name()}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "join" {
			again = append(again, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	board := deploy.Boot(deploy.Config{
		Home: config.Home, Allowed: allowed, Args: again,
		Note: func(text string) { fmt.Fprintln(os.Stderr, "daemon:", text) },
	})
	for name, method := range board.Methods() {
		config.Methods[name] = method
	}
	return board
}

// attendDeploys takes the hub's binaries until stop is called.
func attendDeploys(board *deploy.Board, running *daemon.Daemon) (stop func()) {
	return board.Attend(deploy.Daemon{Spoke: running.Spoke(), Leave: running.Stop, Health: func(ctx context.Context) (working []string, err error) {
		status, err := running.API().Status(ctx)
		for _, node := range status.Nodes {
			if node.State == supervisor.Running || node.State == supervisor.Finished {
				working = append(working, node.ID)
			}
		}
		// A machine that has no nodes, or has refused its part, carries no streams.
		linked, _ := running.Spoke().Linked()
		needsLink := len(working) > 0
		for _, machine := range status.Machines {
			if machine.Name == graph.Local && machine.State != supervisor.MachineConnected {
				return working, fmt.Errorf("it did not reach the hub (%s)", cmp.Or(machine.Error, string(machine.State)))
			}
			needsLink = needsLink && machine.State == supervisor.MachineConnected
		}
		if err == nil && needsLink && !linked {
			err = errors.New("its streams were not linked to the hub")
		}
		return working, err
	}})
}
