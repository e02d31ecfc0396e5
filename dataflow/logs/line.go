// Package logs stores what nodes print and log, in rotated files of JSON lines.
package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The levels of a line, lowest first. The first two are for plain printed lines.
const (
	Stdout = "stdout"
	Stderr = "stderr"
	Debug  = "debug"
	Info   = "info"
	Warn   = "warn"
	Error  = "error"
)

// Levels lists every level, lowest first.
func Levels() []string { return []string{Stdout, Stderr, Debug, Info, Warn, Error} }

// Line is one entry of a log.
type Line struct {
	Time    time.Time      `json:"time"`
	Node    string         `json:"node"`
	Level   string         `json:"level"`
	Message string         `json:"message"`
	Fields  map[string]any `json:"fields,omitempty"`
}

// Parse reads a line that a node printed on stream. A JSON object with a level and
// a "msg" or "message" is a log record, and anything else is plain text.
func Parse(node, stream string, text []byte) Line {
	line := Line{Time: time.Now(), Node: node, Level: stream, Message: strings.ToValidUTF8(string(text), "\uFFFD")}
	var fields map[string]any
	if !bytes.HasPrefix(text, []byte("{")) || json.Unmarshal(text, &fields) != nil {
		return line
	}
	level, _ := fields["level"].(string)
	message, ok := fields["msg"].(string)
	if !ok {
		message, ok = fields["message"].(string)
	}
	if level = knownLevel(level); !ok || level == "" {
		return line
	}
	for _, key := range []string{"time", "node", "level", "msg", "message"} {
		delete(fields, key)
	}
	line.Level, line.Message, line.Fields = level, message, fields
	return line
}

func knownLevel(name string) string {
	switch name = strings.ToLower(name); name {
	case Debug, Info, Warn, Error:
		return name
	case "trace":
		return Debug
	case "warning":
		return Warn
	case "critical", "fatal":
		return Error
	}
	return ""
}

// Printed reports whether the line is plain text, and no log record.
func (l Line) Printed() bool { return l.Level == Stdout || l.Level == Stderr }

// AtLeast reports whether the line has this level or a higher one. Every line is at least "".
func (l Line) AtLeast(level string) bool {
	return slices.Index(Levels(), l.Level) >= slices.Index(Levels(), level)
}

// Format returns the line for a terminal, with the node's id padded to width.
// Control characters are spelt out, so that a node's text cannot work the terminal.
func (l Line) Format(timeLayout string, width int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %-*s  ", l.Time.Local().Format(timeLayout), width, l.Node)
	switch l.Level {
	case Warn:
		text.WriteString("warning: ")
	case Error:
		text.WriteString("error: ")
	}
	text.WriteString(l.Message)
	for _, key := range slices.Sorted(maps.Keys(l.Fields)) {
		field, _ := json.Marshal(l.Fields[key]) // it came from JSON
		fmt.Fprintf(&text, " %s=%s", key, field)
	}
	var plain strings.Builder
	for _, r := range text.String() {
		switch {
		case r == '\n':
			plain.WriteString("\n    ")
		case unicode.IsControl(r) && r != '\t':
			fmt.Fprintf(&plain, `\x%02x`, r)
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
