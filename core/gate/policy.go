package gate

import (
	"context"
	"maps"
	"slices"

	"agentkit/core/catalog"
	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

// ruling is the policy's word on one call.
type ruling int

const (
	allowed ruling = iota
	asked
	denied
)

// judge takes a call as its own step makes it, and then as each step that led to it
// would. A restriction follows a skill into whatever it starts, and a permission does not.
func judge(policy graph.Policy, chain []graph.Rule, risk pb.Risk, trusted bool) ruling {
	restricts := func(rules []graph.Rule) bool {
		return slices.ContainsFunc(rules, func(rule graph.Rule) bool { return slices.ContainsFunc(chain, rule.Matches) })
	}
	in := func(rules []graph.Rule) bool {
		return slices.ContainsFunc(rules, func(rule graph.Rule) bool { return rule.Matches(chain[0]) })
	}
	switch {
	case restricts(policy.Deny):
		return denied
	case restricts(policy.Ask):
		return asked
	case risk == pb.Risk_RISK_READ,
		risk == pb.Risk_RISK_ACT && (trusted || in(policy.Allow)),
		risk == pb.Risk_RISK_CRITICAL && in(policy.AllowCritical):
		return allowed
	}
	return asked
}

// chain returns an action as this call would make it, and then as each that this is part of would.
func (s *scope) chain(action string) (chain []graph.Rule) {
	for within := s; within != nil; within = within.outer {
		link := graph.Rule{Action: action, Skill: within.run.spec.Skill, Step: within.step, Caller: within.caller.Name}
		if chain = append(chain, link); within.caller.modelled {
			link.Caller = planner // what the planner may not do for the owner, it may not do for a guest
			chain = append(chain, link)
		}
	}
	return chain
}

func (c *call) ruling(ctx context.Context) ruling {
	return judge(c.run.gate.Policy(), scopeOf(ctx).chain(c.Action), c.delivery.Risk, c.caller.Trusted || c.Vouched)
}

func (c *call) forbidden() error {
	return catalog.Errorf(catalog.Denied, "policy.deny forbids %s", c.Action)
}

// decide returns nil if the call may go ahead, having asked the owner if need be.
func (c *call) decide(ctx context.Context) error {
	r, risk := c.run, c.delivery.Risk
	c.step.Risk = catalog.RiskName(risk)
	r.loneRead.Store(r.spec.Action == c.Action && !c.changes() && c.action.Node != graph.Core)
	if err := c.caller.Permit(c.Action, !c.changes()); err != nil {
		return err
	}
	halted, _ := r.gate.Actions.Halted()
	r.mu.Lock()
	doubt, approver := r.uncertain[c.identity()], r.approved[c.Action]
	if !c.caller.Trusted && c.changes() && len(r.uncertain) > 0 {
		// A model could say the same thing in other words.
		doubt = slices.Min(slices.Collect(maps.Values(r.uncertain)))
	}
	r.mu.Unlock()
	// A connection's approval is for the calls that the guest makes itself.
	connected := c.caller.Connection != "" && r.parent == nil && r.spec.Action == c.Action && scopeOf(ctx).outer == nil
	if connected {
		approver = r.gate.guests.approver(c.allowance())
	}
	repeat := c.caller.Guest && c.changes() && r.gate.guests.doubted(c.doubtKey())

	word := c.ruling(ctx)
	switch {
	case word == denied:
		return c.forbidden()
	case c.ReadOnly && c.changes():
		return catalog.Errorf(catalog.Denied, "%s changes something, and only a read may stand here", c.Action)
	case halted && c.changes():
		return errHalted
	case doubt != "":
		return catalog.Errorf(catalog.Denied, "%s is not repeated: %s", c.Action, doubt)
	case c.Confirm, repeat:
	case word == allowed:
		return nil
	case approver != "" && risk == pb.Risk_RISK_ACT:
		c.step.ApprovedBy = approver
		return nil
	}

	decision, err := r.ask(ctx, Approval{
		Step: c.Step, Caller: c.caller.Name, Action: c.Action, Risk: c.step.Risk, Params: c.step.Input, Target: r.gate.Secrets.Mask(c.delivery.Target),
		ByModel: c.caller.modelled, Connection: connected, Repeat: repeat,
	})
	if err != nil {
		return err
	}
	c.step.ApprovedBy = decision.By
	if repeat {
		r.gate.guests.settle(c.doubtKey())
	}
	if decision.RestOfRun && connected {
		r.gate.guests.approve(ctx, c.allowance(), decision.By+", for the rest of the connection")
	} else if decision.RestOfRun {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.approved[c.Action] = decision.By + ", for the rest of the run"
	}
	return nil
}
