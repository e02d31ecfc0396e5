package android

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"agentkit/bridges/uitree"
)

// processes returns the package of each process that runs now, or else its program's name.
func (p *Phone) processes(ctx context.Context) (map[int]string, error) {
	line := "ps"
	if toybox, err := p.since(ctx, apiToyboxPS); err != nil {
		return nil, err
	} else if toybox {
		line = "ps -A"
	}
	out, err := p.ask(ctx, line)
	if err != nil {
		return nil, err
	}
	running := map[int]string{}
	for row := range strings.Lines(string(out.Stdout)) {
		if columns := strings.Fields(row); len(columns) > 2 {
			if pid, err := strconv.Atoi(columns[1]); err == nil {
				running[pid] = ownerOf(columns[len(columns)-1])
			}
		}
	}
	if len(running) == 0 {
		return nil, uitree.Refuse(uitree.Unavailable, "the phone lists no processes: %s", said(out))
	}
	return running, nil
}

// ownerOf returns the package of a process's name, such as com.example:sync.
func ownerOf(process string) string {
	pkg, _, _ := strings.Cut(process, ":")
	return pkg
}

// ofApp keeps the lines that an app's processes wrote. A number is used again after its
// process ends, so the log's own reports of starts count before owners, which is what runs now.
func ofApp(lines []LogLine, owners map[int]string, is func(pkg string) bool) []LogLine {
	for _, l := range lines {
		// A crash names its process, whose start may have left the log.
		if name, ok := strings.CutPrefix(l.Message, "Process: "); ok && l.Tag == "AndroidRuntime" && owners[l.PID] == "" {
			name, _, _ = strings.Cut(name, ",")
			owners[l.PID] = ownerOf(name)
		}
	}
	for _, l := range lines {
		if pid, _ := started(l); pid != 0 {
			delete(owners, pid)
		}
	}
	return slices.DeleteFunc(lines, func(l LogLine) bool {
		if pid, pkg := started(l); pid != 0 {
			owners[pid] = pkg
		}
		return !IsPackage(owners[l.PID]) || !is(owners[l.PID])
	})
}

// started reads "Start proc PID:NAME/USER for …", or Android 5.0's "Start proc NAME for …: pid=PID …".
func started(l LogLine) (pid int, pkg string) {
	rest, ok := strings.CutPrefix(l.Message, "Start proc ")
	if !ok || l.Tag != "ActivityManager" {
		return 0, ""
	}
	name, _, _ := strings.Cut(rest, " ")
	name, _, _ = strings.Cut(name, "/")
	number, process, _ := strings.Cut(name, ":")
	if pid, err := strconv.Atoi(number); err == nil {
		return pid, ownerOf(process)
	}
	_, number, _ = strings.Cut(rest, " pid=")
	number, _, _ = strings.Cut(number, " ")
	pid, _ = strconv.Atoi(number) // 0 stands for no start
	return pid, ownerOf(name)
}
