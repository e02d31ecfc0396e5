package planner

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/llm"
)

// Sizes are counted as in the body of a request, so that max_prompt holds for what is sent.
const (
	// requestFrame and partFrame allow for a provider's JSON around a request, and around
	// each message, tool, call and result.
	requestFrame = 512
	partFrame    = 80
)

// runeCost is the most bytes that r takes in a JSON string, after [escape].
func runeCost(r rune) int {
	switch {
	case r == '<':
		return 7
	case r == '"', r == '\\', r == '\n', r == '\t', r == '\r':
		return 2
	case r < ' ', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return 6
	}
	return utf8.RuneLen(r)
}

func cost(text string) (n int) {
	for _, r := range text {
		n += runeCost(r)
	}
	return n
}

// prefix returns the longest start of text that costs no more than most.
func prefix(text string, most int) string {
	for i, r := range text {
		if most -= runeCost(r); most < 0 {
			return text[:i]
		}
	}
	return text
}

// clip is like prefix, and marks a cut.
func clip(text string, most int) string {
	if len(prefix(text, most)) == len(text) {
		return text
	}
	return prefix(text, most-len("…")) + "…"
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// toolSize holds for a native tool, and for one that is listed in the instructions and named in the reply's schema.
func toolSize(t llm.Tool) int {
	return partFrame + 3*cost(t.Name) + cost(t.Description) + cost(string(t.Params))
}

// sizeOf leaves out pictures, of which a request has one at most. A schema may also be
// written into the instructions.
func sizeOf(r llm.Request) int {
	n := requestFrame + cost(r.System) + 2*cost(string(r.Schema)) + messagesSize(r.Messages)
	for _, t := range r.Tools {
		n += toolSize(t)
	}
	return n
}

func messagesSize(messages []llm.Message) (n int) {
	for _, m := range messages {
		n += partFrame + cost(m.Text)
		for _, c := range m.Calls {
			n += partFrame + cost(c.ID) + cost(c.Name) + cost(string(c.Args)) + cost(c.Signature)
		}
		for _, r := range m.Results {
			n += partFrame + cost(r.CallID) + cost(r.Name) + cost(r.Text)
		}
	}
	return n
}
