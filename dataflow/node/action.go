package node

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Risk is what an action can do to the world.
type Risk int32

// The risks. Only a Read is served while the flow is halted.
const (
	// Read changes nothing.
	Read = Risk(pb.Risk_RISK_READ)
	// Act changes something.
	Act = Risk(pb.Risk_RISK_ACT)
	// Critical is hard or impossible to undo.
	Critical = Risk(pb.Risk_RISK_CRITICAL)
)

// Service is an action that takes parameters P and gives a result R.
type Service[P, R any] struct {
	action
	params value.Codec[P]
	result value.Codec[R]
}

// action is the part of a Service that does not depend on its types.
type action struct {
	declared   *pb.Action
	concurrent bool
	serve      func(ctx context.Context, params any) (value.Value, error)
}

// Action declares an action. P is a protobuf message pointer, or a struct with the
// tags that [Define] lists. R is any type that an [Output] can send.
func Action[P, R any](d *Decl, name string, risk Risk, summary string) *Service[P, R] {
	d.checkName("action", name, d.actions[name] != nil)
	if risk < Read || risk > Critical {
		d.problem(fmt.Sprintf("the program declares action %q with a risk other than Read, Act or Critical", name))
	}
	s := &Service[P, R]{params: value.NewCodec[P](), result: value.NewCodec[R]()}
	s.declared = &pb.Action{
		Name: name, Summary: summary, Risk: pb.Risk(risk), Repeatable: risk == Read,
		ParamsSchema: schema.Marshal(s.params.Schema), ResultSchema: schema.Marshal(s.result.Schema),
	}
	d.actions[name] = &s.action
	d.description.Actions = append(d.description.Actions, s.declared)
	return s
}

// Repeatable declares that performing the action twice does no more than
// performing it once. A Read is repeatable already.
func (s *Service[P, R]) Repeatable() *Service[P, R] {
	s.declared.Repeatable = true
	return s
}

// Concurrent makes each call run in a goroutine of its own, beside the node's
// handlers. It suits an action that mostly waits.
func (s *Service[P, R]) Concurrent() *Service[P, R] {
	s.concurrent = true
	return s
}

// Untrusted declares that a model chooses what the action passes to [Call]. Those
// calls then have the planner's rights, even if the owner called the action.
func (s *Service[P, R]) Untrusted() *Service[P, R] {
	s.declared.Untrusted = true
	return s
}

// Timeout sets how long a call may take unless its caller says, in place of 30 seconds.
func (s *Service[P, R]) Timeout(d time.Duration) *Service[P, R] {
	s.declared.Timeout = durationpb.New(d)
	return s
}

// Confines promises that the action sends a parameter only to the [SecretSites], if
// there are any. A model may use a secret in no other place.
func (s *Service[P, R]) Confines(param string) *Service[P, R] {
	s.declared.SecretParam = param
	return s
}

// Narrow states the JSON Schema of the parameters, where the config settles it.
// The core checks calls against it. Call it while declaring.
func (s *Service[P, R]) Narrow(jsonSchema string) *Service[P, R] {
	s.declared.ParamsSchema = jsonSchema
	return s
}

// Serve sets the action's handler. Call it from the [Opener]. The handler's context
// ends at the call's deadline, when the caller gives up, when the flow stops, and,
// unless the action is a Read, on a halt.
func (s *Service[P, R]) Serve(handle func(ctx context.Context, params P) (R, error)) {
	s.serve = func(ctx context.Context, tree any) (value.Value, error) {
		params, problems := s.params.FromTree(tree)
		if err := value.Join(problems); err != nil {
			return value.Value{}, Errorf(Invalid, "%w", err)
		}
		result, err := handle(ctx, params)
		if err != nil {
			return value.Value{}, err
		}
		return s.result.Encode(result)
	}
}
