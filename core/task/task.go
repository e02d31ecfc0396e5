// Package task holds the work that guests hand over: a call, a skill or a goal. A task
// outlives the request that began it, waits its turn in a context, and is kept in the
// journal. Every protocol shows the same tasks in its own words.
package task

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/evidence"
	"agentkit/core/gate"
)

// State is where a task stands.
type State string

// The states. Only a verdict of pass makes a task Completed, and a Rejected one never began a run.
const (
	Submitted        State = "submitted"
	Working          State = "working"
	InputRequired    State = "input_required"
	ApprovalRequired State = "approval_required"
	Completed        State = "completed"
	Failed           State = "failed"
	Canceled         State = "canceled"
	Rejected         State = "rejected"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Completed || s == Failed || s == Canceled || s == Rejected }

func (s State) known() bool { return s == Submitted || s == Working || s.Waiting() || s.Ended() }

// Waiting reports whether the task cannot go on until the guest or the owner answers.
func (s State) Waiting() bool { return s == InputRequired || s == ApprovalRequired }

// Work says what to do. One of Action, Skill and Goal is set.
type Work struct {
	Action string `json:"action,omitempty"`
	Skill  string `json:"skill,omitempty"`
	Goal   string `json:"goal,omitempty"`
	// Planner is needed for a goal only where the flow has several.
	Planner string `json:"planner,omitempty"`
}

// Request asks for a task.
type Request struct {
	Work
	// Params is a JSON object, or empty: an action's parameters or a skill's inputs.
	Params json.RawMessage `json:"params,omitempty"`
	// Timeout is an action's, and 0 for the default.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Context, if not "", makes the task wait for the guest's earlier ones with the same Context.
	// A planner is told how those went.
	Context string `json:"context,omitempty"`
	// Key, if not "", makes a repeated request return the guest's first task with that Key, and start nothing.
	// Another request with that Key is refused.
	Key string `json:"key,omitempty"`
	// AskForInputs makes a skill ask for required inputs that are missing, where it would be rejected.
	AskForInputs bool `json:"ask_for_inputs,omitempty"`
	// Wait is the longest to wait for the task to end or be [State.Waiting]. A guest that gives
	// up meanwhile cancels the task, unless that has a Key. An action that ends within it is kept only as a run.
	Wait time.Duration `json:"wait,omitempty"`
}

