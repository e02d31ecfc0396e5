//go:build unix

package newcomer

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// patience allows for a cold build cache and for pip's downloads.
const patience = 10 * time.Minute

// A shell has a folder and a state folder of its own, and no other setting of AgentKit's.
type shell struct {
	t         *testing.T
	dir, home string
	path      string
}

func newShell(t *testing.T) *shell {
	return &shell{t: t, dir: t.TempDir(), home: t.TempDir(), path: os.Getenv("PATH")}
}

func (s *shell) try(line string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.WaitDelay = s.dir, time.Second
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "PYTHONPATH=", "AGENTKIT_HOME="+s.home, "PATH="+s.path)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *shell) run(line string) string {
	s.t.Helper()
	if folder, ok := strings.CutPrefix(line, "cd "); ok {
		s.dir = filepath.Join(s.dir, folder)
		return ""
	}
	out, err := s.try(line)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return out
}

// snapshot describes every file and folder of AgentKit, ignored ones too, but for git's and the tests' own.
func snapshot(t *testing.T, checkout string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".cache"):
			return filepath.SkipDir
		case entry.IsDir():
			files[path] = "a folder"
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			files[path] = fmt.Sprint(info.Size(), info.Mode(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestNewcomer(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the binary")
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	before := snapshot(t, checkout)
	t.Cleanup(func() {
		after := snapshot(t, checkout)
		all := maps.Clone(before)
		maps.Copy(all, after)
		for path := range all {
			if before[path] != after[path] {
				t.Errorf("%s was %q, and is now %q", path, before[path], after[path])
			}
		}
	})
	bin := filepath.Join(t.TempDir(), "my programs")
	newShell(t).run(fmt.Sprintf("go -C '%s' build -o '%s/' ./cmd/agentkit", checkout, bin))

	for _, c := range []struct{ lang, needs, passed string }{
		{"python", "python3", `Ran 1 test.*\s+OK`}, {"go", "go", `(?m)^ok\s+local/soil-probe-node`}, {"shell", "sh", `(?m)^PASS$`},
	} {
		t.Run(c.lang, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.needs); err != nil && os.Getenv("CI") != "true" {
				t.Skip("needs " + c.needs)
			}
			follow(newShell(t), "'"+bin+"/agentkit'", c.lang, c.passed)
		})
	}
	t.Run("mistakes", func(t *testing.T) {
		t.Parallel()
		s := newShell(t)
		s.path = bin + ":" + s.path
		makeMistakes(s)
	})
}

func follow(s *shell, agentkit, lang, passed string) {
	transcript := ""
	for line := range strings.Lines(s.run(agentkit + " new soil-probe --lang " + lang)) {
		if command, ok := strings.CutPrefix(strings.TrimRight(line, "\n"), "  "); ok {
			transcript += "$ " + command + "\n" + s.run(command)
		}
	}
	for _, want := range []string{passed, `print +reading: \{"value":42(\.0)?\}`, `"ok":true,.*"result":\{"value":42(\.0)?\}`} {
		if !regexp.MustCompile(want).MatchString(transcript) {
			s.t.Errorf("nothing matches %s in\n%s", want, transcript)
		}
	}
	if strings.Contains(transcript, "error") {
		s.t.Errorf("an error was shown:\n%s", transcript)
	}
	s.run(`grep -qx '# yaml-language-server: $schema=dataflow.schema.json' dataflow.yml && ` + agentkit + " schema dataflow | cmp - dataflow.schema.json")

	// Without --sim it reads the real file.
	s.run("echo 1234 >device && sed 's|/sys/[a-z0-9_/]*|device|' dataflow.yml >real.yml")
	if out := s.run(agentkit + " call -f real.yml soil-probe.read"); !strings.Contains(out, `"value":1234`) {
		s.t.Errorf("the real device was read as\n%s", out)
	}
}

func makeMistakes(s *shell) {
	if out := s.run("agentkit new print --lang shell"); !strings.Contains(out, "\n  agentkit run --sim") {
		s.t.Errorf("a program in PATH is not called by its name:\n%s", out)
	}
	s.run("agentkit validate print/dataflow.yml && echo mine >print/node.sh")
	before := snapshot(s.t, s.dir)
	for args, want := range map[string]string{
		"print --lang shell":    `"print" is already there`,
		"'Soil probe!'":         `call it "Soil-probe"`,
		"../up":                 "it is a path",
		"core":                  "reserved",
		"lamp --lang pyhton":    `did you mean "python"`,
		"lamp --checkout print": `"print" is not a checkout of AgentKit`,
		"":                      "NAME is missing",
	} {
		if out, _ := s.try("agentkit new " + args + "; echo exit $?"); !strings.Contains(out, want) || !strings.HasSuffix(out, "exit 2\n") {
			s.t.Errorf("new %s should say %s, but says\n%s", args, want, out)
		}
	}
	if after := snapshot(s.t, s.dir); !maps.Equal(before, after) {
		s.t.Errorf("the folder held %v, and now holds %v", before, after)
	}
}
