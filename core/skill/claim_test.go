package skill

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/core/gate"
	"agentkit/core/trigger"
)

func TestAFiringWaitsForAGuestsRunAndNoOther(t *testing.T) {
	s := mustLoad(t, "workflow: [{step_id: nap, action: core.sleep, params: {for: 1m}}]")
	guest, firing := Start{Trigger: "a2a", Caller: gate.Caller{Name: "token:ci", Guest: true}}, Start{Trigger: trigger.Event}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(nil)
		begin := func(ctx context.Context, start Start) <-chan error {
			ended := make(chan error, 1)
			go func() {
				_, err := w.Run(ctx, s, start)
				ended <- err
			}()
			synctest.Wait()
			return ended
		}
		want := func(what string, ended <-chan error, wanted error, after time.Duration) {
			t.Helper()
			began := time.Now()
			if err := <-ended; !errors.Is(err, wanted) || time.Since(began) != after {
				t.Errorf("%s: got %v after %s, want %v after %s", what, err, time.Since(began), wanted, after)
			}
		}
		first := begin(t.Context(), guest)
		want("the owner's command", begin(t.Context(), Start{Trigger: "manual"}), ErrBusy, 0)
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		want("a firing that is cancelled", begin(brief, firing), ErrBusy, time.Second)

		waiting := begin(t.Context(), firing)
		want("a second firing", begin(t.Context(), firing), ErrBusy, 0)
		want("the guest's run", first, nil, 59*time.Second)
		want("the guest's next run", begin(t.Context(), guest), ErrBusy, 0)
		want("a firing during a firing's run", begin(t.Context(), firing), ErrBusy, 0)
		want("the firing that waited", waiting, nil, time.Minute)
		want("a later run", begin(t.Context(), guest), nil, time.Minute)
	})
}
