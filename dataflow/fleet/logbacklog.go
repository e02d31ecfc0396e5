package fleet

import (
	"encoding/json"
	"strings"
	"time"

	"agentkit/dataflow/logs"
)

const (
	// maxLogBacklog bounds the bytes of the lines that wait for the hub.
	maxLogBacklog = 256 << 10
	// maxLogLine bounds a line as it is sent. Of a longer one, longLineHead bytes of its message are.
	maxLogLine, longLineHead = 16 << 10, 2 << 10
)

// logEntry is a line on its way to the hub.
type logEntry struct {
	// At is on the daemon's monotonic clock. Its wall clock may be anything.
	At      time.Duration  `json:"at"`
	Node    string         `json:"node"`
	Level   string         `json:"level"`
	Message string         `json:"message"`
	Fields  map[string]any `json:"fields,omitempty"`
}

func encodeLine(line logs.Line, at time.Duration) json.RawMessage {
	entry := logEntry{At: at, Node: line.Node, Level: line.Level, Message: line.Message, Fields: line.Fields}
	text, err := json.Marshal(entry)
	if err != nil || len(text) > maxLogLine {
		head := strings.ToValidUTF8(line.Message[:min(len(line.Message), longLineHead)], "")
		entry.Message, entry.Fields = head+"… (the whole line is in the board's own log)", nil
		text, _ = json.Marshal(entry) // only strings and a number are left
	}
	return text
}

// logBacklog holds lines in the order that they came. When it is full, the node that
// holds most of it loses its oldest line, so that a flood cannot push out another node's warning.
type logBacklog struct {
	byNode map[string]*logQueue
	size   int
	added  uint64
	// lost counts the lines pushed out since the last take.
	lost uint64
}

type logQueue struct {
	lines []queuedLine
	size  int
}

type queuedLine struct {
	order uint64
	text  json.RawMessage
}

func (b *logBacklog) add(node string, text json.RawMessage) {
	if b.byNode == nil {
		b.byNode = map[string]*logQueue{}
	}
	if b.byNode[node] == nil {
		b.byNode[node] = new(logQueue)
	}
	queue := b.byNode[node]
	b.added++
	queue.lines = append(queue.lines, queuedLine{b.added, text})
	queue.size, b.size = queue.size+len(text), b.size+len(text)
	for b.size > maxLogBacklog {
		b.pop(func(q, best *logQueue) bool { return q.size > best.size })
		b.lost++
	}
}

// take removes the oldest lines, until it has at least so many bytes or there are no more.
func (b *logBacklog) take(bytes int) (lines []json.RawMessage, lost uint64) {
	for bytes > 0 && b.size > 0 {
		text := b.pop(func(q, best *logQueue) bool { return q.lines[0].order < best.lines[0].order })
		lines, bytes = append(lines, text), bytes-len(text)
	}
	lost, b.lost = b.lost, 0
	return lines, lost
}

// pop removes the oldest line of the best queue. No queue is empty, and there must be one.
func (b *logBacklog) pop(better func(q, best *logQueue) bool) json.RawMessage {
	var best *logQueue
	var its string
	for node, queue := range b.byNode {
		if best == nil || better(queue, best) {
			best, its = queue, node
		}
	}
	text := best.lines[0].text
	best.lines[0], best.lines = queuedLine{}, best.lines[1:]
	best.size, b.size = best.size-len(text), b.size-len(text)
	if len(best.lines) == 0 {
		delete(b.byNode, its)
	}
	return text
}
