package supervisor

import (
	"context"
	"sync"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	noteBacklog = 4096
	// noteCloseWait is how long an ending flow waits for a stuck terminal.
	noteCloseWait = 2 * time.Second
	// coreLogSize and coreLogFiles bound the log of what concerns the whole flow.
	coreLogSize, coreLogFiles = 1 << 20, 1
)

func (s *Supervisor) parseLine(id, stream string, text []byte) logs.Line {
	return logs.Parse(id, stream, []byte(s.config.Secrets.Mask(string(text))))
}

// capture deals with one line that a node printed. It may block, which slows only that node.
func (s *Supervisor) capture(m *member, l *life, line logs.Line) {
	if line.Fields["final"] == true {
		// The SDK's last error. It is told once, as the reason why the node failed.
		s.mu.Lock()
		defer s.mu.Unlock()
		l.lastWords = line.Message
		return
	}
	if fix := m.node.Explain(line.Message); fix != "" && line.Level == logs.Stderr {
		s.mu.Lock()
		l.lastWords, l.needsFix = fix, true
		s.mu.Unlock()
	}
	sender, payload := m.stdoutAs, any(line.Message)
	if !line.Printed() {
		sender, payload = m.logsAs, logMessage(line)
	}
	if line.AtLeast(m.node.MinLogLevel) {
		s.record(m, line)
	} else if !line.Printed() {
		return
	}
	if sender != nil {
		select {
		case <-l.started:
			send(l.ctx, sender, payload)
		case <-l.ctx.Done():
		}
	}
}

func logMessage(line logs.Line) *pb.LogLine {
	return &pb.LogLine{Node: line.Node, Level: line.Level, Message: line.Message}
}

// send fails only when the flow is ending, and then no one is left to tell.
func send(ctx context.Context, sender *bus.Sender, payload any) {
	if v, err := value.Of(payload); err == nil {
		_ = sender.Send(ctx, v, nil)
	}
}

// Record stores, shows and feeds a line from another machine, as if it had been printed
// here, and may block as [Config.Show] does. It refuses, with false, a line that is
// neither of one of that machine's nodes nor of its core.
func (s *Supervisor) Record(machine string, line logs.Line) bool {
	m := s.member(line.Node)
	switch {
	case line.Node == graph.Core:
		line.Message = machine + ": " + line.Message
	case m == nil || m.remote == nil || m.node.Machine != machine:
		return false
	}
	s.record(m, line)
	return true
}

// record stores and shows a line. The member is nil for the flow's own log.
func (s *Supervisor) record(m *member, line logs.Line) {
	line.Message = s.config.Secrets.Mask(line.Message)
	file := s.notes.file
	if m != nil {
		file = m.log
	}
	if err := file.Append(line); err != nil {
		s.notes.diskTrouble.Do(func() {
			s.config.Show(logs.Line{Time: time.Now(), Node: graph.Core, Level: logs.Warn, Message: "logs are not being saved: " + err.Error()})
		})
	}
	s.config.Show(line)
	s.feeds.log(line)
}

// notes records the supervisor's own lines in the background, since it writes them
// under its lock and must never wait for a disk or a terminal.
type notes struct {
	file          *logs.File
	diskTrouble   sync.Once
	queue         chan func()
	closing, done chan struct{}
	record        func(*member, logs.Line)
}

func newNotes(s *Supervisor) *notes {
	n := &notes{
		file:  logs.NewFile(s.config.State.Logs(), graph.Core, coreLogSize, coreLogFiles),
		queue: make(chan func(), noteBacklog), closing: make(chan struct{}), done: make(chan struct{}), record: s.record,
	}
	go func() {
		defer close(n.done)
		defer n.file.Close()
		for {
			select {
			case write := <-n.queue:
				write()
			case <-n.closing:
				if len(n.queue) == 0 {
					return
				}
			}
		}
	}()
	return n
}

func (n *notes) add(m *member, level, message string) {
	line := logs.Line{Time: time.Now(), Node: graph.Core, Level: level, Message: message}
	if m != nil {
		line.Node = m.node.ID
		if !line.AtLeast(m.node.MinLogLevel) {
			return
		}
	}
	n.later(func() { n.record(m, line) })
}

// later runs work after the lines so far, unless there are too many of those.
func (n *notes) later(work func()) {
	select {
	case n.queue <- work:
	default:
	}
}

func (n *notes) close() {
	close(n.closing)
	select {
	case <-n.done:
	case <-time.After(noteCloseWait):
	}
}
