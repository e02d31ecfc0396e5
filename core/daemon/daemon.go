// Package daemon runs one machine's part of a flow whose hub is elsewhere. It keeps
// that part on disk, and runs it whether or not the hub is in reach.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/core/client"
	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/internal/secret"
)

// Config says what the machine's owner allows.
type Config struct {
	Home home.Home
	// Join is a token, or "" on a machine that has joined.
	Join string
	// Sim swaps every hardware driver for the simulated board.
	Sim bool
	// Programs is the absolute path of the only folder that programs may come from, or "" for none.
	Programs string
	Kinds    graph.Kinds
	Overlap  graph.Overlap
	// Methods are what [fleet.Hub.Ask] can call.
	Methods map[string]fleet.Method
	// Show is given every log line, from many goroutines.
	Show func(logs.Line)
}

// Site returns what a part may use on a machine with this state folder.
func Site(state home.Home, programs string, overlap graph.Overlap) graph.Site {
	return graph.Site{Programs: programs, Dir: state.Files(), State: string(state), Overlap: overlap}
}

// Daemon is a machine that follows a hub.
type Daemon struct {
	config  Config
	site    graph.Site
	secrets *secret.Store
	spoke   *link.Spoke
	server  *broker.Broker
	conn    *bus.Conn
	uplink  *fleet.Uplink
	lines   *fleet.LogSender
	// undo holds what Start did, to be undone in reverse.
	undo []func()
	// The workers end with the context alive. Each has a channel that wakes it.
	alive              context.Context
	quit               context.CancelFunc
	workers            sync.WaitGroup
	dismissed          atomic.Bool
	steering, settling chan struct{}

	// assigned is the part on disk, if that can be run here, and fetched one that has been refused. Both belong to steer.
	assigned *fleet.Assignment
	fetched  *graph.Part

	// disk orders the changes of the latch and of saved. A halt acts before it waits for this.
	disk  sync.Mutex
	saved fleet.Standing
	// latched is whether the latch was set when it was last looked at.
	latched bool

	// mu may be held while the supervisor is called.
	mu sync.Mutex
	// current is the latest run, which may have ended, and flow the folder of the latest part's flow.
	current *run
	flow    *home.Flow
	// orders are the latest fresh ones, and nil while the hub is out of reach.
	orders *fleet.Orders
	// abandon ends the fetching of a part.
	abandon func()
	// absence is why the hub is out of reach.
	absence  error
	standing fleet.Standing
	// news holds all that does not follow from the standing.
	news fleet.News
	// turn counts the changes of the hub's halt.
	turn int
}

// Start returns once the stored part, if any, is starting. The context covers only that.
func Start(ctx context.Context, config Config) (*Daemon, error) {
	d := &Daemon{
		config: config, site: Site(config.Home, config.Programs, config.Overlap), secrets: secret.Open(config.Home.Secrets()),
		steering: make(chan struct{}, 1), settling: make(chan struct{}, 1), news: fleet.News{Simulated: config.Sim}, abandon: func() {},
	}
	d.attendMonitoring()
	d.alive, d.quit = context.WithCancel(context.WithoutCancel(ctx))
	for _, start := range []func(context.Context) error{d.claim, d.join, d.startBus} {
		if err := start(ctx); err != nil {
			d.quit()
			undo(d.undo)
			return nil, err
		}
	}
	d.recall()
	d.follow()
	d.workers.Go(d.steer)
	d.workers.Go(d.settle)
	d.workers.Go(func() { d.uplink.Run(d.alive) })
	return d, nil
}

func (d *Daemon) claim(ctx context.Context) error {
	release, err := d.config.Home.DaemonLock().Take(ctx)
	if errors.Is(err, home.ErrHeld) {
		return fmt.Errorf("a daemon is already running in %s; end it, or give this one another AGENTKIT_HOME", d.config.Home)
	} else if err != nil {
		return err
	}
	d.undo = append(d.undo, release)
	return home.MkdirAll(d.site.Dir)
}

func (d *Daemon) join(ctx context.Context) (err error) {
	if d.config.Join == "" {
		d.spoke, err = link.Open(d.config.Home)
		return err
	}
	for told := false; ; told = true {
		if d.spoke, err = link.Join(ctx, d.config.Home, d.config.Join); !link.Passing(err) || ctx.Err() != nil {
			return err
		}
		if !told {
			d.note(logs.Warn, err.Error()+"; trying again until it answers")
		}
		select {
		case <-time.After(link.RetryAfter(err)):
		case <-ctx.Done():
			return err
		}
	}
}

