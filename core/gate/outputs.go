package gate

import (
	"context"
	"strings"

	"agentkit/core/catalog"
	pb "agentkit/proto/agentkit/v1"
)

// PermitOutput refuses a "node/output" that the caller whose call is being served may not read. For a guest, and
// for the planner's core.latest, the policy's deny and ask also hold for it as "node.output", or its messages would give away what
// its node's actions may not. The planner's core.wait, which gives no image, is free of that so that existing flows keep working.
func PermitOutput(ctx context.Context, name string) error {
	here := scopeOf(ctx)
	switch {
	case here == nil:
		return nil
	case !here.caller.CoversOutput(name):
		return here.caller.outside(name)
	case here.caller.Trusted, !here.caller.Guest && here.call.Action == "core.wait":
		return nil
	}
	c := here.call
	switch word := judge(c.run.gate.Policy(), here.chain(strings.Replace(name, "/", ".", 1)), pb.Risk_RISK_READ, false); {
	case word == denied:
		return catalog.Errorf(catalog.Denied, "policy.deny forbids reading %.200s", name)
	case word == asked && c.step.ApprovedBy == "":
		decision, err := c.run.ask(ctx, Approval{Step: c.Step, Caller: c.caller.Name, Action: c.Action, Risk: c.step.Risk, Params: c.step.Input, ByModel: c.caller.modelled})
		if err != nil {
			return err
		}
		c.step.ApprovedBy = decision.By
	}
	return nil
}

// Store makes an artifact of the call that an action of core is serving.
func Store(ctx context.Context, mime string, content []byte) (*pb.Artifact, error) {
	c := scopeOf(ctx).call
	stored, err := c.run.gate.store(mime, content)
	if err != nil {
		return nil, err
	}
	c.step.Artifacts = append(c.step.Artifacts, stored)
	return artifactOf(stored), nil
}
