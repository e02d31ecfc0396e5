package graph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

const (
	minTimerPeriod = 100 * time.Microsecond
	// logs is the output of Core for dora/logs. A level and a node follow it after "-".
	logs = "logs"
)

// ParseLogOutput decodes an output of [Core] that stands for dora/logs. The level
// is the least that is wanted, and "" means every level. A node of "" means every node.
func ParseLogOutput(output string) (level, node string, ok bool) {
	if output == logs {
		return "", "", true
	}
	filter, ok := strings.CutPrefix(output, logs+"-")
	level, node, _ = strings.Cut(filter, "-")
	if !ok || !slices.Contains(logLevels(), level) {
		return "", "", false
	}
	return level, node, true
}

func logLevels() []string { return []string{"stdout", "debug", "info", "warn", "error"} }

// logLevel translates a level of dora's.
func logLevel(level string) string {
	if level == "trace" {
		return "debug"
	}
	return level
}

// connect makes the wires. An input with a wrong source still gets one, with no
// node and no timer, so that the node's kind knows its name.
func (l *loader) connect() {
	for _, d := range l.drafts {
		names := l.flow.doc.Keys(d.at("inputs").full()...)
		if len(names) > maxPorts {
			l.errorf(d.at("inputs"), "the node has %d inputs, and the limit is %d", len(names), maxPorts)
			names = nil
		}
		slices.SortStableFunc(names, func(a, b string) int { return slices.Index(d.placed.Inputs, a) - slices.Index(d.placed.Inputs, b) })
		d.inputsUnsure = l.unusable(d, "inputs")
		for _, name := range names {
			d.Setup.Inputs = append(d.Setup.Inputs, l.wire(d, name))
		}
	}
}

func (l *loader) wire(d *draft, name string) *pb.Wire {
	at := d.at("inputs", name)
	spec, present := d.spec.Inputs[name]
	wire := &pb.Wire{Input: name, QueueSize: cmp.Or(spec.QueueSize, defaultQueueSize)}
	if err := checkName(name); err != nil {
		l.errorf(at, "%v", err)
	}
	timeout := l.positive(at.in("input_timeout"), spec.InputTimeout)
	if timeout > 0 {
		wire.Timeout = durationpb.New(timeout)
	}
	if !present || l.isFull() || spec.Source == "" && l.hasErrorInside(at) {
		return wire
	}
	if err := l.readSource(wire, spec.Source); err != nil {
		l.sourceError(d.Node, wire, false, err.Error())
		return wire
	}
	if from := l.byID[wire.Node]; from != nil {
		wire.Remote = from.Machine != d.Machine
	} else {
		wire.Remote = wire.Node == Core && d.Machine != Local
	}
	wire.Backpressure = spec.QueuePolicy == "backpressure"
	if wire.Backpressure && (wire.Timer != nil || wire.Node == Core) {
		wire.Backpressure = false
		l.warnf(at.in("queue_policy"), "%s cannot be slowed, so this input drops its oldest message", spec.Source)
	}
	wire.Direct = spec.Transport == "direct" && l.allowDirect(d, wire)
	if period := wire.Timer.AsDuration(); timeout > 0 && timeout <= period {
		l.warnf(at.in("input_timeout"), "%v is no longer than the timer's period of %v, so the input times out between ticks", timeout, period)
	}
	return wire
}

// hasErrorInside reports whether the long form of an input has a wrong or missing key.
func (l *loader) hasErrorInside(at place) bool {
	keys := append(l.flow.doc.Keys(at.full()...), "source")
	return slices.ContainsFunc(keys, func(key string) bool { return l.wrong[at.in(key).key()] })
}

// sourceError reports a problem with where an input comes from, on the line of its source.
func (r *report) sourceError(n *Node, wire *pb.Wire, warning bool, message string) {
	at, line := n.at("inputs", wire.Input), 0
	if doc := r.flow.doc; doc != nil {
		line = doc.Line(at.in("source").full()...)
	}
	r.add(at, line, warning, message)
}

