package library

import (
	"fmt"
	"sync"
	"time"
)

// noticeEvery is the least time between two lines that say the same of one skill.
const noticeEvery = time.Minute

// notices logs what may happen on every message of a fast stream.
type notices struct {
	write func(level, message string)

	mu     sync.Mutex
	recent map[topic]*notice
}

type topic struct{ skill, what string }

type notice struct {
	logged time.Time
	held   int
}

// log writes a line, or only counts it if the same thing was said of the skill just now.
func (n *notices) log(level, skill, what, why string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	last := n.recent[topic{skill, what}]
	if last != nil && time.Since(last.logged) < noticeEvery {
		last.held++
		return
	}
	line := fmt.Sprintf("skill %q %s: %s", skill, what, why)
	if last != nil && last.held > 0 {
		line += fmt.Sprintf(" (and %d more times since this was last logged)", last.held)
	}
	n.recent[topic{skill, what}] = &notice{logged: time.Now()}
	n.write(level, line)
}
