// Package ai is the node kind that asks a language model about text or images.
package ai

import (
	"context"
	"io"
	"os"
	"time"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/model"
	pb "agentkit/proto/agentkit/v1"
)

// callTimeout leaves room for a local model on a slow processor.
const callTimeout = 10 * time.Minute

type config struct {
	llm.Config
}

type question struct {
	Prompt string         `json:"prompt" required:"true" doc:"What to find out or do"`
	Text   string         `json:"text" doc:"The text to work on, which is marked as data"`
	Images []*pb.Artifact `json:"images" doc:"Images to work on, such as a screenshot's"`
	Schema map[string]any `json:"schema" doc:"A JSON Schema that the answer must fit"`
}

type answer struct {
	Text  string `json:"text" doc:"The answer as the model wrote it"`
	Value any    `json:"value" doc:"The answer as a value that fits the schema; null without one"`
	Usage usage  `json:"usage"`
	Model string `json:"model" doc:"The model that answered"`
}

type usage struct {
	InputTokens  int  `json:"input_tokens"`
	OutputTokens int  `json:"output_tokens"`
	Requests     int  `json:"requests"`
	Estimated    bool `json:"estimated" doc:"Whether the server left tokens uncounted"`
}

// Kind declares the node.
var Kind = node.Define("ai", "Asks a language model about text or images.", func(d *node.Decl, c config) node.Opener {
	action := node.Action[question, answer](d, "analyze", node.Read, "Asks a model about text or images, for an answer in words or in JSON.").
		Concurrent().Timeout(callTimeout)
	finder := node.Action[sought, location](d, "locate", node.Read, "Asks a vision model where one thing is in an image.").
		Concurrent().Timeout(callTimeout)
	if err := c.Check(); err != nil {
		d.Reject("", err)
	}

	return func(context.Context) (io.Closer, error) {
		// The rest of a flow must run where no model is set up, so only the action fails.
		m, unusable := llm.New(c.Config, os.Getenv)
		action.Serve(func(ctx context.Context, q question) (answer, error) {
			if unusable != nil {
				return answer{}, model.Classify(unusable)
			}
			return analyze(ctx, m, q)
		})
		finder.Serve(func(ctx context.Context, q sought) (location, error) {
			if unusable != nil {
				return location{}, model.Classify(unusable)
			}
			return locate(ctx, m, q)
		})
		return nil, nil
	}
})
