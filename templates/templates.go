// Package templates makes the folder of a new node. Each folder beside this file is a
// working node called my-device, which is copied under the new name.
package templates

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
)

//go:embed go/*.go python/*.py shell/*.sh */dataflow.yml
var sources embed.FS

// placeholder is the node's name in the templates.
const placeholder = "my-device"

// A Language is one that a node can be written in.
type Language struct {
	Name string
	// Commands install what a new node needs and run its test, in its folder.
	Commands []string
	// link returns the files that tie a node to the SDK in a checkout. It is nil if none is needed.
	link func(name, checkout string) (map[string]string, error)
}

// Languages lists the templates, with the commands that suit an operating system.
func Languages(goos string) []Language {
	python, venv := "python3", ".venv/bin/python"
	if goos == "windows" {
		python, venv = "python", `.venv\Scripts\python`
	}
	return []Language{
		{Name: "go", Commands: []string{"go test"}, link: linkGo},
		{Name: "python", link: linkPython, Commands: []string{
			python + " -m venv .venv", venv + " -m pip install -q -r requirements.txt", venv + " -m unittest",
		}},
		{Name: "shell", Commands: []string{"sh test.sh"}},
	}
}

// NeedsCheckout reports whether the language has an SDK, which only a checkout holds.
func (l Language) NeedsCheckout() bool { return l.link != nil }

// CheckName says why a new node cannot have a name. It also names a folder, a
// Go module and a program, so it is stricter than a node's id.
func CheckName(name string) error {
	usable := regexp.MustCompile(`[^A-Za-z0-9_-]+`).ReplaceAllString(name, "-")
	usable = strings.TrimRight(strings.TrimLeft(usable, "0123456789_-"), "-")
	switch {
	case strings.ContainsAny(name, `/\`):
		return errors.New("it is a path: go to the parent folder, and give only a name")
	case usable == "":
		return errors.New(`use ASCII letters, digits, "_" and "-", and start with a letter, as in soil-probe`)
	case usable != name:
		return fmt.Errorf(`use ASCII letters, digits, "_" and "-", start with a letter and do not end with "-": call it %.80q`, usable)
	case schema.Plain(name).Resolve() != name:
		return fmt.Errorf("YAML does not read that as text: call it %q", name+"-node")
	}
	return graph.CheckID(name)
}

// Files returns the text of each file of a new node, by its name.
func (l Language) Files(name, checkout string) (map[string]string, error) {
	files := map[string]string{}
	if l.link != nil {
		var err error
		if files, err = l.link(name, checkout); err != nil {
			return nil, err
		}
	}
	rename := strings.NewReplacer(placeholder, name)
	if strings.EqualFold(name, "print") {
		rename = strings.NewReplacer(placeholder, name, "id: print", "id: log")
	}
	entries, err := sources.ReadDir(l.Name)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		text, err := fs.ReadFile(sources, path.Join(l.Name, entry.Name()))
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = rename.Replace(string(text))
	}
	return files, nil
}

// linkGo starts from the checkout's own requirements and sums, so that nothing has
// to be resolved before the first build.
func linkGo(name, checkout string) (map[string]string, error) {
	mod, modErr := os.ReadFile(filepath.Join(checkout, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err := errors.Join(modErr, sumErr); err != nil {
		return nil, err
	}
	head := fmt.Sprintf("module local/%s-node\n\nrequire agentkit v0.0.0\n\nreplace agentkit => %s\n", name, strconv.Quote(checkout))
	return map[string]string{
		"go.mod": head + moduleLine().ReplaceAllLiteralString(string(mod), ""), "go.sum": string(sum), ".gitignore": "/bin/\n",
	}, nil
}

func linkPython(_, checkout string) (map[string]string, error) {
	return map[string]string{
		"requirements.txt": "agentkit @ " + fileURL(filepath.Join(checkout, "python")) + "\n", ".gitignore": "/.venv/\n__pycache__/\n",
	}, nil
}

// Write makes the folder dir with the files in it. It fails with [fs.ErrExist] if anything has that name.
func Write(dir string, files map[string]string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return nil
}
