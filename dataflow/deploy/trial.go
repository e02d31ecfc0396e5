package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/internal/process"
	"agentkit/internal/version"
)

// An old binary and a new one speak through these, so they can never change. The one on trial finds
// trialVar set, and a [trial] as a frame on its standard input, which is closed to make it leave.
// It keeps the verdict file saying what it waits for, until it writes passed there and exits with 0,
// or writes stopped because its owner has stopped it.
const (
	trialVar = "AGENTKIT_TRIAL"
	passed   = "passed"
	stopped  = "stopped"
)

var errStopped = errors.New("it was stopped")

const (
	// steadyTime is how long a binary on trial must stay well.
	steadyTime = 2 * time.Second
	healthPoll = 100 * time.Millisecond
	// leaveTime is how long one that has passed, or is told to leave, may take to stop its nodes.
	leaveTime = 20 * time.Second
	maxTrial  = 1 << 20
)

// trial is what a new binary must achieve.
type trial struct {
	offer offer
	// Working are the nodes that worked under the old one.
	Working []string `json:"working"`
}

// Staged reports whether a binary waits for its trial, or is in it.
func (b *Board) Staged() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.staged != nil
}

// Finish tries the staged binary, once the daemon has ended with the error ended. Then this process
// becomes a daemon of the new binary, or of its own again. It returns only if ctx ends, the
// owner stops the daemon on trial, or neither binary can be run.
func (b *Board) Finish(ctx context.Context, ended error) error {
	if ctx.Err() != nil {
		return ended
	} else if ended != nil {
		b.config.Note(ended.Error())
	}
	t, next := b.staged, b.record
	b.config.Note(fmt.Sprintf("trying the binary %.12s from the hub", t.offer.SHA256))
	err := b.try(ctx, t)
	if ctx.Err() != nil || errors.Is(err, errStopped) {
		return nil
	}
	if err == nil {
		// Not by its digest: the deployed binary may have been installed since.
		if !Runs(b.config.Home) {
			next.Installed = version.Identify().SHA256
		}
		next.Current, next.Last.Error = t.offer.SHA256, ""
		err = b.store.save(next)
	}
	if err == nil {
		b.config.Note("the new binary came up and rejoined, and takes over")
		err = b.become(next.Current, b.config.Args)
	}
	b.config.Note(fmt.Sprintf("rolling back, because the new binary failed: %v", err))
	b.record.Last.Error = err.Error()
	if err := b.store.save(b.record); err != nil {
		b.config.Note(err.Error())
	}
	self, err := process.SelfPath()
	if err != nil {
		return err
	}
	return execute(self, b.config.Args)
}

// try runs a binary as the daemon until it has passed or failed. It has ended when try returns.
func (b *Board) try(ctx context.Context, t *trial) error {
	if err := errors.Join(home.Remove(b.store.verdictFile()), b.store.verify(t.offer.SHA256)); err != nil {
		return err
	}
	its, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ours.Close()
	// Only this process speaks to systemd.
	spec := process.Spec{Args: append([]string{b.store.image(t.offer.SHA256)}, b.config.Args...), Env: []string{trialVar + "=1", "NOTIFY_SOCKET="}}
	cmd, err := process.Start(spec, its, os.Stdout, os.Stderr)
	its.Close()
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		_ = link.WriteFrame(ours, t, maxTrial) // one that does not read this does not pass
		exited <- cmd.Wait()
	}()
	verdict := func() string {
		text, _ := os.ReadFile(b.store.verdictFile())
		return string(text)
	}
	// end gives it time to leave, unless it has never shown that it would. Its guardian makes safe after a kill.
	end := func() error {
		ours.Close()
		patience := leaveTime
		if verdict() == "" {
			patience = 0
		}
		kill := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		return <-exited
	}

	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), end())
	case err = <-exited:
		if verdict() == stopped {
			return errStopped
		}
	case <-time.After(t.offer.Trial):
		waiting := verdict()
		if err = end(); waiting != passed {
			return fmt.Errorf("it did not come up and rejoin within %s: %.500s", t.offer.Trial, cmp.Or(waiting, "its daemon never started"))
		}
	}
	if err != nil || verdict() != passed {
		return fmt.Errorf("it ended during its trial (%s)", cmd.ProcessState)
	}
	return nil
}

// standTrial is the new binary's part.
func (b *Board) standTrial(ctx context.Context, d Daemon) {
	defer d.Leave()
	var t trial
	if link.ReadFrame(os.Stdin, &t, maxTrial) != nil {
		return
	}
	wanted, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // ends with the process at the latest, which follows the trial at once
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	say := func(verdict string) {
		if err := home.WriteFile(b.store.verdictFile(), []byte(verdict)); err != nil {
			b.config.Note(err.Error())
		}
	}
	if t.prove(wanted, d.Health, say); ctx.Err() != nil {
		say(stopped)
	}
}

// prove says each new verdict, until that is passed or ctx ends.
func (t trial) prove(ctx context.Context, health func(context.Context) ([]string, error), say func(string)) {
	for said, unwell := "", time.Now(); said != passed; {
		verdict := "it had only just rejoined"
		working, err := health(ctx)
		missing := slices.DeleteFunc(slices.Clone(t.Working), func(id string) bool { return slices.Contains(working, id) })
		switch {
		case err != nil:
			verdict, unwell = err.Error(), time.Now()
		case len(missing) > 0:
			verdict, unwell = "these nodes worked before, and do not now: "+strings.Join(missing, ", "), time.Now()
		case time.Since(unwell) >= steadyTime:
			verdict = passed
		}
		if verdict != said {
			said = verdict
			say(verdict)
		}
		select {
		case <-time.After(healthPoll):
		case <-ctx.Done():
			return
		}
	}
}
