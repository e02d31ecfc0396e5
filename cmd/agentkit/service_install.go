package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/serve"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/internal/service"
)

// installer holds what `service install` was asked for.
type installer struct {
	system service.System
	unit   service.Unit
	passed passedFlags
	// runVerb is where the passed flags of `run` end up.
	runVerb       *cobra.Command
	token         string
	daemon, print bool
}

func serviceInstallVerb() *cobra.Command {
	in := &installer{runVerb: runVerb()}
	verb := takesFile(&cobra.Command{
		Use:   "install",
		Short: "Install and start a service that runs a flow, or with --join a daemon",
		Long: `Install and start a service that runs a flow (default dataflow.yml), or with --join a daemon.

It takes the flags of run or of daemon. Installing again replaces the service, and keeps its state.
The service reads its variables from ` + service.EnvironmentFile + `.`,
	}, in.run)
	flags := verb.Flags()
	flags.StringVar(&in.token, "join", "", "join a hub now with this `TOKEN` (- reads it from standard input), and run a daemon")
	flags.BoolVar(&in.daemon, "daemon", false, "run a daemon with the credential that the service already has")
	flags.BoolVar(&in.unit.Sim, "sim", false, "use the simulated board in place of all hardware")
	flags.StringVar(&in.unit.User, "user", service.DefaultUser, "run as the existing user with this `NAME`")
	flags.BoolVar(&in.print, "print", false, "print the unit, and change nothing")
	in.passed.borrow(verb, in.runVerb, daemonVerb())
	return verb
}

func (in *installer) run(cmd *cobra.Command, file string) (err error) {
	ctx := cmd.Context()
	if in.system, err = pickSystem(cmd); err != nil {
		return err
	}
	if file, err = filepath.Abs(file); err != nil {
		return err
	}
	if err := in.plan(cmd, file); err != nil {
		return err
	}
	text, err := in.unit.Text()
	if err != nil {
		return badInput(err)
	}
	if !in.print {
		if err := mayChange(in.system); err != nil {
			return err
		}
	}
	if err := in.check(ctx, file, nil); err != nil {
		return err
	}
	if !in.daemon && !in.unit.Sim && !cmd.Flags().Changed("listen") {
		if err := in.checkAlone(ctx, file); err != nil {
			return err
		}
	}
	if in.print {
		return report(cmd, map[string]any{"ok": true, "text": text}, text)
	}

	members := in.members()
	account, err := in.system.AddAccount(ctx, in.unit, members...)
	if err != nil {
		return err
	}
	if in.system == service.Live {
		if err := in.check(ctx, file, &account); err != nil {
			return err
		}
		if err := in.checkTLS(ctx, account); err != nil {
			return err
		}
	}
	if err := in.system.Prepare(account, func() error { return in.join(ctx) }); err != nil {
		return err
	}
	if err := in.system.Install(ctx, text); err != nil {
		return err
	}
	for _, member := range members {
		fmt.Fprintf(os.Stderr, "%s is in the group %s, and from the next login on needs no sudo for `agentkit halt` and the rest\n", member, home.ServiceGroup)
	}
	started, outcome := in.system.Booted(), "installed; it starts when systemd next boots this system"
	if started {
		outcome = "installed and running, and it starts at boot"
	}
	return report(cmd, map[string]any{"ok": true, "unit": in.system.Path(service.UnitFile), "started": started}, service.Name+": "+outcome)
}

// plan fills the unit in.
func (in *installer) plan(cmd *cobra.Command, file string) (err error) {
	verb := "run"
	if in.daemon = in.daemon || cmd.Flags().Changed("join") || in.passed.onlyFor("daemon"); in.daemon {
		verb = "daemon"
	}
	if in.daemon && cmd.Flags().NArg() > 0 {
		return badInput(errors.New("a daemon gets its nodes from the hub; give either FILE, or --join and the flags of `daemon`"))
	}
	if in.unit.Flags, err = in.passed.to(verb, in.system); err != nil {
		return badInput(err)
	}
	if err := in.system.CheckUser(in.unit.User); err != nil {
		return badInput(err)
	}
	if !in.daemon {
		if err := in.runVerb.PreRunE(in.runVerb, nil); err != nil {
			return err
		}
		in.unit.File = in.system.Inside(file)
	} else if cmd.Flags().Changed("join") {
		if in.token, err = readToken(in.token); err != nil {
			return badInput(fmt.Errorf("--join: %w", err))
		}
	} else if _, err := link.Open(in.system.Home()); errors.Is(err, link.ErrNotJoined) && !in.print {
		return badInput(errors.New("the service has not joined a hub; add --join with a token from `agentkit invite MACHINE` on the hub"))
	}
	in.unit.Groups = in.system.DeviceGroups()
	in.unit.Program, err = in.system.Program()
	return err
}

