package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/bridges/android/adb"
)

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
		return report(cmd, map[string]string{"address": args[0]},
			args[0]+": paired; now `agentkit devices connect` to the address on the Wireless debugging page, which has another port")
	})
}

func devicesConnectVerb() *cobra.Command {
	return asksServer(&cobra.Command{
		Use:   "connect ADDRESS",
		Short: "Connect to a phone on the network, at HOST:PORT or port 5555 of HOST",
		Args:  cobra.ExactArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, server *adb.Server, args []string) error {
		serial, err := serialAt(args[0])
		if err != nil {
			return err
		}
		if err := server.Connect(ctx, serial); err != nil {
			return err
		}
		return report(cmd, map[string]string{"serial": serial}, serial+": connected")
	})
}

func devicesDisconnectVerb() *cobra.Command {
	return asksServer(&cobra.Command{
		Use:   "disconnect [ADDRESS]",
		Short: "Disconnect from a phone on the network",
		Long:  "Disconnect from a phone on the network. ADDRESS may be left out if there is only one.",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, cmd *cobra.Command, server *adb.Server, args []string) (err error) {
		var serial string
		switch {
		case len(args) == 0:
		case strings.Contains(args[0], "._tcp"): // a name from mDNS, which has no port
			serial = args[0]
		default:
			if serial, err = serialAt(args[0]); err != nil {
				return err
			}
		}
		if serial, err = onNetwork(ctx, server, serial); err != nil {
			return err
		}
		if err := server.Disconnect(ctx, serial); err != nil {
			return err
		}
		return report(cmd, map[string]string{"serial": serial}, inertLine(serial)+": disconnected")
	})
}

// onNetwork returns serial if that phone is connected over the network, or for "" the only one that is.
func onNetwork(ctx context.Context, server *adb.Server, serial string) (string, error) {
	devices, err := server.Devices(ctx)
	if err != nil {
		return "", err
	}
	var serials []string
	for _, d := range devices {
		if !d.USB && !strings.HasPrefix(d.Serial, "emulator-") {
			serials = append(serials, d.Serial)
		}
	}
	switch {
	case len(serials) == 0:
		return "", errors.New("no phone is connected over the network")
	case slices.Contains(serials, serial):
		return serial, nil
	case serial != "":
		return "", fmt.Errorf("%s is not connected: give one of %q", serial, serials)
	case len(serials) == 1:
		return serials[0], nil
	}
	return "", badInput(fmt.Errorf("ADDRESS is missing: give one of %q", serials))
}

func checkAddress(address string) error {
	host, port, _ := net.SplitHostPort(address) // both are empty after an error
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || strings.ContainsAny(host, " ,/") {
		return badInput(fmt.Errorf("ADDRESS is HOST:PORT, such as 192.168.1.20:5555, and %q is not", address))
	}
	return nil
}

// serialAt returns the serial that adb gives the phone at HOST:PORT, or at port 5555 of HOST.
func serialAt(address string) (string, error) {
	if host := strings.Trim(address, "[]"); !strings.Contains(host, ":") || net.ParseIP(host) != nil {
		address = net.JoinHostPort(host, "5555")
	}
	return address, checkAddress(address)
}