func (d *Daemon) startBus(context.Context) (err error) {
	if d.server, err = d.spoke.StartBroker(); err != nil {
		return err
	}
	d.undo = append(d.undo, d.server.Close)
	if d.conn, err = bus.Dial(d.server.Issue("uplink", broker.Subjects.CoreRights()), d.server.InProcess()); err != nil {
		return err
	}
	d.undo = append(d.undo, d.conn.Close)
	d.uplink, err = fleet.NewUplink(fleet.UplinkConfig{Spoke: d.spoke, Conn: d.conn, Board: board{d}, Methods: d.config.Methods, Logs: d.lines})
	return err
}

// recall reads what was stored. Nothing that is wrong with it keeps the daemon from
// starting, since only a daemon that runs can be put right by its hub.
func (d *Daemon) recall() {
	var err error
	if d.standing, err = fleet.LoadStanding(d.config.Home); err != nil {
		d.note(logs.Error, fmt.Sprintf("%v, so this machine is halted until the hub says otherwise, or `agentkit resume` is run here", err))
	}
	d.saved = d.standing
	stored, err := fleet.LoadAssignment(d.config.Home)
	switch {
	case err != nil:
		d.note(logs.Error, fmt.Sprintf("%v, so nothing runs until the hub sends this machine's part again", err))
	case stored == nil:
	case stored.Part.Machine != d.spoke.Machine():
		d.note(logs.Warn, fmt.Sprintf("the stored part is that of machine %q, so nothing runs until the hub sends one", stored.Part.Machine))
	case stored.Simulated && !d.config.Sim:
		d.note(logs.Warn, "the stored part ran with --sim, so it drives no real hardware until a hub sends it again")
	default:
		flow := d.config.Home.Flow(stored.Part.Flow)
		d.assigned, d.flow = stored, &flow
		if d.standing.Stopped {
			d.note(logs.Info, fmt.Sprintf("the hub has stopped flow %q, so nothing runs until it starts a flow", flow.Name))
		}
	}
}

// API returns the machine as its owner works it, for use within this process.
func (d *Daemon) API() client.Basics { return owner{d} }

// Spoke returns the machine's end of the link, for other services.
func (d *Daemon) Spoke() *link.Spoke { return d.spoke }

// Alive returns nil once the supervisor, if any, and the bus have answered. It never returns while the supervisor is stuck.
func (d *Daemon) Alive(ctx context.Context) error {
	if nodes := d.nodes(); nodes != nil {
		nodes.Halted()
	}
	return d.conn.Flush(ctx)
}

// Stop begins to stop this machine's nodes, and then the daemon. The rest of the flow goes
// on as if the machine were lost, and the next start runs the part again.
func (d *Daemon) Stop() {
	d.quit()
	if nodes := d.nodes(); nodes != nil {
		nodes.Leave()
	}
}

// Dismissed reports whether the owner has asked, through the API, for the daemon to stop.
func (d *Daemon) Dismissed() bool { return d.dismissed.Load() }

// Kill is Stop with no time for nodes to finish.
func (d *Daemon) Kill() {
	d.Stop()
	if nodes := d.nodes(); nodes != nil {
		nodes.Kill()
	}
}

// Stopping returns a channel that is closed when the daemon has been told to stop.
func (d *Daemon) Stopping() <-chan struct{} { return d.alive.Done() }

// Wait returns when the daemon has been stopped and nothing of it is left. Its error
// names the actuators that may still be on. It must be called once.
func (d *Daemon) Wait() error {
	d.workers.Wait()
	defer undo(d.undo)
	if d.current == nil {
		return nil
	}
	d.current.nodes.Leave()
	return errors.Join(d.current.end(), d.saveStanding())
}

// nodes returns the supervisor, or nil while no part runs.
func (d *Daemon) nodes() *supervisor.Supervisor {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current.live()
}

// note adds a line to the flow's log or, with no flow, only shows it.
func (d *Daemon) note(level, message string) {
	if nodes := d.nodes(); nodes != nil {
		nodes.Note(level, message)
	} else {
		d.config.Show(logs.Line{Time: time.Now(), Node: graph.Core, Level: level, Message: message})
	}
}

// update changes something under the lock, and tells the hub.
func (d *Daemon) update(change func()) {
	d.mu.Lock()
	change()
	d.mu.Unlock()
	d.uplink.Poke()
}

func undo(steps []func()) {
	for i := len(steps) - 1; i >= 0; i-- {
		steps[i]()
	}
}

// wake signals a channel of capacity 1 without ever blocking.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
