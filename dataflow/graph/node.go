package graph

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

const defaultMaxRestartDelay = 30 * time.Second

// readNode fills in all of a node that does not depend on its kind or on other nodes.
func (l *loader) readNode(d *draft, rootEnv map[string]string) {
	spec := &d.spec
	d.Name, d.Description, d.Build = spec.Name, spec.Description, spec.Build
	d.Dir = resolve(l.flow.Dir, spec.Deploy.WorkingDir)
	d.Setup = &pb.Setup{Id: d.ID}

	l.checkEnv(d.at("env"), spec.Env)
	d.Env = make(map[string]string, len(rootEnv)+len(spec.Env))
	maps.Copy(d.Env, rootEnv)
	maps.Copy(d.Env, spec.Env)

	l.readMachine(d)
	l.readProgram(d)
	l.readPython(d)
	l.readArgs(d)
	l.readOutputs(d)
	l.readSupervision(d)
	l.readLogging(d)
	l.confineEntry(d)
}

func resolve(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

func (l *loader) checkEnv(at place, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			l.errorf(at.in(name), `not a variable's name: write NAME: value, with no "="`)
		} else if strings.Contains(env[name], "\x00") {
			l.errorf(at.in(name), "a variable cannot hold a zero byte")
		}
	}
}

// readProgram sets Kind, Path or Dynamic, unless the entry gets that wrong.
func (l *loader) readProgram(d *draft) {
	switch kind, path := d.spec.Kind, d.spec.Path; {
	case l.part != nil && d.Remote:
		d.Build = "" // a neighbour is only a name and its wires
	case kind != "" && path != "":
		l.errorf(d.at("path"), "a node has a kind or a path, not both")
	case l.kinds[kind] != nil:
		d.Kind = kind
	case kind != "":
		l.errorf(d.at("kind"), "unknown kind %.80q%s", kind, suggest.Hint(kind, slices.Sorted(maps.Keys(l.kinds))))
	case path == "dynamic":
		d.Dynamic = true
	case path == "shell":
		l.errorf(d.at("path"), "dora's shell nodes are not supported: use kind: exec with config: {command: [sh, -c, ...]}")
	case strings.Contains(path, "://"):
		l.errorf(d.at("path"), "a URL is not supported: download the program with build, and name the file here")
	case path != "":
		d.Path = locate(d.folder, path)
	case !l.explained(d):
		l.errorf(d.at(), "needs a kind (a built-in node) or a path (a program)")
	}
}

// explained reports whether an error already says why a node has nothing to run.
func (l *loader) explained(d *draft) bool {
	refused := slices.ContainsFunc(l.flow.doc.Keys(d.entry...), func(key string) bool { return programRefusal(key) != "" })
	return refused || l.unusable(d, "kind") || l.unusable(d, "path")
}

// unusable reports whether a key of the entry is misspelt or has a wrong value,
// or the entry has no keys to look at.
func (l *loader) unusable(d *draft, key string) bool {
	return d.misspelt[key] || l.wrong[d.at(key).key()] || l.flow.doc.Keys(d.entry...) == nil
}

func (l *loader) readArgs(d *draft) {
	at := d.at("args")
	d.Args = d.spec.Args.words
	if line := d.spec.Args.line; line != "" {
		var splitter shellwords.Parser
		var err error
		if d.Args, err = splitter.Parse(line); err != nil {
			l.errorf(at, "cannot be split into words: close every quote, quote any brackets, or write a list")
		} else if splitter.Position >= 0 {
			l.errorf(at, "no shell reads this, so ; & | < and > do nothing: quote them, or write a list")
		}
	}
	if len(d.Args) > 0 && d.Kind != "" {
		l.errorf(at, "only a node with a path takes args: a kind takes config")
	}
	if strings.Contains(strings.Join(d.Args, ""), "\x00") {
		l.errorf(at, "an argument cannot hold a zero byte")
	}
}

