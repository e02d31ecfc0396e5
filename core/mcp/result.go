package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/catalog"
	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/task"
)

const (
	// maxImage is 5 MB in base64, the least that a model provider allows.
	maxImage  = 3_750_000
	maxImages = 4
)

// outcome is the structured content of a task.
type outcome struct {
	OK      bool       `json:"ok"`
	Task    string     `json:"task"`
	State   task.State `json:"state"`
	Summary string     `json:"summary"`
	task.Outcome
	Question *task.Question     `json:"question,omitempty"`
	Approval *gate.Approval     `json:"approval,omitempty"`
	Evidence *evidence.Evidence `json:"evidence,omitempty"`
}

func success(structured any, text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{StructuredContent: structured, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// failure is for a request that became no task.
func failure(err error) *sdk.CallToolResult {
	e := catalog.Classify(err)
	result := success(map[string]any{"ok": false, "error": e}, errorText(e))
	result.IsError = true
	return result
}

func errorText(e *catalog.Error) string { return fmt.Sprintf("Error (%s): %s", e.Class, e.Message) }

// report counts a wait for the owner as an error, so that no client can take it for done.
func (u *use) report(ctx context.Context, t task.Task) *sdk.CallToolResult {
	t.Evidence = withoutEcho(t)
	result := success(outcome{t.State == task.Completed, t.ID, t.State, strings.TrimSpace(t.Summary + " " + advice(t.State)), t.Outcome, t.Question, t.Approval, t.Evidence}, taskText(t))
	result.IsError = t.State == task.ApprovalRequired || t.State.Ended() && t.State != task.Completed
	result.Content = append(result.Content, u.images(ctx, t)...)
	return result
}

// advice goes into both the text and the structured content, since clients show a model only one of them.
func advice(state task.State) string {
	switch {
	case state.Ended():
		return ""
	case state == task.InputRequired:
		return "Answer with reply_task."
	case state == task.ApprovalRequired:
		return "Tell the owner, then wait with get_task. Do not repeat the call."
	}
	return "Wait with get_task, or stop it with cancel_task."
}

// withoutEcho leaves out of an action's evidence what the caller sent, and what it gets as the result.
func withoutEcho(t task.Task) *evidence.Evidence {
	if t.Action == "" || t.Evidence == nil || len(t.Evidence.Calls) == 0 {
		return t.Evidence
	}
	e := *t.Evidence
	e.Calls = slices.Clone(e.Calls)
	if own := &e.Calls[0]; own.Action == t.Action {
		if own.Input, own.InputCut = nil, false; t.Result != nil {
			own.Output, own.OutputStart, own.Cut = nil, "", false
		}
	}
	return &e
}

// images returns the pictures in an action's result, or the last one that a longer task took.
func (u *use) images(ctx context.Context, t task.Task) (content []sdk.Content) {
	if t.Evidence == nil || !t.State.Ended() {
		return nil
	}
	for _, call := range slices.Backward(t.Evidence.Calls) {
		for _, a := range call.Artifacts {
			if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, a.Mime) || bytes.Contains(call.Input, []byte(a.SHA256)) ||
				t.Action != "" && !bytes.Contains(t.Result, []byte(a.SHA256)) || len(content) == maxImages {
				continue
			}
			data, err := []byte(nil), fmt.Errorf("it has %d bytes, and the limit is %d", a.Size, maxImage)
			if a.Size <= maxImage {
				data, err = u.guest.Artifact(ctx, call.ID, a.SHA256)
			}
			if err != nil {
				content = append(content, &sdk.TextContent{Text: fmt.Sprintf("The image of call %s is left out: %v", call.ID, err)})
			} else {
				content = append(content, &sdk.ImageContent{MIMEType: a.Mime, Data: data})
			}
		}
		if content != nil {
			break
		}
	}
	return content
}

// taskText puts the core's words first, and what a page or a model said after them.
func taskText(t task.Task) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	e := t.Evidence
	lone := t.Action != "" && (e == nil || e.Total <= 1 && e.Missing == "" && !t.ResultCut)
	switch {
	case lone && t.State == task.Completed:
		if view, ok := snapshotText(t); ok {
			return view
		}
		return strings.TrimSpace(fmt.Sprintf("Done: %s (run %s)\n%s", t.Action, t.ID, plainText(t.Result)))
	case lone && t.State != task.Canceled && t.Error != nil:
		return fmt.Sprintf("%s\n%s did not complete (run %s).", errorText(t.Error), t.Action, t.ID)
	case !t.State.Ended():
		add("NOT DONE: task %s. %s\n%s", t.ID, t.Summary, advice(t.State))
	case t.Error != nil && t.State != task.Canceled:
		add("Error (%s): task %s. %s", t.Error.Class, t.ID, t.Summary)
	default:
		add("Task %s. %s", t.ID, t.Summary)
	}
	if e != nil && len(e.Calls) > 0 {
		add("Evidence, from the journal:")
		for _, call := range e.Calls {
			add("%s", callText(call))
		}
	}
	if t.ResultCut {
		add("The result is too large to give; `agentkit runs show %s` has it.", t.ID)
	} else if t.Action != "" && t.Result != nil {
		add("Result:\n%s", plainText(t.Result))
	}
	if t.Answer != "" {
		add("The model's answer, which is not evidence:\n%s", t.Answer)
	}
	return strings.Join(lines, "\n")
}

