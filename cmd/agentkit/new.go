package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/internal/suggest"
	"agentkit/templates"
)

func newVerb() *cobra.Command {
	languages := templates.Languages(runtime.GOOS)
	var names []string
	for _, language := range languages {
		names = append(names, language.Name)
	}
	var lang, checkout string
	verb := &cobra.Command{
		Use:               "new NAME",
		Short:             "Write a folder with a working device node, its test and a dataflow file",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			i := slices.Index(names, lang)
			if i < 0 {
				return badInput(fmt.Errorf("--lang: there is no template for %.80q%s", lang, suggest.Hint(lang, names)))
			}
			return writeNode(cmd, args[0], languages[i], checkout)
		},
	}
	verb.Flags().StringVar(&lang, "lang", names[0], "the node's language: "+strings.Join(names, ", "))
	verb.Flags().StringVar(&checkout, "checkout", "", "the folder of AgentKit's source, which holds the SDKs (default: the one around this program)")
	_ = verb.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return verb
}

func writeNode(cmd *cobra.Command, name string, language templates.Language, checkout string) error {
	if err := templates.CheckName(name); err != nil {
		return badInput(fmt.Errorf("a node cannot be called %.80q: %w", name, err))
	}
	checkout, err := templates.FindCheckout(checkout)
	if err != nil && language.NeedsCheckout() {
		return badInput(err)
	}
	files, err := language.Files(name, checkout)
	if err != nil {
		return err
	}
	files["dataflow.schema.json"] = dataflowSchema()
	if err := templates.Write(name, files); errors.Is(err, fs.ErrExist) {
		return badInput(fmt.Errorf("%q is already there: choose another name, or move it away", name))
	} else if err != nil {
		return err
	}

	prepare, agentkit := ownCommand(checkout)
	next := slices.Concat([]string{"cd " + name}, language.Commands, prepare, []string{
		agentkit + " run --sim --stop-after 3s",
		agentkit + " call -f " + defaultFile + " --sim " + name + ".read",
	})
	written := slices.Sorted(maps.Keys(files))
	return report(cmd, struct {
		Folder string   `json:"folder"`
		Files  []string `json:"files"`
		Next   []string `json:"next"`
	}{name, written, next}, fmt.Sprintf("Wrote %s: %s\nTest it, run it on a simulated board, and call its action:\n\n  %s",
		name, strings.Join(written, ", "), strings.Join(next, "\n  ")))
}

// ownCommand returns how a shell in any folder can run this program, and what must be done first.
func ownCommand(checkout string) (prepare []string, command string) {
	const name = "agentkit"
	self, err := os.Executable()
	if err != nil {
		return nil, name
	}
	if found, err := exec.LookPath(name); err == nil && sameFile(found, self) {
		return nil, name
	}
	// The program of `go run` is in a temporary folder, or in Go's cache.
	if checkout != "" && regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)$`).MatchString(filepath.ToSlash(filepath.Dir(self))) {
		return []string{"go -C " + shellWord(checkout) + " build -o bin/ ./cmd/agentkit"}, shellWord(filepath.Join(checkout, "bin", name))
	}
	return nil, shellWord(self)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func shellWord(path string) string {
	switch {
	case regexp.MustCompile(`^[\w/.:+-]+$`).MatchString(filepath.ToSlash(path)):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
