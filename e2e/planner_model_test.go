//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

// A move is one reply of a scripted model, which knows only what it is sent.
type move func(seen sight) llmtest.Answer

// sight is the text of a request's messages.
type sight string

func sightOf(turn llmtest.Turn) sight {
	var text strings.Builder
	for _, message := range turn.Messages {
		text.WriteString(message.Text + "\n")
		for _, result := range message.Results {
			text.WriteString(result.Text + "\n")
		}
	}
	return sight(text.String())
}

// last returns the group of a pattern's last match. A miss shows in the call that it spoils.
func (s sight) last(pattern string) string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(string(s), -1)
	if matches == nil {
		return "the model was not shown " + pattern
	}
	return matches[len(matches)-1][1]
}

func (s sight) ref(role, name string) string { return s.last(role + ` "` + name + `" \[(\w+)\]`) }

// calling formats args, in which %q takes a text.
func calling(thought, tool, args string, values ...any) llmtest.Answer {
	return llmtest.Answer{Text: thought, Calls: []llm.Call{{Name: tool, Args: json.RawMessage(fmt.Sprintf(args, values...))}}}
}

func always(answer llmtest.Answer) move { return func(sight) llmtest.Answer { return answer } }

// scriptModel becomes the flow's model. It makes the moves in order, and the last for ever.
func (e example) scriptModel(moves ...move) *llmtest.Server {
	server := llmtest.Start(e.t, func(turn llmtest.Turn) llmtest.Answer { return moves[min(turn.Index, len(moves)-1)](sightOf(turn)) })
	e.env = append(e.env, server.Env()...)
	return server
}

// taskReport is what `do --json` and `skill run --json` print.
type taskReport struct {
	Run, Verdict, Reason, Answer string
	Steps                        []struct{ Action, Outcome string }
	Usage                        struct{ Requests int }
	progress                     string
}

func (e example) taskReportOf(r result) taskReport {
	e.t.Helper()
	report := taskReport{progress: r.stderr}
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		e.t.Fatalf("%v:\n%s%s", err, r.stdout, r.stderr)
	}
	return report
}

// doGoal runs a task in a flow of its own.
func (e example) doGoal(code int, goal string, flags ...string) taskReport {
	e.t.Helper()
	return e.taskReportOf(e.agentkit(code, append([]string{"do", goal, "-f", "dataflow.yml", "--sim", "--json"}, flags...)...))
}

func (e example) wantLevel(line, want string) {
	e.t.Helper()
	if got := strings.TrimSpace(e.read("state/sim/gpio/" + line)); got != want {
		e.t.Errorf("%s is at %q, want %s", line, got, want)
	}
}

func wantInOrder(t *testing.T, text string, patterns ...string) {
	t.Helper()
	rest := text
	for _, pattern := range patterns {
		at := regexp.MustCompile(pattern).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%q is not in its place:\n%s", pattern, text)
		}
		rest = rest[at[1]:]
	}
}
