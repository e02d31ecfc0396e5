package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentkit/bridges/android/link"
	"agentkit/cmd/agentkit/phones"
)

// phoneWait bounds a verb that works one phone, and allows for a large file over poor Wi-Fi.
const phoneWait = 15 * time.Minute

// worksPhone gives a verb the phone that --serial picks. On a phone, the default is that phone itself.
func worksPhone(verb *cobra.Command, work func(context.Context, *cobra.Command, phones.Phone, []string) error) *cobra.Command {
	serial := verb.Flags().StringP("serial", "s", "", "the phone's `SERIAL`, as listed (default: the only phone)")
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		phone := phones.Phone{Link: link.Local(), Serial: func() string { return "" }}
		if !link.OnPhone() || *serial != "" || cmd.Flag("server").Changed {
			server, err := adbServer(cmd)
			if err != nil {
				return err
			}
			l := server.Link(*serial)
			phone = phones.Phone{Link: l, Serial: l.Serial}
		}
		return withinLimit(cmd, phoneWait, func(ctx context.Context) error {
			err := work(ctx, cmd, phone, args)
			if _, unfit := errors.AsType[phones.Unfit](err); unfit {
				return badInput(err)
			}
			return err
		})
	}
	return verb
}

func devicesCheckVerb() *cobra.Command {
	return worksPhone(&cobra.Command{
		Use:   "check",
		Short: "Check that a phone can be reached, read and typed on, changing nothing",
		Long: `Check the link to a phone, its Android version, the app in front, the UI tree, a
screenshot, and the way to type text beyond ASCII. It makes no gesture, changes no setting,
and prints nothing that the screen says.

It exits 1 if there is an error. A warning, about what a flow may not need, exits 0.`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, cmd *cobra.Command, phone phones.Phone, _ []string) error {
		result := phone.Check(ctx)
		if err := report(cmd, result, doctorText(result)); err != nil || result.OK {
			return err
		}
		return reported{errors.New("the check found an error")}
	})
}

func devicesSetupVerb() *cobra.Command {
	return worksPhone(&cobra.Command{
		Use:   "setup APK",
		Short: "Install and enable a Droidrun Portal that you have downloaded",
		Long: `Install a Droidrun Portal, and add its accessibility service to those that are enabled.
That service can read and work everything on the phone's screen.

Nothing is downloaded. The APK is at ` + phones.PortalReleases,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, phone phones.Phone, args []string) error {
		app, err := phone.SetUp(ctx, args[0])
		if err != nil {
			return err
		}
		return report(cmd, map[string]string{"serial": phone.Serial(), "portal": app}, app+": installed, enabled and answering")
	})
}

func devicesPushVerb() *cobra.Command {
	return worksPhone(&cobra.Command{
		Use:   "push [FILE]",
		Short: "Put agentkit on a phone, to run there with no computer",
		Long: "Copy a static Linux build of agentkit to " + phones.Program + " and check that it runs.\n" +
			"FILE defaults to this program. If that does not fit the phone, the error gives the command that builds one.",
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, phone phones.Phone, args []string) (err error) {
		file := ""
		if len(args) > 0 {
			file = args[0]
		} else if file, err = os.Executable(); err != nil {
			return fmt.Errorf("find this program's file; give it as FILE: %w", err)
		}
		version, err := phone.PushProgram(ctx, file)
		if err != nil {
			return err
		}
		start := phone.StartCommand()
		return report(cmd, map[string]string{"serial": phone.Serial(), "path": phones.Program, "version": version, "start": start},
			fmt.Sprintf("%s: agentkit %s runs on the phone. Start it there like this:\n  %s", phones.Program, inertLine(version), inertLine(start)))
	})
}
