package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/deploy"
	"agentkit/internal/home"
)

func deployVerb() *cobra.Command {
	timeout := duration(deploy.DefaultTrial)
	var wanted string
	machines := completeFromFlow(listMachines)
	verb := asksHub(&cobra.Command{
		Use:   "deploy MACHINE BINARY",
		Short: "Have a machine run another agentkit binary, and roll back if that fails",
		Long: `Have a machine run another agentkit binary, and roll back if that fails.

Its daemon must run with --allow-deploy. Its actuators go safe, and its nodes start again.`,
		Args: cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return machines(cmd, args, word)
		},
	}, func(cmd *cobra.Command, state home.Home, c *client.Client, args []string) error {
		d := client.Deployment{Machine: args[0], Parcel: rand.Text(), Trial: time.Duration(timeout)}
		if d.Trial < deploy.MinTrial || d.Trial > deploy.MaxTrial {
			return badInput(fmt.Errorf("--timeout must be between %s and %s", deploy.MinTrial, deploy.MaxTrial))
		}
		ctx, _, release := untilSignal(cmd.Context())
		defer release()
		defer os.RemoveAll(state.Parcel(d.Parcel))
		size, err := wrap(args[1], wanted, state, &d)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s: offering %s (%s), which then has %s to come up and rejoin\n", d.Machine, args[1], humanize.IBytes(uint64(size)), d.Trial)
		return sendParcel(ctx, cmd, c, d)
	})
	verb.Flags().Var(&timeout, "timeout", "how long the new binary has to come up and rejoin")
	verb.Flags().StringVar(&wanted, "sha256", "", "refuse a binary that does not have this `DIGEST`")
	return verb
}

// wrap checks a binary, and copies it to where the hub can read it.
func wrap(path, wanted string, state home.Home, d *client.Deployment) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, badInput(err)
	}
	defer file.Close()
	binary, err := deploy.Examine(file)
	if err != nil {
		return 0, badInput(fmt.Errorf("%s: %w", path, err))
	}
	if d.SHA256 = binary.SHA256(); wanted != "" && !strings.EqualFold(wanted, d.SHA256) {
		return 0, badInput(fmt.Errorf("%s has the SHA-256 %s, and not %s", path, d.SHA256, wanted))
	}
	parcel, err := home.OpenFile(state.Parcel(d.Parcel), os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(parcel, file)
	return size, errors.Join(err, parcel.Close())
}

func sendParcel(ctx context.Context, cmd *cobra.Command, c *client.Client, d client.Deployment) error {
	deployed, err := c.Deploy(ctx, d)
	if err != nil && ctx.Err() != nil {
		return catalog.Errorf(catalog.Unknown, "interrupted; a trial that has begun goes on, and `agentkit inspect` shows how it ended")
	} else if err != nil {
		return err
	}
	outcome := "now runs"
	if !deployed.Changed {
		outcome = "already runs"
	}
	return report(cmd, deployed, fmt.Sprintf("%s: %s %s, SHA-256 %s", d.Machine, outcome, deployed.Version, deployed.SHA256))
}
