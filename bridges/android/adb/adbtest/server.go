// Package adbtest runs a real adb server for tests and benchmarks. It has a port and a key
// of its own, and looks for no USB phones, emulators or network services.
package adbtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/internal/loopback"
	"agentkit/bridges/android/link"
)

// Server is a private adb server.
type Server struct {
	program, home string
	port          *loopback.Port
	client        *adb.Server
	process       *exec.Cmd
}

// Launch starts a server, and returns once it takes requests. Only the start ends with ctx.
func Launch(ctx context.Context) (_ *Server, err error) {
	s := &Server{}
	if s.program, err = adb.FindProgram(""); err != nil {
		return nil, err
	}
	if s.port, err = loopback.Reserve(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if s.home, err = os.MkdirTemp("", "adbtest"); err != nil {
		return nil, err
	}
	// With no program to run, the client cannot start a server that is not kept apart like this one.
	if s.client, err = adb.NewServer(adb.Options{Address: s.Address(), Program: filepath.Join(s.home, "no-adb")}); err != nil {
		return nil, err
	}
	if err := s.Restart(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Address returns HOST:PORT.
func (s *Server) Address() string { return s.port.Address }

// Client returns a client of this server, which never starts another.
func (s *Server) Client() *adb.Server { return s.client }

// Env returns the variables that lead adb and AgentKit to this server, and keep apart any that they start in its place.
func (s *Server) Env() []string {
	_, port, _ := net.SplitHostPort(s.Address())
	return []string{
		"ADB_EMU=0", "ADB_MDNS=0", "ADB_USB=0", "HOME=" + s.home,
		"ANDROID_ADB_SERVER_PORT=" + port, "ADB_SERVER_SOCKET=tcp:" + port,
	}
}

// Command returns the adb program with these arguments, as a client of this server.
func (s *Server) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Env = append(append(os.Environ(), s.Env()...), "TMPDIR="+s.home)
	return cmd
}

// Serve puts a phone behind the server, and returns once it is listed. The caller closes the daemon.
func (s *Server) Serve(ctx context.Context, phone link.Link, o adbd.Options) (*adbd.Daemon, error) {
	daemon, err := adbd.Listen(phone, o)
	if err != nil {
		return nil, err
	}
	if err = s.client.Connect(ctx, daemon.Address()); err == nil {
		return daemon, nil
	}
	devices, _ := s.client.Devices(ctx)
	for _, device := range devices {
		if o.Unauthorized && device.Serial == daemon.Address() && device.State == adb.Unauthorized {
			return daemon, nil
		}
	}
	return nil, errors.Join(err, daemon.Close())
}

// Kill ends the server as a crash would. Its port stays reserved.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended by itself
		_ = s.process.Wait()         // which reports the kill
		s.process = nil
	}
}

// Restart ends the server if it runs, and starts one at the same address that knows no phones.
func (s *Server) Restart(ctx context.Context) error {
	s.Kill()
	ready, signal, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	// This is how adb starts its own server, which says on the pipe when it is ready, and stays this process's child.
	cmd := s.Command(context.WithoutCancel(ctx), "--reply-fd", "3", "fork-server", "server")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{signal}, endWithParent()
	if err := errors.Join(cmd.Start(), signal.Close()); err != nil {
		return err
	}
	s.process = cmd
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	if _, err := io.ReadFull(ready, make([]byte, len("OK\n"))); err != nil {
		s.Kill()
		return fmt.Errorf("the adb server did not start: %w; it printed:\n%s", errors.Join(err, ctx.Err()), s.log())
	}
	return nil
}

// Close ends the server, and removes its files.
func (s *Server) Close() error {
	s.Kill()
	s.port.Release()
	return os.RemoveAll(s.home)
}

func (s *Server) log() string {
	text, _ := os.ReadFile(filepath.Join(s.home, fmt.Sprintf("adb.%d.log", os.Getuid())))
	return string(text[max(0, len(text)-4000):])
}
