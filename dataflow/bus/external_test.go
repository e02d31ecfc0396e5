package bus_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
)

func TestAClientInAHurryPassesAFrozenServer(t *testing.T) {
	r := newRig(t)
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	defer func() { _ = frozen.Close() }()
	access := r.broker.Issue("owner", broker.Subjects.OwnerRights())
	access.External, access.Url, access.MoreUrls = true, "nats://"+frozen.Addr().String(), []string{access.GetUrl()}
	conn, err := bus.DialAny(access, nats.Timeout(hangLimit))
	r.must(err)
	defer conn.Close()

	first, err := frozen.Accept()
	r.must(err)
	defer func() { _ = first.Close() }()
	r.must(first.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
	if _, err := first.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("it waited until it had given up on the first server: %v", err)
	}
}
