package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/internal/terminal"
)

const (
	// topInterval is also how often nodes report their counts.
	topInterval = time.Second
	// topRedraw is how soon a new size of the terminal is noticed. Windows has no signal for it.
	topRedraw = 200 * time.Millisecond
	// topPatience is how old the figures may get before the view says so.
	topPatience = 3 * topInterval
	// topSnapshot is how many samples make the figures of one snapshot.
	topSnapshot = 3
)

func topVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:   "top",
		Short: "Watch every machine and node: state, rates, drops, CPU and memory",
		Long: `Watch every machine and node: state, rates, drops, CPU and memory.

The arrow keys, PgUp, PgDn, Home and End scroll, s changes the order, and q quits.
With --json, or without a terminal, it measures for two seconds and prints once.`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		if wantsJSON(cmd) || !terminal.Interactive() {
			return printTop(cmd, c)
		}
		return watchTop(cmd.Context(), c)
	})
}

func printTop(cmd *cobra.Command, c *client.Client) error {
	var history topHistory
	for tick := time.Tick(topInterval); ; <-tick {
		if err := history.sample(cmd.Context(), c); err != nil {
			return err
		}
		if len(history) == topSnapshot {
			break
		}
	}
	frame := history.frame()
	lines := []string{frame.title()}
	for _, row := range frame.table(topOrders[0]) {
		lines = append(lines, row.Text)
	}
	return report(cmd, frame, strings.Join(lines, "\n"))
}

func watchTop(ctx context.Context, c *client.Client) error {
	var history topHistory
	if err := history.sample(ctx, c); err != nil {
		return err
	}
	view := topView{frame: history.frame()}
	var sampling sync.WaitGroup
	defer sampling.Wait()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	frames := make(chan topFrame)
	sampling.Go(func() { history.follow(ctx, c, frames) })

	screen, err := terminal.OpenScreen()
	if err != nil {
		return fmt.Errorf("take over the terminal: %w; `agentkit top | cat` needs none", err)
	}
	ended, err := view.show(ctx, screen, frames, c.Ended())
	screen.Close()
	if ended {
		fmt.Fprintf(os.Stderr, "%s: ended\n", inertLine(view.frame.Name))
	}
	return err
}

// follow sends a frame for each sample, until ctx ends. The view shows it when they stop coming.
func (h *topHistory) follow(ctx context.Context, c *client.Client, frames chan<- topFrame) {
	for tick := time.Tick(topInterval); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if h.sample(ctx, c) == nil {
			select {
			case frames <- h.frame():
			case <-ctx.Done():
			}
		}
	}
}

// show returns when the user quits or, with true, when the flow ends.
func (v *topView) show(ctx context.Context, screen *terminal.Screen, frames <-chan topFrame, ended <-chan struct{}) (bool, error) {
	for redraw, fresh := time.Tick(topRedraw), time.Now(); ; {
		columns, height := screen.Size()
		if err := screen.Draw(v.rows(columns, height, time.Since(fresh))); err != nil {
			return false, err
		}
		select {
		case v.frame = <-frames:
			fresh = time.Now()
		case key, open := <-screen.Keys():
			if !open || key == "q" || key == terminal.Interrupt {
				return false, nil
			}
			v.press(key, height)
		case <-redraw:
		case <-ended:
			return true, nil
		case <-ctx.Done():
			return false, nil
		}
	}
}
