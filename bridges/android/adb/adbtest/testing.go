package adbtest

import (
	"context"
	"os"
	"testing"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
)

// Start launches a server that ends with the test. It skips the test under -short or
// where adb is missing. Under CI=true, a missing one fails the test.
func Start(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs adb, which -short leaves out")
	}
	if _, err := adb.FindProgram(""); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	s, err := Launch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the adb server printed:\n%s", s.log())
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Attach is [Server.Serve] until the end of the test. The phone's serial is the daemon's address.
func (s *Server) Attach(t testing.TB, phone link.Link, o adbd.Options) *adbd.Daemon {
	t.Helper()
	daemon, err := s.Serve(t.Context(), phone, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// The server would go on dialling a port that may soon be another test's.
		_ = s.client.Disconnect(context.Background(), daemon.Address())
		if err := daemon.Close(); err != nil {
			t.Error(err)
		}
	})
	return daemon
}
