package skill

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

// unmended fails a task in which a change failed and was not made after all.
func (t *task) unmended() outcome {
	result := outcome{verdict: gate.Pass}
	for i, failed := range t.entries {
		if failed.Err == nil || !failed.Changes && failed.Action != skillAction {
			continue
		}
		later := slices.DeleteFunc(slices.Clone(t.entries[i+1:]), func(e gate.Entry) bool {
			return e.Err != nil || isIdle(e) || !e.Changes && e.Action != skillAction
		})
		if slices.ContainsFunc(later, func(e gate.Entry) bool { return mends(e, failed) }) {
			continue
		}
		found := outcome{verdict: gate.Fail, reason: fmt.Sprintf("%s failed, and did not succeed afterwards: %s", failed.Action, failed.Err.Message)}
		if failed.Action == skillAction && len(later) > 0 {
			found.verdict = gate.Inconclusive // its work may have been done by hand
		}
		result = result.worse(found)
	}
	return result
}

// mends reports whether a change that succeeded can be the one that failed before it.
func mends(later, failed gate.Entry) bool {
	same := func(key string) bool {
		return later.Action == failed.Action && reflect.DeepEqual(descend(later.Params, place{key}), descend(failed.Params, place{key}))
	}
	switch {
	case failed.Action == skillAction:
		return same("skill")
	case nodeOf(later.Action) != nodeOf(failed.Action):
		return false
	case failed.Err.Class == catalog.Denied:
		return later.Action == failed.Action && reflect.DeepEqual(later.Params, failed.Params)
	case failed.Err.Class == catalog.Invalid: // it may have been the wrong tool
		return true
	case failed.Err.Class == catalog.Perception: // the element may have another name, or a key
		return later.Action == failed.Action || strings.HasSuffix(later.Action, ".press")
	}
	return same("target")
}

// isIdle reports whether a result says that nothing changed.
func isIdle(e gate.Entry) bool {
	var result struct{ Changed *bool }
	return json.Unmarshal(e.Result, &result) == nil && result.Changed != nil && !*result.Changed
}

// unchecked finds a task inconclusive if it changed a node that can be read, and no check looks at the outcome.
func (t *task) unchecked(criteria []*criterion) outcome {
	for i, changed := range slices.Backward(t.entries) {
		id := nodeOf(changed.Action)
		readable := slices.ContainsFunc(t.actions, func(a catalog.Action) bool { return nodeOf(a.Name) == id && a.Risk == "read" })
		if !changed.Changes || changed.Err != nil || changed.Action == skillAction || !readable {
			continue
		}
		since := func(name string) bool {
			at := t.index(t.stepOf(name))
			// A gesture that changed nothing is no witness to what the task achieved.
			return at >= i && !isIdle(t.entries[at]) && nodeOf(t.entries[at].Action) == id
		}
		looks := func(c *criterion) bool {
			if c.call != nil {
				return nodeOf(c.call.action) == id
			}
			return c.condition != nil && slices.ContainsFunc(c.condition.Uses(), since)
		}
		if !slices.ContainsFunc(criteria, looks) {
			return outcome{verdict: gate.Inconclusive, reason: fmt.Sprintf("%s changed something, and no check reads %s after that", changed.Action, id)}
		}
	}
	return outcome{verdict: gate.Pass}
}
