package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// archive serves the actions.
type archive struct {
	store   *timeseries.Store
	keep    time.Duration
	inputs  []string
	exports folder.Folder
}

type span struct {
	Since string `json:"since" doc:"From how long ago, such as 24h, or from a time such as 2026-03-01 or 2026-03-01T08:00:00Z (default: keep)"`
	Until string `json:"until" doc:"Up to when, in the same forms (default: now)"`
}

// caveat is the part of a result that says what it may lack.
type caveat struct {
	Warning string `json:"warning,omitempty" doc:"Set if damaged readings were passed over"`
}

func (a archive) selection(s span) (selection timeseries.Selection, err error) {
	now := time.Now()
	if selection.From, err = moment(s.Since, now, now.Add(-a.keep)); err != nil {
		return selection, node.Errorf(node.Invalid, "since: %w", err)
	}
	if selection.Until, err = moment(s.Until, now, now); err != nil {
		return selection, node.Errorf(node.Invalid, "until: %w", err)
	}
	if selection.Until.Before(selection.From) {
		return selection, node.Errorf(node.Invalid, "until (%s) comes before since (%s)",
			selection.Until.Format(time.RFC3339), selection.From.Format(time.RFC3339))
	}
	return selection, nil
}

// moment reads a time, which is local unless it names its zone, or how long ago one was.
func moment(text string, now, otherwise time.Time) (time.Time, error) {
	if text == "" {
		return otherwise, nil
	}
	if ago, err := schema.ParseDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return t, nil
		}
	}
	return now, fmt.Errorf("%.40q is neither a duration such as 24h or 7d, nor a time such as 2026-03-01 or 2026-03-01T08:00:00Z", text)
}

func (a archive) scan(ctx context.Context, selection timeseries.Selection, visit func(timeseries.Reading) error) (c caveat, err error) {
	damaged, err := a.store.Scan(ctx, selection, visit)
	if damaged > 0 {
		c.Warning = fmt.Sprintf("some readings are missing: damaged writes passed over: %d", damaged)
	}
	return c, err
}

// names returns the series that were written on the days of a selection, or wait to be.
func (a archive) names(ctx context.Context, selection timeseries.Selection) ([]string, caveat, error) {
	seen := map[string]bool{}
	selection.Series = func(name string) bool { seen[name] = true; return false }
	c, err := a.scan(ctx, selection, nil)
	return slices.Sorted(maps.Keys(seen)), c, err
}

type listResult struct {
	Series []string `json:"series" doc:"The names: an input, or an input and a field, such as air.celsius"`
	caveat
}

func (a archive) list(ctx context.Context, s span) (listResult, error) {
	selection, err := a.selection(s)
	if err != nil {
		return listResult{}, err
	}
	names, c, err := a.names(ctx, selection)
	return listResult{append([]string{}, names...), c}, err
}

// covers reports whether a name stands for a series: its own, or that of its input.
func covers(name, series string) bool { return series == name || strings.HasPrefix(series, name+".") }

func noSeries(name string, known []string) error {
	if len(known) == 0 {
		return node.Errorf(node.Business, "there are no readings from that time")
	}
	return node.Errorf(node.Business, "there is no series %.40q from that time%s; the action list names them all", name, suggest.Hint(name, known))
}
