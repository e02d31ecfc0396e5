package clib

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"agentkit/bridges/clib/wire"
)

const program = "agentkit-native"

// buildCommand says how to make the program. Go's default loader for ARMv7 is not Debian's.
func buildCommand() string {
	flags := ""
	if runtime.GOARCH == "arm" {
		flags = "-ldflags='-I /lib/ld-linux-armhf.so.3' "
	}
	return "`CGO_ENABLED=0 go build " + flags + "./cmd/" + program + "`"
}

// findProgram looks beside this program, and then in PATH.
func findProgram() (string, error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return "", errors.New("a C library can be loaded only on Linux and macOS")
	}
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), program)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("there is no %s beside agentkit or in PATH; build it in the checkout with %s, and put it there", program, buildCommand())
	}
	return path, nil
}

// process is a running agentkit-native.
type process struct {
	cmd               *exec.Cmd
	requests, replies *os.File
	decoder           *json.Decoder
	// exited is closed once cmd has been waited for.
	exited chan struct{}

	mu sync.Mutex
	// doing names the request that is being served, and cause says why the process ended.
	doing string
	cause error
}

func startProcess() (*process, error) {
	path, err := findProgram()
	if err != nil {
		return nil, err
	}
	theirRequests, requests, requestErr := os.Pipe()
	replies, theirReplies, replyErr := os.Pipe()
	defer theirRequests.Close()
	defer theirReplies.Close()
	p := &process{cmd: exec.Command(path), requests: requests, replies: replies, decoder: json.NewDecoder(replies), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{theirRequests, theirReplies}
	if err = errors.Join(requestErr, replyErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.closePipes()
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w: this system lacks the loader that it names; build it with %s", err, buildCommand())
		}
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		p.mu.Lock()
		where := "between calls"
		if p.doing != "" {
			where = "in " + p.doing
		}
		p.mu.Unlock()
		p.kill(fmt.Errorf("the library crashed %s (%v)", where, p.cmd.ProcessState))
		_ = p.replies.SetReadDeadline(time.Now().Add(time.Second)) // a child of the library may hold the pipe open
		close(p.exited)
	}()
	return p, nil
}

func (p *process) closePipes() {
	p.requests.Close()
	p.replies.Close()
}

// kill ends the process. The first cause stands.
func (p *process) kill(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause == nil {
		p.cause = cause
	}
	_ = p.cmd.Process.Kill() // it may be gone already
}

func (p *process) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cause
}

func (p *process) setDoing(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing = what
}

// ask sends one request and waits for its reply. After any error, the process is gone or going.
func (p *process) ask(what string, request any, timeout time.Duration) (reply wire.Reply, err error) {
	p.setDoing(what)
	defer p.setDoing("")
	deadline := time.Now().Add(timeout)
	err = errors.Join(p.requests.SetWriteDeadline(deadline), p.replies.SetReadDeadline(deadline))
	if err == nil {
		err = json.NewEncoder(p.requests).Encode(request)
	}
	if err == nil {
		err = p.decoder.Decode(&reply)
	}
	if err == nil && reply.Error == "" {
		return reply, nil
	}
	if err == nil {
		p.kill(errors.New(reply.Error))
		return reply, p.failure()
	}
	select {
	case <-p.exited:
	case <-time.After(time.Until(deadline)):
		p.kill(fmt.Errorf("the library hung in %s: no return within %s (timeout)", what, timeout))
	}
	return reply, p.failure()
}
