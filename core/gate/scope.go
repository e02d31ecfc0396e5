package gate

import (
	"context"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

// Scope is the most that a caller can ever do. It grants nothing: the policy still
// decides each call within it. The zero Scope sets no bound.
type Scope struct {
	ReadOnly bool `json:"read_only,omitempty"`
	// Globs, if there are any, are over "node.action" and "node.output".
	Globs []string `json:"globs,omitempty"`
}

// Covers reports whether an action is within the scope. Those of core always are,
// since whatever they go on to do or read is checked in its turn.
func (s Scope) Covers(action string, read bool) bool {
	return (read || !s.ReadOnly) && (strings.HasPrefix(action, graph.Core+".") || s.names(action))
}

// CoversOutput reports whether a "node/output" may be read.
func (s Scope) CoversOutput(name string) bool { return s.names(strings.Replace(name, "/", ".", 1)) }

func (s Scope) names(name string) bool {
	return len(s.Globs) == 0 || slices.ContainsFunc(s.Globs, func(glob string) bool {
		return glob != "" && graph.Rule{Action: glob}.Matches(graph.Rule{Action: name})
	})
}

// String describes the scope for people.
func (s Scope) String() string {
	switch globs := strings.Join(s.Globs, ", "); {
	case s.ReadOnly && globs != "":
		return "read-only: " + globs
	case s.ReadOnly:
		return "read-only"
	case globs != "":
		return globs
	}
	return "*"
}

// Permit refuses an action that is outside the caller's scope.
func (c Caller) Permit(action string, read bool) error {
	if c.Scope.Covers(action, read) {
		return nil
	}
	return c.outside(action)
}

func (c Caller) outside(what string) error {
	return catalog.Errorf(catalog.Denied, "%.200s is outside the scope of %s (%s); only the owner can give a wider one", what, c.Name, c.Scope)
}

// CoversOutput is [Scope.CoversOutput], but a guest needs a glob that begins with "core." for the core's events,
// which tell of what all callers do.
func (c Caller) CoversOutput(name string) bool {
	if c.Guest && strings.HasPrefix(name, graph.Core+"/") {
		return slices.ContainsFunc(c.Scope.Globs, func(glob string) bool {
			return strings.HasPrefix(glob, graph.Core+".") && Scope{Globs: []string{glob}}.CoversOutput(name)
		})
	}
	return c.Scope.CoversOutput(name)
}

// CallerOf returns the caller whose call is being served.
func CallerOf(ctx context.Context) Caller {
	if here := scopeOf(ctx); here != nil {
		return here.caller
	}
	return Caller{}
}

func isRead(action catalog.Found) bool { return action.Declared.GetRisk() == pb.Risk_RISK_READ }
