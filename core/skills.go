package core

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
)

// maxReport leaves room for the answer that carries a run's report.
const maxReport = bus.MaxPost - 1024

// startSkills loads the skills and arms their triggers, before any node can speak.
func (c *Core) startSkills(context.Context) error {
	o := c.owner
	o.engine = skill.NewEngine(skill.Host{
		Begin: o.gate.Begin, Actions: o.catalog.Actions, Watch: o.catalog.Watch, Mask: o.gate.Secrets.Mask, Known: o.known,
		Find:     func(id string) (*skill.Skill, error) { return o.library.Find(id) },
		Began:    o.noteEnvironment,
		Repaired: o.proposeRepair,
		Ended:    func(s *skill.Skill, passed bool, needsPerson string) { o.library.Ended(s, passed, needsPerson) },
	})
	o.catalog.Register(append(o.engine.Builtins(), o.catalogAction(), o.latestAction())...)
	// A schedule may be due at once, and its run must find the library.
	opened := make(chan struct{})
	defer close(opened)
	dir := SkillsDir(c.config.Flow.File)
	if c.config.NoSkills {
		dir = filepath.Join(c.state.SkillState(), "none")
	}
	o.library = library.Open(library.Config{
		Dir: dir, StateFile: c.state.Schedules(), StateDir: c.state.SkillState(), Triggers: c.config.Triggers,
		Known: o.known, Watch: o.catalog.Watch, Log: o.nodes.Note, Armed: c.hold,
		Run: func(ctx context.Context, s *skill.Skill, start skill.Start) (skill.Result, error) {
			<-opened
			return o.engine.Run(ctx, s, start)
		},
	})
	c.undo = append(c.undo, o.library.Close)
	return nil
}

func (o *owner) proposeRepair(s *skill.Skill, text []byte, why string) {
	p, err := o.library.Repair(s, text, why)
	if err != nil {
		o.nodes.Note(logs.Warn, fmt.Sprintf("skill %q needed a repair, which is not proposed: %v", s.ID, err))
		return
	}
	o.nodes.Note(logs.Info, fmt.Sprintf("skill %q has a proposed repair: %s; see it with `agentkit skill accept --dry-run %s`", s.ID, p.Why, s.ID))
}

// Offered returns what a flow that is not running would offer to its skills.
func Offered(flow *graph.Flow) skill.Known {
	known := skill.Known{Kinds: kindsOf(flow)}
	known.Actions, known.Unchecked, known.Outputs = catalog.Offline(flow, append(skill.NewEngine(skill.Host{}).Builtins(), gate.Ask(), new(owner).catalogAction(), new(owner).latestAction()))
	return known
}

func kindsOf(flow *graph.Flow) map[string]string {
	kinds := map[string]string{}
	for _, node := range flow.Nodes {
		kinds[node.ID] = node.Kind
	}
	return kinds
}

func (o *owner) known() skill.Known {
	return skill.Known{Actions: o.catalog.Actions(), Unchecked: o.catalog.Undeclared(), Outputs: o.catalog.Outputs(), Kinds: kindsOf(o.nodes.Flow())}
}

func (o *owner) Offered(context.Context) (skill.Known, error) { return o.known(), nil }

func (o *owner) Skills(context.Context) ([]library.Entry, error) { return o.library.List(), nil }

func (o *owner) RunSkill(ctx context.Context, request client.SkillRun, progress func(gate.Event)) (json.RawMessage, error) {
	inputs, err := request.Tree()
	if err != nil {
		return nil, err
	}
	s, err := o.findSkill(request)
	if err != nil {
		refusal := catalog.Classify(err) // which may quote the file, and go into a report
		return nil, catalog.Errorf(refusal.Class, "%s", o.gate.Secrets.Mask(refusal.Message))
	}
	start := skill.Start{Trigger: "manual", Caller: gate.Owner(), Inputs: inputs, Progress: progress}
	if request.AsksMachines() {
		if start.Premise, err = o.watchBuilds(s, request.Builds); err != nil {
			return nil, err
		}
	}
	result, err := o.engine.Run(ctx, s, start)
	if err != nil {
		return nil, err
	}
	return result.Report(o.gate.Secrets, maxReport)
}

func (o *owner) findSkill(request client.SkillRun) (*skill.Skill, error) {
	if request.File == "" {
		return o.library.Find(request.ID)
	}
	s, problems := skill.Load(request.File, o.known())
	if problems.Failed() {
		return nil, catalog.Errorf(catalog.Invalid, "%v", problems)
	}
	// The library takes repairs and marks only for its own copy.
	if own, _ := o.library.Find(s.ID); own != nil && own.File == s.File {
		return own, nil
	}
	return s, nil
}
