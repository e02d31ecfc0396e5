package trigger

import (
	"testing"
	"testing/synctest"
	"time"

	"agentkit/internal/value"
)

func TestFilter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		filter, err := NewFilter(Spec{Type: Event, Source: "a/b", When: "event.celsius > 30", Cooldown: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		for i, c := range []struct {
			after                time.Duration
			message              string
			busy, offered, fails bool
		}{
			{message: `{"celsius":30}`},
			{message: `{"celsius":"hot"}`, fails: true},
			{message: `{"celsius":31}`, offered: true, busy: true},
			{message: `{"celsius":31}`, offered: true},
			{message: `{"celsius":31}`, after: 59 * time.Second},
			{message: `{"celsius":31}`, after: time.Second, offered: true},
		} {
			time.Sleep(c.after)
			offered := false
			err := filter.Offer(value.FromJSON([]byte(c.message)), func(any) bool {
				offered = true
				return !c.busy
			})
			if offered != c.offered || (err != nil) != c.fails {
				t.Errorf("message %d: offered %v, error %v", i, offered, err)
			}
		}
	})
}
