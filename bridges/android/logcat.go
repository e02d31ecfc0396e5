package android

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/uitree"
)

// levels are in rising order.
const levels = "VDIWEF"

// maxLogLines is more than a phone holds, unless its log was enlarged.
const maxLogLines = 100_000

// LogLine is one line of the phone's log.
type LogLine struct {
	Time time.Time
	PID  int
	// Level is one of V, D, I, W, E and F.
	Level        byte
	Tag, Message string
}

// LogQuery chooses lines. Its zero fields choose all.
type LogQuery struct {
	// App chooses the lines of its packages' processes, even of those that have crashed.
	App func(pkg string) bool
	// Level is the least.
	Level byte
	Tag   string
	// Contains ignores case.
	Contains string
	// Since counts back from the phone's own clock, which is read to the second.
	Since time.Duration
	After time.Time
}

// Logcat returns the lines that the phone still holds, oldest first. It searches the latest
// 100,000, and cut is set if the query reaches further back. It leaves out those that repeat what was typed.
func (p *Phone) Logcat(ctx context.Context, q LogQuery) (lines []LogLine, cut bool, err error) {
	now, err := p.Now(ctx)
	if err != nil {
		return nil, false, err
	}
	// logcat's own filters differ by version, and would drop the lines that say whose a process is.
	out, err := p.ask(ctx, "logcat -d -v threadtime -t "+strconv.Itoa(maxLogLines))
	if err != nil {
		return nil, false, err
	}
	for text := range strings.Lines(string(out.Stdout)) {
		if line, ok := parseLogLine(text, now); ok {
			lines = append(lines, line)
		}
	}
	if out.Status != 0 {
		out.Stdout = out.Stdout[max(0, len(out.Stdout)-maxQuoted/2):]
		return nil, false, uitree.Refuse(uitree.Unavailable, "logcat failed: %s", said(out))
	}
	if from := now.Add(-q.Since - time.Nanosecond); q.Since > 0 && from.After(q.After) {
		q.After = from
	}
	cut = len(lines) >= maxLogLines && lines[0].Time.After(q.After)
	if q.App != nil {
		running, err := p.processes(ctx)
		if err != nil {
			return nil, false, err
		}
		lines = ofApp(lines, running, q.App)
	}
	q.Contains = strings.ToLower(q.Contains)
	return slices.DeleteFunc(lines, func(l LogLine) bool { return !q.chooses(l) }), cut, nil
}

func (q LogQuery) chooses(l LogLine) bool {
	return !l.echoesInput() && strings.IndexByte(levels, l.Level) >= strings.IndexByte(levels, q.Level) && l.Time.After(q.After) &&
		(q.Tag == "" || q.Tag == l.Tag) &&
		(q.Contains == "" || strings.Contains(strings.ToLower(l.Message), q.Contains))
}

// echoesInput reports whether a line may hold a password that was typed, in a form that no mask knows. Some
// phones log each command, older ones each key of the input command, and the Portal its keyboard's text.
func (l LogLine) echoesInput() bool {
	tag := strings.ToLower(l.Tag)
	return tag == "adbd" || strings.HasPrefix(tag, "droidrun") || strings.HasPrefix(tag, "mobilerun") ||
		tag == "input" && strings.HasPrefix(l.Message, "injectKeyEvent")
}

// parseLogLine reads "MM-DD HH:MM:SS.mmm PID TID LEVEL TAG: MESSAGE". The year is the one that puts it nearest before now.
func parseLogLine(text string, now time.Time) (l LogLine, ok bool) {
	const layout = "01-02 15:04:05.000"
	if len(text) < len(layout) {
		return l, false
	}
	t, err := time.Parse(layout, text[:len(layout)])
	if err != nil {
		return l, false
	}
	for year := now.Year() + 1; l.Time.IsZero() || l.Time.Sub(now) > 24*time.Hour; year-- {
		l.Time = time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), now.Location())
	}
	var fields [3]string
	rest := strings.TrimRight(text[len(layout):], "\r\n")
	for i := range fields {
		fields[i], rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
	}
	if l.PID, err = strconv.Atoi(fields[0]); err != nil || len(fields[2]) != 1 || !strings.Contains(levels, fields[2]) {
		return l, false
	}
	l.Tag, l.Message, ok = strings.Cut(rest, ": ")
	if !ok {
		l.Tag, ok = strings.CutSuffix(rest, ":")
	}
	l.Level, l.Tag = fields[2][0], strings.TrimSpace(l.Tag)
	return l, ok
}
