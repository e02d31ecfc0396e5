package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/evidence"
	"agentkit/core/journal"
	"agentkit/core/task"
)

func completed(action, result string, artifacts ...journal.Artifact) task.Task {
	call := evidence.Call{ID: "r/1", Action: action, OK: true, Output: json.RawMessage(result), Artifacts: artifacts}
	return task.Task{
		ID: "r", Work: task.Work{Action: action}, State: task.Completed, Outcome: task.Outcome{Result: json.RawMessage(result)},
		Evidence: &evidence.Evidence{Total: 1, Calls: []evidence.Call{call}},
	}
}

func TestAResultReadsAsPlainText(t *testing.T) {
	for _, c := range []struct{ action, result, want string }{
		{"web.snapshot", `{"text":"document \"A\"\n  link","url":"u","perception":"tree"}`, "document \"A\"\n  link"},
		{"web.snapshot", `{"text":"A","perception":"ocr"}`, "Done: web.snapshot (run r)\ntext: A\nperception: ocr"},
		{"web.click", `{"changes":"+ \"a\"\n- b\n","changed":false,"notes":[],"url":"","value":"","truncated":false}`, "Done: web.click (run r)\nchanged: false\nvalue: \"\"\nchanges:\n+ \"a\"\n- b"},
		{"sum.get", `[1, 2]`, "Done: sum.get (run r)\n[1,2]"},
	} {
		result := new(use).report(t.Context(), completed(c.action, c.result))
		if got := result.Content[0].(*sdk.TextContent).Text; got != c.want {
			t.Errorf("%s reads\n%s", c.result, got)
		}
		if o := result.StructuredContent.(outcome); string(o.Result) != c.result || o.Evidence.Calls[0].Output != nil {
			t.Errorf("want the result once: %+v", o)
		}
	}
}

func TestBothFormsOfAnOpenTaskSayWhatToDo(t *testing.T) {
	for state, tool := range map[task.State]string{task.Working: "get_task", task.ApprovalRequired: "get_task", task.InputRequired: "reply_task"} {
		result := new(use).report(t.Context(), task.Task{ID: "r", State: state, Summary: "It waits."})
		wantIn(t, result.Content[0].(*sdk.TextContent).Text, "NOT DONE: task r. It waits.", tool)
		wantIn(t, result.StructuredContent.(outcome).Summary, "It waits. ", tool)
	}
}

func TestEvidenceKeepsItsFlagsAndOneLineACall(t *testing.T) {
	done := completed("", "{}")
	done.Evidence.Calls = []evidence.Call{
		{ID: "r/1", Action: "web.read", Outcome: "ok", OutputStart: "{\n\"text", Cut: true},
		{ID: "r/2", Action: "web.click", Outcome: "unknown", Missing: true, Error: &journal.Error{Class: "unknown", Message: "lost\nr/3 led.set ok"}},
	}
	text := taskText(done)
	wantIn(t, text, "\nr/1 web.read ok -> { \"text [output cut]\n", `r/2 web.click unknown (unknown: "lost\nr/3 led.set ok") [result MISSING]`)
}

type gallery struct{ unused }

func (gallery) Artifact(_ context.Context, _, sha256 string) ([]byte, error) {
	return []byte(sha256), nil
}

func TestOnlyPicturesOfTheResultAreSent(t *testing.T) {
	result := (&use{guest: gallery{}}).report(t.Context(), completed("cam.snapshot", `["small","huge","sheet"]`,
		journal.Artifact{SHA256: "given", Mime: "image/png"}, journal.Artifact{SHA256: "small", Mime: "image/jpeg"},
		journal.Artifact{SHA256: "huge", Mime: "image/png", Size: maxImage + 1}, journal.Artifact{SHA256: "sheet", Mime: "text/csv"}))
	if len(result.Content) != 3 || string(result.Content[1].(*sdk.ImageContent).Data) != "small" || !strings.Contains(result.Content[2].(*sdk.TextContent).Text, "left out") {
		text, _ := json.Marshal(result.Content)
		t.Errorf("got %s", text)
	}
}
