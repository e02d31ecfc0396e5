// Package planner is the kind "planner": a model works a goal out through the flow's
// actions. The node has no rights of its own. Every call goes through the gate, and the
// core draws the verdict from what the gate recorded.
package planner

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
)

// Config is the node's config block.
type Config struct {
	llm.Config
	Tools       string        `json:"tools" default:"auto" enum:"auto,native,json" doc:"How the model calls: by its API's tool calls, by JSON replies, or by whichever works"`
	MaxSteps    int           `json:"max_steps" default:"200" min:"1" max:"2000" doc:"The most tool calls and mistaken replies in a task"`
	MaxTokens   int           `json:"max_tokens" default:"2000000" min:"1" doc:"The tokens, in and out, after which a task makes no further request"`
	MaxTime     time.Duration `json:"max_time" default:"30m" doc:"The longest that a task may take"`
	MaxPrompt   int           `json:"max_prompt" default:"49152" min:"12288" max:"4194304" doc:"The most bytes in one request: instructions, tools, history and results together"`
	MaxReply    int           `json:"max_reply" default:"8192" min:"64" doc:"The most tokens in one reply, with any reasoning"`
	Screenshots bool          `json:"screenshots" doc:"Let the model see screenshots, in which only password fields are blanked"`
}

const (
	// minPrompt is the least max_prompt, which still holds the instructions, a few tools and a result.
	minPrompt = 12 << 10
	// overtime lets a change that began within max_time be approved and finished.
	overtime = 3 * time.Minute
	maxTime  = 24 * time.Hour
)

// Kind declares the node.
var Kind = node.Define("planner", "Works a goal out with a model, through the flow's actions.", func(d *node.Decl, c Config) node.Opener {
	if err := c.Check(); err != nil {
		d.Reject("", err)
	}
	// A zero config is only being listed.
	if c.MaxSteps > 0 && (c.MaxTime <= 0 || c.MaxTime > maxTime) {
		d.Reject("max_time", errors.New("give a time above 0 and up to 24h, such as 10m"))
	}
	do := node.Action[doParams, doResult](d, "do", node.Act, "Reaches a goal, and has the result checked.").
		Untrusted().Concurrent().Timeout(c.MaxTime + overtime)
	repair := node.Action[repairParams, repairResult](d, "repair", node.Read, "Finds the element that a skill's step no longer finds.").
		Untrusted().Concurrent().Timeout(min(c.MaxTime, repairTime) + overtime)

	return func(context.Context) (io.Closer, error) {
		// A flow with no model still runs its other nodes; only a task fails.
		m, err := llm.New(c.Config, os.Getenv)
		p := &planner{config: c, model: m}
		if err != nil {
			p.unusable = node.Errorf(node.Invalid, "%v", err)
		}
		do.Serve(p.do)
		repair.Serve(p.repair)
		return nil, nil
	}
})

type planner struct {
	config Config
	model  llm.Model
	// unusable says why there is no model.
	unusable error
}
