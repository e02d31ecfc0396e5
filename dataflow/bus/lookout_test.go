package bus_test

import (
	"math/rand/v2"
	"testing"

	"agentkit/dataflow/bus"
)

// Who reads a socket changes as the consumer comes and goes. Nothing follows a round
// until all of it has come, so a message or a wake that neither sees ends in a hang.
func TestAnIdleConsumerMissesNothingOnADirectEdge(t *testing.T) {
	over(t, []transport{overDirect}, func(r *rig) {
		wire := lossless(8)
		rx := r.receiver("rx", wire)
		tx := r.sender(to("rx", wire))
		random, next := rand.New(rand.NewPCG(1, 1)), 1
		for range 3000 {
			count, waking := random.IntN(4), random.IntN(3) == 0
			sent := tx.start(next, next+count-1)
			if waking {
				go rx.Wake()
			}
			for count > 0 || waking {
				if event := rx.next(); event.Kind == bus.Woken {
					waking = false
				} else if got := r.numberIn(event.Envelope); got != next {
					r.Fatalf("got message %d, want %d", got, next)
				} else {
					next, count = next+1, count-1
				}
			}
			r.must(<-sent)
		}
	})
}
