package skill

import (
	"cmp"
	"context"
	"errors"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// The actions of core that the loader or the engine treats specially.
const (
	assertAction = "core.assert"
	waitAction   = "core.wait"
	latestAction = "core.latest"
	skillAction  = "core.skill"
)

// Builtins returns the actions sleep, assert, wait, skill and verify of the node core.
// They also work outside a skill, where there is no state to read.
func (e *Engine) Builtins() []catalog.Builtin {
	return []catalog.Builtin{
		catalog.NewBuiltin("sleep", pb.Risk_RISK_READ, "Waits for a time.", serveSleep),
		catalog.NewBuiltin("assert", pb.Risk_RISK_READ, "Fails unless an expression is true.", e.serveAssert),
		catalog.NewBuiltin("wait", pb.Risk_RISK_READ, "Waits for a message on an output.", e.serveWait),
		catalog.NewBuiltin("skill", pb.Risk_RISK_READ, "Runs a skill with the caller's rights, and fails unless it passes.", e.serveSkill),
		catalog.NewBuiltin("verify", pb.Risk_RISK_READ, "Runs a planner's checks, and gives its task a verdict.", e.serveVerify),
	}
}

// A scope is what a step lends to the action of core that it calls.
type scope struct {
	vars       map[string]any
	conditions map[string]*condition
	inbox      *inbox
	// cut names a truncated result that the expression of a core.assert reads.
	cut string
	// runErr returns an error once the run is cancelled. It is nil outside a skill.
	runErr func() error
}

type scopeKey struct{}

func scopeOf(ctx context.Context) *scope {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		return s
	}
	return &scope{}
}

// condition returns the parameter key as it was compiled with its skill. Outside
// a skill it compiles source, which may read the named variables. It is nil if unset.
func (s *scope) condition(key, source string, names ...string) (*condition, error) {
	if compiled := s.conditions[key]; compiled != nil || source == "" {
		return compiled, nil
	}
	vars := map[string]*schema.Schema{}
	for _, name := range names {
		vars[name] = nil
	}
	program, err := expr.CompileCondition(source, vars)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%s: %v", key, err)
	}
	return &condition{program, source}, nil
}

type sleepParams struct {
	For time.Duration `json:"for" required:"true" doc:"How long to wait."`
}

func serveSleep(ctx context.Context, p sleepParams) (struct{}, error) {
	if err := sleep(ctx, p.For); err != nil {
		return struct{}{}, catalog.Errorf(scopeOf(ctx).classOfEnd(err), "%v", err)
	}
	return struct{}{}, nil
}

// classOfEnd classes the cause that ended a wait early. The call's own timeout is
// an answer, and any other interruption is fatal, whatever class its cause has.
func (s *scope) classOfEnd(cause error) catalog.Class {
	if catalog.Classify(cause).Class == catalog.Business && (s.runErr == nil || s.runErr() == nil) {
		return catalog.Business
	}
	return catalog.Fatal
}

type assertParams struct {
	That    string `json:"that" required:"true" doc:"An expression over the run's state."`
	Message string `json:"message" doc:"What it means if the expression is false."`
}

func (e *Engine) serveAssert(ctx context.Context, p assertParams) (none struct{}, _ error) {
	s := scopeOf(ctx)
	that, err := s.condition("that", cmp.Or(p.That, " "))
	if err != nil {
		return none, err
	}
	holds, err := that.prove(s.vars)
	switch {
	case err != nil:
		return none, catalog.Errorf(catalog.Invalid, "%v", err)
	case holds && s.cut != "":
		return none, catalog.Errorf(catalog.Perception, "%s cannot be told: the result of %s is truncated", that.text, s.cut)
	case holds:
		return none, nil
	case p.Message != "":
		return none, catalog.Errorf(catalog.Business, "%s: %s", p.Message, that.refutation(s.vars, e.host))
	}
	return none, catalog.Errorf(catalog.Business, "%s", that.refutation(s.vars, e.host))
}

type skillParams struct {
	Skill  string         `json:"skill" required:"true" doc:"The skill's id."`
	Inputs map[string]any `json:"inputs" doc:"The skill's inputs."`
}

type skillResult struct {
	Run       string         `json:"run" doc:"The id of the skill's run."`
	Verdict   string         `json:"verdict" doc:"Always pass, since any other verdict is an error."`
	State     map[string]any `json:"state" doc:"The run's state at its end."`
	Truncated bool           `json:"truncated,omitempty" doc:"Set if a result in the state is not whole."`
}

func (e *Engine) serveSkill(ctx context.Context, p skillParams) (skillResult, error) {
	if e.host.Find == nil {
		return skillResult{}, catalog.Errorf(catalog.Invalid, "there are no skills to run here")
	}
	child, err := e.host.Find(p.Skill)
	if _, classed := errors.AsType[*catalog.Error](err); err != nil && !classed {
		err = catalog.Errorf(catalog.Invalid, "%v", err)
	}
	if err != nil {
		return skillResult{}, err
	}
	// The gate gives a child its parent's caller and progress. The scope is the parent's alone.
	result, err := e.Run(context.WithValue(ctx, scopeKey{}, nil), child, Start{Trigger: "skill", Inputs: p.Inputs})
	if err != nil {
		return skillResult{}, err
	}
	class := catalog.Business
	switch result.Verdict {
	case gate.Pass:
		return skillResult{Run: result.Run, Verdict: string(result.Verdict), State: result.State, Truncated: result.truncated}, nil
	case gate.ManualReview:
		class = catalog.Unknown
	}
	return skillResult{}, catalog.Errorf(class, "skill %q ended in %s (run %s): %s", child.ID, result.Verdict, result.Run, result.Reason)
}
