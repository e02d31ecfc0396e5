package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"agentkit/core/metrics"
)

const metricsName = "metrics"

// metricsFlag is --metrics. Without an address, its methods do nothing.
type metricsFlag struct {
	address string
	server  *metrics.Server
}

func (m *metricsFlag) addTo(verb *cobra.Command) {
	flag := verb.Flags().VarPF(m, metricsName, "", "serve /metrics and /healthz at `ADDR`: a port on loopback, or HOST:PORT")
	flag.NoOptDefVal = metrics.DefaultAddress
}

func (m *metricsFlag) Set(text string) (err error) {
	m.address, err = metrics.Address(text)
	return err
}

func (m *metricsFlag) String() string { return m.address }

func (*metricsFlag) Type() string { return "string" }

// listen comes before the flow starts, so that a port in use stops it before anything is driven.
func (m *metricsFlag) listen() (err error) {
	if m.address == "" {
		return nil
	}
	if m.server, err = metrics.Listen(m.address); err == nil {
		fmt.Fprintf(os.Stderr, "metrics: %[1]s/metrics and %[1]s/healthz\n", m.server.URL())
	}
	return err
}

func (m *metricsFlag) show(source metrics.Source) {
	if m.server != nil {
		m.server.Show(source)
	}
}

func (m *metricsFlag) close() {
	if m.server != nil {
		m.server.Close()
	}
}

// joinMetricsAddress lets `--metrics 9100` mean `--metrics=9100`, the only form in which cobra gives
// a value to a flag that needs none. Any other word after the flag stays an argument.
func joinMetricsAddress(args []string) []string {
	i := slices.Index(args, "--"+metricsName)
	if i < 0 || i+1 == len(args) || slices.Contains(args[:i], "--") {
		return args
	}
	if _, err := metrics.Address(args[i+1]); err != nil || args[i+1][0] == '-' {
		return args
	}
	return slices.Concat(args[:i], []string{args[i] + "=" + args[i+1]}, args[i+2:])
}
