package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// lab is a scratch folder with freshly built programs in it.
type lab struct {
	plan
	dir string
	// module is the root of the source tree, and venv the Python environment of every side.
	module, venv string
}

func newLab(ctx context.Context, p plan, dir string) (*lab, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "agentkit").Output()
	if err != nil {
		return nil, fmt.Errorf("find the agentkit module; run this inside its source tree: %w", err)
	}
	l := &lab{plan: p, dir: dir, module: strings.TrimSpace(string(root))}
	l.venv = l.source(".cache/python/dora")
	return l, nil
}

func (l *lab) source(path string) string { return filepath.Join(l.module, path) }
func (l *lab) python() string            { return filepath.Join(l.venv, "bin", "python") }
func (l *lab) rustTarget() string        { return l.source(".cache/dora/target") }
func (l *lab) rustNode() string          { return filepath.Join(l.rustTarget(), "release", "dora-bench-node") }

// install gets what the plan needs, and no more.
func (l *lab) install(ctx context.Context) error {
	withDora := slices.Contains(l.systems, dora)
	if withDora && slices.Contains(l.languages, compiled) {
		if err := l.buildRust(ctx); err != nil {
			return err
		}
	}
	if withDora || slices.Contains(l.languages, python) {
		if err := l.tool(ctx, l.source("e2e/pip.sh"), "bench/dora/requirements.txt", "dora"); err != nil {
			return fmt.Errorf("install dora-rs from PyPI, which needs Python 3.11 or later: %w", err)
		}
	}
	if l.profiles != "" {
		if err := os.MkdirAll(l.profiles, 0o750); err != nil {
			return err
		}
	}
	return l.buildGo(ctx)
}

func (l *lab) buildGo(ctx context.Context) error {
	if err := l.tool(ctx, "go", "build", "-o", l.dir+string(filepath.Separator), "./cmd/agentkit", "./bench/dora/gonode"); err != nil {
		return fmt.Errorf("build agentkit: %w", err)
	}
	return nil
}

func (l *lab) buildRust(ctx context.Context) error {
	if _, err := exec.LookPath("cargo"); err != nil {
		return errors.New("dora's Rust nodes need cargo and Rust 1.95 or later: install them from https://rustup.rs, or pass -language python")
	}
	if _, err := os.Stat(l.rustNode()); err != nil {
		fmt.Fprintln(os.Stderr, "cargo: building dora-node-api from crates.io into .cache/dora, which takes several minutes, once")
	}
	if err := l.tool(ctx, "cargo", "build", "--quiet", "--release", "--locked", "--manifest-path", "bench/dora/rust/Cargo.toml", "--target-dir", l.rustTarget()); err != nil {
		return fmt.Errorf("build dora's Rust node: %w", err)
	}
	return nil
}

func (l *lab) tool(ctx context.Context, name string, args ...string) error {
	tool := exec.CommandContext(ctx, name, args...)
	tool.Dir, tool.Env, tool.Stdout, tool.Stderr = l.module, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr, os.Stderr
	return tool.Run()
}

// environment is the same for every side. It leaves out the user's settings of dora, OpenTelemetry,
// Python and AgentKit, but keeps those of the Go runtime, to tune with.
func (l *lab) environment(home string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "GO") }),
		"HOME="+home, "AGENTKIT_HOME="+home, "PATH="+filepath.Dir(l.python())+":"+os.Getenv("PATH"),
		"PYTHONPATH="+l.source("python/src"), "DORA_ZENOH_MULTICAST=off")
}
