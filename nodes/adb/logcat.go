package adb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// logTime is RFC 3339 with the log's milliseconds.
const logTime = "2006-01-02T15:04:05.000Z07:00"

type logcatParams struct {
	App      string        `json:"app" doc:"Only the lines that this app wrote, even if it has crashed since"`
	Level    string        `json:"level" default:"verbose" enum:"verbose,debug,info,warn,error,fatal" doc:"The least level"`
	Tag      string        `json:"tag" doc:"Only the lines with this tag"`
	Contains string        `json:"contains" doc:"Only those that hold this text, in any case"`
	Since    time.Duration `json:"since" doc:"Only those of the last so long, by the phone's clock"`
	After    string        `json:"after" doc:"Only those after this time, such as the last of an earlier call or the time of device"`
	Lines    int           `json:"lines" default:"100" min:"1" max:"5000" doc:"The most lines"`
	MaxBytes int           `json:"max_bytes" default:"16384" min:"8192" max:"524288" doc:"The most text"`
}

type logcatResult struct {
	Text      string `json:"text" doc:"The latest lines, oldest first"`
	Count     int    `json:"count" doc:"How many lines fit the query, with those left out"`
	Truncated bool   `json:"truncated" doc:"Set if earlier ones were left out"`
	Last      string `json:"last" doc:"The time of the last line, or else after"`
}

func (a *actions) logcat(ctx context.Context, p logcatParams) (r logcatResult, err error) {
	q, err := a.logQuery(ctx, p)
	if err != nil {
		return r, err
	}
	lines, cut, err := a.phone.Logcat(ctx, q)
	if err != nil {
		return r, screen.Classify(err)
	}
	var kept []string
	room := p.MaxBytes
	for _, l := range slices.Backward(lines) {
		text := strings.ToValidUTF8(fmt.Sprintf("%s %d %c %s: %s\n", l.Time.Format("01-02 15:04:05.000"), l.PID, l.Level, l.Tag, l.Message), "?")
		if room -= len(text); room < 0 || len(kept) == p.Lines {
			break
		}
		kept = append(kept, text)
	}
	slices.Reverse(kept)
	r = logcatResult{Text: strings.Join(kept, ""), Count: len(lines), Truncated: cut || len(kept) < len(lines), Last: p.After}
	if len(lines) > 0 {
		r.Last = lines[len(lines)-1].Time.Format(logTime)
	}
	return r, nil
}

func (a *actions) logQuery(ctx context.Context, p logcatParams) (q android.LogQuery, err error) {
	q = android.LogQuery{Level: strings.ToUpper(p.Level)[0], Tag: p.Tag, Contains: p.Contains, Since: p.Since}
	if p.After != "" {
		if q.After, err = time.Parse(time.RFC3339, p.After); err != nil {
			return q, node.Errorf(node.Invalid, "after: %.60q is not a time such as 2026-01-31T08:00:00+01:00", p.After)
		}
	}
	if p.App != "" {
		pkg, err := a.resolve(ctx, p.App)
		q.App = func(owner string) bool { return owner == pkg }
		return q, err
	}
	if a.allowed.limits() {
		q.App = a.allowed.has
	}
	return q, nil
}