func (l *loader) readOutputs(d *draft) {
	if len(d.spec.Outputs) > maxPorts {
		l.errorf(d.at("outputs"), "the node has %d outputs, and the limit is %d", len(d.spec.Outputs), maxPorts)
		d.spec.Outputs = nil
	}
	d.outputsUnsure = l.unusable(d, "outputs") || l.unusable(d, "send_stdout_as") || l.unusable(d, "send_logs_as")
	d.listed = d.spec.Outputs
	for i, name := range d.listed {
		at := d.at("outputs", strconv.Itoa(i))
		if slices.Contains(d.Setup.Outputs, name) {
			l.errorf(at, "%.80q is listed twice", name)
			continue
		}
		if err := checkName(name); err != nil {
			l.errorf(at, "%v", err)
			d.outputsUnsure = true
			continue
		}
		d.Setup.Outputs = append(d.Setup.Outputs, name)
	}
	d.SendStdoutAs, d.SendLogsAs = d.spec.SendStdoutAs, d.spec.SendLogsAs
	for _, captured := range d.captured() {
		if err := checkName(captured.name); err != nil {
			l.errorf(d.at(captured.key), "%v", err)
		}
	}
	if d.SendLogsAs != "" && d.SendLogsAs == d.SendStdoutAs {
		l.errorf(d.at("send_logs_as"), "send_stdout_as already uses the output %.80q: choose another name", d.SendLogsAs)
	}
}

// A capture is an output that the supervisor sends, and the key that asks for it.
type capture struct{ key, name string }

func (n *Node) captured() []capture {
	all := []capture{{"send_stdout_as", n.SendStdoutAs}, {"send_logs_as", n.SendLogsAs}}
	return slices.DeleteFunc(all, func(c capture) bool { return c.name == "" })
}

func (l *loader) readSupervision(d *draft) {
	spec := &d.spec
	d.Restart = Restart{
		Policy: spec.RestartPolicy,
		Max:    int(spec.MaxRestarts),
		Delay:  time.Duration(spec.RestartDelay),
		Window: l.positive(d.at("restart_window"), spec.RestartWindow),
	}
	d.Restart.MaxDelay = max(defaultMaxRestartDelay, d.Restart.Delay)
	if spec.MaxRestartDelay != nil {
		d.Restart.MaxDelay = time.Duration(*spec.MaxRestartDelay)
		d.Restart.Delay = min(d.Restart.Delay, d.Restart.MaxDelay)
	}
	d.HealthCheckTimeout = l.positive(d.at("health_check_timeout"), spec.HealthCheckTimeout)
	d.StartupTimeout = l.positive(d.at("startup_timeout"), spec.StartupTimeout)
	d.FinishGrace = l.positive(d.at("finish_grace_secs"), spec.FinishGrace)
	d.CPUAffinity = spec.CPUAffinity
}

// positive returns 0 for a duration that is not set. It refuses one that is set
// to 0, which could mean either "at once" or "never".
func (l *loader) positive(at place, d *duration) time.Duration {
	if d == nil {
		return 0
	}
	if *d == 0 {
		l.errorf(at, "must be more than 0: leave the key out for the default")
	}
	return time.Duration(*d)
}

func (l *loader) readLogging(d *draft) {
	d.MinLogLevel = logLevel(d.spec.MinLogLevel)
	d.MaxRotatedFiles = d.spec.MaxRotatedFiles
	var ok bool
	if d.MaxLogSize, ok = parseSize(d.spec.MaxLogSize); !ok && !l.unusable(d, "max_log_size") {
		l.errorf(d.at("max_log_size"), "%.80q is not a size: write it like 500KB, 10MB or 1GB", d.spec.MaxLogSize)
	}
}

// parseSize reads a positive number of bytes. As in dora, a KB is 1024 of them.
func parseSize(text string) (int64, bool) {
	unit := strings.TrimLeft(text, "0123456789.")
	n, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	switch strings.ToUpper(strings.TrimSpace(unit)) {
	case "", "B":
	case "K", "KB", "KIB":
		n *= 1 << 10
	case "M", "MB", "MIB":
		n *= 1 << 20
	case "G", "GB", "GIB":
		n *= 1 << 30
	default:
		return 0, false
	}
	return int64(n), err == nil && n >= 1 && n < math.MaxInt64
}
