package simphone

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	systemPID     = 563
	maxLogLines   = 2000
	maxLogMessage = 4068 // bytes, as on Android
	priorities    = "VDIWEFS"
)

type logLine struct {
	time      time.Time
	pid       int
	priority  byte
	tag, text string
}

// logBuffer holds the latest lines.
type logBuffer struct {
	lines []logLine
	total int           // ever added
	grown chan struct{} // closed at the next line, if anyone waits
}

func (b *logBuffer) add(pid int, priority byte, tag, message string) {
	for text := range strings.SplitSeq(strings.Clone(message[:min(len(message), maxLogMessage)]), "\n") {
		b.lines = append(b.lines, logLine{time.Now().UTC(), pid, priority, tag, text})
		b.total++
	}
	b.lines = b.lines[max(0, len(b.lines)-maxLogLines):]
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// Log writes to logcat as an app, or as the system if that app is not running.
func (p *Phone) Log(pkg string, priority byte, tag, message string) {
	p.Do(func() {
		pid := systemPID
		if app := p.app(pkg); app != nil && app.pid != 0 {
			pid = app.pid
		}
		p.log.add(pid, priority, tag, message)
	})
}

// logQuery is logcat's arguments.
type logQuery struct {
	follow, clear bool
	tail, pid     int
	least         map[string]int // the lowest priority shown, by tag or "*"
}

func (p *Phone) parseLogQuery(args []string) (q logQuery, unknown string) {
	q = logQuery{follow: true, tail: maxLogLines, least: map[string]int{}}
	for ; len(args) > 0; args = args[1:] {
		var err error
		switch arg, value := args[0], first(args[1:]); {
		case arg == "-d":
			q.follow = false
		case arg == "-c":
			q.clear = true
		case arg == "-s":
			q.least["*"] = len(priorities)
		case arg == "-v" && value == "threadtime":
			args = args[1:]
		case (arg == "-t" || arg == "-T") && value != "":
			q.tail, err = strconv.Atoi(value)
			q.follow, args = q.follow && arg == "-T", args[1:]
		case strings.HasPrefix(arg, "--pid=") && p.since(24):
			q.pid, err = strconv.Atoi(arg[len("--pid="):])
		case strings.HasPrefix(arg, "-"):
			return q, arg
		default:
			tag, priority, _ := strings.Cut(arg, ":")
			if q.least[tag] = strings.Index(priorities, priority); q.least[tag] < 0 {
				return q, arg
			}
		}
		if err != nil || q.tail < 0 {
			return q, args[0]
		}
	}
	return q, ""
}

func (q logQuery) shows(line logLine) bool {
	least, ok := q.least[line.tag]
	return strings.IndexByte(priorities, line.priority) >= pick(ok, least, q.least["*"]) && (q.pid == 0 || q.pid == line.pid)
}

// logcat prints in the threadtime format. As on Android, -t counts lines before they are filtered.
func (p *Phone) logcat(ctx context.Context, c *Call, args []string) int {
	q, unknown := p.parseLogQuery(args)
	if unknown != "" {
		return c.Fail(1, "logcat: Unknown option '%s'.", unknown)
	}
	if q.clear {
		p.Do(func() { p.log.lines = nil })
		return 0
	}
	c.Say("--------- beginning of main")
	for seen := 0; ; q.tail = maxLogLines {
		var lines []logLine
		var grown chan struct{}
		p.Do(func() {
			b := &p.log
			if b.grown == nil {
				b.grown = make(chan struct{})
			}
			lines, seen, grown = slices.Clone(b.lines[max(0, len(b.lines)-min(q.tail, b.total-seen)):]), b.total, b.grown
		})
		for _, l := range lines {
			if q.shows(l) {
				c.Say("%s %5d %5d %c %-8s: %s", l.time.Format("01-02 15:04:05.000"), l.pid, l.pid, l.priority, l.tag, l.text)
			}
		}
		if !q.follow {
			return 0
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return 129
		}
	}
}
