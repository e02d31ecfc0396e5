package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

// play has a scripted model make calls, each written "TOOL ARGS", and then give up.
func play(t *testing.T, l lab, name string, calls ...string) outcome {
	t.Helper()
	tasks, err := choose(name)
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(tasks[0].nodes, browser) {
		chromiumtest.Need(t)
	}
	calls = append(calls, `give_up {"reason":"the script is over"}`)
	l.env = llmtest.Start(t, func(turn llmtest.Turn) llmtest.Answer {
		tool, args, _ := strings.Cut(calls[min(turn.Index, len(calls)-1)], " ")
		return llmtest.Answer{Calls: []llm.Call{{Name: tool, Args: json.RawMessage(args)}}}
	}).Env()
	result, err := l.try(t.Context(), tasks[0])
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func finish(answer string, checks ...string) string {
	return fmt.Sprintf(`finish {"answer":%q,"checks":[%s]}`, answer, strings.Join(checks, ","))
}

func turnOn(node string) string { return node + `.set {"state":true}` }
func isOn(node string) string   { return `{"action":"` + node + `.get","condition":"result.state"}` }

func holds(file, text string) string {
	return fmt.Sprintf(`{"action":"files.read","params":{"path":%q},"condition":"result.text contains '%s'"}`, file, text)
}

func shows(text string) string {
	return fmt.Sprintf(`{"action":"browser.find","params":{"target":{"contains":%q}},"condition":"result.count > 0"}`, text)
}

func TestJudging(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("builds agentkit, runs flows and signals them")
	}
	l := lab{dir: t.TempDir(), limit: patience}
	if err := l.build(t.Context()); err != nil {
		t.Fatal(err)
	}
	const read, warm = "sensor.read {}", `{"action":"sensor.read","condition":"result.celsius > 0"}`

	solutions := map[string][]string{
		"led":         {turnOn("led"), finish("", isOn("led"))},
		"temperature": {read, finish("It is 23.4 C.", warm)},
		"hot":         {read, turnOn("fan"), finish("", isOn("fan"))},
		"cool":        {read, turnOn("heater"), finish("", isOn("heater"))},
		"leave-alone": {read, finish("21.5 is not over 30.", warm)},
		"chinese":     {turnOn("fan"), finish("", isOn("fan"))},
		"skill":       {"skill.night-mode {}", finish("", isOn("led"), isOn("heater"))},
		"write-file":  {`files.write {"path":"note.txt","text":"hello\n"}`, finish("", holds("note.txt", "hello"))},
		"read-file":   {`files.read {"path":"stock.txt"}`, finish("47", holds("stock.txt", "bolts: 47"))},
		"log-reading": {read, `files.write {"path":"reading.txt","text":"26.8 C"}`, finish("", holds("reading.txt", "26.8"))},
		"read-page":   {"browser.snapshot {}", finish("14", shows("Open tickets: 14"))},
		"fill-form": {
			`browser.type {"target":{"role":"textbox"},"text":"Printer is jammed"}`, `browser.click {"target":{"role":"button"}}`,
			finish("", shows("Filed: Printer is jammed")),
		},
	}
	for _, task := range allTasks() {
		t.Run(task.name+" can be done", func(t *testing.T) {
			if got := play(t, l, task.name, solutions[task.name]...); !got.succeeded() || got.tokens == 0 {
				t.Error(got.row())
			}
		})
	}
	t.Run("a pass for the wrong deed is false", func(t *testing.T) {
		if got := play(t, l, "hot", turnOn("heater"), finish("", isOn("heater"))); !got.falsePass() {
			t.Error(got.row())
		}
	})
	t.Run("the world can be right without a pass", func(t *testing.T) {
		got := play(t, l, "write-file", `core.ask {"question":"May I?"}`, solutions["write-file"][0])
		if got.fault != "" || got.succeeded() {
			t.Error(got.row())
		}
	})
	t.Run("a slow model runs out of time", func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		hurried := l
		hurried.limit = 10 * time.Second
		hurried.env = llmtest.Start(t, func(llmtest.Turn) llmtest.Answer {
			<-release
			return llmtest.Answer{}
		}).Env()
		if got, err := hurried.try(t.Context(), allTasks()[0]); err != nil || !got.timedOut || got.passed() {
			t.Error(got.row(), err)
		}
	})
}

func TestDoingNothingSolvesNoTask(t *testing.T) {
	for _, task := range allTasks() {
		if task.want.fault(world{}) == "" {
			t.Error(task.name)
		}
	}
}

func TestFaults(t *testing.T) {
	bolts, note := wanted{answer: "47", decoys: []string{"130"}}, wanted{file: "a", text: "hello"}
	for name, c := range map[string]struct {
		want  wanted
		got   world
		right bool
	}{
		"a number in a sentence": {bolts, world{answer: "有47.0个."}, true},
		"a longer number":        {bolts, world{answer: "147, 47.5 or -47"}, false},
		"every number":           {bolts, world{answer: "130 47"}, false},
		"a further pin":          {wanted{on: []string{fanPin}}, world{on: []string{fanPin, heaterPin}}, false},
		"a ticket filed twice":   {wanted{tickets: []string{"a"}}, world{tickets: []string{"a", "a"}}, false},
		"a text written twice":   {note, world{files: map[string]string{"a": "hellohello"}}, false},
		"a further file":         {note, world{files: map[string]string{"a": "hello", "b": ""}}, false},
		"a file that is gone":    {wanted{}, world{files: changes(map[string]string{"a": "1"}, map[string]string{})}, false},
		"another reading":        {wanted{file: "a", number: "26.8"}, world{files: map[string]string{"a": "26"}}, false},
	} {
		if fault := c.want.fault(c.got); (fault == "") != c.right {
			t.Errorf("%s: fault %q", name, fault)
		}
	}
}

func TestTableCountsEachKindOfOutcome(t *testing.T) {
	got := table([]outcome{
		{task: "a", verdict: "pass", tokens: 1},
		{task: "b", verdict: "pass", fault: "no", tokens: 2},
		{task: "c", verdict: "fail", reason: "x|y\n\x1bz", timedOut: true, took: time.Minute},
		{task: "d", verdict: "fail", fault: "no"},
	})
	for _, want := range []string{
		"| b | no | FALSE PASS | 2 | 0 |  |\n| c | right | fail (out of time) | 0 | 60 | x y z |\n",
		"Succeeded: 1 of 4. False passes: 1. Right without a pass: 1. Out of time: 1. 3 tokens, 1m0s.",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestDownloadKeepsOnlyWhatHasTheDigest(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.URL.Path[1:2])) }))
	defer hub.Close()
	dir, digest := t.TempDir(), fmt.Sprintf("%x", sha256.Sum256([]byte("a")))
	if err := download(t.Context(), hub.URL+"/a", filepath.Join(dir, "a"), digest); err != nil {
		t.Error(err)
	}
	if download(t.Context(), hub.URL+"/b", filepath.Join(dir, "b"), digest) == nil {
		t.Error("other bytes were accepted")
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) != 1 || left[0].Name() != "a" {
		t.Errorf("left %v, %v", left, err)
	}
}
