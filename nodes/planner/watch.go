package planner

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"sync"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
)

// An effect is what a successful call did to the world.
type effect int

const (
	looked effect = iota
	changed
	// idled is a gesture after which the screen was the same.
	idled
	// waited is a pause, which makes it reasonable to look again.
	waited
)

func effectOf(t *tool, result any) effect {
	fields, _ := result.(map[string]any)
	switch {
	case t.action == "core.sleep":
		return waited
	case t.screen != "" && fields["changed"] == false && isEmpty(fields["notes"]):
		return idled
	case t.changes:
		return changed
	}
	return looked
}

// longestCycle is the most calls in a round that the watch recognises.
const longestCycle = 6

type fingerprint [sha256.Size]byte

// A watch notices that a task is getting nowhere.
type watch struct {
	// recent has the calls with their results, since the last pause.
	recent []fingerprint
	// mistakes counts each failure since the last change.
	mistakes      map[fingerprint]int
	failing, idle int
}

var refs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[a-z]+\d+\]|"ref": ?"[a-z]+\d+"`) })

// see returns advice to change course, or an error once that has not helped.
func (w *watch) see(call llm.Call, o outcome) (advice string, _ error) {
	text := call.Name + argsOf(call)
	switch {
	case o.step == "":
		text += o.head + o.body
	case o.failed:
		text += o.body
	default:
		// A page that is loaded again has new refs, and is the same page.
		text = refs().ReplaceAllString(text+o.whole, "")
	}
	mark := fingerprint(sha256.Sum256([]byte(text)))
	w.count(mark, o)

	cycles, idle := 0, 0
	for length := 2; length <= longestCycle; length++ {
		cycles = max(cycles, w.rounds(length))
	}
	if o.effect == idled {
		idle = w.idle
	}
	for _, sign := range [...]struct {
		count, warn, stop int
		advice, reason    string
	}{
		{w.mistakes[mark], 2, 4, "You made this mistake before.", "made the same mistake %d times"},
		{w.failing, 4, 8, "Several calls in a row have failed.", "failed %d times in a row"},
		{idle, 2, 6, "Your last actions left the screen unchanged.", "left the screen unchanged %d times in a row"},
		{w.rounds(1), 2, 5, "You just made this same call, with the same result.", "made the same call %d times with the same result"},
		{cycles, 3, 6, "You are going round in a circle.", "went round the same calls %d times"},
	} {
		if sign.count >= sign.stop {
			return "", node.Errorf(node.Business, "stopped, since the model "+sign.reason+"; the last: %s", sign.count, o.summary(briefResult))
		} else if sign.count >= sign.warn && advice == "" {
			advice = sign.advice + " Change course: do something else, or end the task. Otherwise it will be stopped."
		}
	}
	return advice, nil
}

func (w *watch) count(mark fingerprint, o outcome) {
	w.recent = append(w.recent, mark)
	if o.failed {
		if w.mistakes == nil {
			w.mistakes = map[fingerprint]int{}
		}
		w.mistakes[mark]++
		w.failing++
		return
	}
	w.failing = 0
	switch o.effect {
	case changed:
		w.idle, w.mistakes = 0, nil
	case idled:
		w.idle++
	case waited:
		w.recent = nil
	}
}

// rounds counts how often the latest so many calls have come in a row.
func (w *watch) rounds(length int) (n int) {
	for end := len(w.recent); end >= length && slices.Equal(w.recent[end-length:end], w.recent[len(w.recent)-length:]); end -= length {
		n++
	}
	return n
}
