package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentkit/bridges/android/adb"
	"agentkit/internal/suggest"
)

// serverWait bounds a request to the adb server, with the time that it takes to start.
const serverWait = time.Minute

func devicesVerb() *cobra.Command {
	verb := asksServer(&cobra.Command{
		Use:   "devices",
		Short: "List, connect, set up and check Android phones",
		Long: "List the phones that the adb server knows, and say what to do about any that is not ready.\n" +
			"The server is started if none runs, and is left running.",
		Args: cobra.ArbitraryArgs, // listDevices refuses them, and names the verbs
	}, listDevices)
	verb.PersistentFlags().String("server", "", "the adb server's `HOST:PORT` (default: where adb would look)")
	for _, sub := range []*cobra.Command{
		asksServer(&cobra.Command{Use: "list", Short: "List the phones", Args: cobra.NoArgs}, listDevices),
		devicesCheckVerb(), devicesPairVerb(), devicesConnectVerb(), devicesDisconnectVerb(), devicesSetupVerb(), devicesPushVerb(),
	} {
		explainArgs(sub)
		verb.AddCommand(sub)
	}
	return verb
}

func adbServer(cmd *cobra.Command) (*adb.Server, error) {
	server, err := adb.NewServer(adb.Options{Address: cmd.Flag("server").Value.String()})
	if err != nil {
		return nil, badInput(err)
	}
	return server, nil
}

// withinLimit ends work at Ctrl-C or after limit. Its error may quote a phone, and is made harmless.
func withinLimit(cmd *cobra.Command, limit time.Duration, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(ctx)
	switch _, told := errors.AsType[reported](err); {
	case err == nil || told:
		return err
	case exitCode(err) == exitBadInput:
		return badInput(errors.New(inertLine(err.Error())))
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("not done after %v: %s", limit, inertLine(err.Error()))
	}
	return errors.New(inertLine(err.Error()))
}

func asksServer(verb *cobra.Command, ask func(context.Context, *cobra.Command, *adb.Server, []string) error) *cobra.Command {
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := adbServer(cmd)
		if err != nil {
			return err
		}
		return withinLimit(cmd, serverWait, func(ctx context.Context) error { return ask(ctx, cmd, server, args) })
	}
	return verb
}

func listDevices(ctx context.Context, cmd *cobra.Command, server *adb.Server, args []string) error {
	if len(args) > 0 {
		var verbs []string
		for _, sub := range cmd.Commands() {
			verbs = append(verbs, sub.Name())
		}
		return badInput(fmt.Errorf("unexpected argument %q%s; the verbs are %s", args[0], suggest.Hint(args[0], verbs), strings.Join(verbs, ", ")))
	}
	devices, err := server.Devices(ctx)
	if err != nil {
		return err
	}
	type entry struct {
		Serial string `json:"serial"`
		State  string `json:"state"`
		Ready  bool   `json:"ready"`
		Model  string `json:"model"`
		USB    bool   `json:"usb"`
		Advice string `json:"advice"`
	}
	entries, rows, advice := []entry{}, [][]string{{"SERIAL", "STATE", "LINK", "MODEL"}}, ""
	for _, d := range devices {
		e := entry{Serial: d.Serial, State: d.State, Ready: d.Advice() == "", Model: d.Model, USB: d.USB, Advice: d.Advice()}
		state, way := "ready", "network"
		if !e.Ready {
			state, advice = d.State, advice+inertLine(d.Serial+": "+e.Advice)+"\n"
		}
		if d.USB {
			way = "usb"
		}
		entries, rows = append(entries, e), append(rows, []string{d.Serial, state, way, d.Model})
	}
	if len(devices) == 0 {
		return report(cmd, entries, "No phones. Plug one in with USB debugging on, or for Wi-Fi see `agentkit help devices pair`.")
	}
	return report(cmd, entries, inertTable("", rows)+"\n"+advice)
}
