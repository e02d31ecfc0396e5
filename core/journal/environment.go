package journal

import (
	"encoding/json"

	"agentkit/internal/version"
)

// Environment is what a skill's run took place in.
type Environment struct {
	// Skill is the SHA-256 of the skill's text.
	Skill  string   `json:"skill_sha256"`
	Before Snapshot `json:"before"`

	// The rest, and the machines, are recorded only for a run with a report or an expected build.
	After *Snapshot `json:"after,omitempty"`
	// Plan holds the ids of the skill's calls and criteria, in the order of its file.
	Plan []string `json:"plan,omitempty"`
	// Models holds the nodes whose results a model words.
	Models []string `json:"models,omitempty"`
	// Checks are those of the builds that the owner expected.
	Checks []BuildCheck `json:"build_checks,omitempty"`
}

// Snapshot is a flow at one moment.
type Snapshot struct {
	// Flow is the SHA-256 of the dataflow file's text.
	Flow string `json:"flow_sha256"`
	// Simulated is set if the machine that holds the journal has the simulated board.
	Simulated bool      `json:"simulated"`
	Machines  []Machine `json:"machines,omitempty"`
}

// Machine is what one machine ran.
type Machine struct {
	Name string `json:"name"`
	version.Identity
	Deployed  bool `json:"deployed"`
	Simulated bool `json:"simulated"`
	// Error says why the rest is not known.
	Error string `json:"error,omitempty"`
}

// BuildCheck is whether one machine ran the build that was expected of it.
type BuildCheck struct {
	Machine string `json:"machine"`
	// When is "before" or "after".
	When     string `json:"when"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Verdict is [Pass], [Fail] or [Inconclusive].
	Verdict string `json:"verdict"`
}

// PutEnvironment records the environment of a run that has begun, in place of any earlier one.
// Unless now is set, it shares the next commit, as a step that is not durable does.
func (j *Journal) PutEnvironment(run string, e Environment, now bool) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	put := func(db *database) error {
		return db.exec("REPLACE INTO environments SELECT id, ? FROM runs WHERE id = ?", string(body), run)
	}
	if !now {
		return j.writeSoon(put)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	_, err = j.commitOrKeep(put, false)
	return err
}

// environment returns nil for a run that has none, or none that can be read.
func (db *database) environment(run string) (*Environment, error) {
	bodies, err := collect(db, column[string], "SELECT body FROM environments WHERE run = ?", run)
	if e := new(Environment); len(bodies) > 0 && json.Unmarshal([]byte(bodies[0]), e) == nil {
		return e, nil
	}
	return nil, err
}
