package screentest

import (
	"maps"
	"sync"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// App is a fresh copy of the app, and a node that shows it.
type App struct {
	Kind *node.Kind
	// Config is the node's config block. The suite adds keys of [screen.Config].
	Config map[string]any
	// Events returns all that the app itself has seen so far. It must not ask the node.
	Events func() []string
	// Real is that of [nodetest.Setup].
	Real bool
	// InViewOnly is for a screen whose tree lacks what is scrolled out of view or in a closed list, as a phone's does.
	InViewOnly bool
}

// Run runs the suite. It calls open for each test, and cleans up with that test.
func Run(t *testing.T, open func(t *testing.T) App) {
	run(t, open, func(test func()) { test() })
}

// RunTogether is like [Run], with all the tests at once. It is for an app that is cheap,
// on a screen that spends its time waiting.
func RunTogether(t *testing.T, open func(t *testing.T) App) {
	var tests sync.WaitGroup
	run(t, open, tests.Go)
	tests.Wait()
}

func run(t *testing.T, open func(t *testing.T) App, start func(test func())) {
	for _, test := range []struct {
		name   string
		run    func(*session)
		config object
	}{
		{name: "Seeing", run: seeing},
		{name: "Form", run: form},
		{name: "Targets", run: targets},
		{name: "Alternatives", run: alternatives},
		{name: "Waiting", run: waiting},
		{name: "Moving", run: moving},
		{name: "Critical", run: critical},
		{name: "OwnWords", run: ownWords, config: object{"critical_words": []string{"save"}, "more_critical_words": []string{"保存"}}},
		{name: "ReadOnly", run: readOnly, config: object{"read_only": true}},
		{name: "TreeOutput", run: treeOutput},
	} {
		start(func() {
			t.Run(test.name, func(t *testing.T) { test.run(begin(t, open(t), test.config, test.name == "TreeOutput")) })
		})
	}
}

// begin starts the node with some more config, and waits for the first screen.
func begin(t *testing.T, app App, more object, heard bool) *session {
	s := &session{T: t, app: app}
	config := object{}
	maps.Copy(config, app.Config)
	maps.Copy(config, more)
	s.node = nodetest.Start(t, app.Kind, nodetest.Setup{Config: config, Unheard: !heard, Real: app.Real})
	s.node.Approve = func(target string) bool {
		s.asked = append(s.asked, target)
		return s.approving
	}
	s.do("wait", object{"target": object{"role": "heading", "name": "First"}, "timeout": patience.String()})
	return s
}
