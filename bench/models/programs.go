package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// patience bounds every wait for something that should take a moment, also on a busy machine.
const patience = 5 * time.Minute

// output runs a program to its end. Its error quotes the last of what it printed.
func output(ctx context.Context, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	text, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, text[max(0, len(text)-2000):])
	}
	return strings.TrimSpace(string(text)), nil
}

// install puts packages of conda-forge into a folder, once.
func install(ctx context.Context, dir string, packages ...string) error {
	done := filepath.Join(dir, "installed")
	if exists(done) {
		return nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("micromamba is not on PATH: install it as https://mamba.readthedocs.io says")
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	create := []string{"micromamba", "create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	if _, err := output(ctx, nil, append(create, packages...)...); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o600)
}

// daemon is a program that runs until it is stopped.
type daemon struct {
	process *os.Process
	log     string
	ended   chan struct{}
}

func startDaemon(log string, env []string, args ...string) (*daemon, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), out, out
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &daemon{process: cmd.Process, log: log, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says why
		close(d.ended)
	}()
	return d, nil
}

func (d *daemon) await(ctx context.Context, ready func(context.Context) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it was not ready after %s; see %s", patience, d.log))
	defer cancel()
	for !ready(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-d.ended:
			return fmt.Errorf("it ended early; see %s", d.log)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (d *daemon) running() bool {
	select {
	case <-d.ended:
		return false
	default:
		return true
	}
}

func (d *daemon) stop() {
	if d.process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-d.ended:
		case <-time.After(time.Minute):
		}
	}
	_ = d.process.Kill() // it has most likely ended
	<-d.ended
}
