// Package adb is a client of the adb server, which holds the USB and Wi-Fi connections to
// phones. It speaks the server's protocol itself, and runs the adb program only to start one.
package adb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/bridges/android/link"
)

// patience bounds all that comes before a phone is sent anything: starting the
// server, its answers, and its attempt to connect to a phone.
const patience = 30 * time.Second

// Options say where the server is. The zero value finds it as the adb program does.
type Options struct {
	// Address is HOST:PORT. The default is ADB_SERVER_SOCKET, else ANDROID_ADB_SERVER_ADDRESS
	// and ANDROID_ADB_SERVER_PORT, else port 5037 of this machine.
	Address string
	// Program is the adb that starts a server. The default is the one on PATH, else the Android SDK's.
	Program string
}

// Server is an adb server, which need not run yet. It holds no connection, and is safe for concurrent use.
type Server struct {
	network, address string
	program          string
	starting         turn
	connecting       sync.Map // a turn for each phone's address
}

// NewServer checks the options, and sends nothing. A server on this machine's loopback is
// started whenever it is needed and not there, and stays for other programs, as adb's does.
func NewServer(o Options) (*Server, error) {
	s := &Server{network: "tcp", address: o.Address, program: o.Program, starting: newTurn()}
	source := "the adb server's address"
	if socket := os.Getenv("ADB_SERVER_SOCKET"); s.address == "" && socket != "" {
		source = "ADB_SERVER_SOCKET"
		switch kind, rest, _ := strings.Cut(socket, ":"); {
		case kind == "localfilesystem" && rest != "":
			s.network, s.address = "unix", rest
			return s, nil
		case kind != "tcp":
			return nil, fmt.Errorf("%s is %q: write tcp:PORT, tcp:HOST:PORT or localfilesystem:PATH", source, socket)
		case strings.Contains(rest, ":"):
			s.address = rest
		default:
			s.address = "127.0.0.1:" + rest
		}
	} else if s.address == "" {
		source = "the address in ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT"
		s.address = net.JoinHostPort(cmp.Or(os.Getenv("ANDROID_ADB_SERVER_ADDRESS"), "127.0.0.1"), cmp.Or(os.Getenv("ANDROID_ADB_SERVER_PORT"), "5037"))
	}
	if !isAddress(s.address) {
		return nil, fmt.Errorf("%s is %q: it needs a host and a port from 1 to 65535, such as 127.0.0.1:5037", source, s.address)
	}
	return s, nil
}

// Address returns where the server listens.
func (s *Server) Address() string { return s.address }

// isAddress reports whether text is HOST:PORT. adb gives some other words before a colon a meaning of their own.
func isAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	number, notPort := strconv.ParseUint(port, 10, 16)
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '/' }
	return err == nil && notPort == nil && number > 0 && host != "" && host != "usb" && host != "emu" && !strings.ContainsFunc(host, odd)
}

// dial returns a connection that is closed at the end of ctx.
func (s *Server) dial(ctx context.Context) (*conn, error) {
	var dialer net.Dialer
	socket, err := dialer.DialContext(ctx, s.network, s.address)
	if port, local := s.localPort(); err != nil && ctx.Err() == nil && local {
		socket, err = s.start(ctx, port)
	} else if err != nil {
		err = fmt.Errorf("no adb server answers at %s, and only one at 127.0.0.1 is started from here: start it there (%w)", s.address, err)
	}
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket}
	c.follow(ctx)
	return c, nil
}

// ask makes a request that the server itself answers, with one text.
func (s *Server) ask(ctx context.Context, request string) (string, error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	c, err := s.dial(ctx)
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	defer c.hangUp()
	var text string
	if err = c.request(request); err == nil {
		text, err = c.text()
	}
	if err == nil || isFailure(err) {
		c.awaitClose()
	}
	return text, s.explain(ctx, err)
}

func (s *Server) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, silence(s.address))
}

type silence string

func (address silence) Error() string {
	return fmt.Sprintf("the adb server at %s gave no answer in %s: check the phone's address, or restart the server with `adb kill-server`", string(address), patience)
}

// explain names the server in the error of a connection to it.
func (s *Server) explain(ctx context.Context, err error) error {
	if err == nil || isFailure(err) {
		return err
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("the adb server at %s: %w", s.address, err))
}

// unreachable marks an error from before anything was sent to a phone. The end of ctx stays visible in it.
func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", &link.Unreachable{Message: "nothing was sent to the phone"}, context.Cause(ctx))
	}
	if _, marked := errors.AsType[*link.Unreachable](err); marked {
		return err
	}
	return &link.Unreachable{Message: err.Error()}
}

// turn is a lock whose wait ends with a context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) give() { <-t }
