package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/service"
)

func serviceVerb() *cobra.Command {
	verb := hasVerbs(&cobra.Command{Use: "service", Short: "Run a flow or a daemon from boot, under systemd"}, serviceInstallVerb(), serviceUninstallVerb())
	verb.PersistentFlags().String("root", "", "work on the system in this `DIR`, such as a mounted card, and start or stop nothing")
	return verb
}

func serviceUninstallVerb() *cobra.Command {
	return &cobra.Command{
		Use: "uninstall", Short: "Stop the service and remove its unit; its state and its user stay",
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			system, err := pickSystem(cmd)
			if err == nil {
				err = mayChange(system)
			}
			if err != nil {
				return err
			}
			removed, err := system.Uninstall(cmd.Context())
			if err != nil {
				return err
			}
			text := "no service is installed"
			if removed {
				text = fmt.Sprintf("%s: removed; its state stays in %s", service.Name, system.Home())
			}
			result := map[string]any{"ok": true, "removed": removed}
			// Once the service is gone, `halt` no longer looks in its folder, and so would not name them.
			if left, _ := fleet.Untended(system.Home(), ""); len(left) > 0 {
				result["still_running"] = left
				text += fmt.Sprintf("\nthe flow may still run on %s, with no hub to halt it; run `agentkit stop` there", fleet.Mention(left))
			}
			return report(cmd, result, text)
		},
	}
}

func pickSystem(cmd *cobra.Command) (service.System, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the service needs Linux with systemd")
	}
	root := cmd.Flag("root")
	if !root.Changed {
		return service.Live, nil
	}
	if info, err := os.Stat(root.Value.String()); err != nil || !info.IsDir() {
		return "", badInput(fmt.Errorf("--root: %q is not a folder", root.Value))
	}
	dir, err := filepath.Abs(root.Value.String())
	return service.System(dir), err
}

func mayChange(system service.System) error {
	if system == service.Live && os.Geteuid() != 0 {
		return errors.New("only root can change the service; run this with sudo")
	}
	return nil
}

// attendSystemd keeps systemd told about a flow or daemon that it started, until stopping is called.
func attendSystemd(api client.Basics, alive func(context.Context) error) (stopping func()) {
	started := func(ctx context.Context) bool {
		status, err := api.Status(ctx)
		return err == nil && !slices.ContainsFunc(status.Nodes, func(n supervisor.NodeStatus) bool {
			return n.State == supervisor.Starting || n.State == supervisor.Exiting || n.State == supervisor.Restarting || n.State == supervisor.Failed
		})
	}
	return service.Attend(service.Probes{Started: started, Alive: alive}, func(err error) {
		fmt.Fprintln(os.Stderr, "agentkit: systemd gets no sign of life:", err)
	})
}
