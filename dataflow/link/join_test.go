package link

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"math/big"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentkit/internal/home"
)

// knownAs returns the name that the hub gives its services for a machine.
func knownAs(t *testing.T, s *Spoke) (name string) {
	t.Helper()
	conn, err := s.Dial(t.Context(), "echo")
	must(t, err)
	must(t, ReadFrame(conn, &name, maxHello), conn.Close())
	return name
}

func TestAMachineJoinsOnceAndIsKnownFromThenOn(t *testing.T) {
	t.Parallel()
	h, board := startHub(t), newHome(t)
	if _, err := Open(board); !errors.Is(err, ErrNotJoined) {
		t.Fatal(err)
	}
	text := h.token("pi")
	_, err := Join(t.Context(), board, text)
	must(t, err)
	h.Close()

	_, err = Join(t.Context(), board, text) // needs no hub now
	must(t, err)
	s, err := Open(board)
	must(t, err)
	h.wire.target.Store(startHubIn(t, h.config.Home).Addr().String())
	if name := knownAs(t, s); name != "pi" {
		t.Errorf("it is known as %q", name)
	}
}

func TestTheFilesArePrivateAndHoldNoToken(t *testing.T) {
	t.Parallel()
	h, board := startHub(t), newHome(t)
	text := h.token("pi")
	invited, err := parseToken(text)
	must(t, err)
	check := func(path string) {
		data, err := os.ReadFile(path)
		must(t, err)
		info, err := os.Stat(path)
		must(t, err)
		if bytes.Contains(data, base64.RawStdEncoding.AppendEncode(nil, invited.secret)) || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s has mode %s and holds %s", path, info.Mode(), data)
		}
	}
	check(registryFile(h.config.Home))
	_, err = Join(t.Context(), board, text)
	must(t, err)
	check(membershipFile(board))
}

func TestOnlyOneOfThoseWhoShowATokenJoins(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	text := h.token("pi")
	var joined atomic.Int32
	var trying sync.WaitGroup
	for range 8 {
		trying.Go(func() {
			_, err := Join(t.Context(), newHome(t), text)
			if refusal, ok := errors.AsType[*Refusal](err); err == nil {
				joined.Add(1)
			} else if !ok || refusal.Reason != TokenUsed {
				t.Error(err)
			}
		})
	}
	if trying.Wait(); joined.Load() != 1 {
		t.Errorf("%d joined", joined.Load())
	}
}

func TestATokenThatNoLongerHoldsIsRefused(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	expired, err := h.Invite("expired", time.Nanosecond, h.wire.address())
	must(t, err)
	replaced, revoked := h.token("replaced"), h.token("revoked")
	h.token("replaced")
	must(t, h.Revoke("revoked"))
	renamed, err := parseToken(h.token("renamed"))
	must(t, err)
	renamed.machine = "replaced"
	for text, reason := range map[string]Reason{expired.Token: TokenExpired, replaced: Unknown, revoked: Unknown, renamed.String(): Unknown} {
		board := newHome(t)
		_, err := Join(t.Context(), board, text)
		refused(t, err, reason)
		if _, err := Open(board); !errors.Is(err, ErrNotJoined) {
			t.Error(err)
		}
	}
	if len(h.Joined()) > 0 || h.State("expired").Refusal == nil || h.State("replaced").Refusal != nil {
		t.Errorf("joined are %v, with states %v and %v", h.Joined(), h.State("expired"), h.State("replaced"))
	}
}

func TestAJoinWhoseAnswerWasLostIsFinishedByThatBoardAlone(t *testing.T) {
	t.Parallel()
	server, board := startHub(t).config.Broker, newHome(t)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	// The hub tells of the change before it answers.
	h, err := Listen(HubConfig{Home: newHome(t), Address: "127.0.0.1:0", Broker: server, OnChange: func(string) { cut() }})
	must(t, err)
	defer h.Close()
	invitation, err := h.Invite("pi", DefaultExpiry)
	must(t, err)
	if _, err := Join(ctx, board, invitation.Token); !errors.Is(err, context.Canceled) || !h.State("pi").Joined {
		t.Fatalf("the join was not cut halfway: %v", err)
	}
	_, err = Join(t.Context(), newHome(t), invitation.Token)
	refused(t, err, TokenUsed)
	_, err = Join(t.Context(), board, invitation.Token)
	must(t, err)
}

func TestAFailedJoinKeepsTheOldCredential(t *testing.T) {
	t.Parallel()
	h, board := startHub(t), newHome(t)
	_, err := Join(t.Context(), board, h.token("pi"))
	must(t, err)
	expired, err := h.Invite("pi", time.Nanosecond, h.wire.address())
	must(t, err)
	_, err = Join(t.Context(), board, expired.Token)
	refused(t, err, TokenExpired)
	s, err := Open(board)
	must(t, err)
	if !expired.Replaces || knownAs(t, s) != "pi" {
		t.Errorf("the invitation was %+v", expired)
	}
}

func TestANewMachineUnderAnOldNameCutsOffTheOld(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	old, _ := h.board("pi")
	knownAs(t, h.join("pi"))
	h.awaitLink(old, false)
	_, err := old.Dial(t.Context(), "echo")
	refused(t, err, Unknown)
}

