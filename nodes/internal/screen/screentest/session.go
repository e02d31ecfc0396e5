package screentest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// patience bounds every wait. It only matters when a test fails.
const patience = 20 * time.Second

// object is a call's parameters or result, as a user sees them.
type object = map[string]any

func button(name string) object { return object{"role": "button", "name": name} }

func named(name string) object { return object{"name": name} }

// session is one test's node and app.
type session struct {
	*testing.T
	node *nodetest.Node
	app  App
	// asked holds the targets that the owner was asked about, and approving is the answer.
	asked     []string
	approving bool
	// seen counts the events that were checked already.
	seen int
}

func (s *session) do(action string, params object) object {
	s.Helper()
	result, err := nodetest.Call[object](s.node, action, params)
	if err != nil {
		s.Fatalf("%s %v: %s: %v", action, params, node.ClassOf(err), err)
	}
	return result
}

func (s *session) click(target object) object {
	s.Helper()
	return s.do("click", object{"target": target, "timeout": patience.String()})
}

func (s *session) read(target object) object {
	s.Helper()
	return s.do("read", object{"target": target})
}

func (s *session) snapshot() string {
	s.Helper()
	return s.do("snapshot", nil)["text"].(string)
}

// fails returns the message of a call that must fail with a class, and say some things.
func (s *session) fails(class node.Class, action string, params object, says ...string) string {
	s.Helper()
	result, err := nodetest.Call[object](s.node, action, params)
	if err == nil || node.ClassOf(err) != class {
		s.Fatalf("%s %v: got %v and error %s: %v; want class %s", action, params, result, node.ClassOf(err), err, class)
	}
	s.contains(err.Error(), says...)
	return err.Error()
}

// failsAtOnce proves that a call did not wait, by the lack of the words with which a wait gives up.
func (s *session) failsAtOnce(class node.Class, action string, params object, says ...string) string {
	s.Helper()
	params["timeout"] = patience.String()
	message := s.fails(class, action, params, says...)
	if strings.HasPrefix(message, "after ") {
		s.Errorf("%s waited: %s", action, message)
	}
	return message
}

func (s *session) contains(text any, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if whole, _ := text.(string); !strings.Contains(whole, part) {
			s.Errorf("no %q in:\n%v", part, text)
		}
	}
}

func (s *session) equal(got, want any) {
	s.Helper()
	if got != want {
		s.Errorf("got %#v, want %#v", got, want)
	}
}

// saw checks that the app saw these events since the last check, and no others. A click
// on Idle marks the end, so that an event that should not be there has had time to arrive.
func (s *session) saw(want ...string) {
	s.Helper()
	s.click(button("Idle"))
	want = append(want, "idle")
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for start := time.Now(); len(s.app.Events()) < s.seen+len(want) && time.Since(start) < patience; {
		<-ticker.C
	}
	got := s.app.Events()[s.seen:]
	if s.seen += len(got); !slices.Equal(got, want) {
		s.Fatalf("the app saw %q, want %q", got, want)
	}
}

func hasState(element object, state string) bool {
	return slices.Contains(element["states"].([]any), any(state))
}

// middle returns the point target at the centre of an element.
func (s *session) middle(target object) object {
	s.Helper()
	box, ok := s.read(target)["bounds"].(object)
	if !ok {
		s.Fatalf("%v has no bounds", target)
	}
	number := func(key string) float64 {
		if whole, ok := box[key].(int64); ok {
			return float64(whole)
		}
		return box[key].(float64)
	}
	return object{"x": number("x") + number("width")/2, "y": number("y") + number("height")/2}
}
