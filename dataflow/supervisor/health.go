package supervisor

import (
	"cmp"
	"fmt"
	"time"

	"agentkit/dataflow/logs"
	"agentkit/internal/process"
)

const (
	heartbeat = time.Second
	// shortestBeat bounds how far tight limits in the file can speed the heartbeat up.
	shortestBeat    = 20 * time.Millisecond
	actuatorSilence = 3 * time.Second
	builtInSilence  = 10 * time.Second
	builtInStartup  = 30 * time.Second
	// stopGrace is the default time for a node to work off its inputs when the flow stops.
	stopGrace = 5 * time.Second
	// killDelay follows SIGTERM. It outlasts the SDK's own wait for a stuck handler.
	killDelay = 2500 * time.Millisecond
	// helloReminder is when the user is told that a program has not joined.
	helloReminder = 10 * time.Second
)

// watch sends the heartbeat and applies the time limits, until the flow is over.
func (s *Supervisor) watch() {
	interval, period := s.pace()
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	lastBeat, lastCheck := time.Now(), time.Now()
	for {
		select {
		case <-ticker.C:
		case <-s.retime:
			// What is late by the new period is excused below.
			interval, period = s.pace()
			ticker.Reset(period)
		case <-s.over.Done():
			return
		}
		// A halt that could not reach a frozen supervisor must come before its next heartbeat.
		if time.Since(lastBeat) > period+heartbeat && s.config.Halted() {
			s.Halt()
		}
		s.update(func() {
			now := time.Now()
			// If this process was itself held up, the silence was its own.
			late := max(0, now.Sub(lastBeat)-period)
			due := now.Sub(lastCheck) >= interval-period/2
			if lastBeat = now; due {
				lastCheck = now
			}
			for _, m := range s.members {
				if l := m.life; l != nil && !l.exited {
					l.heard, l.began = earlier(l.heard.Add(late), now), earlier(l.began.Add(late), now)
					s.tell(m, true)
					if due || m.description.GetActuator() {
						s.checkHealth(m, now)
					}
				}
			}
		})
	}
}

// pace returns the time between two checks of health, and between two heartbeats.
func (s *Supervisor) pace() (interval, period time.Duration) {
	flow := s.Flow()
	interval = cmp.Or(flow.HealthCheckInterval, heartbeat)
	period = min(heartbeat, interval)
	for _, node := range flow.Nodes {
		if limit := node.HealthCheckTimeout; limit > 0 && !node.Remote {
			period = min(period, limit/3)
		}
	}
	return interval, max(period, shortestBeat)
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (s *Supervisor) checkHealth(m *member, now time.Time) {
	l := m.life
	over := func(limit, took time.Duration) bool { return limit > 0 && took > limit }
	problem := ""
	switch {
	case m.node.Dynamic && !process.Alive(l.pid):
		s.detach(m, "its process is gone")
	case !l.ready && over(m.startupLimit(), now.Sub(l.began)):
		problem = fmt.Sprintf("not ready after %s (startup_timeout)", m.startupLimit())
	case l.boot == 0 && !l.reminded && now.Sub(l.began) > helloReminder:
		l.reminded = true
		s.notes.add(m, logs.Warn, "has not joined the flow, and its senders wait for it; a program without an SDK needs kind: exec")
	case l.ready && over(m.silenceLimit(), now.Sub(l.heard)):
		problem = fmt.Sprintf("no answer for %s (health_check_timeout)", m.silenceLimit())
	case l.ready && over(m.node.HealthCheckTimeout, l.report.GetBusy().AsDuration()):
		problem = fmt.Sprintf("one handler has run for over %s (health_check_timeout)", m.node.HealthCheckTimeout)
	}
	if problem != "" {
		s.evict(m, problem)
	}
}

// evict gets rid of a node's process. A dynamic one is the user's, and is only shut out.
func (s *Supervisor) evict(m *member, problem string) {
	if m.node.Dynamic {
		s.refuse(m.node.ID, m.life.boot, problem)
		s.detach(m, problem)
	} else {
		m.life.condemn(problem)
	}
}

// hurry ends a process that has outstayed its finish_grace_secs: first politely, then not.
func (s *Supervisor) hurry(m *member, now time.Time) {
	l, grace := m.life, m.node.FinishGrace
	stopping := s.stopping.Err() != nil || m.recalled
	switch {
	case s.hurried:
		grace = 0
	case stopping && l.boot == 0 && m.node.Kind == "":
		grace = 0 // it may never join, and so never hear of the stop
	case stopping && len(m.openWires()) == 0:
		grace = cmp.Or(grace, stopGrace)
	case grace == 0 || !m.outOfWork():
		return
	}
	if l.dueSince.IsZero() {
		l.dueSince = now
		s.recheckAfter(grace)
	}
	if now.Sub(l.dueSince) < grace {
		return
	}
	problem := fmt.Sprintf("still running %s after its inputs closed (finish_grace_secs)", grace)
	if s.hurried {
		problem = "killed"
	}
	switch {
	case l.exited:
		if grace > 0 || s.hurried {
			l.end()
		}
	case m.node.Dynamic || s.hurried || !l.terminated.IsZero() && now.Sub(l.terminated) >= killDelay:
		s.evict(m, problem)
	case l.terminated.IsZero() && l.pid != 0:
		l.terminated = now
		if grace > 0 {
			l.verdict = cmp.Or(l.verdict, problem)
		}
		process.Terminate(l.pid)
		s.recheckAfter(killDelay)
	}
}

func (s *Supervisor) recheckAfter(d time.Duration) {
	time.AfterFunc(d, func() {
		if s.over.Err() == nil {
			s.update(func() {})
		}
	})
}
