package modbustest

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentkit/devices/serial/serialtest"
)

// patience bounds every wait. It only matters when a test fails.
const patience = 60 * time.Second

// Server is pymodbus, and the wire to it.
type Server struct {
	// Key is "host" or "port", and Address is what a node's config has for it.
	Key, Address string

	t       *testing.T
	command []string
	printed chan string
	stop    func()
	meddle  atomic.Pointer[func(reply []byte) []byte]
}

// Each runs a test in parallel over TCP on loopback, and over RTU on a pair of ptys.
func Each(t *testing.T, test func(*testing.T, *Server)) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	here := filepath.Dir(source)
	python := filepath.Join(here, "../../../.cache/python/modbus/bin/python")
	if testing.Short() {
		t.Skip("runs pymodbus, which -short leaves out")
	}
	if _, err := os.Stat(python); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("pymodbus is absent: run e2e/pip.sh devices/modbus/modbustest/requirements.txt modbus")
	}
	t.Parallel()
	for name, key := range map[string]string{"tcp": "host", "rtu": "port"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &Server{Key: key, Address: "127.0.0.1:0", t: t, command: []string{python, filepath.Join(here, "server.py")}}
			if key == "port" {
				s.Address = filepath.Join(t.TempDir(), "tty")
			}
			s.Start()
			test(t, s)
		})
	}
}

// Start starts the server, with every coil and holding register at 0.
func (s *Server) Start() {
	s.t.Helper()
	var disconnect, kill func()
	if s.Key == "port" {
		inner := filepath.Join(s.t.TempDir(), "tty")
		server := serialtest.Plug(s.t, inner)
		_, kill = s.launch(inner)
		client := serialtest.Plug(s.t, s.Address)
		go s.relay(client, server)
		disconnect = func() { client.Unplug(); server.Unplug() }
	} else {
		var inner string
		inner, kill = s.launch()
		disconnect = s.listen(inner)
	}
	s.stop = sync.OnceFunc(func() { disconnect(); kill() })
	s.t.Cleanup(s.stop)
}

// Stop kills the server, and takes its TCP port or serial port away.
func (s *Server) Stop() { s.stop() }

// Meddle passes each reply through change, which may also hold it up. Nil ends that.
func (s *Server) Meddle(change func(reply []byte) []byte) { s.meddle.Store(&change) }

// Expect fails the test unless these are the next writes, each as "UNIT FUNCTION ADDRESS [VALUES]".
func (s *Server) Expect(writes ...string) {
	s.t.Helper()
	for _, want := range writes {
		if got := s.next(); got != want {
			s.t.Fatalf("the server got the write %q, want %q", got, want)
		}
	}
}

// ExpectInAnyOrder is like Expect, for actuators that are driven at the same time.
func (s *Server) ExpectInAnyOrder(writes ...string) {
	s.t.Helper()
	for left := slices.Clone(writes); len(left) > 0; {
		got := s.next()
		i := slices.Index(left, got)
		if i < 0 {
			s.t.Fatalf("the server got the write %q, want one of %q", got, left)
		}
		left = slices.Delete(left, i, i+1)
	}
}

func (s *Server) next() string {
	s.t.Helper()
	select {
	case line := <-s.printed:
		return line
	case <-time.After(patience):
		s.t.Fatal("the server printed nothing")
		return ""
	}
}

func (s *Server) launch(args ...string) (address string, kill func()) {
	s.t.Helper()
	cmd := exec.Command(s.command[0], append(s.command[1:], args...)...)
	cmd.Stderr = s.t.Output()
	_, err := cmd.StdinPipe() // the server ends with it, should the test be killed
	s.must(err)
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	printed := make(chan string, 1024)
	go func() {
		defer close(printed)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			printed <- lines.Text()
		}
	}()
	s.printed = printed
	address, ready := strings.CutPrefix(s.next(), "ready ")
	kill = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }
	if !ready {
		kill()
		s.t.Fatal("the server did not start")
	}
	return address, kill
}

func (s *Server) listen(inner string) (stop func()) {
	listener, err := net.Listen("tcp", s.Address)
	s.must(err)
	s.Address = listener.Addr().String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = client.Close() }()
				if server, err := net.Dial("tcp", inner); err == nil {
					s.relay(client, server)
				}
			}()
		}
	}()
	return func() { _ = listener.Close() }
}

func (s *Server) relay(client io.ReadWriter, server io.ReadWriter) {
	go func() {
		_, _ = io.Copy(server, client)
		if conn, ok := server.(net.Conn); ok {
			_ = conn.Close()
		}
	}()
	for buffer := make([]byte, 512); ; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		reply := buffer[:n]
		if change := s.meddle.Load(); change != nil && *change != nil {
			reply = (*change)(reply)
		}
		_, _ = client.Write(reply) // the client may have given up
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
