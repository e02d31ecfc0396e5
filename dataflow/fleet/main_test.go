package fleet

import (
	"flag"
	"testing"

	"go.uber.org/goleak"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m,
		// The server's package samples its own CPU use once a second, from its init on.
		goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server/pse.periodic"),
		goleak.IgnoreAnyFunction("os/signal.loop")) // go test -fuzz starts it
}
