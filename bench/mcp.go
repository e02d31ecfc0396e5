package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// mcpServer is a child process that speaks the Model Context Protocol on its standard streams.
type mcpServer struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stdout  io.ReadCloser
	replies *json.Decoder
	stderr  bytes.Buffer
	lastID  int
}

func startMCP(ctx context.Context, cmd *exec.Cmd) (_ *mcpServer, err error) {
	s := &mcpServer{cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &s.stderr, grace
	if s.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if s.stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.replies = json.NewDecoder(s.stdout)
	_, err = s.request(ctx, "initialize", arguments{
		"protocolVersion": "2025-06-18", "capabilities": arguments{}, "clientInfo": arguments{"name": "agentkit-bench", "version": "1"},
	}, nil)
	if err == nil {
		err = json.NewEncoder(s.stdin).Encode(arguments{"jsonrpc": "2.0", "method": "notifications/initialized"})
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

// use calls a tool, and returns the text of its result.
func (s *mcpServer) use(ctx context.Context, name string, args arguments) (string, error) {
	return s.useStructured(ctx, name, args, nil)
}

// useStructured also decodes the result's structured content.
func (s *mcpServer) useStructured(ctx context.Context, name string, args arguments, structured any) (string, error) {
	text, err := s.request(ctx, "tools/call", arguments{"name": name, "arguments": args}, structured)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func (s *mcpServer) request(ctx context.Context, method string, params arguments, structured any) (string, error) {
	defer closeIfLate(ctx, s.stdout)()
	s.lastID++
	if err := json.NewEncoder(s.stdin).Encode(arguments{"jsonrpc": "2.0", "id": s.lastID, "method": method, "params": params}); err != nil {
		return "", err
	}
	for {
		var reply struct {
			Method string
			Error  *struct{ Message string }
			Result struct {
				Content           []struct{ Text string }
				IsError           bool
				StructuredContent any
			}
		}
		reply.Result.StructuredContent = structured
		if err := s.replies.Decode(&reply); err != nil {
			return "", fmt.Errorf("no reply: %w", err)
		}
		if reply.Method != "" {
			continue // a notification
		}
		if reply.Error != nil {
			return "", errors.New(reply.Error.Message)
		}
		var text strings.Builder
		for _, part := range reply.Result.Content {
			text.WriteString(part.Text)
		}
		if reply.Result.IsError {
			return "", errors.New(text.String())
		}
		return text.String(), nil
	}
}

// stop ends the server's input, at which it closes its browser and exits.
func (s *mcpServer) stop() error {
	_ = s.stdin.Close() // it may have ended already
	if err := awaitExit(s.cmd); err != nil {
		return fmt.Errorf("%s: %w\n%s", s.cmd.Args[1], err, &s.stderr)
	}
	return nil
}

// awaitExit waits for a started command, and kills one that outlasts patience.
func awaitExit(cmd *exec.Cmd) error {
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	return cmd.Wait()
}

// closeIfLate breaks off a read when the context ends or patience runs out, unless done is called first.
func closeIfLate(ctx context.Context, stream io.Closer) (done func()) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() }) // the read reports it
	return func() {
		stop()
		cancel()
	}
}
