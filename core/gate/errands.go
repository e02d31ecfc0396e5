package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"agentkit/core/catalog"
	"agentkit/core/journal"
	"agentkit/internal/expr"
	"agentkit/internal/secret"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxErrands bounds what one request can have in progress at a time.
	maxErrands = 64
	maxStepID  = 64
)

// grant lets one node act within one call, for as long as that call lasts.
type grant struct {
	ctx     context.Context
	call    *call
	open    atomic.Int32
	working sync.WaitGroup

	mu        sync.Mutex
	revoked   bool
	artifacts []journal.Artifact
}

// grant honours token until the returned function is called. That cancels the
// errands in progress and waits for them, so that none outlives its run.
func (g *Gate) grant(ctx context.Context, token string, c *call) (revoke func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	granted := &grant{ctx: ctx, call: c}
	g.grants.Store(token, granted)
	return func() {
		g.grants.Delete(token)
		granted.mu.Lock()
		granted.revoked = true
		granted.mu.Unlock()
		cancel(errGrantOver)
		granted.working.Wait()
		c.step.Artifacts = append(c.step.Artifacts, granted.artifacts...)
	}
}

var errGrantOver = errors.New("the call that it was part of has ended")

// RunErrand serves a node's request in the background, and passes the outcome to
// answer. The bus vouches for which node it is.
func (g *Gate) RunErrand(node string, errand *pb.Errand, answer func(*pb.ErrandResult)) {
	reply := func(result *pb.ErrandResult, err error) {
		result.Id, result.Error = errand.GetId(), catalog.ForNode(err)
		answer(result)
	}
	found, _ := g.grants.Load(errand.GetGrant())
	granted, ok := found.(*grant)
	if ok {
		granted.mu.Lock()
		defer granted.mu.Unlock()
	}
	switch {
	case !ok || granted.revoked || granted.call.action.Node != node:
		reply(new(pb.ErrandResult), catalog.Errorf(catalog.Denied, "node %q is not serving the call that this belongs to", node))
	case granted.open.Load() >= maxErrands:
		reply(new(pb.ErrandResult), catalog.Errorf(catalog.Transient, "%d requests are in progress for one call, which is the limit", maxErrands))
	default:
		granted.open.Add(1)
		granted.working.Go(func() {
			defer granted.open.Add(-1)
			result := new(pb.ErrandResult)
			reply(result, granted.serve(errand, result))
		})
	}
}

func (granted *grant) serve(errand *pb.Errand, result *pb.ErrandResult) (err error) {
	c, g := granted.call, granted.call.run.gate
	switch task := errand.GetTask().(type) {
	case *pb.Errand_Call:
		result.Content, err = granted.relay(task.Call)
		return err
	case *pb.Errand_Note:
		c.run.think(c.Step+"/thought", Thought{task.Note.GetText(), task.Note.GetTokens()})
		return nil
	case *pb.Errand_Store:
		stored, err := g.store(task.Store.GetMime(), task.Store.GetContent())
		if err != nil {
			return err
		}
		result.Artifact = artifactOf(stored)
		granted.mu.Lock()
		defer granted.mu.Unlock()
		granted.artifacts = append(granted.artifacts, stored)
		return nil
	case *pb.Errand_Load:
		if result.Content, err = g.Journal.Load(task.Load.GetSha256()); err != nil {
			return catalog.Errorf(catalog.Invalid, "%v", err)
		}
		return nil
	}
	return catalog.Errorf(catalog.Invalid, "this release does not know that kind of request")
}

func (g *Gate) store(mime string, content []byte) (journal.Artifact, error) {
	return g.Journal.Store(g.Secrets.Mask(mime), []byte(g.Secrets.Mask(string(content))))
}

func artifactOf(stored journal.Artifact) *pb.Artifact {
	return &pb.Artifact{Sha256: stored.SHA256, Mime: stored.Mime, Size: stored.Size}
}

// relay makes a node's call, and returns its masked result.
func (granted *grant) relay(errand *pb.ErrandCall) (json.RawMessage, error) {
	c, trail := granted.call, scopeOf(granted.ctx).trail
	// Read as plain JSON, so a node cannot name a secret.
	params, err := value.FromJSON([]byte(errand.GetParams())).View()
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "parameters: %v", err)
	}
	step := errand.GetStep()
	if step != "" && (len(step) > maxStepID || expr.CheckName(step) != nil) {
		return nil, catalog.Errorf(catalog.Invalid, "%.80q cannot be a step's id: use up to %d letters, digits and _", step, maxStepID)
	}
	request := Request{Step: c.Step + "/" + cmp.Or(step, c.action.Node), Action: errand.GetAction(), Params: params, ReadOnly: c.ReadOnly}
	if trail == nil {
		output, err := c.run.Call(granted.ctx, request)
		return c.run.gate.Secrets.MaskJSON(output), err
	}
	if err := trail.admit(step); err != nil {
		return nil, err
	}
	request.Params = secret.Find(params) // a model can, where the owner granted it
	before := c.run.changes.Load()
	made, output, err := c.run.call(granted.ctx, request)
	output = c.run.gate.Secrets.MaskJSON(output)
	trail.add(Entry{
		Step: step, Action: request.Action, Params: c.run.gate.Secrets.MaskTree(params), Secrets: secret.Names(request.Params),
		Result: output, Err: catalog.Classify(err), Changes: made.action.Declared != nil && made.changes() || c.run.changes.Load() > before,
	})
	return output, err
}
