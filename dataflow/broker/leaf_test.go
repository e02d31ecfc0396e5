package broker_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
)

func TestAWithdrawnUserIsCutOffAndStaysOut(t *testing.T) {
	b := start(t)
	access := b.Issue("rule", ruleRights())
	login := nats.UserInfo(access.GetUser(), access.GetPassword())
	closed := make(chan struct{})
	_, err := nats.Connect(access.GetUrl(), login, nats.NoReconnect(), nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	must(t, err)
	other := connect(t, b.Issue("led", ruleRights()))
	b.Withdraw("rule")
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Error("it is still connected")
	}
	if _, err := nats.Connect(access.GetUrl(), login); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("got %v", err)
	}
	if must(t, other.FlushTimeout(time.Minute)); other.Stats().Reconnects > 0 {
		t.Error("another user was cut off")
	}
}

// say returns all that a port answers before it hangs up.
func say(t *testing.T, address net.Addr, text string) string {
	t.Helper()
	conn, err := net.Dial("tcp", address.String())
	must(t, err)
	_, err = io.WriteString(conn, text)
	must(t, err, conn.SetDeadline(time.Now().Add(time.Minute)))
	answer, err := io.ReadAll(conn)
	must(t, err, conn.Close())
	return string(answer)
}

func TestTheLeafPortAdmitsOnlyWhatWasAttached(t *testing.T) {
	b, err := broker.StartHub()
	must(t, err)
	defer b.Close()
	attached, err := b.Attach("pi", ruleRights())
	must(t, err)
	node := b.Issue("rule", ruleRights())
	for _, login := range []string{`{"user":"pi"}`, fmt.Sprintf(`{"user":"rule","pass":%q}`, node.GetPassword())} {
		if answer := say(t, attached.RemoteAddr(), "CONNECT "+login+"\r\n"); !strings.Contains(answer, "Authorization Violation") {
			t.Errorf("%s: %s", login, answer)
		}
	}
	must(t, attached.Close())
}

func TestOnlyItsOwnServerUsesABoardsLink(t *testing.T) {
	carried := make(chan net.Addr, 2)
	b, err := broker.StartLeaf(func(ctx context.Context, leaf net.Conn, _ func() error) {
		carried <- leaf.LocalAddr()
		<-ctx.Done()
	})
	must(t, err)
	defer b.Close()
	if answer := say(t, <-carried, "CONNECT hub HTTP/1.1\r\nProxy-Authorization: Basic bGVhZjo=\r\n\r\n"); answer != "" || len(carried) > 0 {
		t.Errorf("it was let in: %q", answer)
	}
}
