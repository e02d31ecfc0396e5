package serial

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"agentkit/dataflow/node"
	"agentkit/devices/serial"
	"agentkit/nodes/internal/scalar"
)

const maxPattern = 1024

type lineParams struct {
	Line string `json:"line" required:"true" doc:"The text to send, without its line ending"`
}

type lineRequest struct {
	lineParams
	Match string `json:"match" doc:"A regular expression: the reply is the first line in which it is found (default: the next line)"`
	patience
}

type lineReply struct {
	Line string `json:"line" doc:"The reply, without its line ending"`
}

func declareLines(d *node.Decl, c config) mode {
	in := node.Commands[node.Value](d, "write", "Writes each message as a line: text as it is, and anything else as JSON.")
	out := node.Output[string](d, "line", "Each line that the device sends, without its ending. Empty lines are left out.")
	write := node.Action[lineParams, node.None](d, "write", node.Act, "Writes a line.")
	request := node.Action[lineRequest, lineReply](d, "request", node.Act, "Writes a line and returns the line that answers it.").
		Concurrent().Timeout(requestTimeout)

	m := mode{ending: map[string]string{"lf": "\n", "crlf": "\r\n", "cr": "\r"}[c.LineEnding]}
	m.parseSafe = func(text string) (string, error) {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }), m.ending), nil
	}
	m.serve = func(link *serial.Link) {
		writeLine := func(ctx context.Context, line string) error {
			if err := oneLine(line); err != nil {
				return err
			}
			return c.write(ctx, link, line)
		}
		follow(in, func(ctx context.Context, v node.Value) error {
			text, err := v.MarshalJSON()
			if err != nil {
				return err
			}
			return writeLine(ctx, scalar.Text(text))
		})
		write.Serve(func(ctx context.Context, p lineParams) (node.None, error) { return node.None{}, writeLine(ctx, p.Line) })
		request.Serve(func(ctx context.Context, p lineRequest) (reply lineReply, err error) {
			asked, err := p.parse()
			if err == nil {
				reply.Line, err = c.request(ctx, link, asked)
			}
			return reply, err
		})
	}
	cut, garbled := rate.Sometimes{Interval: time.Minute}, rate.Sometimes{Interval: time.Minute}
	m.send = func(ctx context.Context, line serial.Message) error {
		if line.Garbled {
			garbled.Do(func() { node.Log(ctx).Warn("a line is not UTF-8; check baud and parity, or set mode: bytes") })
		}
		if !line.Cut {
			return out.Send(ctx, line.Data)
		}
		cut.Do(func() {
			node.Log(ctx).Warn(fmt.Sprintf("a line was cut at %d bytes; check baud, or set mode: bytes if the device sends no lines", serial.MaxLine))
		})
		return out.SendWith(ctx, line.Data, map[string]string{"cut": "true"})
	}
	return m
}

// oneLine keeps a value that was filled into a command from adding a command of its own.
func oneLine(line string) error {
	if strings.ContainsAny(line, "\r\n") {
		return node.Errorf(node.Invalid, "the line holds a line break; send one line at a time, and line_ending is added to it")
	}
	return nil
}

func (p lineRequest) parse() (request serial.Request, err error) {
	request = serial.Request{Data: p.Line, Timeout: p.Timeout}
	if len(p.Match) > maxPattern {
		return request, node.Errorf(node.Invalid, "match is longer than %d bytes", maxPattern)
	}
	if p.Match != "" {
		if request.Match, err = regexp.Compile(p.Match); err != nil {
			return request, node.Errorf(node.Invalid, "match: %w", err)
		}
	}
	return request, oneLine(p.Line)
}
