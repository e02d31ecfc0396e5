package a2a

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/core/task"
)

func namesOf(artifacts []*a2a.Artifact) string {
	var names []string
	for _, artifact := range artifacts {
		names = append(names, artifact.Name)
	}
	return strings.Join(names, " ")
}

func TestEvidenceStandsApart(t *testing.T) {
	s := newScripted(task.Completed)
	s.life[0].Outcome = task.Outcome{Verdict: gate.Pass, Answer: "All went well.", Result: json.RawMessage(`{"n":9007199254740993}`)}
	s.life[0].Evidence = &evidence.Evidence{Run: "t1", Total: 1, Failed: 1, Calls: []evidence.Call{{ID: "t1/1", Action: "fan.set", Outcome: journal.Failed}}}
	w := s.get(t, "/a2a/tasks/t1")
	wantText(t, w.Body.String(), `"n":9007199254740993`, `"data":{"verdict":"pass"}`)
	artifacts := decode[a2a.Task](t, w).Artifacts
	want(t, "artifacts", namesOf(artifacts), "answer result evidence")
	wantText(t, artifacts[2].Parts[0].Text(), "1 FAILED (fan.set in t1/1)")
	wantText(t, fmt.Sprint(artifacts[2].Parts[1].Data()), "id:t1/1", "ok:false")

	s.life[0].Outcome = task.Outcome{ResultCut: true}
	wantText(t, s.get(t, "/a2a/tasks/t1").Body.String(), "too large to send")
	wantText(t, newScripted(task.Rejected).get(t, "/a2a/tasks/t1").Body.String(), "0 calls were made", `"calls":[]`)
	want(t, "before its turn", namesOf(decode[a2a.Task](t, newScripted(task.Submitted).get(t, "/a2a/tasks/t1")).Artifacts), "")
}

func TestImagesAreBounded(t *testing.T) {
	png := func(name string, size int64) journal.Artifact {
		return journal.Artifact{SHA256: name, Mime: "image/png", Size: size}
	}
	jpeg := journal.Artifact{SHA256: "j", Mime: "image/jpeg", Size: 1}
	for name, c := range map[string]struct {
		made          []journal.Artifact
		accepted, got string
	}{
		"the latest":    {[]journal.Artifact{png("a", 1), png("b", 1), png("c", 1), png("d", 1), jpeg}, "", "bcdj"},
		"each once":     {[]journal.Artifact{png("a", 1), png("b", 1), png("a", 1)}, `"image/*"`, "ba"},
		"what fits":     {[]journal.Artifact{png("a", 1), png("b", 2), png("c", maxImageBytes-1), png("d", maxImageBytes+1)}, "", "ac"},
		"not pruned":    {[]journal.Artifact{png("a", 1), png("gone", 1)}, "", "a"},
		"only pictures": {[]journal.Artifact{{SHA256: "a", Mime: "image/svg+xml"}, {SHA256: "b", Mime: "application/pdf"}}, `"*/*"`, ""},
		"as accepted":   {[]journal.Artifact{png("a", 1), jpeg}, `"text/plain","image/jpeg"`, "j"},
	} {
		s := newScripted(task.Completed)
		s.files, s.life[0].Evidence = map[string][]byte{}, &evidence.Evidence{}
		for _, file := range c.made {
			s.files[file.SHA256] = []byte(file.SHA256)
			s.life[0].Evidence.Calls = append(s.life[0].Evidence.Calls, evidence.Call{Artifacts: []journal.Artifact{file}})
		}
		delete(s.files, "gone")
		got := ""
		body := sending(sayCool, `"configuration":{"acceptedOutputModes":[`+c.accepted+`]}`)
		for _, artifact := range decode[struct{ Task a2a.Task }](t, s.post(t, "/a2a/message:send", body)).Task.Artifacts {
			for _, part := range artifact.Parts {
				got += string(part.Raw())
			}
		}
		want(t, name, got, c.got)
		want(t, "in a list", namesOf(decode[a2a.ListTasksResponse](t, s.get(t, "/a2a/tasks?includeArtifacts=true")).Tasks[0].Artifacts), "evidence")
	}
}

func TestHistoryIsTheLatestOfTheDialogue(t *testing.T) {
	s := newScripted(task.Working)
	s.life[0].Dialogue = []task.Line{{Text: "How cold?"}, {FromGuest: true, Key: "m2", Text: "20"}}
	for query, wanted := range map[string]string{
		"": "m1 ROLE_USER,t1-line-1 ROLE_AGENT,m2 ROLE_USER,", "?historyLength=1": "m2 ROLE_USER,", "?historyLength=0": "",
	} {
		got := ""
		for _, m := range decode[a2a.Task](t, s.get(t, "/a2a/tasks/t1"+query)).History {
			got += fmt.Sprintf("%s %s,", m.ID, m.Role)
		}
		want(t, query, got, wanted)
	}
}

func TestAListPassesItsFilterOn(t *testing.T) {
	s := newScripted(task.Completed)
	w := s.get(t, "/a2a/tasks?contextId=c1&status=TASK_STATE_AUTH_REQUIRED&pageToken=p&statusTimestampAfter=2030-01-02T00:00:00Z")
	want(t, "filter", s.filter, task.Filter{Context: "c1", State: task.ApprovalRequired, Limit: 50, Page: "p", Since: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)})
	wantText(t, w.Body.String(), `"contextId":"t1"`, `"totalSize":7,"pageSize":50,"nextPageToken":"next"`)
	if body := w.Body.String(); strings.Contains(body, "artifacts") || strings.Contains(body, "history") {
		t.Errorf("a plain list is %s", body)
	}
	wantText(t, s.get(t, "/a2a/tasks?historyLength=1&pageSize=100").Body.String(), `"messageId":"m1"`, `"pageSize":20`)
	want(t, "filter", s.filter, task.Filter{Limit: maxWholePage})
}