func (l *loader) readSource(wire *pb.Wire, source string) error {
	node, output, _ := strings.Cut(source, "/")
	if d := l.byID[node]; d != nil && output != "" {
		wire.Node, wire.Output = node, output
		return nil
	}
	switch {
	case node == "timer":
		period, err := schema.ParseDuration(output)
		if err != nil {
			return fmt.Errorf("a timer is written like timer/1s: %w", err)
		}
		return setTimer(wire, period)
	case node == "dora":
		return l.readDoraSource(wire, output)
	case node == Core && output == Events:
		wire.Node, wire.Output = Core, Events
		return nil
	case node == Core:
		return fmt.Errorf("%q has no output %.80q%s", Core, output, suggest.Hint(output, []string{Events}))
	case node == "" || output == "":
		return fmt.Errorf("the source %.80q is not written as node/output", source)
	case l.anonymous:
		return nil
	}
	ids := slices.Sorted(maps.Keys(l.byID))
	if reserved, near := suggest.Nearest(node, []string{"timer", "dora", Core}); near {
		ids = append(ids, reserved)
	}
	return fmt.Errorf("there is no node %.80q%s", node, suggest.Hint(node, ids))
}

func setTimer(wire *pb.Wire, period time.Duration) error {
	if period < minTimerPeriod {
		return fmt.Errorf("the timer's period is %v, and the shortest is %v", period, minTimerPeriod)
	}
	wire.Timer = durationpb.New(period)
	return nil
}

func (l *loader) readDoraSource(wire *pb.Wire, source string) error {
	parts := strings.Split(source, "/")
	switch {
	case parts[0] == "timer" && len(parts) == 3:
		period, err := doraPeriod(parts[1], parts[2])
		if err != nil {
			return err
		}
		return setTimer(wire, period)
	case parts[0] != logs || len(parts) > 3:
		return errors.New("a source of dora's is written like dora/timer/millis/100, dora/logs or dora/logs/LEVEL/NODE")
	}
	if len(parts) > 1 {
		if parts[1] = logLevel(strings.ToLower(parts[1])); !slices.Contains(logLevels(), parts[1]) {
			return fmt.Errorf("unknown log level %.80q%s", parts[1], suggest.Hint(parts[1], logLevels()))
		}
	}
	if len(parts) > 2 && l.byID[parts[2]] == nil && !l.anonymous {
		return fmt.Errorf("there is no node %.80q%s", parts[2], suggest.Hint(parts[2], slices.Sorted(maps.Keys(l.byID))))
	}
	wire.Node, wire.Output = Core, strings.Join(parts, "-")
	return nil
}

func doraPeriod(unit, count string) (time.Duration, error) {
	n, err := strconv.ParseFloat(count, 64)
	if err != nil || n <= 0 || strings.Trim(count, "0123456789.") != "" {
		return 0, fmt.Errorf("a timer needs a number above 0, not %.80q", count)
	}
	switch unit {
	case "secs":
		n *= 1e9
	case "millis":
		n *= 1e6
	case "micros":
		n *= 1e3
	case "nanos":
	case "hz":
		n = 1e9 / n
	default:
		return 0, fmt.Errorf("unknown timer unit %.80q%s", unit, suggest.Hint(unit, []string{"secs", "millis", "micros", "nanos", "hz"}))
	}
	if n >= math.MaxInt64 {
		return 0, errors.New("the timer's period is too long: it can be at most 292 years")
	}
	return time.Duration(math.Round(n)), nil
}

// sourceOf returns a wire's source as a file would have it.
func sourceOf(wire *pb.Wire) string {
	if wire.Timer != nil {
		return "timer/" + wire.Timer.AsDuration().String()
	}
	if level, node, ok := ParseLogOutput(wire.Output); ok && wire.Node == Core {
		return strings.TrimRight("dora/logs/"+level+"/"+node, "/")
	}
	return wire.Node + "/" + wire.Output
}
