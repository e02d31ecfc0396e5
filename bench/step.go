package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/bench/internal/gauge"
	"agentkit/core/client"
	"agentkit/core/journal"
)

// stepGoal is how many bare requests a step may cost. A change may cost one fsync more.
const stepGoal = 3.0

const stepFlow = `name: steps
nodes:
  - {id: worker, path: dynamic}
  - {id: bare-tx, path: dynamic, outputs: [data]}
  - {id: bare-rx, path: dynamic, inputs: {data: bare-tx/data}}
`

// contender does one thing l.steps times in a row, and says how long that took.
type contender func() (time.Duration, error)

func measureStep(ctx context.Context, l *lab) ([]row, error) {
	micros, err := l.raceSteps(ctx)
	if err != nil {
		return nil, err
	}
	request, fsync, both, read, change, call := micros[0], micros[1], micros[2], micros[3], micros[4], micros[5]
	beyondFsync := func(costs []float64) float64 {
		rest := make([]float64, len(costs))
		for i := range costs {
			rest[i] = costs[i] - fsync[i]
		}
		return gauge.MedianRatio(rest, request)
	}
	readRatio, changeRatio := gauge.MedianRatio(read, request), beyondFsync(change)
	return []row{
		{what: "Request and reply, bare nats.go", figure: fmt.Sprintf("%.0f µs", gauge.Median(request))},
		{what: "Write and fsync of 4 KiB, bare", figure: fmt.Sprintf("%.0f µs", gauge.Median(fsync))},
		{what: "Those two in turn, bare", figure: fmt.Sprintf("%.0f µs; %.2f × bare request + fsync", gauge.Median(both), beyondFsync(both))},
		{
			what: "Journalled step, a read", figure: fmt.Sprintf("%.0f µs; %.2f × bare request", gauge.Median(read), readRatio),
			goal: fmt.Sprintf("≤ %g × bare request", stepGoal), met: readRatio <= stepGoal,
		},
		{
			what: "Journalled step, a change", figure: fmt.Sprintf("%.0f µs; %.2f × bare request + fsync", gauge.Median(change), changeRatio),
			goal: fmt.Sprintf("≤ %g × bare request + fsync", stepGoal), met: changeRatio <= stepGoal,
		},
		{
			what:   "Single read from another process, as a run of its own",
			figure: fmt.Sprintf("%.0f µs; %.2f × bare request", gauge.Median(call), gauge.MedianRatio(call, request)),
		},
	}, nil
}

// raceSteps returns the microseconds that each contender took for one go, by round.
func (l *lab) raceSteps(ctx context.Context) (_ [][]float64, err error) {
	f, err := l.start(ctx, stepFlow)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(l.rounds+1)*patience)
	defer cancel()
	var worker, responder *end
	defer func() {
		if err != nil {
			cancel()
		}
		err = errors.Join(err, worker.dismiss(), responder.dismiss(), f.stop())
	}()
	if worker, err = l.startEnd(ctx, f, "sdk-worker", "worker"); err != nil {
		return nil, err
	}
	if responder, err = l.startEnd(ctx, f, "bare-responder", bare.receiver()); err != nil {
		return nil, err
	}
	if err := errors.Join(responder.stdout.Decode(new(outcome)), f.awaitRunning(ctx)); err != nil {
		return nil, err
	}
	conn, data, replies, err := dialBareAs(f.state, bare.sender())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	inbox, err := conn.SubscribeSync(replies)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(string(f.home), "fsync"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	request, fsync := bareRequest(conn, data, inbox), bareFsync(file)
	return l.takeTurns(l.repeat(request), l.repeat(fsync), l.repeat(func() error { return errors.Join(fsync(), request()) }),
		l.skillSteps(ctx, f, "worker.look"), l.skillSteps(ctx, f, "worker.change"), l.repeat(singleCall(ctx, f)))
}

// takeTurns discards a first round, and starts each round with another contender.
func (l *lab) takeTurns(contenders ...contender) ([][]float64, error) {
	micros := make([][]float64, len(contenders))
	for round := range l.rounds + 1 {
		for step := range contenders {
			i := (round + step) % len(contenders)
			took, err := contenders[i]()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				micros[i] = append(micros[i], 1e6*took.Seconds()/float64(l.steps))
			}
		}
	}
	return micros, nil
}

func (l *lab) repeat(once func() error) contender {
	return func() (time.Duration, error) {
		began := time.Now()
		for range l.steps {
			if err := once(); err != nil {
				return 0, err
			}
		}
		return time.Since(began), nil
	}
}

func bareRequest(conn *nats.Conn, subject string, inbox *nats.Subscription) func() error {
	message := make([]byte, messageSize)
	return func() error {
		if err := conn.Publish(subject, message); err != nil {
			return err
		}
		_, err := inbox.NextMsg(patience)
		return err
	}
}

// bareFsync overwrites one block, which is the cheapest write that can be synced.
func bareFsync(file *os.File) func() error {
	block := make([]byte, 4<<10)
	return func() error {
		_, err := file.WriteAt(block, 0)
		return errors.Join(err, file.Sync())
	}
}

// skillSteps runs a skill that repeats an action, and takes the run's duration from the journal.
func (l *lab) skillSteps(ctx context.Context, f *flow, action string) contender {
	var skill strings.Builder
	skill.WriteString("schema_version: \"1.1\"\nskill_id: repeat\nworkflow:\n")
	for i := range l.steps {
		fmt.Fprintf(&skill, "  - {step_id: step%d, action: %s, params: {level: %[1]d}}\n", i, action)
	}
	file := filepath.Join(string(f.home), "repeat.yml")
	return func() (time.Duration, error) {
		if err := os.WriteFile(file, []byte(skill.String()), 0o600); err != nil {
			return 0, err
		}
		var result struct{ Run string }
		if err := l.ask(ctx, f.environment(), &result, "skill", "run", file); err != nil {
			return 0, err
		}
		var story journal.Story
		if err := l.ask(ctx, f.environment(), &story, "runs", "show", result.Run); err != nil {
			return 0, err
		}
		if len(story.Steps) != l.steps {
			return 0, fmt.Errorf("the journal has %d of %d steps", len(story.Steps), l.steps)
		}
		return story.End.Sub(story.Start), nil
	}
}

func singleCall(ctx context.Context, f *flow) func() error {
	call := client.Call{Action: "worker.look", Arguments: client.Arguments{Params: json.RawMessage(`{"level":1}`)}}
	return func() error {
		outcome, err := f.client.Call(ctx, call, nil)
		if err == nil && !outcome.OK {
			return outcome.Error
		}
		return err
	}
}

// ask runs a verb, and decodes its JSON.
func (l *lab) ask(ctx context.Context, environment []string, answer any, args ...string) error {
	verb := exec.CommandContext(ctx, l.binary, append(args, "--json")...)
	verb.Env = environment
	output, err := verb.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("agentkit %s: %w\n%s%.1000s", strings.Join(args, " "), err, failure.Stderr, output)
	} else if err != nil {
		return err
	}
	return json.Unmarshal(output, answer)
}
