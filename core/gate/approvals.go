package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"agentkit/core/catalog"
	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// ApprovalLifetime is how long the owner has to answer.
	ApprovalLifetime = 120 * time.Second
	maxWaiting       = 64
	// maxGuestWaiting is the share of all guests, which leaves room for the owner's own skills.
	maxGuestWaiting = 48
	// maxWaitingOfGuest leaves room for other guests, and maxGuestBytes keeps the owner's list within one message.
	maxWaitingOfGuest = 32
	maxGuestBytes     = 1 << 20
	approvalIDLength  = 6
	// maxSummary is where parameters are cut in a line for people. The JSON form has them whole.
	maxSummary = 1000
	// maxQuestion is the same for a question with its choices.
	maxQuestion = 4000
	cutNote     = "… (cut; `agentkit approvals --json` has it whole)"
)

// Approval is a call, or a question, that waits for the owner.
type Approval struct {
	ID     string          `json:"id"`
	Run    string          `json:"run"`
	Skill  string          `json:"skill,omitempty"`
	Step   string          `json:"step_id,omitempty"`
	Caller string          `json:"caller"`
	Action string          `json:"action"`
	Risk   string          `json:"risk"`
	Params json.RawMessage `json:"params,omitempty"`
	// Target is what the node found that it would act on.
	Target string `json:"target,omitempty"`
	// ByModel is set if a model chose the call on a guest's behalf.
	ByModel bool `json:"by_model,omitempty"`
	// Connection is set if [Decision.RestOfRun] would last for the rest of the caller's connection.
	Connection bool `json:"connection,omitempty"`
	// Repeat is set if the caller made the same call before, and its outcome is unknown.
	Repeat bool `json:"repeat,omitempty"`
	// Question and Choices are set for core.ask.
	Question string    `json:"question,omitempty"`
	Choices  []string  `json:"choices,omitempty"`
	Expires  time.Time `json:"expires"`
}

// String says what is asked, on one line that cannot work a terminal.
func (a Approval) String() string {
	who := a.Caller
	if a.ByModel {
		who = "the planner, for " + a.Caller + ","
	}
	if a.Skill != "" {
		if who = "skill " + a.Skill; a.Caller == planner {
			who += ", with the planner's rights,"
		} else if a.Caller != Owner().Name && a.Caller != "skill" {
			who += ", for " + a.Caller + ","
		}
	}
	text := fmt.Sprintf("%s wants %s (%s)", who, a.Action, a.Risk)
	if a.Target != "" {
		text += " on " + strconv.Quote(a.Target)
	}
	if params := string(a.Params); len(params) > maxSummary {
		text += " with " + params[:maxSummary] + cutNote
	} else if len(params) > len("{}") {
		text += " with " + params
	}
	if a.Repeat {
		text += ", again: its last attempt may or may not have been carried out"
	}
	if a.Question != "" {
		text = fmt.Sprintf("%s asks: %s", who, a.Question)
	}
	if len(a.Choices) > 0 {
		text += " (" + strings.Join(a.Choices, ", ") + ")"
	}
	if a.Question != "" && len(text) > maxQuestion {
		text = text[:maxQuestion] + cutNote
	}
	return printable(text)
}

// Size is that of the parts which its caller chose.
func (a Approval) Size() int {
	return len(a.Params) + len(a.Question) + len(strings.Join(a.Choices, `","`))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// Decision is the owner's answer to an [Approval].
type Decision struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// RestOfRun extends the approval of an act to every later call of it in the run. See [Approval.Connection].
	RestOfRun bool   `json:"rest_of_run,omitempty"`
	Answer    string `json:"answer,omitempty"`
	// By says who decided, and where, for the journal.
	By string `json:"by"`
}

type pending struct {
	Approval
	guest   bool
	decided chan Decision
}

type approvals struct {
	mu      sync.Mutex
	waiting []*pending
}

func (a *approvals) add(p *pending) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	own, size := 0, p.Size()
	for _, other := range a.waiting {
		if other.guest {
			size += other.Size()
		}
		if other.Caller == p.Caller {
			own++
		}
	}
	switch {
	case len(a.waiting) >= maxWaiting, p.guest && (len(a.waiting) >= maxGuestWaiting || own >= maxWaitingOfGuest):
		return catalog.Errorf(catalog.Denied, "%s needs approval, and %d others are waiting already", p.Action, len(a.waiting))
	case p.guest && size > maxGuestBytes:
		return catalog.Errorf(catalog.Denied, "%s needs approval, and guests' calls that wait may have %d bytes of parameters in all", p.Action, maxGuestBytes)
	}
	a.waiting = append(a.waiting, p)
	return nil
}

func (a *approvals) remove(p *pending) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = slices.DeleteFunc(a.waiting, func(other *pending) bool { return other == p })
}

