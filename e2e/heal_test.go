//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

const healFlow = `
name: heal
policy: {allow: ["browser.*"]}
nodes:
  - {id: browser, kind: browser}
  - {id: planner, kind: planner}
`

// A healStep is one gesture of a task, as the scripted model knows it.
type healStep struct {
	action string
	// params is JSON that follows the target.
	params string
	// is says what the page reports of the right element, and line finds its ref in a snapshot of any version.
	is, line string
}

type healTask struct {
	steps   []healStep
	outcome string
}

var healTasks = map[string]healTask{
	"ticket": {outcome: "Filed Too hot High true", steps: []healStep{
		{"type", `,"text":"Too hot"`, "title", `textbox "(?:Ticket t|T)itle" \[(e\d+)`},
		{"select", `,"option":"High"`, "priority", `combobox "[^"]+" \[(e\d+)`},
		{"click", "", "notify", `checkbox "[^"]+" \[(e\d+)`},
		{"click", "", "create", `button "(?:Create[^"]*|Submit)" \[(e\d+)`},
	}},
	"orders": {outcome: "Shipped to Bob by Post", steps: []healStep{
		{"type", `,"text":"Post"`, "carrier", `textbox "[^"]+" \[(e\d+)`},
		{"click", "", "ship Bob", `"Bob" \|.*button "Ship[^"]*" \[(e\d+)`},
	}},
}

// healSite is a running flow, a site that shows one version at a time, and a scripted model.
type healSite struct {
	example
	url   string
	model *llmtest.Server

	mu      sync.Mutex
	showing pageVersion
	worked  []string
	script  func(llmtest.Turn) llmtest.Answer
}

func openHealSite(t *testing.T) *healSite {
	chromiumtest.Need(t)
	t.Parallel()
	s := new(healSite)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method == http.MethodPost {
			s.worked = append(s.worked, string(body))
		}
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, s.showing.html())
	}))
	t.Cleanup(server.Close)
	s.url, s.model = server.URL, llmtest.Start(t, func(turn llmtest.Turn) llmtest.Answer {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.script(turn)
	})
	s.example = example{testWorld(t, healFlow), t}
	s.env = append(s.env, s.model.Env()...)
	s.useOwnTempDir()
	s.serve()
	return s
}

func (s *healSite) show(v pageVersion, script func(llmtest.Turn) llmtest.Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showing, s.worked, s.script = v, nil, script
}

func healCall(name, format string, args ...any) llmtest.Answer {
	return llmtest.Answer{Calls: []llm.Call{{Name: name, Args: json.RawMessage(fmt.Sprintf(format, args...))}}}
}

// lastRef returns the ref in the last line that fits, of all that the model was shown. A banner comes first.
func lastRef(turn llmtest.Turn, line string) (ref string) {
	for _, message := range turn.Messages {
		text := message.Text
		for _, result := range message.Results {
			text += "\n" + result.Text
		}
		for _, match := range regexp.MustCompile(line).FindAllStringSubmatch(text, -1) {
			ref = match[1]
		}
	}
	return ref
}

// learn has the task done on the unchanged page, and accepts the skill.
func (s *healSite) learn(page string) {
	task, turns := healTasks[page], 0
	s.show(pageVersion{page: page}, func(turn llmtest.Turn) llmtest.Answer {
		switch turns++; {
		case turns == 1:
			return healCall("browser.navigate", `{"url":%q}`, s.url+"/"+page)
		case turns-2 < len(task.steps):
			step := task.steps[turns-2]
			return healCall("browser."+step.action, `{"target":{"ref":%q},"timeout":"300ms"%s}`, lastRef(turn, step.line), step.params)
		}
		return healCall("finish", `{"answer":"Done.","decisions":[],"inputs":{},"unneeded":[],
			"checks":[{"action":"browser.find","params":{"target":{"text":%q}},"condition":"result.count > 0"}]}`, task.outcome)
	})
	s.agentkit(0, "do", "Work the "+page+" page", "--save", page)
	s.agentkit(0, "skill", "accept", page)
}

func modelIsOff(llmtest.Turn) llmtest.Answer {
	return llmtest.Answer{Status: http.StatusServiceUnavailable, RetryAfter: "0", Text: "switched off"}
}

// repairer answers as a model that is right would. It reads which step is meant from its old target.
func (v pageVersion) repairer(turn llmtest.Turn) llmtest.Answer {
	_, params, _ := strings.Cut(turn.Messages[0].Text, "\nparams: ")
	params, _, _ = strings.Cut(strings.ToLower(params), "\n")
	for _, step := range healTasks[v.page].steps {
		if !strings.Contains(params, `"name":"`+strings.Fields(step.is)[0]) || v.gone {
			continue
		}
		if dismiss := lastRef(turn, `button "Got it" \[(e\d+)`); dismiss != "" {
			return healCall("choose", `{"ref":%q,"dismiss":%q}`, lastRef(turn, step.line), dismiss)
		}
		return healCall("choose", `{"ref":%q}`, lastRef(turn, step.line))
	}
	return healCall("give_up", `{"reason":"It is not there."}`)
}

