package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentkit/bridges/android/link"
)

// newShell returns a shell with only its tools.
func newShell() (s *Shell) {
	s = New(func(ctx context.Context, c *Call) int {
		if tool := s.Tool(c.Name()); tool != nil {
			return tool(ctx, c)
		}
		return s.NotFound(c)
	})
	return s
}

func run(ctx context.Context, s *Shell, line string) (string, int) {
	var out strings.Builder
	status := s.Run(ctx, line, Call{Stdout: &out})
	return out.String(), status
}

func TestLinesMeanWhatTheyMeanToMksh(t *testing.T) {
	t.Parallel()
	const show = `printf '[%s]' `
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{show + `a  "b  c" 'd"e' f\ g '' "it's" %s`, `[a][b  c][d"e][f g][][it's][%s]`, 0},
		{show + `$(echo a  b) "$(echo c  d)" '$(echo e)' ` + "`echo f`", `[a][b][c d][$(echo e)][f]`, 0},
		{`x='1  2'; ` + show + `$x "$x" \$x ${y:-z} $((6*7)) $nothing {a,b}c`, `[1][2][1  2][$x][z][42][ac][bc]`, 0},
		{show + "a;" + show + "b\n" + show + "'c\nd' e\\\nf #g", "[a][b][c\nd][ef]", 0},
		{`echo a >one; echo b >>one; >two; ` + show + `* '*' z*; cat <one | grep -v a`, "[one][two][*][z*]b\n", 0},
		{`false && echo a || echo b; no-such-program; echo $?; (exit 3); exit $?`, "b\n127\n", 3},
		{`(eval ' echo a >&2; false') </dev/null 2>&1; echo @$?; test -d . && echo d`, "a\n@1\nd\n", 0},
		{`sh -c 'echo "$1"; exit 4' name 'a b'`, "a b\n", 4},
		{`sleep 0 & wait; echo a; exec sleep 0; echo b`, "a\n", 0},
		{`(exit 3); x=$?; (exit 4); [[ $? = 4 ]] && ! (( 0 )) && echo $x; x=$(exit 5)`, "3\n", 5},
		{`set -e; false && true; x=$?; for i in 1 2; do echo $? $x; ! x=2; done; x=$(false); echo b`, "0 1\n1 2\n", 1},
		{"eval 'x=1; while [[ $x != 111 ]]; do x=1$x; done; case $x in 1*) cat <<E\n~a $x\nE\nesac'", "~a 111\n", 0},
		{`trap 'echo "$? it'\''s"' EXIT; x=a:~nobody-here; ` + show + `$x a~b \~c "~d" ~nobody-here/e; exit 2`, "[a:~nobody-here][a~b][~c][~d][~nobody-here/e]2 it's\n", 2},
		{`echo 'unclosed`, "", 1},
	} {
		if got, status := run(t.Context(), newShell(), "cd /data/local/tmp; "+c.line); got != c.want || status != c.status {
			t.Errorf("%s: got %q and %d, want %q and %d", c.line, got, status, c.want, c.status)
		}
		if mksh, err := exec.LookPath("mksh"); err == nil {
			cmd := exec.CommandContext(t.Context(), mksh, "-c", c.line)
			cmd.Dir = t.TempDir()
			if got, _ := cmd.Output(); string(got) != c.want || cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("%s: mksh gives %q and %d", c.line, got, cmd.ProcessState.ExitCode())
			}
		}
	}
}