func TestAMachineCannotTakeAnothersName(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	h.join("zero")
	s := h.join("pi")
	s.credential.Machine = "zero"
	_, err := s.Dial(t.Context(), "echo")
	if refused(t, err, Unknown); h.State("zero").Refusal != nil {
		t.Error("it shows as the other's refusal")
	}
}

func TestAWrongHubIsRefusedBeforeItSeesTheToken(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	joined, text := h.join("zero"), h.token("pi")
	config, err := newKey().tlsConfig()
	must(t, err)
	impostor, err := tls.Listen("tcp", "127.0.0.1:0", config)
	must(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := impostor.Accept(); err == nil; conn, err = impostor.Accept() {
			if heard, _ := io.ReadAll(conn); len(heard) > 0 {
				t.Errorf("it heard %q", heard)
			}
			_ = conn.Close()
		}
	})
	defer serving.Wait()
	defer func() { must(t, impostor.Close()) }()

	h.wire.target.Store(impostor.Addr().String())
	_, err = Join(t.Context(), newHome(t), text)
	refused(t, err, WrongHub)
	_, err = joined.Dial(t.Context(), "echo")
	refused(t, err, WrongHub)

	// One wrong address among several does no harm.
	invitation, err := h.Invite("pi", DefaultExpiry, impostor.Addr().String(), h.Addr().String())
	must(t, err)
	_, err = Join(t.Context(), newHome(t), invitation.Token)
	must(t, err)
}

func TestNoCertificateDateIsRead(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	s := h.join("pi")
	private := ed25519.NewKeyFromSeed(s.credential.Key)
	expired := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1, 0)}
	der, err := x509.CreateCertificate(rand.Reader, expired, expired, private.Public(), private)
	must(t, err)
	s.tls.Certificates[0].Certificate = [][]byte{der}
	s.tls.Time = func() time.Time { return time.Unix(-1e9, 0) }
	if name := knownAs(t, s); name != "pi" {
		t.Errorf("it is known as %q", name)
	}
}

func TestAVersionMismatchNamesBothOnBothSides(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	s := h.join("pi")
	s.build = build{protocol + 1, "7.7.7"}
	_, err := s.Dial(t.Context(), "echo")
	for _, text := range []string{refused(t, err, Mismatch), refused(t, h.State("pi").Refusal, Mismatch)} {
		if !strings.Contains(text, "protocol 2 (release 7.7.7)") || !strings.Contains(text, "protocol 1 (release "+h.build.Release) {
			t.Error(text)
		}
	}
	s.build = thisBuild()
	if knownAs(t, s); h.State("pi").Refusal != nil {
		t.Error("the refusal outlived the upgrade")
	}
}

func TestASecondDaemonWithOneCredentialIsRefusedAloud(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	s, _ := h.board("pi")
	twin, err := newSpoke(s.credential)
	must(t, err)
	_, err = twin.Dial(t.Context(), "echo")
	refused(t, err, Twin)
	if state := h.State("pi"); !state.Linked || state.Refusal == nil {
		t.Errorf("the hub says %+v", state)
	}
	s.Carry(false)
	h.awaitLink(s, false)
	if knownAs(t, twin); h.State("pi").Refusal != nil {
		t.Error("the refusal outlived the first daemon")
	}
}

func TestADamagedOrNewerFileIsReportedAndKept(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	for content, want := range map[string]string{"": "is damaged", `{"version":1}`: "is damaged", `{"version":2}`: "has format 2"} {
		state := newHome(t)
		must(t, home.WriteFile(registryFile(state), []byte(content)), home.WriteFile(membershipFile(state), []byte(content)))
		_, listening := Listen(HubConfig{Home: state, Address: "127.0.0.1:0"})
		_, opening := Open(state)
		_, joining := Join(t.Context(), state, h.token("pi"))
		for _, err := range []error{listening, Revoke(state, "pi"), opening, joining} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), state.Link()) {
				t.Errorf("%q: %v", content, err)
			}
		}
		for _, path := range []string{registryFile(state), membershipFile(state)} {
			if now, _ := os.ReadFile(path); string(now) != content {
				t.Errorf("%s became %s", path, now)
			}
		}
	}
}

func TestIdleConnectionsKeepNoMachineOut(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	s := h.join("pi")
	var idle []net.Conn
	for range maxLobby + 1 {
		conn, err := net.Dial("tcp", h.Addr().String())
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		idle = append(idle, conn)
	}
	began := time.Now()
	_, _ = io.Copy(io.Discard, idle[0])
	if time.Since(began) > handshakeTime*9/10 {
		t.Error("the oldest was kept until its time was up")
	}
	knownAs(t, s)
}

func TestAHandshakeIsBoundedInSize(t *testing.T) {
	t.Parallel()
	s := startHub(t).join("pi")
	own := s.tls.Certificates[0].Certificate[0]
	for size := 0; size <= handshakeSize; size += len(own) {
		s.tls.Certificates[0].Certificate = append(s.tls.Certificates[0].Certificate, own)
	}
	if _, err := s.Dial(t.Context(), "echo"); err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Errorf("got %v", err)
	}
}