// snapshotText returns a screen's snapshot alone, since that names its page and what it leaves out, and has a size of its own.
func snapshotText(t task.Task) (string, bool) {
	var view struct{ Text, Perception string }
	if !strings.HasSuffix(t.Action, ".snapshot") || json.Unmarshal(t.Result, &view) != nil {
		return "", false
	}
	return view.Text, view.Text != "" && view.Perception == "tree"
}

// callText is one line, whatever the call's values hold.
func callText(c evidence.Call) string {
	text := fmt.Sprintf("%s %s %s", c.ID, c.Action, c.Outcome)
	if c.Input != nil && string(c.Input) != "{}" {
		text += " with " + compact(c.Input)
	}
	if c.Error != nil {
		text += fmt.Sprintf(" (%s: %q)", c.Error.Class, c.Error.Message)
	}
	if c.Output != nil || c.OutputStart != "" {
		text += " -> " + compact(c.Output) + strings.ReplaceAll(c.OutputStart, "\n", " ")
	}
	for _, flag := range []struct {
		set  bool
		text string
	}{
		{c.Cut, "output cut"}, {c.Truncated, "the node gave only a part"}, {c.Missing, "result MISSING"},
		{c.ByModel, "a model's words"}, {c.ApprovedBy != "", "approved"},
	} {
		if flag.set {
			text += " [" + flag.text + "]"
		}
	}
	return text
}

// plainText gives an object's fields a line each, but for those that say nothing. Text of several lines comes last, and unescaped.
func plainText(value json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return compact(value)
	}
	var lines, blocks []string
	for decoder.More() {
		var field json.RawMessage
		var text string
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&field) != nil {
			return string(value)
		}
		switch isText := json.Unmarshal(field, &text) == nil; {
		case saysNothing(fmt.Sprint(key), string(field)):
		case isText && strings.Contains(text, "\n"):
			blocks = append(blocks, fmt.Sprintf("%s:\n%s", key, strings.TrimRight(text, "\n")))
		case isText && text != "":
			lines = append(lines, fmt.Sprintf("%s: %s", key, text))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s", key, compact(field)))
		}
	}
	return strings.Join(append(lines, blocks...), "\n")
}

func saysNothing(key, value string) bool {
	return key != "value" && (value == `""` || value == "[]") || strings.HasSuffix(key, "truncated") && value == "false"
}

func compact(value json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Compact(&text, value) // it fails for an absent value, which is no text
	return text.String()
}
