package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"agentkit/core/client"
	"agentkit/dataflow/record"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// largestFrame is the most bytes of a picture that are printed unasked.
const largestFrame = 16 << 10

type echoLine struct {
	Source   string            `json:"source"`
	Seq      uint64            `json:"seq"`
	Time     time.Time         `json:"time"`
	Value    *value.Value      `json:"value,omitempty"`
	Outline  *record.Outline   `json:"outline,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

func echoVerb() *cobra.Command {
	var count uint
	var full bool
	verb := asksFlow(&cobra.Command{
		Use:               "echo NODE/OUTPUT",
		Short:             "Print an output's messages as JSON lines",
		Example:           "  agentkit echo sensor/reading -n 3",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFromFlow(listOutputs),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		e := &echoer{source: args[0], wanted: count, full: full, done: make(chan struct{})}
		if err := c.Tap(cmd.Context(), args[0], e.print); err != nil {
			return err
		}
		warnIfUnreachable(cmd.Context(), c, args[0])
		select {
		case <-e.done:
		case <-c.Ended():
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.printed < count {
			return fmt.Errorf("the flow ended after %d of %d messages", e.printed, count)
		}
		return nil
	})
	verb.Flags().UintVarP(&count, "count", "n", 0, "exit after `N` messages")
	verb.Flags().BoolVar(&full, "full", false, "print every pixel of a picture, and not its outline")
	return verb
}

// warnIfUnreachable explains a silence that is the link's and not the node's.
func warnIfUnreachable(ctx context.Context, c *client.Client, output string) {
	id, _, _ := strings.Cut(output, "/")
	status, _ := c.Status(ctx) // it is only for a hint
	for _, node := range status.Nodes {
		if node.ID == id && node.State == supervisor.Unreachable {
			fmt.Fprintf(os.Stderr, "agentkit: node %q is on machine %q, which is unreachable; waiting for it\n", id, node.Machine)
		}
	}
}

type echoer struct {
	source string
	wanted uint
	full   bool
	done   chan struct{}

	mu             sync.Mutex
	printed        uint
	boot, sequence uint64
}

func (e *echoer) print(m *pb.Envelope) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.wanted > 0 && e.printed == e.wanted {
		return
	}
	if m.GetSequence() != 0 {
		if e.printed == 0 && isTreeChange(m) {
			return // the whole tree is on its way, since joining asks for it
		}
		if m.GetBoot() == e.boot && m.GetSequence() > e.sequence+1 {
			fmt.Fprintf(os.Stderr, "agentkit: echo fell behind and missed %d messages\n", m.GetSequence()-e.sequence-1)
		}
		e.boot, e.sequence = m.GetBoot(), m.GetSequence()
	}
	if err := e.show(m); err != nil {
		fmt.Fprintf(os.Stderr, "agentkit: message %d: %v\n", m.GetSequence(), err)
	} else if e.printed++; e.printed == e.wanted {
		close(e.done)
	}
}

// show prints an outline in place of a picture, and of sound Arrow data that has no JSON view.
func (e *echoer) show(m *pb.Envelope) error {
	line := echoLine{Source: e.source, Seq: m.GetSequence(), Time: time.Unix(0, m.GetTimeUnixNano()).UTC(), Metadata: m.GetMetadata()}
	if e.full || !isPicture(m) {
		line.Value = new(value.In(m))
		err := printJSON(line)
		if _, noView := errors.AsType[*json.MarshalerError](err); !noView || m.GetEncoding() != pb.Encoding_ENCODING_ARROW {
			return err
		}
		if _, damage := arrowipc.Parse(m.GetPayload()); damage != nil {
			return err
		}
	}
	line.Value, line.Outline = nil, new(record.OutlineOf(m))
	return printJSON(line)
}

func isPicture(m *pb.Envelope) bool {
	binary := m.GetEncoding() == pb.Encoding_ENCODING_ARROW || m.GetEncoding() == pb.Encoding_ENCODING_BYTES
	return binary && len(m.GetPayload()) > largestFrame && m.GetMetadata()["width"] != "" && m.GetMetadata()["height"] != ""
}

// isTreeChange reports whether m makes sense only after an earlier tree.
func isTreeChange(m *pb.Envelope) bool {
	update := new(pb.TreeUpdate)
	return m.GetType() == string(proto.MessageName(update)) && proto.Unmarshal(m.GetPayload(), update) == nil && !update.GetWhole()
}
