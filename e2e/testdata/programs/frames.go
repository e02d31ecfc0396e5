package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"agentkit/dataflow/node"
)

// These are the two ends of e2e/transport_test.go, which says what they do. Their twin in Python is e2e/transport/frames.py.

type frame = node.Array[int64]

type framesConfig struct {
	Sizes  []int `json:"sizes" doc:"The sender's counts of items, in turn"`
	Count  int   `json:"count" doc:"After how many frames the sender ends"`
	Pause  int   `json:"pause_ms" doc:"How long it waits between frames, or dwells on each"`
	Stuck  bool  `json:"stuck" doc:"The receiver dwells until the senders rest"`
	Deaths int   `json:"deaths" doc:"How often it is killed"`
	DiesAt int   `json:"dies_at" doc:"In which frame of each life"`
}

// diary is the file in which a node writes down what happens, over all of its lives.
type diary string

func (d diary) note(format string, args ...any) {
	file, err := os.OpenFile(string(d)+".txt", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		_, err = fmt.Fprintf(file, format+"\n", args...)
	}
	if err != nil {
		panic(err)
	}
}

// halfway is called in the middle of the nth frame of this life.
func (c framesConfig) halfway(ctx context.Context, n int) {
	if n != c.DiesAt {
		return
	}
	tally := node.ID(ctx) + ".deaths"
	if deaths, _ := os.ReadFile(tally); len(deaths) < c.Deaths {
		self, _ := os.FindProcess(os.Getpid())
		if err := os.WriteFile(tally, append(deaths, 'x'), 0o600); err != nil || self.Kill() != nil {
			panic(err)
		}
		time.Sleep(time.Hour)
	}
}

func (c framesConfig) pause() { time.Sleep(time.Duration(c.Pause) * time.Millisecond) }

func resting() bool {
	_, err := os.Stat("rest")
	return err == nil
}

var frameSender = node.Define("frame-sender", "Sends frames.", func(d *node.Decl, c framesConfig) node.Opener {
	out := node.Output[frame](d, "frame", "Counts up from its stamp.")
	send := func(ctx context.Context, n int) error {
		stamp := int64(os.Getpid())<<36 + int64(n)<<16
		size, metadata := c.Sizes[n%len(c.Sizes)], map[string]string{"stamp": strconv.FormatInt(stamp, 10)}
		fill := func(items frame) error {
			for i := range items {
				if items[i] = stamp + int64(i); i == size/2 {
					c.halfway(ctx, n)
				}
			}
			return nil
		}
		if n/len(c.Sizes)%2 == 0 {
			return out.Borrow(ctx, size, metadata, fill)
		}
		items := make(frame, size)
		_ = fill(items) // it cannot fail
		return out.SendWith(ctx, items, metadata)
	}
	return func(ctx context.Context) (io.Closer, error) {
		node.Go(ctx, func(ctx context.Context) error {
			n := 0
			for ; !resting(); c.pause() {
				n++
				if err := send(ctx, n); err != nil || n == c.Count {
					return err
				}
			}
			diary(node.ID(ctx)).note("sent %d", n)
			<-node.Stopping(ctx)
			return nil
		})
		return nil, nil
	}
})

var frameReceiver = node.Define("frame-receiver", "Checks frames.", func(d *node.Decl, c framesConfig) node.Opener {
	inputs := []*node.In[frame]{node.Input[frame](d, "a", "Frames."), node.Input[frame](d, "b", "More frames.")}
	return func(ctx context.Context) (io.Closer, error) {
		notes, senders, n := diary(node.ID(ctx)), map[int64]bool{}, 0
		node.OnFinish(ctx, func(context.Context) error { notes.note("got %d", n); return nil })
		for _, in := range inputs {
			in.On(func(ctx context.Context, items frame) error {
				n++
				stamp, _ := strconv.ParseInt(in.Message().Metadata["stamp"], 10, 64)
				check := func(when string) {
					for i, item := range items {
						if item != stamp+int64(i) {
							notes.note("torn %s: item %d of frame %x is %x", when, i, stamp, item)
							return
						} else if i == len(items)/2 {
							c.halfway(ctx, n)
						}
					}
				}
				check("at first")
				if !senders[stamp>>36] {
					senders[stamp>>36] = true
					notes.note("%s from %d", in.Name(), in.Message().Sequence)
				}
				for c.pause(); c.Stuck && !resting(); {
					time.Sleep(20 * time.Millisecond)
				}
				check("later")
				return nil
			})
		}
		return nil, nil
	}
})
