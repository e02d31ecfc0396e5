package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/task"
)

// scripted stands in for a flow. Its one task goes through a list of states, each at its time after the start.
type scripted struct {
	unused
	script              []stage
	began               time.Time
	cancels, attendants atomic.Int32
}

type unused interface{ client.Guest }

type stage struct {
	at time.Duration
	task.Task
}

type scriptedHost struct{ *scripted }

func (h scriptedHost) Guest(client.Identity) client.Guest { return h.scripted }

func (s *scripted) Offer(ctx context.Context, revision string) (client.Offer, error) {
	if revision != "" {
		<-ctx.Done()
	}
	return client.Offer{Revision: "1"}, ctx.Err()
}

func (s *scripted) Attend(ctx context.Context) error {
	s.attendants.Add(1)
	defer s.attendants.Add(-1)
	<-ctx.Done()
	return nil
}

func (s *scripted) Start(ctx context.Context, _ task.Request) (task.Task, error) {
	s.began = time.Now()
	return s.Task(ctx, "")
}

func (s *scripted) Task(context.Context, string) (t task.Task, _ error) {
	for n, stage := range s.script {
		if time.Since(s.began) >= stage.at {
			t, t.ID, t.Revision = stage.Task, "t1", n+1
		}
	}
	return t, nil
}

func (s *scripted) Await(ctx context.Context, id string, revision int) (task.Task, error) {
	select {
	case <-time.After(time.Until(s.began.Add(s.script[revision].at))):
		return s.Task(ctx, id)
	case <-ctx.Done():
		return task.Task{}, catalog.Errorf(catalog.Transient, "%v", ctx.Err())
	}
}

func (s *scripted) Cancel(context.Context, string) (task.Task, error) {
	s.cancels.Add(1)
	return task.Task{State: task.Canceled}, nil
}

func (*scripted) Halt(context.Context) error { return nil }

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

// peer is a client on a pair of pipes.
type peer struct {
	t        *testing.T
	in       io.WriteCloser
	out      *bufio.Reader
	progress int
}

type reply struct {
	Method string
	Error  struct{ Code int }
	Result struct {
		IsError           bool
		StructuredContent outcome
	}
}

func connect(t *testing.T, flow *scripted) *peer {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(context.Background(), func(context.Context) (client.Host, error) { return scriptedHost{flow}, nil }, gate.Scope{}, serverIn, serverOut)
	}()
	t.Cleanup(func() {
		_, _ = out.Close(), in.Close()
		if err := <-ended; err != nil || flow.attendants.Load() != 0 {
			t.Errorf("it ended with %v, and %d connections", err, flow.attendants.Load())
		}
	})
	p := &peer{t: t, in: in, out: bufio.NewReader(out)}
	p.ask(initialize)
	p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

func (p *peer) send(line string) {
	if _, err := io.WriteString(p.in, line+"\n"); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) ask(line string) reply {
	p.send(line)
	return p.answer()
}

func (p *peer) answer() reply {
	for {
		var r reply
		if line, err := p.out.ReadBytes('\n'); err != nil || json.Unmarshal(line, &r) != nil {
			p.t.Fatalf("got %q (%v)", line, err)
		} else if r.Method == "" {
			return r
		}
		p.progress++
	}
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{"progressToken":7}}}`, name, arguments)
}
