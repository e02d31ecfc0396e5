package main

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
)

// addressFlag is a flag that turns a listener on, with or without an address. It is "" while off.
type addressFlag struct{ address, standard string }

func (f *addressFlag) addTo(verb *cobra.Command, name, standard, usage string) {
	f.standard = standard
	verb.Flags().VarPF(f, name, "", usage+" at `ADDR`: a port on loopback, or HOST:PORT").NoOptDefVal = standard
}

func (f *addressFlag) Set(text string) error {
	address, ok := completeAddress(text)
	if !ok {
		_, port, _ := net.SplitHostPort(f.standard)
		return errors.New("write a port such as " + port + ", or HOST:PORT")
	}
	f.address = address
	return nil
}

func (f *addressFlag) String() string { return f.address }

func (*addressFlag) Type() string { return "string" }

// completeAddress puts a port, or a port with no host, on loopback.
func completeAddress(text string) (address string, ok bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		port = text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", false
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), true
}

// joinAddresses lets `--metrics 9100` mean `--metrics=9100`, the only form in which cobra gives
// a value to a flag that needs none. Any other word after such a flag stays an argument.
func joinAddresses(args []string) []string {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if _, ok := completeAddress(args[i+1]); ok && args[i+1][0] != '-' && (args[i] == "--"+metricsName || args[i] == "--"+serveName) {
			args = slices.Concat(args[:i], []string{args[i] + "=" + args[i+1]}, args[i+2:])
		}
	}
	return args
}
