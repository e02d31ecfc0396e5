// Package a2a is the node kind that hands tasks to another agent.
package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/bridges/a2a"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/peer"
	pb "agentkit/proto/agentkit/v1"
)

const (
	maxSent = 8 << 20
	// defaultTimeout repeats the config's, for when the kind is only listed.
	defaultTimeout = 5 * time.Minute
	// spareTime lets a call cancel its task, or store its files, before the gate gives up on it.
	spareTime = 2*a2a.CancelTime + 10*time.Second
)

type config struct {
	URL      string `json:"url" required:"true" doc:"The address of the agent's card, or of a server that has it at the usual path"`
	Endpoint string `json:"endpoint" doc:"Where tasks go, in place of the address in the card"`
	peer.Access
	Description string        `json:"description" doc:"What the agent can do, for listings and the planner"`
	Risk        string        `json:"risk" default:"act" enum:"act,critical" doc:"What a task can do to the world"`
	Timeout     time.Duration `json:"timeout" default:"5m" doc:"When a task that has not ended or asked for input is cancelled"`
}

type sendParams struct {
	Text    string          `json:"text" doc:"The goal, or the answer to a task's question"`
	Data    json.RawMessage `json:"data" doc:"A value to send"`
	Files   []*pb.Artifact  `json:"files" doc:"Files to send, such as a screenshot's image"`
	Task    string          `json:"task" doc:"The id of a task that asked for input"`
	Context string          `json:"context" doc:"The context of an earlier task, to follow it up"`
}

type taskParams struct {
	Task string `json:"task" required:"true" doc:"The task's id"`
}

// Kind declares the node.
var Kind = node.Define("a2a", "Hands tasks to another agent, over A2A.", func(d *node.Decl, c config) node.Opener {
	risk := node.Act
	if c.Risk == "critical" {
		risk = node.Critical
	}
	summary := strings.Join(strings.Fields("Hands a task to the agent, and waits until it ends or its state is input_required. "+c.Description), " ")
	send := node.Action[sendParams, result](d, "send", risk, summary).Timeout(cmp.Or(c.Timeout, defaultTimeout) + spareTime).Concurrent()
	get := node.Action[taskParams, result](d, "get", node.Read, "Reads a task as it stands.").Timeout(2*a2a.RequestTime + spareTime).Concurrent()
	cancel := node.Action[taskParams, result](d, "cancel", node.Act, "Asks the agent to stop a task. That undoes nothing.").
		Timeout(2*a2a.RequestTime + spareTime).Repeatable().Concurrent()

	if c.URL == "" {
		d.Reject("url", errors.New("it is empty; give the agent's address"))
	}
	peer.CheckURL(d, "url", c.URL)
	peer.CheckURL(d, "endpoint", c.Endpoint)
	c.Check(d)
	if c.Timeout <= 0 {
		d.Reject("timeout", errors.New("it must be above zero"))
	}

	return func(ctx context.Context) (io.Closer, error) {
		addresses := []string{c.URL}
		if c.Endpoint != "" {
			addresses = append(addresses, c.Endpoint)
		}
		server, err := c.Peer(filled.Secrets(ctx), addresses...)
		if err != nil {
			return nil, err
		}
		agent, err := a2a.New(server)
		if err != nil {
			return nil, err
		}
		send.Serve(func(ctx context.Context, p sendParams) (result, error) { return hand(ctx, agent, p, c.Timeout) })
		get.Serve(onTask(agent, (*a2a.Session).Get))
		cancel.Serve(onTask(agent, (*a2a.Session).Cancel))
		return agent, nil
	}
})

func hand(ctx context.Context, agent *a2a.Agent, p sendParams, timeout time.Duration) (result, error) {
	message, err := p.message(ctx)
	if err != nil {
		return result{}, err
	}
	timed, release := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no result within %v", timeout))
	defer release()
	session, err := agent.Open(timed)
	if err != nil {
		return result{}, classify(err)
	}
	task, err := session.Hand(timed, message, func(task *sdk.Task) {
		if words := wordsOf(task); words != "" {
			node.Log(ctx).Info("the agent says: "+peer.Quote(words), "task", label(task), "state", stateOf(task))
		}
	})
	if err != nil {
		if err = classify(err); ctx.Err() != nil {
			node.Log(ctx).Warn(err.Error()) // the caller is gone
		}
		return result{}, err
	}
	if err := failureOf(task); err != nil {
		return result{}, err
	}
	return resultOf(ctx, task), nil
}

func (p sendParams) message(ctx context.Context) (*sdk.Message, error) {
	message := sdk.NewMessage(sdk.MessageRoleUser)
	message.TaskID, message.ContextID = sdk.TaskID(p.Task), p.Context
	if strings.TrimSpace(p.Text) != "" {
		message.Parts = append(message.Parts, sdk.NewTextPart(p.Text))
	}
	if p.Data != nil {
		message.Parts = append(message.Parts, sdk.NewDataPart(p.Data))
	}
	size := 0
	for i, file := range p.Files {
		content, err := node.Load(ctx, file)
		if err != nil {
			return nil, node.Errorf(node.Invalid, "files.%d: %w", i, err)
		}
		if size += len(content); size > maxSent || i >= peer.MaxFiles {
			return nil, node.Errorf(node.Invalid, "files: a message takes at most %d files, of %d MiB in all", peer.MaxFiles, maxSent>>20)
		}
		message.Parts = append(message.Parts, &sdk.Part{Content: sdk.Raw(content), MediaType: file.GetMime()})
	}
	if len(message.Parts) == 0 {
		return nil, node.Errorf(node.Invalid, "give text, data or files")
	}
	return message, nil
}

// onTask serves an action that is harmless to repeat.
func onTask(agent *a2a.Agent, do func(*a2a.Session, context.Context, sdk.TaskID) (*sdk.Task, error)) func(context.Context, taskParams) (result, error) {
	return func(ctx context.Context, p taskParams) (result, error) {
		if p.Task == "" {
			return result{}, node.Errorf(node.Invalid, "task: it is empty; give the id that send returned")
		}
		session, err := agent.Open(ctx)
		if err != nil {
			return result{}, notDone(err)
		}
		task, err := do(session, ctx, sdk.TaskID(p.Task))
		if err != nil {
			return result{}, notDone(err)
		}
		return resultOf(ctx, task), nil
	}
}
