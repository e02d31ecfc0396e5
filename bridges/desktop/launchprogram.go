package desktop

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentkit/internal/process"
)

// keeper is the script that runs a program, whose command follows as its arguments. It makes the program
// independent of this process, which may be killed along with all its descendants while a document is unsaved:
//   - The first shell is ended at once, which leaves the rest without a parent. With & they would ignore SIGINT.
//   - The program writes to tail, which stays for as long as it does, and passes on only its last words.
//
// The program's exit status is a line on standard error.
const keeper = `(kill -9 $$; { "$@" 2>&1; echo $? >&2; } | command -p tail -c 600 2>&-); :`

// lastWordsTime bounds the wait for the output of a program whose children live on, and hold it open.
const lastWordsTime = 3 * time.Second

// started is a command that was started in a session of its own.
type started struct {
	// session is the id of that session, which all its processes have unless they leave it.
	session int
	// ended is closed when the first of them has, after which status holds how.
	ended  chan struct{}
	status int
	// silent is closed when all have let go of their output, after which words holds its end.
	silent chan struct{}
	words  string
}

// launchedTree is the name that all programs of a launcher have in its family.
const launchedTree = "launched"

func start(family *process.Family, command, env []string) (*started, error) {
	words, wordsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer wordsEnd.Close()
	status, statusEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, words.Close())
	}
	defer statusEnd.Close()
	spec := process.Spec{Args: append([]string{"/bin/sh", "-c", keeper, "agentkit-launch"}, command...), Env: env, Hide: []string{"*"}}
	shell, err := family.Start(launchedTree, spec, nil, wordsEnd, statusEnd)
	if err != nil {
		return nil, errors.Join(err, words.Close(), status.Close())
	}
	_ = shell.Wait() // it is killed by design

	p := &started{session: shell.Process.Pid, ended: make(chan struct{}), silent: make(chan struct{})}
	go func() {
		defer close(p.ended)
		defer status.Close()
		p.status = readStatus(status)
	}()
	go func() {
		defer close(p.silent)
		defer words.Close()
		text, _ := io.ReadAll(words)
		p.words = strings.Join(strings.Fields(strings.ToValidUTF8(string(text), "")), " ")
	}()
	return p, nil
}

// killed is the status that a shell gives a program after SIGKILL.
const killed = 128 + 9

// readStatus passes over the shell's own remarks, such as "Aborted".
func readStatus(r io.Reader) int {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if status, err := strconv.Atoi(lines.Text()); err == nil {
			return status
		}
	}
	return killed
}

func (p *started) hasEnded() bool { return isClosed(p.ended) }

// isOver reports whether what it started has ended too, as far as its output tells.
func (p *started) isOver() bool { return p.hasEnded() && isClosed(p.silent) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// fate says how a program that has ended did so.
func (p *started) fate() string {
	how := fmt.Sprintf("ended with status %d", p.status)
	if signal := p.status - 128; signal > 0 && signal < 32 {
		how += fmt.Sprintf(" (%v)", syscall.Signal(signal))
	}
	select {
	case <-p.silent:
		if p.words != "" {
			how += fmt.Sprintf(", saying %q", p.words)
		}
	case <-time.After(lastWordsTime):
	}
	return how
}
