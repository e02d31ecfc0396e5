package graph

import (
	"strings"
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

// likeNames takes claims that differ in case for the same, and suspects a shared start.
func likeNames(claim, other string, _ bool) (string, bool) {
	switch {
	case strings.EqualFold(claim, other):
		return "only the case differs", true
	case strings.HasPrefix(other, claim) || strings.HasPrefix(claim, other):
		return "they start alike", false
	}
	return "", false
}

func TestOverlappingClaims(t *testing.T) {
	const lamps = `nodes:
  - {id: a, kind: led, config: {line: xy}}
  - {id: b, kind: led, config: {line: X}}
  - {id: c, kind: led, config: {line: xyz}}
  - {id: mine, path: dynamic}
`
	f, problems := LoadWith(likeNames, write(t, t.TempDir(), "flow.yml", lamps), testKinds())
	const warning = `4: warning: node "c": GPIO line xyz may already be used by "a" on line 2, as GPIO line xy: they start alike`
	expect(t, problems, warning)
	expect(t, f.CheckDeclared("mine", &pb.Description{Claims: []string{"GPIO line XY"}}, nil),
		`5: node "mine": GPIO line XY is already used by "a" on line 2, as GPIO line xy: only the case differs`,
		`5: warning: node "mine": GPIO line XY may already be used by "b" on line 3`)

	_, problems = LoadWith(likeNames, write(t, t.TempDir(), "flow.yml", lamps+"  - {id: d, kind: led, config: {line: x}}"), testKinds())
	expect(t, problems, warning, `6: node "d": GPIO line x is already used by "b" on line 3`)
}
