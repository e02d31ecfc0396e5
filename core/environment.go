package core

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync/atomic"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/core/report"
	"agentkit/core/skill"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
)

// flowDigest keeps the SHA-256 of a flow's text until the next reload.
type flowDigest struct{ last atomic.Pointer[digested] }

type digested struct {
	flow   *graph.Flow
	sha256 string
}

func (d *flowDigest) of(flow *graph.Flow) string {
	last := d.last.Load()
	if last == nil || last.flow != flow {
		last = &digested{flow, fmt.Sprintf("%x", sha256.Sum256([]byte(flow.Text())))}
		d.last.Store(last)
	}
	return last.sha256
}

// glance is what can be said of the flow without asking or reading anything.
func (o *owner) glance() journal.Snapshot {
	return journal.Snapshot{Flow: o.flowDigest.of(o.nodes.Flow()), Simulated: o.reloader.config.Sim}
}

// noteEnvironment is for every skill's run, so it adds no commit and asks no machine.
func (o *owner) noteEnvironment(s *skill.Skill, run string) {
	// The gate tells of a journal that cannot be written.
	_ = o.gate.Journal.PutEnvironment(run, journal.Environment{Skill: s.SHA256, Before: o.glance()}, false)
}

func (o *owner) machines() []supervisor.MachineStatus {
	if o.hub == nil {
		return []supervisor.MachineStatus{{Name: graph.Local, Simulated: o.reloader.config.Sim}}
	}
	return o.hub.Machines()
}

// survey asks every machine what it runs.
func (o *owner) survey(ctx context.Context) journal.Snapshot {
	snapshot, machines := o.glance(), o.machines()
	for i, build := range o.inspectAll(ctx, machines) {
		snapshot.Machines = append(snapshot.Machines, journal.Machine{
			Name: build.Name, Identity: build.Identity, Deployed: build.Deployed, Simulated: machines[i].Simulated, Error: o.gate.Secrets.Mask(build.Error),
		})
	}
	return snapshot
}

// buildWatch is the [skill.Premise] that each machine runs the expected build. It records what they run in any case.
type buildWatch struct {
	owner       *owner
	expected    []report.Expectation
	run         string
	environment journal.Environment
}

func (o *owner) watchBuilds(s *skill.Skill, expected []report.Expectation) (skill.Premise, error) {
	var names []string
	for _, machine := range o.machines() {
		names = append(names, machine.Name)
	}
	if err := report.CheckMachines(expected, names); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "--expect-build: %v", err)
	}
	w := &buildWatch{owner: o, expected: expected, environment: journal.Environment{Skill: s.SHA256, Plan: s.Plan()}}
	for _, node := range o.nodes.Flow().Nodes {
		if o.byModel(node.ID) {
			w.environment.Models = append(w.environment.Models, node.ID)
		}
	}
	return w, nil
}

func (w *buildWatch) Before(ctx context.Context, run string) (gate.Verdict, string) {
	w.run, w.environment.Before = run, w.owner.survey(ctx)
	return w.check("before", w.environment.Before)
}

func (w *buildWatch) After(ctx context.Context) (gate.Verdict, string) {
	w.environment.After = new(w.owner.survey(ctx))
	return w.check("after", *w.environment.After)
}

func (w *buildWatch) check(when string, now journal.Snapshot) (gate.Verdict, string) {
	checks := report.CheckBuilds(w.expected, now.Machines, when)
	for i := range checks {
		checks[i].Expected = w.owner.gate.Secrets.Mask(checks[i].Expected)
	}
	w.environment.Checks = append(w.environment.Checks, checks...)
	if err := w.owner.gate.Journal.PutEnvironment(w.run, w.environment, true); err != nil {
		w.owner.nodes.Note(logs.Warn, fmt.Sprintf("the builds of run %s are not recorded yet: %v", w.run, err))
	}
	verdict, reason := report.Judge(checks)
	return gate.Verdict(verdict), reason
}
