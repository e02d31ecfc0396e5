//go:build unix

package core_test

import (
	"encoding/json"
	"slices"
	"strings"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/task"
)

// The policy allows all that these try, so only the scope can refuse it.
func aScopeCannotBeWidened(w *world) {
	narrow, refusal := w.guest("token:ci", "front.*", "planner.do"), `vault[./]\w+ is outside the scope of token:ci`
	for _, id := range []string{"open", "parent", "fallback", "finally", "judged"} {
		w.want(failure(narrow.Start(w.ctx, skill(id, ""))), `'denied'.*`+refusal)
	}
	for _, request := range []task.Request{
		call("vault.click", ""), call("vault.nonesuch", ""),
		call("core.skill", `{"skill":"open"}`), call("core.skill", `{"skill":"fallback"}`), call("core.skill", `{"skill":"judged"}`),
		skill("any", `{"id":"parent"}`), skill("listens", ""),
		call("core.wait", `{"source":"vault/tree"}`), call("core.latest", `{"source":"vault/tree"}`),
		call("front.relay", `{"action":"vault.click"}`), call("front.relay", `{"action":"core.skill","params":{"skill":"open"}}`),
		goal(`front.relay {"action":"vault.click"}`), goal(`core.latest {"source":"vault/tree"}`),
		goal(`finish {"answer":"","checks":[{"action":"vault.read","condition":"result.count > 0"}]}`),
		goal(`finish {"answer":"","checks":[{"action":"core.latest","params":{"source":"vault/tree"},"condition":"result.seq > 0"}]}`),
	} {
		t := w.do(narrow, request)
		w.want(t.State, "failed")
		w.want(t.Evidence, refusal)
	}
	w.want(w.do(narrow, goal(`vault.click {}`)), `'failed'.*'total':0`)
	turns := w.model.Turns()
	if offered, _ := json.Marshal(turns[len(turns)-1].Tools); strings.Contains(string(offered), "vault") {
		w.Errorf("the model was offered %s", offered)
	}
	w.want(w.do(narrow, skill("heals", "")), `'failed'.*not healed: planner.repair: planner.repair is outside the scope`)
	w.want(failure(w.guest("token:ci", "front.*").Start(w.ctx, goal(finish))), `'denied'.*planner.do is outside the scope`)
	w.wantActs()

	wide := w.guest("token:ci")
	w.want(w.do(wide, skill("parent", "")).State, "completed")
	w.wantActs("front.click", "vault.click")
}

func aReadOnlyGuestChangesNothing(w *world) {
	reader := w.host.Guest(client.Identity{Name: "token:eye", Scope: gate.Scope{ReadOnly: true}})
	w.want(w.do(reader, call("front.read", "")).State, "completed")
	for _, request := range []task.Request{
		call("front.click", ""), call("front.relay", `{"action":"led.set","params":{"state":true}}`),
		skill("any", `{"id":"open"}`), call("planner.do", `{"goal":"x"}`),
	} {
		w.want(w.do(reader, request), `'failed'.*outside the scope of token:eye \(read-only\)`)
	}
	w.want(failure(reader.Start(w.ctx, goal(finish))), `'denied'`)
	w.want(reader.Halt(w.ctx), `'denied'`)
	w.want(first(reader.Inspect(w.ctx)), `'halted':false`)
}

func first[T any](v T, _ error) T { return v }

func anOfferFitsTheScope(w *world) {
	g := w.guest("token:ci", "front.*")
	offer, err := g.Offer(w.ctx, "")
	w.must(err)
	var ids []string
	for _, s := range offer.Skills {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids)
	w.want([]any{offer.Kinds, offer.Outputs, offer.Planners, ids},
		`^\[{'front':'kiosk'},\['front/shown','front/tree'\],\[\],\['any','asks','greet','heals','listens','login','shrugs'\]\]$`)
	w.want(first(g.Inspect(w.ctx)).Nodes, `^\[{'id':'front'[^{]*$`)
	w.want(failure(g.Start(w.ctx, skill("draft", ""))), `there is no skill 'draft'`)
	w.want(w.do(g, call("core.skill", `{"skill":"draft"}`)), `'denied'.*until the owner has accepted it.*'total':1,`)

	w.write("skills/draft.yml", "# "+w.Name()+"\n"+skills["draft"])
	if later, err := g.Offer(w.ctx, offer.Revision); err != nil || later.Revision == offer.Revision {
		w.Errorf("after an edit: %v", err)
	}
}

