package daemon

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"agentkit/core/metrics"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/logs"
)

// lastLinesWait is how long the hub's stop waits for this machine's last log lines.
const lastLinesWait = time.Second

// attendMonitoring copies log lines to the hub, and lets it ask for the load.
func (d *Daemon) attendMonitoring() {
	show := d.config.Show
	d.lines = fleet.NewLogSender()
	d.config.Show = func(line logs.Line) {
		d.lines.Add(line)
		show(line)
	}
	methods := map[string]fleet.Method{
		metrics.LoadMethod: func(ctx context.Context, _ json.RawMessage) (any, error) { return owner{d}.Load(ctx) },
	}
	maps.Copy(methods, d.config.Methods)
	d.config.Methods = methods
}

func (d *Daemon) sendLastLines() {
	ctx, cancel := context.WithTimeout(d.alive, lastLinesWait)
	defer cancel()
	d.lines.Flush(ctx)
}

// Metrics returns this machine as monitoring sees it.
func (d *Daemon) Metrics() metrics.Source { return metrics.Source{Status: owner{d}.Status} }

func (o owner) Load(ctx context.Context) (metrics.Load, error) {
	status, err := o.Status(ctx)
	return metrics.Measure(o.d.spoke.Machine(), status.Nodes), err
}
