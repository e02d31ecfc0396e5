package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

type requestKey struct{}

func requestOf(ctx context.Context) (*pb.ActionRequest, error) {
	request, ok := ctx.Value(requestKey{}).(*pb.ActionRequest)
	if !ok {
		return nil, Errorf(Denied, "a node can do this only while it serves an action, with that handler's context")
	}
	return request, nil
}

// Call performs "node.action" for the caller whose action is being served: with
// that caller's rights, in its run, and until it is cancelled. ctx must come from the
// action's handler. params marshals to a JSON object, or is nil.
func Call[R any](ctx context.Context, action string, params any) (result R, err error) {
	text := []byte("{}")
	if params != nil {
		v, err := ValueOf(params)
		if err == nil {
			text, err = v.MarshalJSON()
		}
		if err != nil {
			return result, Errorf(Invalid, "%s: %w", action, err)
		}
	}
	step, _ := ctx.Value(stepKey{}).(string)
	answer, err := runErrand(ctx, &pb.Errand{Task: &pb.Errand_Call{Call: &pb.ErrandCall{Action: action, Params: string(text), Step: step}}})
	if err != nil {
		return result, err
	}
	if untyped, ok := any(&result).(*Value); ok {
		return result, untyped.UnmarshalJSON(answer.GetContent())
	}
	return value.NewCodec[R]().Decode(value.FromJSON(answer.GetContent()))
}

type stepKey struct{}

// WithStep returns a context that gives a [Call] an id, such as "read" or "click_2".
// The journal shows it, and the checks of an Untrusted action read the result by it.
func WithStep(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, stepKey{}, id)
}

// Note shows a model's thought, which may be "", to whoever follows the run, and adds
// the tokens that it cost to the run's count. ctx must come from an action's handler.
func Note(ctx context.Context, text string, tokens int) error {
	note := &pb.ErrandNote{Text: errorText(errors.New(text)), Tokens: int64(tokens)}
	_, err := runErrand(ctx, &pb.Errand{Task: &pb.Errand_Note{Note: note}})
	return err
}

// SecretSites returns the only sites to which the call being served may send its
// secret, or nil if its caller is free to send it anywhere. See [Service.Confines].
func SecretSites(ctx context.Context) []string {
	request, _ := requestOf(ctx) // outside a call there is no secret
	return request.GetSecretSites()
}

// Store keeps a file of under 8 MiB with the run, and returns what stands for it in a
// result. ctx must come from an action's handler.
func Store(ctx context.Context, mime string, content []byte) (*pb.Artifact, error) {
	answer, err := runErrand(ctx, &pb.Errand{Task: &pb.Errand_Store{Store: &pb.ErrandStore{Mime: mime, Content: content}}})
	return answer.GetArtifact(), err
}

// Load returns the content of an artifact. ctx must come from an action's handler.
func Load(ctx context.Context, artifact *pb.Artifact) ([]byte, error) {
	answer, err := runErrand(ctx, &pb.Errand{Task: &pb.Errand_Load{Load: artifact}})
	return answer.GetContent(), err
}

// Require is for an action that has found its target and sees more at stake than
// it declared. If it returns an error, return that without acting. The gate then
// asks the owner, showing target, and calls the action again; Require passes only
// if the target is still the same.
func Require(ctx context.Context, risk Risk, target string) error {
	request, err := requestOf(ctx)
	if err != nil {
		return err
	}
	if request.GetRisk() >= pb.Risk(risk) && request.GetTarget() == target && target != "" {
		return nil
	}
	return escalation{&pb.Escalation{Risk: pb.Risk(risk), Target: errorText(errors.New(target))}}
}

type escalation struct{ *pb.Escalation }

func (e escalation) Error() string { return fmt.Sprintf("%s needs approval", e.GetTarget()) }

// errands holds the errands that wait for the core's answer.
type errands struct {
	waiting sync.Map // id to chan *pb.ErrandResult
}

func (e *errands) onResult(_ string, result *pb.ErrandResult) {
	if answer, ok := e.waiting.LoadAndDelete(result.GetId()); ok {
		answer.(chan *pb.ErrandResult) <- result
	}
}

func runErrand(ctx context.Context, errand *pb.Errand) (*pb.ErrandResult, error) {
	request, err := requestOf(ctx)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, Errorf(Transient, "not sent: %v", context.Cause(ctx))
	}
	r, answer := runtimeOf(ctx), make(chan *pb.ErrandResult, 1)
	errand.Id, errand.Grant = rand.Text(), request.GetGrant()
	r.errands.waiting.Store(errand.GetId(), answer)
	defer r.errands.waiting.Delete(errand.GetId())
	if err := r.conn.Post(r.conn.Errand(r.id), errand); err != nil {
		return nil, Errorf(Invalid, "not sent: %w", err)
	}
	r.sending.Add(1) // waiting on the core is no hang
	defer r.sending.Add(-1)
	select {
	case result := <-answer:
		if failure := result.GetError(); failure != nil {
			return nil, Errorf(Class(failure.GetClass()), "%s", failure.GetMessage())
		}
		return result, nil
	case <-ctx.Done():
		return nil, Errorf(Unknown, "cut short: %v", context.Cause(ctx))
	}
}
