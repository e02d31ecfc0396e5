package graph

import (
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

func TestCheckDeclared(t *testing.T) {
	f := mustLoad(t, `nodes:
- id: mine
  path: dynamic
  config: {gain: 2}
  inputs: {level: other/level}
  outputs: [on, printed]
  send_stdout_as: printed
- {id: other, path: dynamic, outputs: [level]}
- {id: led, kind: led, config: {line: 17}, inputs: {set: mine/on}}
`)
	level, on := port[float64]("level"), port[bool]("on")
	for name, tc := range map[string]struct {
		mine, other *pb.Description
		want        []string
	}{
		"agrees":    {mine: &pb.Description{Inputs: level, Outputs: on}, other: &pb.Description{Outputs: port[*pb.Temperature]("level")}},
		"any ports": {mine: &pb.Description{AnyInputs: true, AnyOutputs: true}},
		"gave up": {
			mine: &pb.Description{Problems: []*pb.SetupProblem{{Path: []string{"config", "gain"}, Message: "too high"}}},
			want: []string{`4: node "mine": config.gain: too high`},
		},
		"lacks ports": {
			mine: &pb.Description{Inputs: port[any]("levels")},
			want: []string{
				`5: node "mine": input "level": the program has no such input (did you mean "levels"?)`,
				`6: node "mine": outputs.0: the program has no output "on" (it has none)`,
			},
		},
		"types": {
			mine:  &pb.Description{Inputs: level, Outputs: port[string]("on")},
			other: &pb.Description{Outputs: port[bool]("level")},
			want: []string{
				`5: node "mine": input "level": takes number, but other/level sends boolean`,
				`9: node "led": input "set": takes boolean, but mine/on sends string`,
			},
		},
		"claims": {
			mine:  &pb.Description{Inputs: level, Outputs: on, Claims: []string{"GPIO line 17", "the screen"}},
			other: &pb.Description{Claims: []string{"the screen"}},
			want:  []string{`2: node "mine": the screen is already used by "other" on line 8`, `2: node "mine": GPIO line 17 is already used by "led"`},
		},
		"bad schema": {
			mine: &pb.Description{Inputs: level, Outputs: []*pb.Port{{Name: "on", Schema: "{"}}},
			want: []string{`2: node "mine": the type that it declares for "on" is not a JSON Schema`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			others := func(id string) *pb.Description { return map[string]*pb.Description{"other": tc.other}[id] }
			expect(t, f.CheckDeclared("mine", tc.mine, others), tc.want...)
		})
	}
	expect(t, f.CheckDeclared("none", nil, nil), `1: nodes: there is no node "none"`)
}
