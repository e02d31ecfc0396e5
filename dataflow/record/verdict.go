package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

// The verdicts of a check, and of each output in it.
const (
	Pass         = "pass"
	Fail         = "fail"
	Inconclusive = "inconclusive"
)

const (
	// ragged is the stretch at the end of a recording in which a message may be without its cause or its effect.
	ragged = 250 * time.Millisecond
	// dropDelay is the most by which a recorder learns of a drop after it happened.
	dropDelay = 3 * pollInterval
)

// Result is how a replay went, as `agentkit replay --json` prints it.
type Result struct {
	Replaced []string  `json:"replaced"`
	LeftOut  []Absence `json:"left_out"`
	// Messages counts those that were sent in the stead of nodes that did not run.
	Messages uint64  `json:"messages"`
	Seconds  float64 `json:"seconds"`
	// LagSeconds is the most that the nodes held a message up beyond its time.
	LagSeconds float64 `json:"lag_seconds"`
	// Finished is false if the replay was stopped before the end of the recording.
	Finished bool        `json:"finished"`
	Gaps     []PlacedGap `json:"gaps"`
	// Dropped counts, by "node/input", what the running nodes did not take.
	Dropped map[string]uint64 `json:"dropped"`
	*Judgement
}

// Judgement is the result of a check.
type Judgement struct {
	Verdict string `json:"verdict"`
	// Reasons says why it is no pass, beyond what the outputs say.
	Reasons []string  `json:"reasons"`
	Outputs []Outcome `json:"outputs"`
	// Unrecorded names the outputs of running nodes that the recording lacks.
	Unrecorded []string `json:"unrecorded"`
}

// Outcome is how one output compares with the recording. An actuator's state is counted in changes.
type Outcome struct {
	Source  string `json:"source"`
	Verdict string `json:"verdict"`
	// Reason says why the verdict is inconclusive or, of a failure, what else than the node may be its cause.
	Reason    string `json:"reason,omitempty"`
	Recorded  uint64 `json:"recorded"`
	Replayed  uint64 `json:"replayed"`
	Different uint64 `json:"different"`
	Missing   uint64 `json:"missing"`
	Extra     uint64 `json:"extra"`
	// Differences holds the first few that differ, and the first that is missing or extra.
	Differences []Difference `json:"differences"`
}

// doubt is a reason for which an output may differ though its node is as it was.
type doubt struct {
	why string
	// since is the last recorded time that is free of it.
	since time.Duration
	// blind is set if evidence is lacking, so that not even an output that agrees can pass.
	blind bool
}

// Result is for when the flow has ended, and before its bus is closed.
func (r *Replay) Result(ctx context.Context) (*Result, error) {
	result := &Result{
		Replaced: r.Replaced, LeftOut: append([]Absence{}, r.LeftOut...), Messages: r.tally.messages, Seconds: r.tally.took.Seconds(),
		LagSeconds: r.tally.lag.Seconds(), Finished: r.tally.played, Gaps: r.summary.Gaps, Dropped: map[string]uint64{},
	}
	status := r.stage.nodes.Status()
	for _, node := range status.Nodes {
		for _, input := range node.Inputs {
			if input.Dropped > 0 && nodeOf(input.Source) != "timer" {
				result.Dropped[node.ID+"/"+input.Name] = input.Dropped
			}
		}
	}
	if r.check == nil {
		return result, nil
	}
	if err := r.check.finish(ctx); err != nil {
		return nil, fmt.Errorf("the check could not be completed: %w", err)
	}
	result.Judgement = r.judge(status, result.Dropped)
	return result, nil
}

