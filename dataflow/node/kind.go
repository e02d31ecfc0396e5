package node

import (
	"context"
	"fmt"
	"io"
	"slices"

	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Kind is a sort of node, made by [Define].
type Kind struct {
	name, summary string
	declare       func(*Decl) Opener
}

// Opener takes hold of a node's hardware and attaches its handlers. The closer,
// which may be nil, is called when the node ends. The context lasts as long as
// the node; see [Log], [Go] and [SimDir].
//
// An error at a flow's start stops the flow, unless its class is [Transient].
type Opener func(ctx context.Context) (io.Closer, error)

// Define makes a kind whose config block is decoded into the struct C.
//
// C's fields are named by `json` tags and described by `doc` tags, and may have
// the tags `default`, `enum`, `required`, `min` and `max`. The declare function must
// have no side effects, and must cope with a zero C, which it gets when the kind is
// only being listed.
func Define[C any](name, summary string, declare func(d *Decl, config C) Opener) *Kind {
	return &Kind{name: name, summary: summary, declare: func(d *Decl) Opener {
		codec := value.NewCodec[C]()
		d.description.ConfigSchema = schema.Marshal(codec.Schema)
		var config C
		var problems []schema.Problem
		if tree, err := configTree(d.setup); err != nil {
			d.Reject("", err)
		} else {
			config, problems = codec.FromTree(tree)
		}
		open := declare(d, config)
		if len(problems) > 0 {
			// What declare made of a config that it never got is only noise.
			d.description.Problems = nil
		}
		for _, problem := range problems {
			d.problem(problem.Message, append([]string{"config"}, problem.Path...)...)
		}
		return open
	}}
}

func configTree(setup *pb.Setup) (any, error) {
	if setup.GetConfig() == "" {
		return map[string]any{}, nil
	}
	return value.FromJSON([]byte(setup.GetConfig())).View()
}

// Name returns the name given to [Define].
func (k *Kind) Name() string { return k.name }

// Describe returns what a node of this kind offers under a setup, without opening it.
func (k *Kind) Describe(setup *pb.Setup) *pb.Description {
	return k.declared(setup).description
}

func (k *Kind) declared(setup *pb.Setup) *Decl {
	d := &Decl{
		setup: setup, description: &pb.Description{Kind: k.name, Summary: k.summary},
		inputs: map[string]*inlet{}, actions: map[string]*action{},
	}
	d.open = k.declare(d)
	return d
}

// Decl collects what a node declares. See [Input], [Output], [Action] and [Actuator].
type Decl struct {
	setup       *pb.Setup
	description *pb.Description
	open        Opener
	inputs      map[string]*inlet
	outputs     []*outlet
	actions     map[string]*action
	guards      guards
	failsafe    *SafeCall
}

// Reject reports a mistake in the config, at the line of key if that is not empty.
// The node will not be opened.
func (d *Decl) Reject(key string, err error) {
	if key == "" {
		d.problem(err.Error())
	} else {
		d.problem(err.Error(), "config", key)
	}
}

// RejectInput is like [Decl.Reject], for a mistake in how an input is wired.
func (d *Decl) RejectInput(name string, err error) {
	d.problem(err.Error(), "inputs", name)
}

func (d *Decl) problem(message string, path ...string) {
	d.description.Problems = append(d.description.Problems, &pb.SetupProblem{Path: path, Message: message})
}

// Claim names a resource, such as "GPIO line GPIO17", that no other node may claim.
func (d *Decl) Claim(resource string) {
	d.description.Claims = append(d.description.Claims, resource)
}

// Exclusive keeps two runs from interleaving their calls of this node, as they must
// not on a screen. A run that calls it has it to itself until that run ends.
func (d *Decl) Exclusive() { d.description.Exclusive = true }

// Runs says that another program does this node's work. Validation then looks for
// that program, and the node is not restarted unless the file asks for it.
func (d *Decl) Runs(program string) { d.description.Program = program }

// WiredInputs declares an untyped input for each one that the file wires.
func (d *Decl) WiredInputs() []*In[Value] {
	d.description.AnyInputs = true
	var inputs []*In[Value]
	for _, wire := range d.setup.GetInputs() {
		inputs = append(inputs, Input[Value](d, wire.GetInput(), ""))
	}
	return inputs
}

// ListedOutputs returns the names under the node's "outputs" key, for a node that
// declares its outputs from them.
func (d *Decl) ListedOutputs() []string {
	d.description.AnyOutputs = true
	return slices.Clone(d.setup.GetOutputs())
}

// checkName records a name that cannot be part of a subject, or that is taken.
func (d *Decl) checkName(what, name string, taken bool) {
	switch {
	case taken:
		d.problem(fmt.Sprintf("the program declares %s %q twice", what, name))
	case !isToken(name):
		d.problem(fmt.Sprintf("the program declares %s %q; a name holds only letters, digits, _ and -", what, name))
	}
}
