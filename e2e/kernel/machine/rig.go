package machine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const qemu = "qemu-system-aarch64"

// Rig is the folder in which setup.sh leaves the kernel, busybox and the modules.
type Rig string

// Check says what is missing, if the rig cannot boot.
func (r Rig) Check() error {
	if _, err := exec.LookPath(qemu); err != nil {
		return err
	}
	_, err := os.Stat(r.path("vmlinuz"))
	return err
}

func (r Rig) path(name string) string {
	return filepath.Join(string(r), name)
}

// Build compiles a Go program of this module for the guest.
func Build(ctx context.Context, pkg string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "guest-build")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "binary")
	if _, err := goTool(ctx, "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, pkg); err != nil {
		return nil, err
	}
	if err := touchSources(ctx, pkg); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// touchSources opens the folders that pkg is built from. The go command reuses
// a test's result until something that the test itself opened has changed.
func touchSources(ctx context.Context, pkg string) error {
	dirs, err := goTool(ctx, "list", "-buildvcs=false", "-deps", "-f", "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}", pkg)
	if err != nil {
		return err
	}
	for dir := range strings.Lines(dirs) {
		if _, err := os.ReadDir(strings.TrimRight(dir, "\r\n")); err != nil {
			return err
		}
	}
	return nil
}

func goTool(ctx context.Context, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
