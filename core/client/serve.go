package client

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/learn"
	"agentkit/dataflow/bus"
)

const (
	// maxOpen bounds the questions being worked on. A halt is taken regardless.
	maxOpen = 1024
	// questionLifetime keeps a core that was frozen from acting on what its asker
	// has long given up on.
	questionLifetime = 2 * time.Second
)

type questionKey struct {
	client string
	id     uint64
}

type openQuestion struct {
	cancel    context.CancelCauseFunc
	abandoned *time.Timer
}

// Server answers clients until it is closed.
type Server struct {
	basics Basics
	// api is nil on a machine other than the hub's.
	api     API
	conn    *bus.Conn
	running sync.WaitGroup

	mu     sync.Mutex
	open   map[questionKey]openQuestion
	closed bool
}

// Serve answers each question in a goroutine of its own. Unless basics is a whole [API], the rest is refused.
func Serve(conn *bus.Conn, basics Basics) (*Server, error) {
	s := &Server{basics: basics, conn: conn, open: map[questionKey]openQuestion{}}
	s.api, _ = basics.(API)
	return s, bus.Listen(conn, conn.Question(bus.Any), s.onQuestion)
}

// Close cuts short what is being worked on, and returns when that is answered.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	for _, open := range s.open {
		open.cancel(errEnded)
	}
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Server) onQuestion(client string, q question) {
	key, halts := questionKey{client, q.ID}, q.Method == methodHalt || q.Method == methodGuestHalt
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case q.Method == methodCancel:
		if open, ok := s.open[key]; ok {
			open.cancel(errors.New("cancelled by the caller"))
		}
	case q.Method == methodStillHere:
		if open, ok := s.open[key]; ok {
			open.abandoned.Reset(abandonedAfter)
		} else if !s.closed || q.ID == 0 {
			// If the answer was only on its way, the client has it first.
			s.reply(key, nil, catalog.Errorf(catalog.Unknown, "the request or its answer was lost on the bus; see `agentkit runs` and `agentkit status`"))
		}
	case s.closed && q.Method == methodStop:
		s.reply(key, nil, nil)
	case s.closed:
		s.reply(key, nil, catalog.Errorf(catalog.Transient, "%v", errEnded))
	case !halts && q.Method != methodStop && uptime()-q.Sent > questionLifetime:
		s.reply(key, nil, catalog.Errorf(catalog.Transient, "the flow was held up, and did not act on a request over %s old", questionLifetime))
	case !halts && len(s.open) >= maxOpen:
		s.reply(key, nil, catalog.Errorf(catalog.Transient, "the flow is already working on %d requests", maxOpen))
	default:
		ctx, cancel := context.WithCancelCause(context.Background())
		abandoned := time.AfterFunc(abandonedAfter, func() { cancel(errors.New("the caller is gone")) })
		s.open[key] = openQuestion{cancel: cancel, abandoned: abandoned}
		s.running.Go(func() {
			defer cancel(nil)
			news := &relay{send: func(event gate.Event) { s.progress(key, event) }}
			progress := news.add
			if q.Quiet {
				progress = func(gate.Event) {}
			}
			body, err := s.dispatch(ctx, q, progress)
			news.flush()
			s.reply(key, body, err)
			s.mu.Lock()
			defer s.mu.Unlock()
			abandoned.Stop()
			delete(s.open, key)
		})
	}
}

func (s *Server) dispatch(ctx context.Context, q question, progress func(gate.Event)) (any, error) {
	switch q.Method {
	case methodStatus:
		return s.basics.Status(ctx)
	case methodLoad:
		return s.basics.Load(ctx)
	case methodOutputs:
		return s.basics.Outputs(ctx)
	case methodCheckOutput:
		return with(q, func(name string) (any, error) { return nil, s.basics.CheckOutput(ctx, name) })
	case methodInspect:
		return s.basics.Inspect(ctx)
	case methodHalt:
		return s.basics.Halt(ctx)
	case methodResume:
		return s.basics.Resume(ctx)
	case methodStop:
		return s.basics.Stop(ctx)
	}
	if s.api == nil {
		return nil, catalog.Errorf(catalog.Invalid, "this machine runs only its part of the flow; give that command on the hub")
	}
	return s.dispatchToHub(ctx, q, progress)
}

func (s *Server) dispatchToHub(ctx context.Context, q question, progress func(gate.Event)) (any, error) {
	switch q.Method {
	case methodAwaitEnd:
		return s.api.AwaitEnd(ctx)
	case methodActions:
		return s.api.Actions(ctx)
	case methodCall:
		return with(q, func(call Call) (any, error) { return s.api.Call(ctx, call, progress) })
	case methodRunSkill, methodRunOnBuilds:
		return with(q, func(request SkillRun) (any, error) { return s.api.RunSkill(ctx, request, progress) })
	case methodDo:
		return with(q, func(task Task) (any, error) { return s.api.Do(ctx, task, progress) })
	case methodSave:
		return with(q, func(lesson learn.Lesson) (any, error) { return s.api.Save(ctx, lesson) })
	case methodSkills:
		return s.api.Skills(ctx)
	case methodOffered:
		return s.api.Offered(ctx)
	case methodApprovals:
		return s.api.Approvals(ctx)
	case methodDecide:
		return with(q, func(d gate.Decision) (any, error) { return nil, s.api.Decide(ctx, d) })
	case methodPublish:
		return with(q, func(p Publication) (any, error) { return nil, s.api.Publish(ctx, p) })
	case methodInvite:
		return with(q, func(invite Invite) (any, error) { return s.api.Invite(ctx, invite) })
	case methodRevoke:
		return with(q, func(name string) (any, error) { return nil, s.api.Revoke(ctx, name) })
	case methodDeploy:
		return with(q, func(d Deployment) (any, error) { return s.api.Deploy(ctx, d) })
	case methodGuest:
		return with(q, func(v visit) (any, error) { return serveGuest(ctx, s.api.Guest(v.As), v) })
	case methodGuestHalt:
		return with(q, func(as Identity) (any, error) { return nil, s.api.Guest(as).Halt(ctx) })
	case methodReload:
		return s.api.Reload(ctx)
	case methodLift:
		return with(q, func(name string) (any, error) { return nil, s.api.ResumeMachine(ctx, name) })
	}
	return nil, catalog.Errorf(catalog.Invalid, "the running flow is from an older release, which lacks %q; restart it", q.Method)
}

func with[T any](q question, handle func(T) (any, error)) (any, error) {
	var body T
	if err := json.Unmarshal(q.Body, &body); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%s: %v", q.Method, err)
	}
	return handle(body)
}

// maxShown is the longest input of a step that is part of its progress.
const maxShown = 512

// progress leaves out a step's output and a long input, which are in the journal.
func (s *Server) progress(to questionKey, event gate.Event) {
	if event.Step != nil {
		if event.Step.Output = nil; len(event.Step.Input) > maxShown {
			event.Step.Input = nil
		}
	}
	_ = s.conn.Post(s.conn.Answer(to.client), answer{ID: to.id, Progress: &event}) // the run goes on regardless
}

func (s *Server) reply(to questionKey, body any, failure error) {
	text, err := json.Marshal(body)
	if err == nil {
		err = s.conn.Post(s.conn.Answer(to.client), answer{ID: to.id, Body: text, Error: catalog.Classify(failure)})
	}
	if err != nil {
		// If this is lost too, the client times out.
		_ = s.conn.Post(s.conn.Answer(to.client), answer{ID: to.id, Error: &catalog.Error{Class: catalog.Unknown, Message: err.Error()}})
	}
}
