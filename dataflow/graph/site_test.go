//go:build unix

package graph

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// testSite returns a board's folders, and the one that holds them all.
func testSite(t *testing.T) (Site, string) {
	t.Helper()
	top := t.TempDir()
	for _, name := range []string{
		"programs/tool", "programs/node.py", "programs/v2/tool", "programs-old/tool", "outside/tool", "outside/node.py", "outside/python",
		"state/secrets", "state/flows/download.py", "state/files/written.py", "programs/venv/bin/pip",
	} {
		write(t, top, name, "")
	}
	for link, target := range map[string]string{
		"programs/current": "v2", "programs/escape": "../outside/tool", "programs/door": "../outside", "programs/venv/bin/python": "../../../outside/python",
		"outside/back": "../programs/tool", "state/files/disk": "../../outside", "state/files/code": "../../programs", "state/files/up": "..",
		"state/files/dangling": "../../programs/new",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	return Site{Programs: filepath.Join(top, "programs"), Dir: filepath.Join(top, "state", "files"), State: filepath.Join(top, "state")}, top
}

// outcome returns what a board would start for an entry, or why it refuses. TOP stands for the folder top.
func outcome(t *testing.T, site Site, top, entry string) string {
	t.Helper()
	if !strings.Contains(entry, "deploy:") {
		entry += ", deploy: {machine: pi}"
	}
	f, err := receive(t, mustLoad(t, "nodes:\n  - {id: a, "+strings.ReplaceAll(entry, "TOP", top)+"}\n"), "pi", site)
	text := fmt.Sprint(err)
	if err == nil {
		text = fmt.Sprint("runs ", f.Nodes[0].Command(), " ", f.Nodes[0].Setup.Config, " in ", f.Nodes[0].Dir)
	}
	return strings.ReplaceAll(text, top, "TOP")
}

func TestABoardRunsOnlyItsOwnersPrograms(t *testing.T) {
	site, top := testSite(t)
	t.Setenv("PATH", filepath.Dir(write(t, top, "bin/python3", ""))+":"+filepath.Join(top, "outside"))
	for entry, want := range map[string]string{
		"path: tool, args: [/bin/sh]":                    "runs [TOP/programs/tool /bin/sh]  in TOP/state/files",
		"path: TOP/programs/tool":                        "runs [TOP/programs/tool]",
		"path: current/tool":                             "runs [TOP/programs/current/tool]",
		"path: door/../tool":                             "runs [TOP/programs/tool]",
		"path: node.py":                                  "runs [python3 TOP/programs/node.py]",
		"path: node.py, python: python3":                 "runs [python3 TOP/programs/node.py]",
		"path: node.py, python: venv":                    "runs [TOP/programs/venv/bin/python TOP/programs/node.py]",
		"kind: exec, config: {program: tool}":            `runs [] {"program":"TOP/programs/tool"}`,
		"path: python":                                   `node "a": path: there is no "python" in "TOP/programs"`,
		"path: TOP/outside/tool":                         `path: "TOP/outside/tool" is outside "TOP/programs"`,
		"path: TOP/outside/back":                         "is outside",
		"path: ../programs-old/tool":                     "is outside",
		"path: escape":                                   "is a link that leads out",
		"path: door/node.py":                             "is a link that leads out",
		"path: v2":                                       "is a folder, not a program",
		"path: node.py, python: python":                  `python: there is no "python"`,
		"path: node.py, python: door":                    `python: "door" is a link that leads out`,
		"kind: exec, config: {program: python}":          `config.program: there is no "python"`,
		"kind: exec, config: {program: venv/bin/python}": "is a link that leads out",

		"kind: tools, config: {commands: {x: {run: [tool, tool]}}}":                        `"run":["TOP/programs/tool","tool"]`,
		"kind: tools, config: {commands: {x: {run: [tool]}, y: {run: [../outside/tool]}}}": `config.commands.y.run.0: "../outside/tool" is outside`,
	} {
		if got := outcome(t, site, top, entry); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", entry, got, want)
		}
	}
}

