package link

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func output(node string) string { return subjects.Output(node, "value") }

func TestEdgesCrossInEveryDirection(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	_, pi := h.board("pi", setup("sensor"), setup("led", "rule"))
	_, zero := h.board("zero", setup("fan", "sensor"))
	reach(t, pi, output("sensor"), subscribe(t, hub, output("sensor")))
	reach(t, hub, output("rule"), subscribe(t, pi, output("rule")))
	reach(t, pi, output("sensor"), subscribe(t, zero, output("sensor")))
	reach(t, zero, subjects.Feedback("sensor", "value", "fan"), subscribe(t, pi, subjects.Feedback("sensor", "value", bus.Any)))
	reach(t, hub, subjects.Request("led"), subscribe(t, pi, subjects.Request("led")))
	reach(t, pi, subjects.Result("led"), subscribe(t, hub, subjects.Result(bus.Any)))
}

func TestABoardWithAThousandNodesLinks(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	var nodes []*pb.Setup
	for i := range 1000 {
		nodes = append(nodes, setup(fmt.Sprint("node", i), fmt.Sprint("source", i)))
	}
	_, pi := h.board("pi", nodes...)
	reach(t, pi, output("node999"), subscribe(t, h.client(), output("node999")))
}

func TestALocalEdgeCrossesOnlyWhileTapped(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	_, pi := h.board("pi", setup("sensor"), setup("rule", "sensor"))
	local, reports := subscribe(t, pi, output("sensor")), subscribe(t, hub, subjects.Report(bus.Any))
	const volume = 100 * 1000
	crossed := func() int64 {
		before := h.wire.bytes.Load()
		for range 100 {
			must(t, pi.Publish(output("sensor"), make([]byte, volume/100)))
		}
		reach(t, pi, output("sensor"), local)
		reach(t, pi, subjects.Report("rule"), reports)
		return h.wire.bytes.Load() - before
	}
	if n := crossed(); n > volume/10 {
		t.Errorf("%d bytes crossed with no tap", n)
	}
	tap := subscribe(t, hub, output("sensor"))
	reach(t, pi, output("sensor"), tap)
	if n := crossed(); n < volume {
		t.Errorf("only %d bytes crossed to a tap", n)
	}
	must(t, tap.Unsubscribe())
	reach(t, hub, subjects.Request("rule"), subscribe(t, pi, subjects.Request("rule")))
	if n := crossed(); n > volume/10 {
		t.Errorf("%d bytes crossed after the tap had left", n)
	}
}

var othersSubjects = []string{
	output("door"), output("core"), subjects.Report("door"), subjects.Result("door"), subjects.Errand("door"),
	subjects.Request("door"), subjects.Control("door"), subjects.Feedback("button", "value", "door"),
	subjects.Question("someone"), subjects.Answer("someone"),
}

// subscribeToAll also asks for some subjects by name, since a board's wildcard over them all draws nothing across.
func subscribeToAll(t *testing.T, conn *nats.Conn, named ...string) *nats.Subscription {
	t.Helper()
	for _, subject := range named {
		subscribe(t, conn, subject)
	}
	return subscribe(t, conn, string(subjects)+".>")
}

func TestABoardSpeaksAndHearsOnlyAsItsOwnNodes(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	h.board("zero", setup("door", "button"))
	_, pi := h.board("pi", setup("sensor"))
	forbidden := append([]string{subjects.Control("sensor")}, othersSubjects...)
	for _, way := range []struct {
		from, to *nats.Conn
		allowed  string
	}{{pi, hub, output("sensor")}, {hub, pi, subjects.Request("sensor")}} {
		all := subscribeToAll(t, way.to, append([]string{way.allowed}, forbidden...)...)
		reach(t, way.from, way.allowed, all)
		for _, subject := range forbidden {
			must(t, way.from.Publish(subject, nil))
		}
		if got := reach(t, way.from, way.allowed, all); len(got) > 0 {
			t.Errorf("these crossed: %v", got)
		}
		must(t, all.Unsubscribe())
	}
}

// A board's own server filters by the rights that the hub tells it. This one does not.
func TestTheHubItselfRefusesABoardThatPublishesAsAnother(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	h.SetRights("pi", broker.MachineRights([]*pb.Setup{setup("sensor")}))
	h.SetRights("zero", broker.MachineRights([]*pb.Setup{setup("door", "button")}))
	pi, hub := h.join("pi"), h.client()
	all := subscribe(t, hub, string(subjects)+".>")
	for _, subject := range othersSubjects {
		conn, err := pi.Dial(t.Context(), Leaf)
		must(t, err, conn.SetDeadline(time.Now().Add(patience)))
		answers := bufio.NewReader(conn)
		_, err = answers.ReadString('\n')
		must(t, err)
		_, err = fmt.Fprintf(conn, "CONNECT {\"name\":\"zero\",\"user\":\"machine:zero\"}\r\nLMSG %s 0\r\n\r\nLMSG %s 0\r\n\r\n", output("sensor"), subject)
		must(t, err)
		own, err := all.NextMsg(patience)
		must(t, err)
		_, _ = io.Copy(io.Discard, answers) // until the hub hangs up
		must(t, conn.Close())
		if got := reach(t, hub, output("mark"), all); own.Subject != output("sensor") || len(got) > 0 {
			t.Errorf("the hub heard %s and %v", own.Subject, got)
		}
	}
}

