// Command dist builds the archives and Debian packages of a release. It is run from
// the top of the checkout, and the same commit and Go version give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agentkit/internal/version"
)

// target is a system that a release is built for.
type target struct {
	goos, goarch string
	// name is in the archive's name, and debian is the package's architecture, if there is a package.
	name, debian string
}

var targets = []target{
	{"linux", "amd64", "linux-amd64", "amd64"},
	{"linux", "arm64", "linux-arm64", "arm64"},
	{"linux", "arm", "linux-armv7", "armhf"},
	{"darwin", "amd64", "macos-amd64", ""},
	{"darwin", "arm64", "macos-arm64", ""},
	{"windows", "amd64", "windows-amd64", ""},
}

func main() {
	out := flag.String("o", "dist", "the `DIR` to write to")
	only := flag.String("only", "", "build one `TARGET`, such as linux-arm64")
	trim := flag.Bool("trimpath", true, "keep the checkout's path out of the binaries; without this, the usual build cache serves")
	flag.Parse()
	if err := release(*out, *only, *trim); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(out, only string, trim bool) error {
	var chosen []target
	var names []string
	for _, t := range targets {
		if names = append(names, t.name); only == "" || only == t.name {
			chosen = append(chosen, t)
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("there is no target %q; choose from %s", only, strings.Join(names, ", "))
	}
	manual, err := read(".", "README.md", "docs")
	if err != nil {
		return fmt.Errorf("%w; run this from the top of the checkout", err)
	}
	example, err := read(".", "dataflow.yml")
	if err != nil {
		return err
	}
	completions, err := completions()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, t := range chosen {
		programs, err := t.build(trim)
		if err != nil {
			return err
		}
		licences, err := notices(programs)
		if err != nil {
			return err
		}
		docs := join(manual, licences)
		folder := "agentkit-" + version.Release + "-" + t.name
		all, packed := join(programs, docs, example).under(folder), map[string][]byte{}
		if t.goos == "windows" {
			packed[folder+".zip"], err = all.zip()
		} else {
			packed[folder+".tar.gz"], err = all.tarGz()
		}
		if err == nil && t.debian != "" {
			packed["agentkit_"+version.Release+"_"+t.debian+".deb"], err = deb(t.debian,
				join(programs.under("usr/bin"), docs.under("usr/share/doc/agentkit"), example.under("usr/share/agentkit"), completions))
		}
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(packed)) {
			if err := os.WriteFile(filepath.Join(out, name), packed[name], 0o644); err != nil {
				return err
			}
			fmt.Println(filepath.Join(out, name))
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(packed[name]), name)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// build compiles the target's programs.
func (t target) build(trim bool) (tree, error) {
	dir, err := os.MkdirTemp("", "agentkit-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	names := []string{"agentkit"}
	if t.goos != "windows" {
		names = append(names, "agentkit-native")
	}
	for _, program := range names {
		link := "-s -w"
		if program == "agentkit-native" && t.goarch == "arm" {
			link += " -I /lib/ld-linux-armhf.so.3" // Go's default loader is not Debian's
		}
		// The levels are Go's defaults, whatever the builder's environment says.
		env := []string{"GOOS=" + t.goos, "GOARCH=" + t.goarch, "GOAMD64=v1", "GOARM64=v8.0", "GOARM=7"}
		if _, err := goTool(env, "build", fmt.Sprint("-trimpath=", trim), "-buildvcs=auto", "-ldflags="+link, "-o", dir, "./cmd/"+program); err != nil {
			return nil, err
		}
	}
	programs, err := read(dir, ".")
	for name, f := range programs {
		programs[name] = file{content: f.content, program: true}
	}
	return programs, err
}

// completions returns the shells' scripts, at Debian's paths.
func completions() (tree, error) {
	scripts := tree{}
	for shell, path := range map[string]string{
		"bash": "usr/share/bash-completion/completions/agentkit",
		"zsh":  "usr/share/zsh/vendor-completions/_agentkit",
		"fish": "usr/share/fish/vendor_completions.d/agentkit.fish",
	} {
		script, err := goTool([]string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}, "run", "./cmd/agentkit", "completion", shell)
		if err != nil {
			return nil, err
		}
		scripts[path] = file{content: script}
	}
	return scripts, nil
}

func goTool(env []string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"}), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", strings.Join(env, " "), cmd, err, &stderr)
	}
	return out, nil
}

// read returns these files and folders of dir.
func read(dir string, names ...string) (tree, error) {
	files, root := tree{}, os.DirFS(dir)
	for _, name := range names {
		err := fs.WalkDir(root, name, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(root, path)
			files[path] = file{content: content}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