func TestQuotedWordsArriveWhole(t *testing.T) {
	t.Parallel()
	var got []string
	s := New(func(_ context.Context, c *Call) int { got = c.Argv[1:]; return 0 })
	word := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$(){}`;&|<>*?~#!=%\n\r\té🙂")))
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.SliceOfN(word, 1, 4).Draw(rt, "words")
		plain := "program " + link.Quote(words...)
		for _, line := range []string{plain, link.Quote("eval", plain)} {
			got = nil
			if run(t.Context(), s, line); !slices.Equal(got, words) {
				rt.Fatalf("%s: got %q", line, got)
			}
		}
	})
}

func TestTheHostIsOutOfReach(t *testing.T) {
	t.Setenv("ON_HOST", "yes")
	dir := t.TempDir()
	file := filepath.Join(dir, "program")
	if err := os.WriteFile(file, []byte("#!/bin/sh\necho yes\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"FILE", "exec FILE", "cat FILE", "cat <FILE", ". FILE", "source FILE", "command . FILE", "ls DIR", "cd DIR", "test -e FILE", "test -r FILE",
		"[[ -x FILE ]]", "test -O /sdcard", "rm FILE", "echo >DIR/new", "cat <(echo yes)", "PATH=DIR program", "PATH=DIR; command -v program", "type FILE",
		"builtin type FILE", "command -- type FILE", "command -pv FILE", "eval 'type -p FILE'", "echo DIR/* | grep program", `test -n "$ON_HOST"`,
	} {
		line = strings.NewReplacer("FILE", link.Quote(file), "DIR", link.Quote(dir)).Replace(line)
		if out, status := run(t.Context(), newShell(), line); out != "" || status == 0 {
			t.Errorf("%s: got %q and %d", line, out, status)
		}
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the host's folder holds %v, %v", entries, err)
	}
}

func TestExpansionsDescribeThePhone(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"echo $$ ${$}x $PPID $((PPID)) $UID $EUID $GID ~ ~/a": "4001 4001x 1 1 2000 2000 2000 / //a",
		"echo ~root {~root,a} {,}~root ${x:-~root}":           "~root ~root a ~root ~root ~root",
		"x=~root:~root; export y=a:~root; echo $x $y":         "~root:~root a:~root",
		"echo ~root | cat":             "~root",
		"eval 'echo $$x ~root'":        "4001x ~root",
		"trap 'echo $$ ~root' EXIT":    "4001 ~root",
		"trap -- 'echo $$' ERR; false": "4001",
		// The interpreter would read these as Bash does, with nothing rewritten.
		"eval 'echo $$; for ((;0;)); do :; done'":       "",
		"shopt -s expand_aliases; alias a='echo $$'\na": "",
		"x=$; echo ${!x}": "",
	} {
		if got, _ := run(t.Context(), newShell(), line); strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestRunawayScriptsEnd(t *testing.T) {
	t.Parallel()
	const limit = "a simulated shell stops at"
	for line, want := range map[string]string{
		"while true; do true; done":                                  limit,
		"while x=; do x=; done":                                      limit,
		"until ((0)); do [[ a ]]; done":                              limit,
		"eval 'while $none; do >/dev/null; done' & wait":             limit,
		"trap 'while x=; do x=; done' ERR; false":                    limit,
		"for a in {1..999}; do for b in {1..999}; do x=; done; done": limit,
		"while true; do sh -c 'for a in {1..999}; do :; done'; done": limit,
		"x=a; while x=$x$x; do y=; done":                             limit,
		"x=a" + strings.Repeat("; x=$x$x", 26):                       limit,
		"x=(a)" + strings.Repeat(`; x=("${x[@]}" "${x[@]}")`, 20):    limit,
		"set a" + strings.Repeat(`; set "$@" "$@"`, 20):              limit,
		`s='sh -c "$1" sh "$1"'; sh -c "$s" sh "$s"`:                 "can't fork",
	} {
		var stderr strings.Builder
		c := Call{Stderr: &stderr, commands: new(atomic.Int64)}
		c.commands.Store(maxCommands - 2000) // for speed
		if status := newShell().Run(t.Context(), line, c); status == 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%.60s: got %d and %q", line, status, stderr.String())
		}
	}
}

// FuzzRun looks for a line that crashes the shell, and with it the node, or that outlasts its caller.
func FuzzRun(f *testing.F) {
	for _, line := range []string{
		`input text 'a b' "$(echo c)" ${x:-d} $((6*7)) {e,f} ~g * 2>&1 </dev/null | grep -v h`,
		`cd /sdcard; mkdir -p a; echo b >a/c; cp a/c d; chmod 600 d; mv d a; ls a; cat a/*; rm -rf a`,
		`f() { [[ $1 = a* && -O / ]] || return 2; }; for i in a b; do f $i & done; wait; kill -0 $$`,
		`x=(a b); while ((i++ < 2)); do case ${x[i]#a} in b) break;; esac; done; trap 'echo ${#x}' EXIT`,
		"(eval 'sh -c \"read x; exit 3\"') <<E\n$PPID `pwd`\nE\necho @$?",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if status := newShell().Run(ctx, line, Call{}); status < 0 || status > 255 {
			t.Errorf("got status %d", status)
		}
	})
}

func TestASignalReachesAProgramFromAnotherShell(t *testing.T) {
	t.Parallel()
	s := newShell()
	stdin, never := io.Pipe()
	defer func() { _ = never.Close() }()
	status := make(chan int)
	go func() { status <- s.Run(t.Context(), "echo $$ >/sdcard/pid; exec sleep 600", Call{Stdin: stdin}) }()
	run(t.Context(), s, "until kill -2 $(cat /sdcard/pid); do sleep 0.001; done")
	if got := <-status; got != 130 {
		t.Errorf("got status %d", got)
	}
}

func TestStorageFillsUp(t *testing.T) {
	t.Parallel()
	files, half := newFiles(), make([]byte, MaxBytes/2+1)
	if err := files.Write("/sdcard/a", 0o600, half); err != nil {
		t.Fatal(err)
	}
	if err := files.Write("/sdcard/b", 0o600, half); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}
