package mqtt

import (
	"testing"
	"time"

	"agentkit/bridges/mqtt"
)

func TestLaneDropsWhatHasWaited(t *testing.T) {
	l := &lane{}
	for topic, since := range map[string]time.Time{"": time.Now().Add(-staleAfter), "retained": {}} {
		l.add(waiting{mqtt.Message{Topic: topic}, since})
		if w, ok, dropped := l.next(); w.Topic != topic || ok == dropped || ok != since.IsZero() {
			t.Errorf("%q gives %v, %v, %v", topic, w, ok, dropped)
		}
	}
	for range 5 {
		l.add(waiting{Message: mqtt.Message{Payload: make([]byte, mqtt.MaxPayload)}})
	}
	if l.bytes > laneBytes || !l.dropped {
		t.Errorf("the lane holds %d bytes", l.bytes)
	}
}