// check has this binary validate the file with the service's variables and, if
// there is an account, with its rights. What would fail at boot fails here.
func (in *installer) check(ctx context.Context, file string, as *service.Account) error {
	args := []string{"validate", file}
	if in.daemon {
		args = []string{"--version"}
	}
	probe, err := in.probe(ctx, args...)
	if err != nil {
		return err
	}
	if as != nil {
		as.RunAs(probe)
	}
	out, err := probe.CombinedOutput()
	said := strings.TrimSpace(string(out))
	switch _, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case !ran:
		return fmt.Errorf("the user %s cannot run this program (%w); copy it to /usr/local/bin and run it from there, or name its owner with --user", in.unit.User, err)
	case as != nil:
		return fmt.Errorf("the user %s cannot use the flow; move its folder to /opt, or name its owner with --user\n%s", in.unit.User, said)
	}
	return badInput(fmt.Errorf("the service, whose only variables are those of %s, could not run the flow\n%s", service.EnvironmentFile, said))
}

// checkTLS refuses a certificate that the service could not serve with. A key is often root's alone.
func (in *installer) checkTLS(ctx context.Context, as service.Account) error {
	cert, key := in.runVerb.Flag("serve-cert").Value.String(), in.runVerb.Flag("serve-key").Value.String()
	if cert == "" {
		return nil
	}
	for _, file := range []string{cert, key} {
		file, err := filepath.Abs(file)
		if err != nil {
			return err
		}
		probe := exec.CommandContext(ctx, "/bin/sh", "-c", `test -r "$0"`, file)
		if as.RunAs(probe); probe.Run() != nil {
			return fmt.Errorf("the user %s cannot read %s; give the group %s the right to, also in the folders above it", in.unit.User, file, home.ServiceGroup)
		}
	}
	return serve.CheckCertificate(cert, key)
}

// checkAlone refuses a valid file that only a hub could run.
func (in *installer) checkAlone(ctx context.Context, file string) error {
	probe, err := in.probe(ctx, "validate", "--json", file)
	if err != nil {
		return err
	}
	var found struct{ Machines []string }
	out, err := probe.Output()
	if err == nil {
		err = json.Unmarshal(out, &found)
	}
	if err != nil {
		return fmt.Errorf("validate %s: %w", file, err)
	}
	if len(found.Machines) > 0 {
		return badInput(fmt.Errorf("%s places nodes on %s; add --listen :7447 to make the service a hub", file, fleet.Mention(found.Machines)))
	}
	return nil
}

// probe returns a command that runs this binary with the service's variables.
func (in *installer) probe(ctx context.Context, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	probe := exec.CommandContext(ctx, self, args...)
	probe.Dir = "/"
	if probe.Env, err = in.system.Environment(); err != nil {
		return nil, fmt.Errorf("%w; run this with sudo", err)
	}
	return probe, nil
}

// join spends the token now, so that it is in no file and a refusal is seen at once.
func (in *installer) join(ctx context.Context) error {
	if in.token == "" {
		return nil
	}
	_, err := link.Join(ctx, in.system.Home(), in.token)
	if link.Passing(err) {
		return fmt.Errorf("%w; run this again when the hub is in reach", err)
	}
	return err
}

// members returns who gets to work the service: the person behind sudo, who could anyway.
func (in *installer) members() (names []string) {
	if name := os.Getenv("SUDO_USER"); in.system == service.Live && name != service.DefaultUser && in.system.CheckUser(name) == nil {
		names = append(names, name)
	}
	return names
}
