//go:build unix

package docs

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/desktop/desktoptest"
)

const patience = 3 * time.Minute

// terminal is a shell at the checkout's root, with agentkit installed and a state folder of its own.
type terminal struct {
	t   *testing.T
	dir string
	env []string
}

func install(t *testing.T) (bin string) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the binary")
	}
	bin = t.TempDir()
	newTerminal(t, "").run("go build -ldflags=-s -o '" + bin + "' ./cmd/agentkit")
	return bin
}

func newTerminal(t *testing.T, bin string) terminal {
	return terminal{t: t, dir: root, env: append(os.Environ(),
		"CGO_ENABLED=0", "AGENTKIT_SECRET_EXAMPLE=for-the-pages", "AGENTKIT_HOME="+t.TempDir(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"ADB_SERVER_SOCKET=localfilesystem:"+filepath.Join(bin, "no-adb-server"))} // so that no page reaches a real phone
}

// withPhone adds a real adb server of the terminal's own, with one simulated phone.
func (term terminal) withPhone() terminal {
	phone := simphone.New(simphone.Options{Portal: simphone.NewPortal})
	term.t.Cleanup(func() { _ = phone.Close() })
	server := adbtest.Start(term.t)
	server.Attach(term.t, phone, adbd.Options{Model: "Simulated phone"})
	term.env = append(term.env, server.Env()...)
	return term
}

// withDesktop keeps the programs of a virtual display from the user's own settings.
func (term terminal) withDesktop(programs ...string) terminal {
	desktoptest.Need(term.t, programs...)
	_, env := desktoptest.Home(term.t)
	term.env = append(term.env, env...)
	return term
}

// command's context stands for Ctrl-C, which reaches the whole process group.
func (term terminal) command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-c", line)
	cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = term.dir, term.env, &syscall.SysProcAttr{Setpgid: true}, time.Minute
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return cmd
}

func (term terminal) run(line string) string {
	term.t.Helper()
	ctx, cancel := context.WithTimeout(term.t.Context(), patience)
	defer cancel()
	out, err := term.command(ctx, line).CombinedOutput()
	if err != nil {
		term.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// start runs a command until the test ends, and returns once it has printed text so many times.
func (term terminal) start(line, text string, times int) {
	term.t.Helper()
	ctx, interrupt := context.WithTimeout(context.Background(), patience)
	cmd := term.command(ctx, line+" 2>&1")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		term.t.Fatal(err)
	}
	lines, seen := bufio.NewScanner(out), ""
	term.t.Cleanup(func() {
		interrupt()
		for lines.Scan() {
			continue
		}
		_ = cmd.Wait() // go run reports the interrupt as a failure
	})
	for strings.Count(seen, text) < times {
		if !lines.Scan() {
			term.t.Fatalf("%s did not print %q:\n%s", line, text, seen)
		}
		seen += lines.Text() + "\n"
	}
}

// shown matches a line of output as a page shows it: spacing and numbers may
// differ, and "…" stands for any text.
func shown(line string) *regexp.Regexp {
	pattern := regexp.MustCompile(`\d+(\\\.\d+)?`).ReplaceAllString(regexp.QuoteMeta(line), `[\d.]+`)
	pattern = regexp.MustCompile(` +`).ReplaceAllString(pattern, ` +`)
	return regexp.MustCompile("(?m)^" + strings.ReplaceAll(pattern, "…", ".*") + "$")
}

func TestPages(t *testing.T) {
	bin := install(t)
	for _, p := range pages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			for _, block := range p.blocks("yaml") {
				file := filepath.Join(t.TempDir(), "dataflow.yml")
				if err := os.WriteFile(file, []byte(block), 0o600); err != nil {
					t.Fatal(err)
				}
				if strings.HasPrefix(block, "schema_version:") {
					newTerminal(t, bin).run("agentkit skill check -f dataflow.yml '" + file + "'")
				} else if out := newTerminal(t, bin).run("agentkit run --sim --stop-after 1.2s '" + file + "'"); strings.Contains(out, "error:") {
					t.Errorf("%s\ngives:\n%s", block, out)
				}
			}
			for _, block := range p.blocks("console") {
				switch {
				case strings.Contains(block, "$ agentkit devices"):
					t.Run("phone", func(t *testing.T) { playTranscript(newTerminal(t, bin).withPhone(), block) })
				case strings.Contains(block, "/site &"):
					t.Run("site", func(t *testing.T) {
						chromiumtest.Need(t)
						playTranscript(newTerminal(t, bin), block)
					})
				case strings.Contains(block, "examples/desktop/"):
					t.Run("desktop", func(t *testing.T) { playTranscript(newTerminal(t, bin).withDesktop("gnome-calculator"), block) })
				default:
					playTranscript(newTerminal(t, bin), block)
				}
			}
			for _, block := range p.blocks("sh") {
				playSetUp(newTerminal(t, bin), strings.TrimSpace(block))
			}
		})
	}
}

func playTranscript(term terminal, block string) {
	command, out := "", ""
	for _, line := range strings.Split(strings.TrimSpace(block), "\n") {
		next, isCommand := strings.CutPrefix(line, "$ ")
		switch background, isBackground := strings.CutSuffix(next, " &"); {
		case isCommand && isBackground && strings.HasPrefix(next, "go run ./examples/"):
			term.start(background, "\n", 1)
		case isCommand && isBackground && strings.Contains(next, " --listen "):
			term.start(background, "the hub listens on", 1)
		case isCommand && isBackground && strings.Contains(next, " --allow-deploy "):
			term.start(background, " started (", 1)
		case isCommand && isBackground:
			term.start(background, " started (", 3)
		case isCommand && next == `cd "$(mktemp -d)"`:
			term.dir = term.t.TempDir()
		case isCommand && strings.HasPrefix(next, "cd "):
			term.dir = strings.TrimSpace(term.run(next + " && pwd"))
		case isCommand:
			command, out = next, term.run(next)
		case !shown(line).MatchString(out):
			term.t.Errorf("%s does not print\n%s\nbut\n%s", command, line, out)
		}
	}
}

func playSetUp(term terminal, line string) {
	switch line {
	case "go run ./cmd/agentkit run --sim":
		term.start(line, " (wire)", 2) // on, and off again
	case "make test":
		// It is what runs this test.
		if !strings.Contains(read(term.t, filepath.Join(root, ".ci", "run")), "\n"+line+"\n") {
			term.t.Errorf("CI does not run %s", line)
		}
	default:
		term.run(line)
	}
}