func thePolicyBindsAGuestsPlanner(w *world) {
	g := w.guest("token:ci")
	w.want(w.do(g, call("front.find", "")).State, "completed")
	w.want(w.do(g, goal(`front.find {}`)).Evidence, `policy.deny forbids front.find`)
	t := w.do(g, goal(`front.read {}`, finish))
	w.want(t.Summary, `the planner, for token:ci, wants front.read`)
	w.want(w.decide(g, t, gate.Decision{Approve: true}), `'completed'.*'approved_by':'tester'`)

	// A repair is a model's choice, and so is asked about as the planner's calls are.
	t = w.do(g, skill("heals", ""))
	w.want(w.decide(g, t, gate.Decision{Approve: true}).Evidence, `'action':'planner.repair'[^}]*}.*'by_model':true`)
	w.wantActs("front.click healed")
}

func thePolicyCoversOutputs(w *world) {
	w.want(w.do(w.guest("token:barred"), call("core.latest", `{"source":"vault/tree"}`)), `policy.deny forbids reading vault/tree`)
	g := w.guest("mcp")
	w.want(w.decide(g, w.do(g, call("core.latest", `{"source":"front/shown"}`)), gate.Decision{}), `'failed'.*denied by tester`)

	events := call("core.latest", `{"source":"core/events","timeout":"1ms"}`)
	w.want(w.do(w.guest("token:ci", "*"), events), `core/events is outside the scope`)
	w.want(w.do(w.guest("token:ci"), events), `core/events is outside the scope`)
	w.want(w.do(w.guest("token:ci", "core.events"), events), `'completed'|sent none within`)
}

// The owner's planner is no guest, but core.latest must not show it what the policy keeps from it.
func thePolicyCoversThePlannersOutputs(w *world) {
	report := func(line string) json.RawMessage {
		outcome, err := w.core.API().Do(w.ctx, client.Task{Goal: line}, func(gate.Event) {})
		w.must(err)
		return outcome.Report
	}
	w.want(report(`core.latest {"source":"vault/tree"}`), `policy.deny forbids reading vault/tree`)
	w.want(report(`core.latest {"source":"front/tree","timeout":"1m"}`), `'whole':true`)
	w.want(report(`core.wait {"source":"vault/tree"}`), `'action':'core.wait','ok':true`)
}

func secretsStayWhereTheyAreGranted(w *world) {
	g := w.guest("token:ci")
	w.want(w.do(g, skill("login", "")), `'failed'.*token:ci may not use the secret BANK`)
	w.want(w.do(g, call("front.type", `{"text":"{{secret.BANK}}"}`)), `may not use the secret BANK`)
	w.want(w.do(g, call("front.click", `{"text":"{{secret.MAIL}}"}`)), `may only type the secret MAIL`)
	w.want(w.do(g, call("core.skill", `{"skill":"greet","inputs":{"who":"{{secret.MAIL}}"}}`)), `may only type the secret MAIL`)
	w.want(w.do(g, skill("greet", `{"who":"{{secret.MAIL}}"}`)).State, "completed")
	w.wantActs("front.click {{secret.MAIL}}")

	for _, request := range []task.Request{call("front.type", `{"text":"{{secret.MAIL}}"}`), goal(`front.type {"text":"{{secret.MAIL}}"}`, finish, password)} {
		t := w.do(g, request)
		w.want(t, `'completed'.*\[secret MAIL\]`)
		if text, _ := json.Marshal([]any{t, first(g.Tasks(w.ctx, task.Filter{}))}); strings.Contains(string(text), password) {
			w.Errorf("the secret is in %s", text)
		}
		w.wantActs("front.type " + password)
	}
}