func TestNotEvenTheHubSpeaksAsABoardsSupervisorOrOwner(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	_, pi := h.board("pi")
	h.SetRights("pi", subjects.CoreRights())
	all := subscribe(t, pi, string(subjects)+".>")
	reach(t, hub, output("rule"), all)
	must(t, hub.Publish(subjects.Control("led"), nil), hub.Publish(subjects.Question("someone"), nil))
	if got := reach(t, hub, output("rule"), all); len(got) > 0 {
		t.Errorf("these crossed: %v", got)
	}
}

func TestAChangeOfRightsAppliesAtOnceAndIsNoLoss(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	s, pi := h.board("pi", setup("old"))
	all := subscribe(t, h.client(), subjects.Report(bus.Any))
	reach(t, pi, subjects.Report("old"), all)
	leaf := func() *session {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.machines["pi"].sessions[0]
	}
	before := leaf()
	if h.SetRights("pi", broker.MachineRights([]*pb.Setup{setup("old")})); leaf() != before {
		t.Error("the same rights cut the leaf")
	}

	_, changed := s.Linked()
	began := time.Now()
	h.SetRights("pi", broker.MachineRights([]*pb.Setup{setup("new")}))
	linked := h.State("pi").Linked
	reach(t, pi, subjects.Report("new"), all)
	select {
	case <-changed:
		linked = false
	default:
	}
	if !linked && time.Since(began) < relinkGrace {
		t.Error("the change counted as a loss")
	}
	must(t, pi.Publish(subjects.Report("old"), nil))
	if got := reach(t, pi, subjects.Report("new"), all); len(got) > 0 {
		t.Errorf("these crossed: %v", got)
	}
}

func TestRevokingCutsOffAConnectedBoard(t *testing.T) {
	t.Parallel()
	for name, revoke := range map[string]func(*testHub) error{
		"by the hub":         func(h *testHub) error { return h.Revoke("pi") },
		"by another process": func(h *testHub) error { return Revoke(h.config.Home, "pi") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startHub(t)
			s, _ := h.board("pi", setup("sensor"))
			_, zero := h.board("zero", setup("door"))
			conn, err := s.Dial(t.Context(), "echo")
			must(t, err, revoke(h))
			_, _ = io.Copy(io.Discard, conn)
			must(t, conn.Close())
			h.awaitLink(s, false)
			_, err = s.Dial(t.Context(), "echo")
			refused(t, err, Revoked)
			if joined := strings.Join(h.Joined(), " "); joined != "zero" {
				t.Errorf("joined are: %s", joined)
			}
			reach(t, zero, output("door"), subscribe(t, h.client(), output("door")))

			h.wire.target.Store(startHubIn(t, h.config.Home).Addr().String())
			_, err = s.Dial(t.Context(), "echo")
			refused(t, err, Revoked)
		})
	}
}

func TestASilentLinkIsLostAndComesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a link to time out")
	}
	t.Parallel()
	h := startHub(t)
	s, pi := h.board("pi", setup("sensor"))
	readings := subscribe(t, h.client(), subjects.Output("sensor", bus.Any))
	reach(t, pi, output("sensor"), readings)
	h.wire.dark.Store(true)
	began := time.Now()
	h.awaitLink(s, false)
	t.Logf("lost after %s", time.Since(began))
	reach(t, pi, output("sensor"), subscribe(t, pi, output("sensor")))
	must(t, pi.Publish(subjects.Output("sensor", "stale"), nil), pi.FlushTimeout(patience))

	h.wire.dark.Store(false)
	began = time.Now()
	h.awaitLink(s, true)
	t.Logf("back after %s", time.Since(began))
	if got := reach(t, pi, output("sensor"), readings); len(got) > 0 {
		t.Errorf("these were kept for the link's return: %v", got)
	}
}

func TestNothingCrossesUntilTheLeafIsSwitchedOn(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	s, pi := h.board("pi", setup("led"), setup("lamp"))
	requests := subscribeToAll(t, pi, subjects.Request("led"), subjects.Request("lamp"))
	reach(t, hub, subjects.Request("led"), requests)
	s.Carry(false)
	if up, _ := s.Linked(); up {
		t.Error("it is linked while switched off")
	}
	h.awaitLink(s, false)
	must(t, hub.Publish(subjects.Request("lamp"), nil), hub.FlushTimeout(patience))
	s.Carry(true)
	if got := reach(t, hub, subjects.Request("led"), requests); len(got) > 0 {
		t.Errorf("these crossed: %v", got)
	}
}

func TestAFloodedLinkStillCarriesTheRest(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	hub := h.client()
	_, pi := h.board("pi", setup("camera"))
	frames, results := subscribe(t, hub, output("camera")), subscribe(t, hub, subjects.Result("camera"))
	reach(t, pi, output("camera"), frames)
	reach(t, pi, subjects.Result("camera"), results)
	h.wire.delay.Store(int64(10 * time.Millisecond))
	for range 400 {
		must(t, pi.Publish(output("camera"), make([]byte, 64<<10)), pi.FlushTimeout(patience))
	}
	before := h.wire.bytes.Load()
	reach(t, pi, subjects.Result("camera"), results)
	if ahead := h.wire.bytes.Load() - before; ahead > maxLane/2 {
		t.Errorf("a result waited behind %d bytes of frames", ahead)
	}
}
