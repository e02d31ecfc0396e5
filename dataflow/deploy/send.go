package deploy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"agentkit/dataflow/link"
)

const (
	// returnTime is what a machine may take beyond the trial, to stop and start its daemons.
	returnTime = 2 * time.Minute
	askTime    = 5 * time.Second
	reportPoll = 200 * time.Millisecond
)

// ErrUnknown is the cause of an error that leaves open which binary the machine runs.
var ErrUnknown = errors.New("`agentkit inspect` shows what it runs once it is back")

// Ask calls a method of a machine's daemon.
type Ask func(ctx context.Context, machine, method string, in, out any) error

// Sender is a hub's side of a deploy. It is safe for concurrent use.
type Sender struct {
	ask Ask

	mu sync.Mutex
	// offered holds the binaries that wait to be fetched, each once.
	offered map[parcel]func(net.Conn)
}

type parcel struct{ machine, id string }

// NewSender takes over a hub's [link.Deploy] service.
func NewSender(hub *link.Hub, ask Ask) *Sender {
	s := &Sender{ask: ask, offered: map[parcel]func(net.Conn){}}
	hub.Handle(link.Deploy, func(machine string, conn net.Conn) {
		wanted := parcel{machine: machine}
		if link.ReadFrame(patient{conn}, &wanted.id, maxFrame) != nil {
			return
		}
		if send := s.withdraw(wanted); send != nil {
			send(conn)
		}
	})
	return s
}

func (s *Sender) withdraw(p parcel) func(net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.offered, p)
	return s.offered[p]
}

// Binary is a program that can be offered to a machine.
type Binary struct {
	file  *os.File
	offer offer
}

// Examine checks what can be checked of a binary without a machine. The file must stay open while that is used.
func Examine(file *os.File) (Binary, error) {
	info, err := file.Stat()
	if err != nil {
		return Binary{}, err
	}
	o := offer{Size: info.Size(), Head: readHead(file)}
	if _, err := architectureOf(o.Head); err != nil {
		return Binary{}, err
	} else if o.Size > MaxSize {
		return Binary{}, errTooLarge(o.Size)
	}
	sum := sha256.New()
	_, err = io.Copy(sum, io.NewSectionReader(file, 0, o.Size))
	o.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return Binary{file, o}, err
}

// SHA256 returns the binary's digest.
func (b Binary) SHA256() string { return b.offer.SHA256 }

// Send returns when the machine runs the binary, or has refused it or rolled back. The end of ctx
// stops a transfer, but not a trial. changed is false if the machine ran that binary already.
func (s *Sender) Send(ctx context.Context, machine string, binary Binary, trial time.Duration) (report Report, changed bool, err error) {
	o := binary.offer
	o.ID, o.Trial = rand.Text(), trial
	if report, err = s.Inspect(ctx, machine); err != nil || report.SHA256 == o.SHA256 && !report.Busy {
		return report, false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := time.AfterFunc(trial+returnTime, func() { cancel(errors.New("it has not come back")) })
	defer limit.Stop()
	p := parcel{machine, o.ID}
	defer func() { _ = s.withdraw(p) }()
	s.mu.Lock()
	s.offered[p] = func(conn net.Conn) {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		limit.Stop()
		defer limit.Reset(trial + returnTime)
		_, _ = io.Copy(patient{conn}, io.NewSectionReader(binary.file, 0, o.Size)) // the machine reports a failure
	}
	s.mu.Unlock()
	if err := s.ask(ctx, machine, methodOffer, o, nil); err != nil {
		return report, false, err
	}
	report, err = s.awaitOutcome(ctx, machine, o)
	return report, err == nil, err
}

// Inspect asks a machine what it runs.
func (s *Sender) Inspect(ctx context.Context, machine string) (report Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	err = s.ask(ctx, machine, MethodInspect, nil, &report)
	for _, text := range []*string{&report.Version, &report.Commit, &report.OS, &report.Arch, &report.SHA256, &report.Last.Error} {
		*text = link.Printable(*text)
	}
	return report, err
}

func (s *Sender) awaitOutcome(ctx context.Context, machine string, o offer) (Report, error) {
	for {
		select {
		case <-time.After(reportPoll):
		case <-ctx.Done():
			return Report{}, fmt.Errorf("the deploy to machine %q has no outcome: %w; %w", machine, context.Cause(ctx), ErrUnknown)
		}
		report, err := s.Inspect(ctx, machine)
		if err != nil || report.Busy {
			continue
		}
		if report.SHA256 == o.SHA256 {
			return report, nil
		}
		why := "its daemon started again during the transfer"
		if report.Last.ID == o.ID && report.Last.Error != "" {
			why = report.Last.Error
		}
		return report, fmt.Errorf("machine %q keeps its old binary, since the new one failed: %s", machine, why)
	}
}
