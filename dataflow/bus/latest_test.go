package bus

import (
	"testing"
	"time"

	"agentkit/internal/value"
)

func TestTheLastSmallMessageIsKeptWithoutAllocating(t *testing.T) {
	s := new(Sender)
	send := func(data []byte) {
		s.sequence++
		s.kept.set(value.FromJSON(data), s.sequence, time.Now().Add(-time.Hour))
	}
	if !s.Latest().GetNothingSent() {
		t.Error("a new sender has sent something")
	}
	data := []byte("12")
	if n := testing.AllocsPerRun(10, func() { send(data) }); n != 0 {
		t.Errorf("%v allocations a message", n)
	}
	data[0] = '9'
	got := s.Latest()
	if send(data); string(got.GetLatest().GetPayload()) != "12" || got.GetAge().AsDuration() < time.Hour {
		t.Errorf("got %v", got)
	}
	if send(make([]byte, leastShared)); s.Latest().GetLatest() != nil || s.Latest().GetNothingSent() {
		t.Errorf("after a large one: %v", s.Latest())
	}
}
