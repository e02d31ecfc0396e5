package modbus

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// sparse is a wire on which only unit 1 answers, at once.
type sparse struct{}

func (sparse) exchange(ctx context.Context, r request) ([]byte, error) {
	if r.message[0] == 1 {
		return append(r.prefix, make([]byte, r.size)...), nil
	}
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func (sparse) close() {}

func coilOf(unit byte) Point { return Point{Unit: unit, Table: "coil", Scale: 1} }

func timed(t *testing.T, what string, want time.Duration, wantErr error, do func() error) {
	t.Helper()
	began := time.Now()
	if err := do(); !errors.Is(err, wantErr) || time.Since(began) != want {
		t.Errorf("%s: got %v after %s, want %v after %s", what, err, time.Since(began), wantErr, want)
	}
}

func TestWritesDoNotWaitForSilentReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(sparse{}, "wire", 10*time.Second)
		ended := make(chan error, 3)
		for unit := range byte(3) {
			go func() { _, err := c.Read(t.Context(), coilOf(2+unit)); ended <- err }()
		}
		synctest.Wait()
		timed(t, "a write", courtesy, nil, func() error { return c.Write(coilOf(1), 1) })
		if err := <-ended; !errors.Is(err, ErrGaveWay) {
			t.Errorf("the read gave %v", err)
		}
		for range 2 {
			if err := <-ended; err == nil {
				t.Error("a silent unit was read")
			}
		}
	})
}

func TestASilentUnitRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(sparse{}, "wire", time.Second)
		read := func() error { _, err := c.Read(t.Context(), coilOf(2)); return err }
		for _, rest := range []time.Duration{time.Second, 2 * time.Second, 3 * time.Second, 3 * time.Second} {
			timed(t, "a read", time.Second, errNoReply, read)
			time.Sleep(rest - time.Nanosecond)
			timed(t, "a read during the rest", 0, errNoReply, read)
			time.Sleep(time.Nanosecond)
		}
		write := func() error { return c.Write(coilOf(2), 0) }
		for _, rest := range []time.Duration{firstWriteRest, laterWriteRest} {
			timed(t, "a write", maxWriteWait, errNoReply, write)
			timed(t, "a write during the rest", 0, errNoReply, write)
			timed(t, "a write to another unit", 0, nil, func() error { return c.Write(coilOf(1), 0) })
			time.Sleep(rest)
		}
	})
}

// failing is a wire on which every unit fails as fail says, if it does.
type failing struct {
	sparse
	fail func(ctx context.Context, unit byte) error
}

func (f failing) exchange(ctx context.Context, r request) ([]byte, error) {
	if err := f.fail(ctx, r.message[0]); err != nil {
		return nil, err
	}
	return r.prefix, nil
}

func TestSilentUnitsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const live, lossy, garbled, last = 1, 2, 3, 12
		var mu sync.Mutex
		tries := map[byte]int{}
		c := newClient(failing{fail: func(ctx context.Context, unit byte) error {
			mu.Lock()
			tries[unit]++
			again := tries[unit] > 1
			mu.Unlock()
			switch {
			case unit == live || unit == lossy && again:
				return nil
			case unit == garbled && again:
				return errNotModbus
			}
			<-ctx.Done()
			return context.Cause(ctx)
		}}, "wire", time.Second)
		// retry does as an actuator does.
		retry := func(ctx context.Context, unit byte) {
			for c.Write(coilOf(unit), 0) != nil && ctx.Err() == nil {
				time.Sleep(time.Second)
			}
		}
		ctx, stop := context.WithCancel(t.Context())
		var actuators sync.WaitGroup
		for unit := byte(garbled); unit <= last; unit++ {
			actuators.Go(func() { retry(ctx, unit) })
		}

		time.Sleep(last * maxWriteWait)
		for range 200 {
			began := time.Now()
			if err := c.Write(coilOf(live), 1); err != nil || time.Since(began) > maxWriteWait {
				t.Errorf("a write to the unit that answers gave %v after %s", err, time.Since(began))
				break
			}
			time.Sleep(330 * time.Millisecond)
		}
		began := time.Now()
		if retry(ctx, lossy); time.Since(began) > 3*time.Second {
			t.Errorf("one lost reply took %s to make up for", time.Since(began))
		}
		stop()
		actuators.Wait()
		for unit := byte(garbled); unit <= last; unit++ {
			if tries[unit] < 4 {
				t.Errorf("unit %d was tried %d times", unit, tries[unit])
			}
		}
	})
}
