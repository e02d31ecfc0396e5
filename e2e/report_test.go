//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"

	"agentkit/bridges/llm/llmtest"
	"agentkit/core/report"
)

const everyCheck = `
schema_version: "1.1"
skill_id: every-check
inputs: {word: hunter2-secret, class: {default: true}, bait: {type: string}}
workflow:
  - {step_id: sub, action: core.skill, params: {skill: fan-check}}
  - {step_id: quiet, action: core.wait, params: {source: fan/state, until: value == 7, timeout: 10ms}, expect_error: business}
  - {step_id: never, if: "false", action: fan.get}
  - {step_id: told, action: core.assert, params: {that: word != ""}}
  - {step_id: wrong, action: core.assert, params: {that: "!class"}, expect_error: fatal, on_error: continue}
success_criteria:
  - {type: data_extracted, condition: {field: word}}
  - {type: manual_review, description: Listen to the fan}
`

// readReport also checks that the JUnit file tells of the same verdict.
func (e example) readReport(folder string) (r report.Report) {
	e.t.Helper()
	check(e.t, json.Unmarshal([]byte(e.read(folder+"/report.json")), &r))
	check(e.t, match(`name="verdict" value="`+r.Verdict+`"`, e.read(folder+"/junit.xml")))
	return r
}

func TestReportsOfRunsThatEndInEveryWay(t *testing.T) {
	const password = "hunter2-secret"
	var shown atomic.Value
	model := llmtest.Start(t, func(turn llmtest.Turn) llmtest.Answer {
		if turn.Index > 0 {
			return llmtest.Answer{Status: 400, Text: "the scripted model is down"}
		}
		text := turn.Messages[0].Text
		shown.Store(text)
		id := regexp.MustCompile(`"id":("\w+/\d+")`).FindStringSubmatch(text)[1]
		return llmtest.Answer{Text: `{"hypotheses":[{"text":"It passed.","evidence":[` + id + `]},{"text":"Made up.","evidence":["x/1"]},{"text":"Uncited."}]}`}
	})
	e := copyExample(t, "device-loop", append(model.Env(), "AGENTKIT_SECRET_WORD="+password)...)
	e.write("skills/every-check.yml", everyCheck)
	e.write("skills/slow.yml", "schema_version: '1.1'\nskill_id: slow\nworkflow: [{step_id: nap, action: core.sleep, params: {for: 1h}}]")
	e.write("state/sim/machines/pi/temperature/sensor", "30")
	want := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	e.agentkit(1, "skill", "run", "fan-check", "--report", "early")
	want(e.readReport("early").Verdict, report.NotRun)
	e.serve()
	e.agentkit(2, "skill", "run", "fan-check", "--report", "dataflow.yml/out")
	e.agentkit(2, "skill", "run", "fan-check", "--hypotheses")
	e.agentkit(2, "skill", "run", "fan-check", "--expect-build", "pi=1234567")
	e.agentkit(2, "skill", "run", "fan-check", "--expect-build", password, "--report", "typo")
	want(e.agentkit(0, "runs").stdout, "no runs\n")

	e.agentkit(1, "skill", "run", "fan-check", "--expect-build", "dataflow.yml", "--report", "wrong")
	wrong := e.readReport("wrong")
	want(fmt.Sprint(wrong.Verdict, len(wrong.Observations), len(wrong.Assertions), wrong.Assertions[0].Kind), "fail0 1build")

	e.agentkit(1, "skill", "run", "every-check", "bait={{secret.WORD}}", "--report", "all", "--hypotheses", "--expect-build", filepath.Join(binDir, "agentkit"))
	all := e.readReport("all")
	var lines []string
	for _, a := range all.Assertions[1 : len(all.Assertions)-1] {
		lines = append(lines, fmt.Sprintf("%s %s %.44s", a.Step, a.Outcome, strings.Join(strings.Fields(string(a.Actual)), "")))
	}
	want(strings.Join(lines, "\n"), `sub/announced pass true
sub/cool pass {"limit":40,"read.celsius":30}
sub/criterion 1 pass {"result.state":true}
quiet pass {"class":"business","message":"noresultwithi
told pass {"word":"[secretWORD]"}
wrong fail {"class":"business","message":"!classisfalse
criterion 1 pass {"word":"[secretWORD]"}
criterion 2 manual_review "Listentothefan"`)
	want(fmt.Sprint(all.Verdict, len(all.Hypotheses), all.Analysis.Dropped, all.Limits[0].Kind, " ", all.Limits[1].Kind), "fail1 2simulated skipped")
	check(t, match(`"bait":".*secret\.WORD`, shown.Load().(string)))
	e.wantStory(all.Analysis.Run, `action +ai\.analyze`, "verdict +pass")
	for _, text := range []string{shown.Load().(string), e.read("all/report.json"), e.read("typo/junit.xml"), e.read("typo/report.json")} {
		if strings.Contains(text, password) || !strings.Contains(text, "[secret WORD]") {
			t.Errorf("the secret is not masked in:\n%s", text)
		}
	}

	e.agentkit(0, "skill", "run", "fan-check", "--report", "good", "--hypotheses=ai")
	good := e.readReport("good")
	check(t, match("^pass 3 .*the scripted model is down", fmt.Sprint(good.Verdict, " ", len(good.Assertions), " ", good.Analysis.Error)))
	check(t, match(`^[0-9a-f]{128}$`, good.Environment.Before.Machines[0].SHA256+good.Environment.After.Machines[0].SHA256))
	e.write("skills/fan-check.yml", strings.Replace(e.read("skills/fan-check.yml"), "default: 40", "default: 20", 1))
	hot := e.runSkill(1, "skills/fan-check.yml")
	if shown := e.agentkit(0, "runs", "show", "--json", hot).stdout; strings.Contains(shown, `"machines"`) || !strings.Contains(shown, `"flow_sha256"`) {
		t.Errorf("a plain run must record its files, and ask no machine:\n%s", shown)
	}

	// A pass that is on disk gives way as soon as the next run is asked for.
	for _, ending := range []string{"slow", "flow"} {
		check(t, os.CopyFS(e.path(ending), os.DirFS(e.path("good"))))
		check(t, e.start("slow", "agentkit", "skill", "run", "slow", "--report", ending, "--hypotheses"))
		check(t, until(func() error { return match("running  nap", e.read("slow.err")) }))
		want(e.readReport(ending).Verdict, "inconclusive")
		check(t, e.jobs[ending].cmd.Process.Signal(map[string]syscall.Signal{"slow": syscall.SIGINT, "flow": syscall.SIGKILL}[ending]))
		_, err := e.wait("slow")
		check(t, err)
		r := e.readReport(ending)
		check(t, match(`^(fail|inconclusive) .*(cancelled|crashed|not heard of).* no model was asked`, r.Verdict+" "+r.Reason+" "+r.Analysis.Error))
	}
	_, err := e.wait("flow")
	check(t, err)
	check(t, until(e.nothingLeft))

	check(t, match(`(?s)verdict: pass -> fail\nenvironment: different\n  skill text of fan-check: .*builds of B were not recorded.*limit: 40 -> 20.*~ cool \(assert\): pass -> fail.*- criterion 1`,
		e.agentkit(0, "runs", "compare", "good", hot).stdout))
	check(t, match(`"format":1,.*"same_case":false,"environment":\{"state":"unknown"`, e.agentkit(0, "runs", "compare", "--json", hot, all.Analysis.Run).stdout))
	e.agentkit(2, "runs", "compare", "early", hot)
	e.agentkit(2, "runs", "compare", "nosuchrun", hot)
}

func TestTheSkillForAssistantsHasItsFrontMatterAndRealCommands(t *testing.T) {
	e := copyExample(t, "device-loop")
	parts := strings.SplitN(e.read("SKILL.md"), "---\n", 3)
	var front struct{ Name, Description, Compatibility string }
	check(t, yaml.UnmarshalWithOptions([]byte(parts[1]), &front, yaml.Strict()))
	if parts[0] != "" || front.Name != "device-loop" || front.Description == "" || len(front.Description) > 1024 || len(front.Compatibility) > 500 {
		t.Errorf("the front matter is %+v", front)
	}
	commands := regexp.MustCompile(`(?m)^ +agentkit (.*)$`).FindAllStringSubmatch(parts[2], -1)
	if len(commands) == 0 {
		t.Fatal("it shows no command")
	}
	for _, command := range commands {
		// Help is refused for an unknown flag, and for an unknown verb it is that of the parent.
		words := strings.Fields(command[1])
		verb := words[:1]
		if slices.Contains([]string{"skill", "runs"}, words[0]) {
			verb = words[:2]
		}
		check(t, match(`Usage:\n  agentkit `+strings.Join(verb, " ")+" ", e.agentkit(0, append(words, "--help")...).stdout))
	}
}
