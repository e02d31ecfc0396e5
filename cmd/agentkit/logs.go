package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

const followInterval = 200 * time.Millisecond

func logsVerb() *cobra.Command {
	var view logView
	var follow bool
	verb := picksFlow(&cobra.Command{
		Use:   "logs [NODE...]",
		Short: "Show the logs of the running flow, or of the one that ran last",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) (nodes []string, _ cobra.ShellCompDirective) {
			if flow, err := loggedFlow(cmd); err == nil {
				nodes = logs.Nodes(flow.Logs())
			}
			return nodes, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			flow, err := loggedFlow(cmd)
			if err != nil {
				return err
			}
			view.dir, view.nodes, view.asJSON, view.readers = flow.Logs(), args, wantsJSON(cmd), map[string]*logs.Reader{}
			if err := view.check(); err != nil {
				return badInput(err)
			}
			for {
				more := follow && flow.Running()
				if err := view.printNew(); err != nil || !more {
					return err
				}
				view.tail = 0
				time.Sleep(followInterval)
			}
		},
	})
	verb.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the flow ends")
	verb.Flags().UintVarP(&view.tail, "tail", "n", 0, "show only the last `N` lines")
	verb.Flags().StringVar(&view.level, "level", "", "show only this `LEVEL` and above: debug, info, warn or error")
	return verb
}

// loggedFlow picks a running flow, or else the one that ran last.
func loggedFlow(cmd *cobra.Command) (home.Flow, error) {
	flow, err := pickFlow(cmd)
	if !errors.Is(err, home.ErrNotRunning) {
		return flow, err
	}
	state, _ := home.Target(flowName(cmd)) // pickFlow has got past these two
	flows, _ := state.Flows()
	var newest time.Time
	for _, candidate := range flows {
		if name := flowName(cmd); name == candidate.Name || name == "" && candidate.LastUsed().After(newest) {
			flow, newest, err = candidate, candidate.LastUsed(), nil
		}
	}
	return flow, err
}

// logView merges the logs of some or all nodes.
type logView struct {
	dir     string
	nodes   []string
	level   string
	tail    uint
	asJSON  bool
	readers map[string]*logs.Reader
}

func (v *logView) check() error {
	if v.level != "" && !slices.Contains(logs.Levels(), v.level) {
		return fmt.Errorf("there is no level %q; choose from %s", v.level, strings.Join(logs.Levels(), ", "))
	}
	known := logs.Nodes(v.dir)
	for _, node := range v.nodes {
		if !slices.Contains(known, node) {
			return fmt.Errorf("there is no log of node %q%s", node, suggest.Hint(node, known))
		}
	}
	return nil
}

func (v *logView) printNew() error {
	var lines []logs.Line
	width := 0
	for _, node := range logs.Nodes(v.dir) {
		if len(v.nodes) > 0 && !slices.Contains(v.nodes, node) {
			continue
		}
		if v.readers[node] == nil {
			v.readers[node] = logs.NewReader(v.dir, node)
		}
		width = max(width, len([]rune(node)))
		err := v.readers[node].Read(func(line logs.Line) {
			if line.AtLeast(v.level) {
				lines = append(lines, line)
			}
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(lines, func(a, b logs.Line) int { return a.Time.Compare(b.Time) })
	if v.tail > 0 && uint(len(lines)) > v.tail {
		lines = lines[uint(len(lines))-v.tail:]
	}
	for _, line := range lines {
		var err error
		if v.asJSON {
			err = printJSON(line)
		} else {
			_, err = fmt.Println(line.Format(time.DateTime, width))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
