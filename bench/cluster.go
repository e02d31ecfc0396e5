package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
)

// waveSize is how many daemons start at once. Unlike real boards, they share this machine's cores.
const waveSize = 5

// cluster is a hub and its daemons, all on loopback with simulated boards.
type cluster struct {
	hub     *flow
	daemons []*flow
	tap     *wiretap
	// joining is how long it took from starting the first daemon until every node ran.
	joining time.Duration
}

func boardName(i int) string { return fmt.Sprint("board", i) }

// withCluster runs a flow with nodes on so many boards for as long as use does, from when they all run.
func (l *lab) withCluster(ctx context.Context, text string, boards int, use func(*cluster) error) (err error) {
	c := new(cluster)
	address, err := freeAddress()
	if err != nil {
		return err
	}
	if c.tap, err = newWiretap(address); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	hub, err := l.start(ctx, text, "--listen", address)
	if err != nil {
		return err
	}
	c.hub = hub
	if err := c.join(ctx, l, boards); err != nil {
		return err
	}
	return use(c)
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (c *cluster) join(ctx context.Context, l *lab, boards int) error {
	binary, err := l.boardBinary()
	if err != nil {
		return err
	}
	tokens := make([]string, boards)
	for i := range tokens {
		invite := exec.CommandContext(ctx, l.binary, "invite", boardName(i), "--address", c.tap.Addr().String())
		invite.Env = c.hub.environment()
		token, err := invite.Output()
		if err != nil {
			return fmt.Errorf("agentkit invite: %w", err)
		}
		tokens[i] = strings.TrimSpace(string(token))
	}
	began := time.Now()
	for wave := range slices.Chunk(tokens, waveSize) {
		for _, token := range wave {
			dir, err := os.MkdirTemp(l.dir, "board-")
			if err != nil {
				return err
			}
			daemon, err := launch(dir, []string{binary, "daemon", "--sim", "--join", token})
			if err != nil {
				return err
			}
			c.daemons = append(c.daemons, daemon)
		}
		if err := c.awaitStarted(ctx); err != nil {
			return err
		}
	}
	c.joining = time.Since(began)
	return nil
}

// awaitStarted returns once every node runs, but for those of the boards that have no daemon yet.
func (c *cluster) awaitStarted(ctx context.Context) error {
	started := map[string]bool{graph.Local: true}
	for i := range c.daemons {
		started[boardName(i)] = true
	}
	return c.hub.poll(ctx, func() (bool, error) {
		status, err := c.hub.client.Status(ctx)
		return !slices.ContainsFunc(status.Nodes, func(n supervisor.NodeStatus) bool { return started[n.Machine] && n.State != supervisor.Running }), err
	})
}

// boardBinary is a copy of the program. A page that a daemon shared with the hub
// would not count as its private memory, as it does on a machine of its own.
func (l *lab) boardBinary() (string, error) {
	path := filepath.Join(l.dir, "agentkit-board")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	program, err := os.ReadFile(l.binary)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, program, 0o700)
}

// restartHub takes the hub away, and returns how long its successor took to have every node running again.
func (c *cluster) restartHub(ctx context.Context) (time.Duration, error) {
	if err := c.hub.end(syscall.SIGTERM); err != nil {
		return 0, err
	}
	hub, err := launch(string(c.hub.home), c.hub.run.Args)
	if err != nil {
		return 0, err
	}
	c.hub = hub
	if err = hub.connect(ctx); err == nil {
		err = c.awaitStarted(ctx)
	}
	return time.Since(hub.began), err
}

// stop ends one machine at a time, for the same reason that they start in waves.
func (c *cluster) stop() error {
	var failures []error
	if c.hub != nil {
		failures = append(failures, c.hub.end(syscall.SIGTERM))
	}
	for _, daemon := range c.daemons {
		failures = append(failures, daemon.stop())
	}
	return errors.Join(append(failures, c.tap.close())...)
}
