package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/core/metrics"
)

const metricsName = "metrics"

// metricsFlag is --metrics. Without an address, its methods do nothing.
type metricsFlag struct {
	at     addressFlag
	server *metrics.Server
}

func (m *metricsFlag) addTo(verb *cobra.Command) {
	m.at.addTo(verb, metricsName, metrics.DefaultAddress, "serve /metrics and /healthz")
}

// listen comes before the flow starts, so that a port in use stops it before anything is driven.
func (m *metricsFlag) listen() (err error) {
	if m.at.address == "" {
		return nil
	}
	if m.server, err = metrics.Listen(m.at.address); err == nil {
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
