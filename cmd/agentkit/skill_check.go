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
			folders := map[string]map[string]*skill.Skill{}
			for _, file := range files {
				known, folder, err := offeredTo(cmd, file, flowFile)
				if err != nil {
					return err
				}
				loaded, problems := skill.Load(file, known)
				if loaded != nil && loaded.RunsOthers() {
					key := strings.Join(folder, "\x00")
					if folders[key] == nil {
						folders[key] = loadSkills(folder, known)
					}
					problems = append(problems, loaded.CheckChildren(folders[key])...)
				}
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
		if ext := strings.ToLower(filepath.Ext(entry.Name())); (ext == ".yml" || ext == ".yaml") && !strings.ContainsAny(entry.Name()[:1], ".#~") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// loadSkills returns the skills that load, by id. As in a flow, the first file with an id keeps it.
func loadSkills(files []string, known skill.Known) map[string]*skill.Skill {
	skills := map[string]*skill.Skill{}
	for _, file := range files {
		if s, _ := skill.Load(file, known); s != nil && skills[s.ID] == nil {
			skills[s.ID] = s
		}
	}
	return skills
}

// offeredTo finds the flow that a skill file is meant for, and the files in that flow's skills folder.
func offeredTo(cmd *cobra.Command, file, flowFile string) (known skill.Known, folder []string, err error) {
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
				if known, err = c.Offered(cmd.Context()); err != nil {
					return err
				}
				entries, err := c.Skills(cmd.Context())
				for _, entry := range entries {
					folder = append(folder, entry.File)
				}
				return err
			})
		}
		if !errors.Is(err, home.ErrNotRunning) || flowName(cmd) != "" {
			return known, folder, err
		}
		if _, err := os.Stat(defaultFile); err != nil {
			return known, nil, badInput(fmt.Errorf("%s is checked against a flow's actions, and there is no flow here; name one with -f FILE", file))
		}
	}
	flow, err := loadFlow(cmp.Or(flowFile, defaultFile))
	if err != nil {
		return known, folder, err
	}
	return core.Offered(flow), skillFiles(core.SkillsDir(flow.File)), nil
}
