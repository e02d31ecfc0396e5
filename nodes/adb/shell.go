package adb

import (
	"context"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

const maxStdin = 1 << 20

type shellParams struct {
	Command  string `json:"command" required:"true" doc:"The line, as the shell is to get it"`
	Stdin    string `json:"stdin" doc:"What it reads, up to 1 MiB"`
	MaxBytes int    `json:"max_bytes" default:"65536" min:"1" max:"1048576" doc:"The most to keep of each stream"`
}

type shellResult struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr" doc:"Before Android 7, this is in stdout"`
	Status    int    `json:"status" doc:"The exit status; the action succeeds with any"`
	Truncated bool   `json:"truncated" doc:"Set if a stream was over max_bytes"`
}

func (a *actions) shell(ctx context.Context, p shellParams) (shellResult, error) {
	switch {
	case a.local():
		return shellResult{}, node.Errorf(node.Denied,
			"on the phone itself a shell could rewrite the dataflow file and the skills; list what may run in a command node")
	case len(p.Stdin) > maxStdin:
		return shellResult{}, node.Errorf(node.Invalid, "stdin: it is over the limit of %d MiB", maxStdin>>20)
	}
	out, err := a.phone.Shell(ctx, p.Command, p.Stdin, p.MaxBytes)
	return shellResult{Stdout: out.Stdout, Stderr: out.Stderr, Status: out.Status, Truncated: out.Cut}, screen.Classify(err)
}
