package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentkit/bridges/android/adb"
)

// serverWait bounds a request to the adb server, with the time that it takes to start.
const serverWait = time.Minute

func devicesVerb() *cobra.Command {
	verb := asksServer(&cobra.Command{
		Use:   "devices",
		Short: "List, connect, set up and check Android phones",
		Long: "List the phones that the adb server knows, and say what to do about any that is not ready.\n" +
			"The server is started if none runs, and is left running.",
		Args: cobra.NoArgs,
	}, listDevices)
	verb.PersistentFlags().String("server", "", "the adb server's `HOST:PORT` (default: where adb would look)")
	for _, sub := range []*cobra.Command{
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

func listDevices(ctx context.Context, cmd *cobra.Command, server *adb.Server, _ []string) error {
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
	return reportStored(cmd, entries, inertTable("", rows)+"\n"+advice)
}

func devicesPairVerb() *cobra.Command {
	return asksServer(&cobra.Command{
		Use:   "pair ADDRESS CODE",
		Short: "Pair with a phone over Wi-Fi",
		Long: `Pair with a phone over Wi-Fi, which needs Android 11 and adb 30 or later.

On the phone, open Developer options, Wireless debugging, "Pair device with pairing code",
and give the address and the code that it shows. Then connect to the address on the
Wireless debugging page itself, which has another port.`,
		Example: "  agentkit devices pair 192.168.1.20:37099 482913\n  agentkit devices connect 192.168.1.20:41235",
		Args:    cobra.ExactArgs(2),
	}, func(ctx context.Context, cmd *cobra.Command, server *adb.Server, args []string) error {
		if err := checkAddress(args[0]); err != nil {
			return err
		}
		if _, err := strconv.ParseUint(args[1], 10, 32); err != nil || len(args[1]) != 6 {
			return badInput(errors.New("CODE is the six digits that the phone shows"))
		}
		if err := server.Pair(ctx, args[0], args[1]); err != nil {
			return err
		}
		return report(cmd, map[string]string{"paired": args[0]},
			args[0]+": paired; now `agentkit devices connect` to the address on the Wireless debugging page, which has another port")
	})
}

func devicesConnectVerb() *cobra.Command {
	return asksServer(&cobra.Command{
		Use:   "connect ADDRESS",
		Short: "Connect to a phone on the network, at HOST:PORT or port 5555 of HOST",
		Args:  cobra.ExactArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, server *adb.Server, args []string) error {
		if !strings.Contains(args[0], ":") {
			args[0] += ":5555"
		}
		if err := checkAddress(args[0]); err != nil {
			return err
		}
		if err := server.Connect(ctx, args[0]); err != nil {
			return err
		}
		return report(cmd, map[string]string{"connected": args[0]}, args[0]+": connected")
	})
}

func devicesDisconnectVerb() *cobra.Command {
	return asksServer(&cobra.Command{
		Use:   "disconnect [ADDRESS]",
		Short: "Disconnect from a phone on the network",
		Long:  "Disconnect from a phone on the network. ADDRESS may be left out if there is only one.",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, server *adb.Server, addresses []string) error {
		if len(addresses) == 0 {
			devices, err := server.Devices(ctx)
			if err != nil {
				return err
			}
			for _, d := range devices {
				if !d.USB && !strings.HasPrefix(d.Serial, "emulator-") {
					addresses = append(addresses, d.Serial)
				}
			}
		}
		switch {
		case len(addresses) == 0:
			return errors.New("no phone is connected over the network")
		case len(addresses) > 1:
			return badInput(fmt.Errorf("ADDRESS is missing: give one of %q", addresses))
		}
		if err := server.Disconnect(ctx, addresses[0]); err != nil {
			return err
		}
		return reportStored(cmd, map[string]string{"disconnected": addresses[0]}, inertLine(addresses[0])+": disconnected")
	})
}

func checkAddress(address string) error {
	host, port, _ := net.SplitHostPort(address) // both are empty after an error
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" {
		return badInput(fmt.Errorf("ADDRESS is HOST:PORT, such as 192.168.1.20:5555, and %q is not", address))
	}
	return nil
}