type healReport struct {
	Verdict, Reason string
	Steps           []struct {
		ID     string `json:"step_id"`
		Healed string
		Error  struct{ Class string }
	}
	// asked holds the step that each request to the model was about.
	asked []string
}

func (r healReport) healedBy(how string) (steps []string) {
	for _, step := range r.Steps {
		if step.Healed == how {
			steps = append(steps, step.ID)
		}
	}
	return steps
}

// lost returns the step that ended the run by failing on perception, or "".
func (r healReport) lost() string {
	if n := len(r.Steps); n > 0 && r.Verdict == "fail" && r.Steps[n-1].Error.Class == "perception" {
		return r.Steps[n-1].ID
	}
	return ""
}

// replay runs a page's skill, and checks that the site saw only the right elements worked, in order.
func (s *healSite) replay(v pageVersion, script func(llmtest.Turn) llmtest.Answer) (report healReport) {
	s.t.Helper()
	s.show(v, script)
	earlier := len(s.model.Turns())
	r, err := s.run("agentkit", "skill", "run", v.page, "--json")
	check(s.t, err)
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || report.Verdict == "" {
		s.t.Fatalf("%s, %s: %s%s", v.page, v.name, r.stdout, r.stderr)
	}
	for _, turn := range s.model.Turns()[earlier:] {
		_, step, _ := strings.Cut(turn.Messages[0].Text, "\nstep: ")
		step, _, _ = strings.Cut(step, "\n")
		report.asked = append(report.asked, step)
	}

	var right []string
	for _, step := range healTasks[v.page].steps {
		right = append(right, step.is)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	worked := slices.DeleteFunc(slices.Compact(s.worked), func(what string) bool { return what == "close" })
	if len(worked) > len(right) || !slices.Equal(worked, right[:len(worked)]) || report.Verdict == "pass" && len(worked) < len(right) {
		s.t.Errorf("%s, %s: the site saw %q worked, want %q", v.page, v.name, worked, right)
	}
	return report
}

func TestLearnedSkillsHealOnChangedPages(t *testing.T) {
	s := openHealSite(t)
	s.learn("ticket")
	s.learn("orders")
	learned := s.read("skills/ticket.yml")

	passed, recovered := 0, 0
	for _, v := range pageVersions {
		alone := s.replay(v, modelIsOff)
		if alone.Verdict == "pass" && alone.asked == nil && !v.gone {
			passed, recovered = passed+1, recovered+min(1, len(alone.healedBy("alternatives")))
			continue
		}
		t.Logf("%s, %s: %s", v.page, v.name, alone.Reason)
		if alone.lost() == "" {
			t.Errorf("%s, %s: did not fail on perception: %+v", v.page, v.name, alone)
			continue
		}
		helped := s.replay(v, v.repairer)
		// The model hears of the step that was lost, and after that only of a step that it then heals.
		if want := helped.healedBy("planner"); v.gone && (helped.lost() != alone.lost() || !slices.Equal(helped.asked, []string{alone.lost()})) ||
			!v.gone && (helped.Verdict != "pass" || !slices.Equal(helped.asked, want) || slices.Index(want, alone.lost()) != 0) {
			t.Errorf("%s, %s: %s was lost, and with a model: %+v", v.page, v.name, alone.lost(), helped)
		}
	}
	t.Logf("%d of %d pass with no model, %d of them by alternatives", passed, len(pageVersions), recovered)
	if passed*100 < len(pageVersions)*80 {
		t.Errorf("fewer than 80%% pass with no model")
	}
	if listed := s.agentkit(0, "skill", "list", "--json").stdout; !strings.Contains(listed, "needs_person") || !strings.Contains(listed, "not healed") {
		t.Errorf("no skill needs a person after the last version:\n%s", listed)
	}

	// A proposal that waits is not replaced, so the one from the versions above must go.
	s.agentkit(0, "skill", "reject", "ticket")
	// A repair is only proposed. Once accepted it needs no model, with the banner or without.
	covered := pageVersion{page: "ticket", name: "covered and renamed", changes: []pageChange{coveringBanner, {"Create ticket", "Create"}}}
	s.replay(covered, covered.repairer)
	if now := s.read("skills/ticket.yml"); now != learned || learned == "" {
		t.Errorf("the skill changed unasked to:\n%s", now)
	}
	s.agentkit(0, "skill", "accept", "ticket")
	for _, v := range []pageVersion{covered, {page: "ticket", name: "renamed", changes: covered.changes[1:]}} {
		if got := s.replay(v, modelIsOff); got.Verdict != "pass" || got.asked != nil || got.healedBy("alternatives") != nil {
			t.Errorf("%s: %+v, with:\n%s", v.name, got, s.read("skills/ticket.yml"))
		}
	}
	s.stop()
}