// Task is a task at one moment. Secrets are masked in all of it.
type Task struct {
	// ID is also that of its run, once that has begun.
	ID      string `json:"task"`
	Context string `json:"context,omitempty"`
	Work
	State State `json:"state"`
	// Summary is written by the core, from the state and the evidence.
	Summary string `json:"summary,omitempty"`
	Outcome
	// Question is set with InputRequired, and Approval with ApprovalRequired.
	Question *Question      `json:"question,omitempty"`
	Approval *gate.Approval `json:"approval,omitempty"`
	// Dialogue holds the questions and replies so far.
	Dialogue []Line `json:"dialogue,omitempty"`
	// Calls counts the calls that have ended, and FailedCalls those of them that did not succeed.
	Calls       int `json:"calls"`
	FailedCalls int `json:"failed_calls,omitempty"`
	// Latest is the last call to have ended, while the task is open.
	Latest *evidence.Call `json:"latest,omitempty"`
	// Evidence is there once a run has begun, but not in a list or in news of an open task.
	Evidence *evidence.Evidence `json:"evidence,omitempty"`
	// Key is that of the request.
	Key     string    `json:"key,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Revision grows with every change.
	Revision int `json:"revision"`
}

// Outcome is how a task's work went.
type Outcome struct {
	// Verdict is empty if no run began.
	Verdict gate.Verdict `json:"verdict,omitempty"`
	// Error says why the task did not complete.
	Error *catalog.Error `json:"error,omitempty"`
	// Result is an action's result, or the state that a skill ended with. ResultCut is set in place of one over 1 MiB.
	Result    json.RawMessage `json:"result,omitempty"`
	ResultCut bool            `json:"result_cut,omitempty"`
	// Answer is the planner's model's own words, and no evidence.
	Answer string `json:"answer,omitempty"`
}

// Question is what a task asks of its guest.
type Question struct {
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
	// Inputs names the skill's inputs that are asked for.
	Inputs  []string  `json:"inputs,omitempty"`
	Expires time.Time `json:"expires"`
}

// Reply answers a [Question], and can never give an approval.
type Reply struct {
	Task string `json:"task"`
	// Key is the guest's name for the reply. One that is repeated changes nothing.
	Key string `json:"key,omitempty"`
	// Text answers a planner, or gives a skill's only missing input. Params is a JSON object of inputs.
	Text   string          `json:"text,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

// Line is one question or reply.
type Line struct {
	FromGuest bool   `json:"from_guest,omitempty"`
	Key       string `json:"key,omitempty"`
	Text      string `json:"text"`
}

// Filter chooses among a guest's tasks. An empty field matches all.
type Filter struct {
	Context string `json:"context,omitempty"`
	State   State  `json:"state,omitempty"`
	// Since is the earliest time of the last update.
	Since time.Time `json:"since,omitzero"`
	// Limit is at most 100, and 50 if it is 0.
	Limit int `json:"limit,omitempty"`
	// Page is a [Page.Next].
	Page string `json:"page,omitempty"`
}

// Page is a part of a list, with the last task to be updated first. Its tasks have no Result, Dialogue or Evidence.
type Page struct {
	Tasks []Task `json:"tasks"`
	Total int    `json:"total"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// summarize says where the task stands, in words that no model chose but for a question or a reason.
func (t *Task) summarize() {
	var text string
	switch t.State {
	case Submitted:
		text = "Waiting for its turn."
	case Working:
		text = "Working."
	case InputRequired:
		text = "Waiting for your reply: " + t.Question.Text
		if len(t.Question.Choices) > 0 {
			text += " (" + strings.Join(t.Question.Choices, ", ") + ")"
		}
	case ApprovalRequired:
		text = howToApprove(*t.Approval)
	case Completed:
		text = "Completed."
	case Canceled:
		text = "Canceled. Cancelling undoes nothing, except that any actuator which the task had set is sent to its safe value."
	case Rejected:
		text = "Rejected, and nothing was done: " + sentence(t.Error.Message)
	case Failed:
		text = "Failed: " + sentence(t.Error.Message)
		if t.Verdict != "" && t.Verdict != gate.Fail {
			text = fmt.Sprintf("Not confirmed, with the verdict %s: %s", t.Verdict, sentence(t.Error.Message))
		}
	}
	if t.Evidence != nil && t.State.Ended() {
		text += " " + t.Evidence.String()
		if t.State != Completed && t.Evidence.Changes > 0 {
			text += fmt.Sprintf(" Changes made before the end: %d.", t.Evidence.Changes)
		}
	} else if t.FailedCalls > 0 && t.State.Ended() {
		text += fmt.Sprintf(" Calls that FAILED or have no known outcome: %d of %d.", t.FailedCalls, t.Calls)
	}
	t.Summary = text
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

func howToApprove(a gate.Approval) string {
	command := "agentkit approve " + a.ID
	if a.Question != "" {
		command += " ANSWER"
	}
	text := fmt.Sprintf("Waiting for the owner: %s. Only the owner can answer, with `%s` or `agentkit deny %s` on the machine that runs the flow", a, command, a.ID)
	if a.Connection && a.Risk == "act" && !a.Repeat {
		text += "; adding --rest-of-run allows this action for the rest of this connection"
	}
	return text + fmt.Sprintf(". The call has not been made, and is refused if no answer comes within %.0f s.", max(time.Until(a.Expires).Seconds(), 0))
}
