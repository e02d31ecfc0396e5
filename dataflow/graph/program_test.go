//go:build unix

package graph

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestProgramsBeforeAndAfterABuild(t *testing.T) {
	dir, bin := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	write(t, bin, "python3", "")
	write(t, bin, "installed", "")
	f, problems := Load(write(t, dir, "flow.yml", `nodes:
- {id: a, path: built, build: make, args: [x]}
- {id: b, path: node.py, args: -v}
- {id: c, path: installed}
- {id: d, kind: exec, config: {program: ./tool}, deploy: {working_dir: work}}
`), testKinds())
	expect(t, problems,
		`2: warning: node "a": path: there is no program "built" in the file's folder or in PATH (the node's build has yet to run)`,
		`3: warning: node "b": path: there is no script`,
		`5: warning: node "d": deploy.working_dir: there is no folder`,
		`5: warning: node "d": config: there is no program`,
	)
	if missing := f.MissingPrograms(); len(missing) != 4 || strings.Contains(missing.Error(), "warning") {
		t.Errorf("got %v", missing)
	}

	for _, name := range []string{"built", "node.py", "work/tool"} {
		write(t, dir, name, "")
	}
	expect(t, f.MissingPrograms())
	for id, want := range map[string][]string{
		"a": {filepath.Join(dir, "built"), "x"}, "b": {"python3", filepath.Join(dir, "node.py"), "-v"}, "c": {"installed"},
	} {
		if got := f.Node(id).Command(); !slices.Equal(got, want) {
			t.Errorf("%s runs %q, want %q", id, got, want)
		}
	}
}

func TestFilesThatAreNotPrograms(t *testing.T) {
	f := mustLoad(t, "nodes:\n- {id: a, path: flow.yml}\n- {id: b, path: ./}")
	expect(t, f.MissingPrograms(),
		`2: node "a": path: "`+f.File+`" is not executable: allow that with chmod +x`,
		`3: node "b": path: "`+f.Dir+`" is a folder, not a program`,
	)
}
