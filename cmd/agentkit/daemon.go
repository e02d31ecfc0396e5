package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"agentkit/core/daemon"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/nodes"
)

const (
	maxTokenLine = 16 << 10
	// daemonIDWidth stands in for the longest node id, which a daemon cannot know at its start.
	daemonIDWidth = 10
)

func daemonVerb() *cobra.Command {
	config := daemon.Config{Methods: map[string]fleet.Method{}}
	var allowDeploy bool
	var monitor metricsFlag
	verb := &cobra.Command{
		Use:   "daemon",
		Short: "Run this machine's part of a flow whose hub is elsewhere",
		Long: `Run this machine's part of a flow whose hub is elsewhere.

The first start needs --join, with a token from ` + "`agentkit invite`" + ` on the hub. The part
is kept on disk, so later starts run it whether or not the hub is in reach.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Home, err = home.Find(); err != nil {
				return err
			}
			deploys := bootDeployed(cmd, &config, allowDeploy)
			if cmd.Flags().Changed("join") {
				if config.Join, err = readToken(config.Join); err != nil {
					return badInput(fmt.Errorf("--join: %w", err))
				}
			}
			if config.Programs, err = programsFolder(config.Programs); err != nil {
				return badInput(fmt.Errorf("--programs: %w", err))
			}
			config.Kinds, config.Overlap = builtInKinds(), nodes.Overlap(config.Sim)
			config.Show = consoleOfWidth(daemonIDWidth, wantsJSON(cmd))
			return runDaemon(cmd.Context(), config, deploys, &monitor)
		},
	}
	verb.Flags().StringVar(&config.Join, "join", "", "join the hub that made this `TOKEN`; - reads it from standard input")
	verb.Flags().BoolVar(&config.Sim, "sim", false, "use the simulated board in place of all hardware")
	verb.Flags().StringVar(&config.Programs, "programs", "", "let the hub run the programs in `DIR`, besides the built-in kinds")
	verb.Flags().BoolVar(&allowDeploy, "allow-deploy", false, "let the hub replace this daemon's binary, and so run anything as its user")
	monitor.addTo(verb)
	return verb
}

func runDaemon(ctx context.Context, config daemon.Config, deploys *deploy.Board, monitor *metricsFlag) error {
	ctx, insisted, release := untilSignal(ctx)
	defer release()
	beFrugal()
	if err := monitor.listen(); err != nil {
		return err
	}
	defer monitor.close()
	running, err := daemon.Start(ctx, config)
	if err != nil {
		return err
	}
	monitor.show(running.Metrics())
	defer context.AfterFunc(insisted, running.Kill)()
	fmt.Fprintf(os.Stderr, "daemon: running as machine %q%s; Ctrl-C stops it\n", running.Spoke().Machine(), onBoard(config.Sim, config.Home))
	// A new binary's trial has a limit of its own, and systemd must not take it for a hang or a stop.
	var onTrial atomic.Bool
	defer attendSystemd(running.API(), func(ctx context.Context) error {
		if onTrial.Load() {
			return nil
		}
		return running.Alive(ctx)
	})()
	stopDeploys := attendDeploys(deploys, running)
	select {
	case <-ctx.Done():
	case <-running.Stopping():
	}
	running.Stop()
	stopDeploys()
	if err = running.Wait(); deploys.Staged() {
		onTrial.Store(true)
		monitor.close() // the new binary needs the port
		err = deploys.Finish(ctx, err)
	}
	if err == nil {
		fmt.Fprintln(os.Stderr, "daemon: ended")
	}
	return stayStopped(err, running.Dismissed())
}

// readToken takes a token as it was given, or for "-" from standard input, where ps does not show it.
func readToken(given string) (string, error) {
	if given == "-" {
		line, err := bufio.NewReader(io.LimitReader(os.Stdin, maxTokenLine)).ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		given = line
	}
	given = strings.TrimSpace(given)
	return given, link.CheckToken(given)
}

func programsFolder(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if info, err := os.Stat(given); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", given)
	}
	return filepath.Abs(given)
}
