// Package history is the node kind that keeps readings for a set time.
package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/size"
)

// scanTime is how long a call may take. A month of fast readings takes a while on a small board.
const scanTime = 5 * time.Minute

type config struct {
	Keep    time.Duration `json:"keep" default:"30d" doc:"How long to keep a reading"`
	Flush   time.Duration `json:"flush" default:"5m" doc:"The time between writes, which is the most that a crash or power cut loses"`
	MaxSize string        `json:"max_size" default:"1GiB" doc:"The most disk space to use; the oldest days give way"`
	Folder  string        `json:"folder" format:"folder" default:"exports" doc:"The folder into which export writes; it is made when needed"`
}

// Kind declares the node.
var Kind = node.Define("history", "Keeps the readings of its inputs for a set time.", func(d *node.Decl, c config) node.Opener {
	inputs := d.WiredInputs()
	list := node.Action[span, listResult](d, "list", node.Read, "Names the series that have readings.").Concurrent().Timeout(scanTime)
	query := node.Action[queryParams, queryResult](d, "query", node.Read, "Returns the readings of a series, with their range and mean.").
		Concurrent().Timeout(scanTime)
	export := node.Action[exportParams, exportResult](d, "export", node.Act, "Replaces a CSV file with readings, one series to a column.").
		Concurrent().Timeout(scanTime).Repeatable()
	limits := timeseries.Limits{Keep: c.Keep, MaxSize: size.Limit(d, c.MaxSize, 1<<40)}
	if c.Flush < time.Second || c.Flush > time.Hour {
		d.Reject("flush", errors.New("it must be from 1s to 1h"))
	}
	if c.Keep < time.Minute {
		d.Reject("keep", errors.New("it must be at least 1m; a month is 30d"))
	}

	return func(ctx context.Context) (io.Closer, error) {
		dir := "readings"
		if node.SimDir(ctx) != "" {
			dir = "simulated"
		}
		a := archive{
			store: timeseries.Open(filepath.Join(node.StateDir(ctx), dir), limits), keep: c.Keep,
			exports: folder.Folder{Path: c.Folder, Protected: node.Protected(ctx), MaxSize: maxExport},
		}
		for _, in := range inputs {
			a.inputs = append(a.inputs, in.Name())
			in.On(func(_ context.Context, v node.Value) error {
				if err := record(a.store, in.Name(), v); err != nil {
					return fmt.Errorf("input %q: %w", in.Name(), err)
				}
				return nil
			})
		}
		list.Serve(a.list)
		query.Serve(a.query)
		export.Serve(a.export)
		node.Go(ctx, func(ctx context.Context) error { flushEvery(ctx, a.store, c.Flush); return nil })
		return a.store, nil
	}
})

func flushEvery(ctx context.Context, store *timeseries.Store, period time.Duration) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := store.Flush(); err != nil {
				node.Log(ctx).Error(err.Error())
			}
		case <-ctx.Done():
			return
		}
	}
}