func (r *Replay) judge(status supervisor.Status, dropped map[string]uint64) *Judgement {
	j := &Judgement{Verdict: Pass, Reasons: []string{}, Outputs: []Outcome{}, Unrecorded: []string{}}
	object := func(verdict, reason string) {
		if j.Verdict != Fail && verdict != Pass {
			j.Verdict = verdict
		}
		if reason != "" && !slices.Contains(j.Reasons, reason) {
			j.Reasons = append(j.Reasons, reason)
		}
	}
	var compared uint64
	for _, p := range r.check.pairs {
		p.weigh(slices.Concat(r.ownDoubts(p), r.nodeDoubts(r.byID[p.node], dropped, map[string]bool{})))
		if p.Verdict == Fail {
			p.Reason = r.suspect(p)
		}
		object(p.Verdict, "")
		j.Outputs, compared = append(j.Outputs, p.Outcome), compared+p.Recorded-p.Missing
	}
	for _, o := range r.summary.Outputs {
		if id := nodeOf(o.Source); r.byID[id] == nil && id != graph.Core && !r.check.ignores(o.Source) {
			object(Fail, fmt.Sprintf("%s is recorded, and the flow has no node %q; if that is meant, add --ignore %[2]s", o.Source, id))
		}
	}
	for _, id := range r.severed {
		if !slices.Contains(r.check.Ignore, id) {
			object(Fail, fmt.Sprintf("node %q was fed by a recorded node, and no longer is; if that is meant, add --replace %[1]s", id))
		}
	}
	for _, node := range status.Nodes {
		if node.State == supervisor.Failed {
			object(Fail, fmt.Sprintf("node %q failed", node.ID))
		}
		if r.runs(node.ID) {
			for _, output := range r.outputsOf(r.byID[node.ID]) {
				if source := node.ID + "/" + output; r.summary.outputs[source] == nil && !r.check.ignores(source) {
					j.Unrecorded = append(j.Unrecorded, source)
				}
			}
		}
	}
	switch {
	case !r.tally.played:
		object(Inconclusive, "the replay was stopped before the end of the recording")
	case r.summary.flaw != nil:
		object(Inconclusive, r.summary.flaw.String())
	case compared == 0 && j.Verdict != Fail:
		object(Inconclusive, "nothing was compared: the recording has no message of a node that ran")
	case r.tally.messages == 0:
		object(Inconclusive, "nothing was replayed: the recording has no message of a node that was replaced")
	}
	return j
}

// weigh fails an output only for a difference that comes before every doubt.
func (p *pair) weigh(doubts []doubt) {
	slices.SortStableFunc(doubts, func(a, b doubt) int { return cmp.Compare(a.since, b.since) })
	blind := slices.IndexFunc(doubts, func(d doubt) bool { return d.blind })
	switch differs := len(p.Differences) > 0; {
	case differs && (len(doubts) == 0 || p.firstAt <= doubts[0].since):
		p.Verdict = Fail
	case blind >= 0:
		p.Verdict, p.Reason = Inconclusive, doubts[blind].why
	case differs:
		p.Verdict, p.Reason = Inconclusive, doubts[0].why
	default:
		p.Verdict = Pass
	}
}

// always is the since of a doubt that covers the whole recording.
const always = -1

func gapDoubt(gap *PlacedGap) doubt { return doubt{why: gap.String(), since: gap.since, blind: true} }

