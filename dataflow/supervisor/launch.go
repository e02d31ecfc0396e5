package supervisor

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	"agentkit/internal/home"
	"agentkit/internal/process"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// The hidden verbs by which this binary becomes a built-in node or a guardian.
const (
	NodeVerb     = "node"
	GuardianVerb = "guardian"
)

func newLaunch(node *graph.Node, simDir string) *pb.Launch {
	return &pb.Launch{Version: version.Current(), Setup: node.Setup, SimDir: simDir}
}

// launchLine is for the node's next process. The lock is held.
func (m *member) launchLine() []byte {
	launch := proto.CloneOf(m.launch)
	launch.Receivers = m.receivers
	return launchLine(launch)
}

// launchLine is a launch as a node reads it. It goes by standard input, where,
// unlike the environment, the node's children and `ps` do not see its password.
func launchLine(launch *pb.Launch) []byte {
	text, _ := protojson.Marshal(launch) // fails only on invalid UTF-8, which the file reader refuses
	return append(text, '\n')
}

func environment(node *graph.Node) []string {
	// Python would otherwise hold back what it prints to a pipe.
	env := []string{"PYTHONUNBUFFERED=1"}
	for _, name := range slices.Sorted(maps.Keys(node.Env)) {
		env = append(env, name+"="+node.Env[name])
	}
	return env
}

func nodeSpec(node *graph.Node) process.Spec {
	spec := process.Spec{Env: append(environment(node), home.SupervisedVar+"=1"), Dir: node.Dir, CPUs: node.CPUAffinity}
	if node.Kind == "" {
		spec.Args = node.Command()
	} else {
		// The id is only there for ps.
		spec.Self, spec.Args = true, []string{NodeVerb, node.Kind, node.ID}
	}
	return spec
}