// Approvals lists what waits for the owner, oldest first.
func (g *Gate) Approvals() []Approval {
	g.approvals.mu.Lock()
	defer g.approvals.mu.Unlock()
	list := []Approval{}
	for _, p := range g.approvals.waiting {
		list = append(list, p.Approval)
	}
	return list
}

// Decide settles one approval. Only the owner's front ends may call it.
func (g *Gate) Decide(d Decision) error {
	a := &g.approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.waiting, func(p *pending) bool { return p.ID == d.ID })
	if i < 0 {
		return catalog.Errorf(catalog.Invalid, "no approval %q is waiting; it may have expired, so see `agentkit approvals`", d.ID)
	}
	p := a.waiting[i]
	if err := p.check(d); err != nil {
		return err
	}
	p.decided <- d
	a.waiting = slices.Delete(a.waiting, i, i+1)
	return nil
}

func (p *pending) check(d Decision) error {
	switch {
	case !d.Approve:
	case d.RestOfRun && p.Risk != "act":
		return catalog.Errorf(catalog.Invalid, "only an act can be approved for the rest of a run, and this is %s", p.Risk)
	case p.Question == "" && d.Answer != "":
		return catalog.Errorf(catalog.Invalid, "approval %s is no question, and takes no answer", p.ID)
	case len(p.Choices) > 0 && !slices.Contains(p.Choices, d.Answer):
		return catalog.Errorf(catalog.Invalid, "%q is not one of the choices%s", d.Answer, suggest.Hint(d.Answer, p.Choices))
	}
	return nil
}

// ask returns nil only if the owner approved in time.
func (r *run) ask(ctx context.Context, a Approval) (Decision, error) {
	g := r.gate
	a.ID, a.Run, a.Skill = newID(approvalIDLength), r.ID(), r.spec.Skill
	a.Expires = time.Now().Add(ApprovalLifetime)
	p := &pending{Approval: a, guest: r.spec.Caller.Guest, decided: make(chan Decision, 1)}
	if ctx.Err() != nil {
		return Decision{}, notBegun(ctx)
	}
	if err := g.approvals.add(p); err != nil {
		return Decision{}, err
	}
	defer r.tell(Event{Settled: &a})
	defer g.approvals.remove(p)
	defer r.waits.begin()()

	message := fmt.Sprintf("%s; `agentkit approve %s` or `agentkit deny %[2]s`", a, a.ID)
	g.Emit(&pb.Event{Type: "approval_waiting", Run: a.Run, Skill: a.Skill, Approval: a.ID, Message: message})
	g.Log("info", message)
	g.Alert(a)
	r.tell(Event{Waiting: &a})

	expiry := time.NewTimer(ApprovalLifetime)
	defer expiry.Stop()
	select {
	case d := <-p.decided:
		if !d.Approve {
			return d, catalog.Errorf(catalog.Denied, "%s was denied by %s", a.Action, d.By)
		}
		return d, nil
	case <-expiry.C:
		return Decision{}, catalog.Errorf(catalog.Denied, "%s was not approved within %s", a.Action, ApprovalLifetime)
	case <-ctx.Done():
		return Decision{}, notBegun(ctx)
	}
}

type askParams struct {
	Question string   `json:"question" required:"true" doc:"What to ask"`
	Choices  []string `json:"choices" doc:"The answers allowed (default: any text)"`
}

type askResult struct {
	Answer string `json:"answer"`
	By     string `json:"by" doc:"Who answered"`
}

// AskGuest describes core.ask to a model whose questions go to [Trail.Ask].
const AskGuest = "Asks whoever gave the goal a question, and fails if there is no answer. An answer approves nothing."

// Ask returns the action core.ask.
func Ask() catalog.Builtin {
	return catalog.NewBuiltin("ask", pb.Risk_RISK_READ, "Asks the owner a question, and fails if there is no answer.",
		func(ctx context.Context, p askParams) (askResult, error) {
			within := scopeOf(ctx)
			mask := within.run.gate.Secrets.Mask
			if strings.TrimSpace(p.Question) == "" {
				return askResult{}, catalog.Errorf(catalog.Invalid, "the question is empty")
			}
			for i, choice := range p.Choices {
				p.Choices[i] = mask(choice)
			}
			if trail, _ := TaskOf(ctx); trail != nil && trail.Ask != nil {
				defer within.run.waits.begin()()
				answer, err := trail.Ask(ctx, mask(p.Question), p.Choices)
				return askResult{Answer: answer, By: within.caller.Name}, err
			}
			d, err := within.run.ask(ctx, Approval{
				Step: within.step, Caller: within.caller.Name, Action: "core.ask", Risk: "read", Question: mask(p.Question), Choices: p.Choices,
			})
			return askResult{Answer: d.Answer, By: d.By}, err
		})
}
