package library

import (
	"slices"
	"strings"

	"agentkit/core/gate"
	"agentkit/dataflow/logs"
)

// A run causes messages on core/events, which can start runs. So each such run
// carries the skills that led to it, and no skill starts on what it caused itself.

// maxFollowed is how many ids of runs one run keeps. Their events follow at once.
const maxFollowed = 64

// follow returns a progress function that notes the ids of a run and its children.
func (r *runner) follow(current *run) func(gate.Event) {
	return func(event gate.Event) {
		if event.Step == nil {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		current.ids = slices.DeleteFunc(current.ids, func(id string) bool { return id == event.Step.Run })
		if current.ids = append(current.ids, event.Step.Run); len(current.ids) > maxFollowed {
			current.ids = current.ids[1:]
		}
	}
}

// causes returns the skills that led to a message of core/events. The caller holds mu.
func (r *runner) causes(event any) []string {
	fields, _ := event.(map[string]any)
	origin, _ := fields["skill"].(string)
	runID, _ := fields["run"].(string)
	if origin == "" {
		return nil
	}
	for id, last := range r.latest {
		if slices.Contains(last.ids, runID) {
			return slices.Compact(slices.Concat(last.causes, []string{id, origin}))
		}
	}
	return []string{origin}
}

// loops reports whether a skill is among its own causes, and logs it if other skills are involved.
func (r *runner) loops(id string, causes []string) bool {
	at := slices.Index(causes, id)
	if at >= 0 && at < len(causes)-1 {
		r.notices.log(logs.Warn, id, "was not started", "it would go round for ever: "+strings.Join(causes[at:], " -> ")+" -> "+id)
	}
	return at >= 0
}
