package mqtt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

const (
	simPoll = 50 * time.Millisecond
	// simLog is the size at which the file of published messages starts over.
	simLog = 4 << 20
)

// simulated is a session with a broker made of files, whose lines are "TOPIC PAYLOAD":
//
//	SIM.in     what others publish; the lines there at connection count as retained
//	SIM.out    what the client publishes
//	SIM.down   while it exists, the broker is away
type simulated struct {
	Options
	// read is how much of SIM.in has been delivered.
	read int64
}

func simulate(_ context.Context, o Options) (session, error) {
	if err := os.MkdirAll(filepath.Dir(o.Sim), 0o700); err != nil {
		return nil, refusal{err}
	}
	s := &simulated{Options: o}
	return s, s.poll(true)
}

func (s *simulated) away() error {
	if _, err := os.Stat(s.Sim + ".down"); err == nil {
		return fmt.Errorf("it is simulated, and away while %s.down exists", s.Sim)
	}
	return nil
}

func (s *simulated) wait(ctx context.Context) error {
	ticker := time.NewTicker(simPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := s.poll(false); err != nil {
				return err
			}
		case <-ctx.Done():
			if s.Will != nil {
				return s.publish(*s.Will, 0)
			}
			return nil
		}
	}
}

// poll delivers the whole lines that have been added.
func (s *simulated) poll(retained bool) error {
	if err := s.away(); err != nil || len(s.Filters) == 0 {
		return err
	}
	file, err := os.OpenFile(s.Sim+".in", os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < s.read {
		s.read = 0
	}
	for s.read < info.Size() {
		text, err := io.ReadAll(io.NewSectionReader(file, s.read, maxPacket))
		if err != nil {
			return err
		}
		whole := bytes.LastIndexByte(text, '\n') + 1
		if whole == 0 && len(text) < maxPacket {
			break
		}
		if whole == 0 {
			return fmt.Errorf("%s.in has a line of over %d bytes", s.Sim, maxPacket)
		}
		s.read += int64(whole)
		for line := range bytes.Lines(text[:whole]) {
			if topic, payload, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(" ")); len(topic) > 0 {
				s.OnMessage(Message{Topic: string(topic), Payload: bytes.Clone(payload), Retain: retained})
			}
		}
	}
	return nil
}

func (s *simulated) publish(m Message, _ time.Duration) error {
	if err := s.away(); err != nil {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(s.Sim + ".out"); err == nil && info.Size() > simLog {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(s.Sim+".out", flags, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%s %s\n", m.Topic, bytes.ReplaceAll(m.Payload, []byte("\n"), []byte(`\n`)))
	return errors.Join(err, file.Close())
}