func TestNothingThatANodeCouldHaveWrittenRuns(t *testing.T) {
	site, top := testSite(t)
	for _, c := range [][3]string{
		{"", "tool", "this machine's owner allows no programs, and can with `agentkit daemon --programs DIR`"},
		{top, "state/files/written.py", "lies where nodes write"},
		{top, "state/flows/download.py", "lies where nodes write"},
		{site.State, "flows/download.py", "lies where nodes write"},
		{site.Dir, "written.py", "lies where nodes write"},
		{top, "programs/tool", "runs [TOP/programs/tool]"},
		{filepath.Dir(write(t, site.State, "programs/tool", "")), "tool", "runs [TOP/state/programs/tool]"},
		{filepath.Join(top, "programs", "current"), "TOP/programs/v2/tool", "runs [TOP/programs/v2/tool]"},
	} {
		site.Programs = c[0]
		if got := outcome(t, site, top, "path: "+c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s from %q:\n got %s\nwant %s", c[1], c[0], got, c[2])
		}
	}
}

func TestABoardsNodesWriteOnlyInTheirFolder(t *testing.T) {
	site, top := testSite(t)
	for config, want := range map[string]string{
		"folder: logs/new":      `{"folder":"TOP/state/files/logs/new","shell":false}`,
		"folder: disk/logs":     `"folder":"TOP/state/files/disk/logs"`,
		"folder: code/../state": `"folder":"TOP/state/files/state"`,
		"profile: work":         `"profile":"TOP/state/profiles/work"`,
		"folder: ..":            `config.folder: "TOP/state" is outside "TOP/state/files"`,
		"folder: TOP/programs":  "is outside",
		"folder: code/new":      "leads into the folder of programs",
		"folder: up/flows":      "leads into the state folder",
		"folder: dangling/x":    "cannot be reached",
		"profile: ../files/x":   "is not a plain name",
		"profile: TOP/programs": "is not a plain name",
	} {
		if got := outcome(t, site, top, "kind: tools, config: {"+config+"}"); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", config, got, want)
		}
	}
	for folder, want := range map[string]string{"disk": "in TOP/state/files/disk", "code": "leads into", "/": "is outside", "absent": "there is no folder"} {
		if got := outcome(t, site, top, "kind: tools, deploy: {machine: pi, working_dir: "+folder+"}"); !strings.Contains(got, want) {
			t.Errorf("working_dir %s:\n got %s\nwant %s", folder, got, want)
		}
	}
	if got, want := site.Protected(), []string{site.Programs, filepath.Join(site.State, "flows"), filepath.Join(site.State, "secrets")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (Site{Dir: site.Programs, State: site.State}).Protected(); !slices.Equal(got, []string{site.State}) {
		t.Errorf("with the nodes' folder elsewhere, got %q", got)
	}
}

func TestTheHubSetsOnlyHarmlessVariables(t *testing.T) {
	// The second line starts programs or writes files as surely as the first, in libraries that a browser loads.
	const refused = `PATH LD_PRELOAD PYTHONPATH BASH_ENV HOME AGENTKIT_SECRET_PIN app_mode
		SSLKEYLOGFILE DBUS_SESSION_BUS_ADDRESS __EGL_VENDOR_LIBRARY_FILENAMES FONTCONFIG_FILE MALLOC_TRACE`
	for name := range strings.FieldsSeq(refused + " APP_MODEL_PATH TZ LANG NO_COLOR RUST_LOG") {
		text := "nodes:\n  - {id: a, kind: temperature, deploy: {machine: pi}, env: {" + name + ": x}}\n"
		if _, problems := Load(write(t, t.TempDir(), "flow.yml", text), testKinds()); problems.Failed() != slices.Contains(strings.Fields(refused), name) {
			t.Errorf("%s: got %v", name, problems)
		}
	}
}
