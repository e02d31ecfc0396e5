package machine

import (
	"context"
	"fmt"
)

// Result is how a script ended in the guest.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or -1 after a signal.
	Code int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n%s%s", r.Code, r.Stdout, r.Stderr)
}

// Job is a script that has been started in the guest.
type Job struct {
	script string
	done   chan struct{}
	result Result
	err    error
}

// Start gives a script to the guest's "sh -e", as root. Like a command typed
// at a terminal, it leads its own process group. It runs until it ends or the
// machine is closed.
func (m *Machine) Start(script string) *Job {
	job := &Job{script: script, done: make(chan struct{})}
	go func() {
		defer close(job.done)
		job.err = m.agent.Call("Shell.Run", script, &job.result)
	}()
	return job
}

// Done reports whether [Job.Wait] would return at once.
func (j *Job) Done() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Wait returns when the job's shell has ended, whatever it left running. An
// exit status other than 0 is not an error. When ctx ends first, the job runs on.
func (j *Job) Wait(ctx context.Context) (Result, error) {
	select {
	case <-j.done:
		if j.err != nil {
			return Result{}, fmt.Errorf("running %q: %w", j.script, j.err)
		}
		return j.result, nil
	case <-ctx.Done():
		return Result{}, fmt.Errorf("running %q: %w", j.script, ctx.Err())
	}
}
