//go:build unix

package link

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// eachShell runs a test under mksh, which is Android's shell, and under this machine's sh.
func eachShell(t *testing.T, test func(*testing.T, Link)) {
	t.Parallel()
	for _, shell := range []string{"mksh", "sh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") == "true" && !testing.Short() {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			test(t, local{shell: shell})
		})
	}
}

// anyWord mixes what shells act on with bytes of any kind. Were any of it run, it would only print.
func anyWord() *rapid.Generator[string] {
	syntax := rapid.SampledFrom([]string{
		"'", `"`, `\`, `'\''`, "$(echo ran)", "`echo ran`", "${PATH}", "$'\\n'", "$((1+1))", "; echo ran", "&", "|", "<", "#", "!",
		"*", "?", "[a-z]", "~", "{a,b}", "@(a)", "a=b", "%s", "-n", "--", " ", "\t", "\n", "\r", "\\\n", "\x01", "\x07", "\x7f", "é", "中", "😀", "if", "a",
	})
	raw := rapid.Map(rapid.ByteRange(1, 255), func(b byte) string { return string([]byte{b}) })
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(syntax, raw), 0, 8), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAShellSplitsAQuotedLineIntoTheSameWords(t *testing.T) {
	eachShell(t, func(t *testing.T, shell Link) {
		ctx := t.Context()
		rapid.Check(t, func(t *rapid.T) {
			words := rapid.SliceOfN(anyWord(), 1, 30).Draw(t, "words")
			line := Quote(slices.Concat([]string{"printf", `%s\0`}, words)...)
			if rapid.Bool().Draw(t, "nested") {
				line = Quote("eval", line)
			}
			out, err := CaptureLine(ctx, shell, line)
			if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out.Stdout) != want || len(out.Stderr) > 0 {
				t.Fatalf("%q printed %q and %q (%v), want %q", line, out.Stdout, out.Stderr, err, want)
			}
		})
	})
}

func TestTheFirstWordIsAlwaysAProgram(t *testing.T) {
	eachShell(t, func(t *testing.T, shell Link) {
		for _, name := range []string{"if", "done", "select", "function", "a=b", "!", "{", "[[", "two words"} {
			dir := t.TempDir()
			if err := os.Symlink("/bin/sh", filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
			out, err := CaptureLine(t.Context(), shell, "PATH="+Quote(dir)+"; "+Quote(name, "-c", "echo program"))
			if err != nil || out.Text() != "program" {
				t.Errorf("%s printed %q (%v)", name, out.Text(), err)
			}
		}
	})
}

func TestPlainWordsStayReadable(t *testing.T) {
	if got, want := Quote("am", "start", "-n", "a.b/.Main", "", "it's"), `am start -n a.b/.Main '' 'it'\''s'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
