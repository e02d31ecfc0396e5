package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agentkit/bench/internal/gauge"
)

// edge is one way of getting messages from one process to another.
// All ids are equally long, and so are the subjects made of them.
type edge struct {
	id, title string
	// queue holds the input's keys in the dataflow file.
	queue string
}

var (
	bare    = edge{"bare", "bare nats.go", ""}
	deep    = edge{"deep", "`backpressure`, `queue_size: 10000`", ", queue_policy: backpressure, queue_size: 10000"}
	roomy   = edge{"room", "`drop_oldest`, `queue_size: 10000`", ", queue_size: 10000"}
	shallow = edge{"shal", "`backpressure`, `queue_size: 10` (the default size)", ", queue_policy: backpressure"}
	lossy   = edge{"drop", "`drop_oldest`, `queue_size: 10` (the default edge)", ""}
)

func (e edge) sender() string   { return e.id + "-tx" }
func (e edge) receiver() string { return e.id + "-rx" }

// end is a process of this program in one of its roles.
type end struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	stdout  *json.Decoder
	stderr  bytes.Buffer
}

type pair struct{ sender, receiver *end }

// race gives each edge its turns in one flow, and returns each edge's outcomes by round.
// A first round warms up and is discarded, and each round starts with another edge.
func (l *lab) race(ctx context.Context, flood bool, edges ...edge) (_ map[edge][]outcome, err error) {
	text := "name: pairs\nnodes:\n"
	for _, e := range edges {
		text += fmt.Sprintf("  - {id: %s, path: dynamic, outputs: [data]}\n", e.sender())
		text += fmt.Sprintf("  - {id: %s, path: dynamic, inputs: {data: {source: %s/data%s}}}\n", e.receiver(), e.sender(), e.queue)
	}
	f, err := l.start(ctx, text)
	if err != nil {
		return nil, err
	}
	// The deadline kills the processes, which ends any wait for an outcome.
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration((l.rounds+1)*len(edges))*l.turn)
	defer cancel()
	pairs := make([]pair, len(edges))
	defer func() {
		if err != nil {
			cancel()
		}
		for _, p := range pairs {
			err = errors.Join(err, p.sender.dismiss(), p.receiver.dismiss())
		}
		err = errors.Join(err, f.stop())
	}()
	for i, e := range edges {
		if pairs[i], err = l.startPair(ctx, f, e); err != nil {
			return nil, err
		}
	}
	if err := f.awaitRunning(ctx); err != nil {
		return nil, err
	}
	outcomes := map[edge][]outcome{}
	for round := range l.rounds + 1 {
		for step := range edges {
			i := (round + step) % len(edges)
			seen, err := pairs[i].turn(f, order{Flood: flood, Length: l.turn})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", edges[i].title, err)
			}
			if round > 0 {
				outcomes[edges[i]] = append(outcomes[edges[i]], seen)
			}
		}
	}
	return outcomes, nil
}

func (p pair) turn(f *flow, o order) (seen outcome, err error) {
	pids := []int{p.sender.process.Process.Pid, f.run.Process.Pid, p.receiver.process.Process.Pid}
	before, err := gauge.CPUTime(pids)
	if err != nil {
		return seen, err
	}
	if err := json.NewEncoder(p.sender.stdin).Encode(o); err != nil {
		return seen, err
	}
	if err := p.receiver.stdout.Decode(&seen); err != nil {
		return seen, err
	}
	after, err := gauge.CPUTime(pids)
	seen.cpu = after - before
	return seen, err
}

func (l *lab) startPair(ctx context.Context, f *flow, e edge) (p pair, err error) {
	side := "sdk"
	if e == bare {
		side = "bare"
	}
	if p.receiver, err = l.startEnd(ctx, f, side+"-receiver", e.receiver()); err != nil {
		return p, err
	}
	if e == bare {
		if err := p.receiver.stdout.Decode(new(outcome)); err != nil {
			return p, err
		}
	}
	p.sender, err = l.startEnd(ctx, f, side+"-sender", e.sender())
	return p, err
}

func (l *lab) startEnd(ctx context.Context, f *flow, role, id string) (*end, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	profile := ""
	if l.profiles != "" {
		profile = filepath.Join(l.profiles, id+".prof")
	}
	e := &end{process: exec.CommandContext(ctx, self)}
	e.process.Env = append(f.environment(), roleVar+"="+role, nodeVar+"="+id, profileVar+"="+profile)
	e.process.Stderr = &e.stderr
	if e.stdin, err = e.process.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := e.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	e.stdout = json.NewDecoder(stdout)
	if err := e.process.Start(); err != nil {
		return nil, err
	}
	return e, nil
}

// dismiss does nothing for an end that was never started.
func (e *end) dismiss() error {
	if e == nil {
		return nil
	}
	_ = e.stdin.Close() // Wait says how the process ended
	if err := e.process.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &e.stderr)
	}
	return nil
}
