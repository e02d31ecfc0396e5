package screentest

import (
	"maps"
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
}

// Run runs the suite. It calls open for each test, and cleans up with that test.
func Run(t *testing.T, open func(t *testing.T) App) {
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
		t.Run(test.name, func(t *testing.T) {
			s := &session{T: t, app: open(t)}
			config := object{}
			maps.Copy(config, s.app.Config)
			maps.Copy(config, test.config)
			s.node = nodetest.Start(t, s.app.Kind, nodetest.Setup{Config: config, Unheard: test.name != "TreeOutput"})
			s.node.Approve = func(target string) bool {
				s.asked = append(s.asked, target)
				return s.approving
			}
			s.do("wait", object{"target": object{"role": "heading", "name": "First"}, "timeout": patience.String()})
			test.run(s)
		})
	}
}
