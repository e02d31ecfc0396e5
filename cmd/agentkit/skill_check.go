package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/core/skill"
	"agentkit/internal/home"
)

func skillCheckVerb() *cobra.Command {
	var flowFile string
	verb := picksFlow(&cobra.Command{
		Use:   "check [FILE...]",
		Short: "Report every mistake in skill files, without running anything",
		Long: `Report every mistake in skill files, without running anything.

The actions are those of the flow given by -f or --flow; or else of the dataflow.yml
beside the skill's folder, of the running flow, or of ./dataflow.yml, in that order.
With no FILE, every skill beside the dataflow file is checked.`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, files []string) error {
			if dir := core.SkillsDir(cmp.Or(flowFile, defaultFile)); len(files) == 0 {
				if files = skillFiles(dir); len(files) == 0 {
					return badInput(fmt.Errorf("there are no skills in %s; name a file", dir))
				}
			}
			all, text := skill.Problems{}, ""
			for _, file := range files {
				known, err := offeredTo(cmd, file, flowFile)
				if err != nil {
					return err
				}
				_, problems := skill.Load(file, known)
				if all = append(all, problems...); !problems.Failed() {
					text += file + ": ok\n"
				}
			}
			if len(all) > 0 && !wantsJSON(cmd) {
				fmt.Fprintln(os.Stderr, all)
			}
			if text != "" || wantsJSON(cmd) {
				if err := report(cmd, map[string]any{"ok": !all.Failed(), "problems": all}, text); err != nil {
					return err
				}
			}
			if all.Failed() {
				return reported{badInput(all)}
			}
			return nil
		},
	})
	verb.Flags().StringVarP(&flowFile, "file", "f", "", "check against the flow in `FILE`")
	return verb
}

func skillFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if ext := strings.ToLower(filepath.Ext(entry.Name())); (ext == ".yml" || ext == ".yaml") && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// offeredTo finds the flow that a skill file is meant for.
func offeredTo(cmd *cobra.Command, file, flowFile string) (known skill.Known, err error) {
	if absolute, _ := filepath.Abs(file); flowFile == "" && flowName(cmd) == "" {
		beside := filepath.Join(filepath.Dir(filepath.Dir(absolute)), defaultFile)
		if _, err := os.Stat(beside); err == nil && core.SkillsDir(beside) == filepath.Dir(absolute) {
			flowFile = beside
		}
	}
	if flowFile == "" {
		running, err := pickFlow(cmd)
		if err == nil {
			err = withClient(cmd.Context(), running, connectWait, func(c *client.Client) (err error) {
				known, err = c.Offered(cmd.Context())
				return err
			})
		}
		if !errors.Is(err, home.ErrNotRunning) || flowName(cmd) != "" {
			return known, err
		}
		if _, err := os.Stat(defaultFile); err != nil {
			return known, badInput(fmt.Errorf("%s is checked against a flow's actions, and there is no flow here; name one with -f FILE", file))
		}
	}
	flow, err := loadFlow(cmp.Or(flowFile, defaultFile))
	if err != nil {
		return known, err
	}
	return core.Offered(flow), nil
}
