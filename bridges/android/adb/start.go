package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// localPort returns the port of a server that adb can start: it listens only on 127.0.0.1.
func (s *Server) localPort() (string, bool) {
	host, port, _ := net.SplitHostPort(s.address)
	return port, s.network == "tcp" && (host == "127.0.0.1" || host == "localhost")
}

// start has adb start a server, and connects to it.
func (s *Server) start(ctx context.Context, port string) (net.Conn, error) {
	if err := s.starting.take(ctx); err != nil {
		return nil, err
	}
	defer s.starting.give()
	var dialer net.Dialer
	if socket, err := dialer.DialContext(ctx, s.network, s.address); err == nil {
		return socket, nil // started during the wait for the turn
	}
	program, err := FindProgram(s.program)
	if err != nil {
		return nil, fmt.Errorf("no adb server runs at %s, and %w", s.address, err)
	}
	// A file, since the server could inherit a pipe and hold it open for ever.
	log, err := os.CreateTemp("", "agentkit-adb-*.log")
	if err != nil {
		return nil, fmt.Errorf("start the adb server: %w", err)
	}
	defer os.RemoveAll(log.Name())
	defer log.Close()

	// The server takes a session of its own. Without AgentKit's variables it holds no secret,
	// and no supervisor ends it along with this node while other nodes are using it.
	cmd := exec.CommandContext(ctx, program, "-P", port, "start-server")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "AGENTKIT_") || strings.HasPrefix(v, "ANDROID_ADB_SERVER_ADDRESS=")
	})
	cmd.Dir, cmd.Stdout, cmd.Stderr = os.TempDir(), log, log
	failed := cmd.Run()

	// adb fails when another program starts a server at the same moment, and that one serves as well.
	socket, err := dialer.DialContext(ctx, s.network, s.address)
	if err != nil {
		printed, _ := io.ReadAll(io.NewSectionReader(log, 0, maxMessage))
		if failed != nil {
			err = failed
		}
		return nil, fmt.Errorf("`%s -P %s start-server` started no server (%w): %s", program, port, err, printable(string(printed)))
	}
	return socket, nil
}

// FindProgram returns the absolute path of the named adb or, for "", of the one on PATH or in the Android SDK.
func FindProgram(name string) (string, error) {
	if name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("adb cannot be run: %w", err)
		}
		return filepath.Abs(path)
	}
	if path, err := exec.LookPath("adb"); err == nil {
		return filepath.Abs(path)
	}
	home, _ := os.UserHomeDir()
	for _, sdk := range [][2]string{
		{os.Getenv("ANDROID_HOME")}, {os.Getenv("ANDROID_SDK_ROOT")},
		{home, "Android/Sdk"}, {home, "Library/Android/sdk"}, {os.Getenv("LOCALAPPDATA"), "Android/Sdk"},
	} {
		if path, err := exec.LookPath(filepath.Join(sdk[0], sdk[1], "platform-tools", "adb")); err == nil && sdk[0] != "" {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("adb is neither on PATH nor in ANDROID_HOME: install it (`sudo apt install adb`, or Android's SDK Platform-Tools)")
}
