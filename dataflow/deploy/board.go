package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/internal/version"
)

const (
	// maxStarts is how often in a row a deployed binary may fail before it has run for settleTime.
	maxStarts = 3
	// settleTime is longer than a service's watchdog takes to end a daemon that hangs.
	settleTime = 2 * time.Minute
)

// Config says how a daemon was started.
type Config struct {
	Home home.Home
	// Allowed is the owner's permission to deploy. Without it, the installed binary runs.
	Allowed bool
	// Args start the same daemon again, once it has joined. They do not include the program.
	Args []string
	// Note is given what the owner should read.
	Note func(string)
}

// Daemon is what a [Board] needs of the running daemon.
type Daemon struct {
	Spoke *link.Spoke
	// Health lists the nodes that work. Its error says why the machine does not count as rejoined.
	Health func(context.Context) (working []string, err error)
	// Leave begins to stop this machine's nodes, as for a reboot.
	Leave func()
}

// Board is a daemon's side of a deploy.
type Board struct {
	config  Config
	store   store
	onTrial bool
	offers  chan offer

	mu     sync.Mutex
	record record
	// broken is why the record cannot be read, and so must not be written.
	broken error
	busy   bool
	// staged is the binary that waits for its trial.
	staged *trial
}

// Boot must come before all else that a daemon does, reading its input included. If a deployed
// binary stands in for this one, it takes over the process, and Boot does not return.
func Boot(config Config) *Board {
	b := &Board{config: config, store: store(config.Home.Deployed()), offers: make(chan offer, 1)}
	b.onTrial = os.Getenv(trialVar) != ""
	b.busy = b.onTrial
	_ = os.Unsetenv(trialVar) // fails only for a bad name
	b.record, b.broken = b.store.load()
	if b.broken != nil {
		config.Note(b.broken.Error())
	}
	if b.onTrial || b.record.Current == "" || b.isDeployed() {
		return b
	}
	why := "--allow-deploy is not given"
	if version.Identify().SHA256 != b.record.Installed {
		why = "another binary has been installed since"
	} else if config.Allowed {
		why = b.handOver().Error()
	}
	config.Note("the installed binary runs, and not the one that was deployed: " + why)
	return b
}

// handOver returns only if the deployed binary cannot be run, or has not lasted the last times that it was.
func (b *Board) handOver() error {
	if b.store.countStart() > maxStarts {
		// If this one does not come up either, the fault is elsewhere, and the other is tried again.
		b.store.forgetStarts()
		return fmt.Errorf("it has failed within %s of each of its last %d starts", settleTime, maxStarts)
	}
	return b.become(b.record.Current, os.Args[1:])
}

func (b *Board) isDeployed() bool {
	return b.record.Current != "" && b.record.Current == version.Identify().SHA256
}

// become returns only if the binary cannot be run.
func (b *Board) become(digest string, args []string) error {
	if err := b.store.verify(digest); err != nil {
		return err
	}
	return execute(b.store.image(digest), args)
}

func execute(path string, args []string) error {
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return fmt.Errorf("run %s: %w", path, err)
}

// Methods returns what the daemon must answer for its hub.
func (b *Board) Methods() map[string]func(context.Context, json.RawMessage) (any, error) {
	return map[string]func(context.Context, json.RawMessage) (any, error){
		MethodInspect: func(context.Context, json.RawMessage) (any, error) { return b.Report(), nil },
		methodOffer: func(_ context.Context, body json.RawMessage) (any, error) {
			var o offer
			if err := json.Unmarshal(body, &o); err != nil {
				return nil, err
			}
			return nil, b.accept(o)
		},
	}
}

// Runs reports whether this process runs a binary that was deployed to this state folder.
func Runs(state home.Home) bool {
	running, err := os.Stat(version.Image())
	stored, missing := os.Stat(store(state.Deployed()).image(version.Identify().SHA256))
	return err == nil && missing == nil && os.SameFile(running, stored)
}

// Report says what this daemon runs.
func (b *Board) Report() Report {
	identity, deployed := version.Identify(), Runs(b.config.Home)
	b.mu.Lock()
	defer b.mu.Unlock()
	return Report{Identity: identity, Deployed: deployed, Busy: b.busy, Last: b.record.Last}
}

// Attend takes the hub's binaries until stop is called. When one is ready to be tried, it has
// the daemon leave; call [Board.Finish] once that has ended. Only the one daemon that has
// claimed the state folder may call it.
func (b *Board) Attend(d Daemon) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var attending sync.WaitGroup
	attending.Go(func() {
		if b.onTrial {
			b.standTrial(ctx, d)
			return
		}
		b.tidy()
		// One that lasts, or ends in good order, has not failed.
		defer b.store.forgetStarts()
		for settled := time.After(settleTime); ; {
			select {
			case <-ctx.Done():
				return
			case <-settled:
				b.store.forgetStarts()
			case o := <-b.offers:
				if b.fetch(ctx, d, o) {
					d.Leave()
					return
				}
			}
		}
	})
	return func() { cancel(); attending.Wait() }
}

// tidy forgets a deployed binary that does not run, and deletes what failed or was cut short.
func (b *Board) tidy() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken != nil {
		return
	}
	if b.record.Current != "" && !b.isDeployed() {
		b.record.Current, b.record.Installed = "", ""
		if err := b.store.save(b.record); err != nil {
			b.config.Note(err.Error())
		}
	}
	b.store.sweep(b.record.Current)
}