// ownDoubts are those of an output itself, and of the recording and the replay as wholes.
func (r *Replay) ownDoubts(p *pair) (doubts []doubt) {
	s, o := r.summary, r.summary.outputs[p.Source]
	if o.firstGap != nil {
		doubts = append(doubts, gapDoubt(o.firstGap))
	}
	if s.flaw != nil {
		doubts = append(doubts, doubt{why: s.flaw.String(), since: s.flaw.since - ragged, blind: true})
	} else if !s.end.FlowEnded {
		doubts = append(doubts, doubt{why: "the recording ended while the flow went on", since: s.length - ragged})
	}
	if p.races.seen {
		why := fmt.Sprintf("the inputs of node %q race, and no recording shows in which order it took them", p.node)
		doubts = append(doubts, doubt{why: why, since: forever - 1})
	}
	if lost := r.check.lost(p); lost > 0 {
		doubts = append(doubts, doubt{why: "the check itself missed " + count(lost, "message"), since: always, blind: true})
	}
	if !r.tally.finished {
		// Only what had yet to come is in doubt.
		since := time.Duration(always)
		if p.Different > 0 {
			since = min(p.firstAt, forever-1)
		}
		doubts = append(doubts, doubt{why: "the flow was stopped before its nodes had finished", since: since, blind: !r.tally.played})
	}
	if !p.level {
		return doubts
	}
	if s.end != nil && len(s.end.Failed) > 0 {
		doubts = append(doubts, doubt{why: fmt.Sprintf("node %q failed in the recording, which an actuator may act on", s.end.Failed[0]), since: always})
	}
	// If its last message is a change, that may be the stop's, with a command on its way.
	if p.lastRecorded != nil && p.lastChange == o.last && slices.ContainsFunc(edges(r.byID[p.node]), func(w *pb.Wire) bool {
		from := s.outputs[sourceOf(w)]
		return from != nil && from.last > o.nextToLast && o.Messages > 1
	}) {
		doubts = append(doubts, doubt{why: "its last command may have come too late for the stop", since: o.nextToLast})
	}
	return doubts
}

// nodeDoubts are those of what a running node was given, by way of unrecorded outputs too.
func (r *Replay) nodeDoubts(n *graph.Node, dropped map[string]uint64, seen map[string]bool) (doubts []doubt) {
	if seen[n.ID] {
		return nil
	}
	seen[n.ID] = true
	throughout := func(blind bool, format string, args ...any) {
		doubts = append(doubts, doubt{why: fmt.Sprintf(format, args...), since: always, blind: blind})
	}
	wires := edges(n)
	if len(wires) < len(n.Setup.GetInputs()) {
		throughout(true, "node %q runs on a timer, whose ticks are not recorded; name it in --replace or --ignore", n.ID)
	} else if len(wires) == 0 {
		throughout(true, "node %q has no input, so the recording does not drive it; name it in --replace or --ignore", n.ID)
	}
	if at, drops := r.summary.firstDrop[n.ID]; drops {
		why := fmt.Sprintf("node %q dropped messages in the recording, and is given them all here; record it with queue_policy: backpressure", n.ID)
		doubts = append(doubts, doubt{why: why, since: at - dropDelay})
	}
	for _, wire := range wires {
		source := sourceOf(wire)
		if count := dropped[n.ID+"/"+wire.GetInput()]; count > 0 {
			throughout(false, "node %q dropped %d of the messages from %s in the replay", n.ID, count, source)
		}
		switch o := r.summary.outputs[source]; {
		case o == nil && !r.runs(wire.GetNode()):
			throughout(true, "%s, which feeds node %q, is not in the recording", source, n.ID)
		case o == nil:
			doubts = append(doubts, r.nodeDoubts(r.byID[wire.GetNode()], dropped, seen)...)
			if len(wires) > 1 {
				throughout(false, "%s is not in the recording, so node %q may get its inputs in another order", source, n.ID)
			}
		case o.firstGap != nil:
			doubts = append(doubts, gapDoubt(o.firstGap))
		case wire.GetTimeout() != nil && o.silence > wire.GetTimeout().AsDuration() && r.options.Speed > 1:
			throughout(false, "input %q of node %q timed out in the recording, which it does only at --speed 1", wire.GetInput(), n.ID)
		}
	}
	return doubts
}

// suspect names what, beside a change to the node, is known to make an output differ.
func (r *Replay) suspect(p *pair) string {
	if hint := p.Differences[0].hint; hint != "" {
		return hint
	}
	var suspects []string
	if r.options.Speed != 1 {
		suspects = append(suspects, "if the node keeps time, check it at --speed 1")
	}
	if len(edges(r.byID[p.node])) > 1 {
		suspects = append(suspects, "if its inputs race, it may have taken them in another order than they were sent in")
	}
	return strings.Join(suspects, "; ")
}
