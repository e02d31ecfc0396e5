package node

import (
	"testing"
	"testing/synctest"
	"time"
)

func noCheck() error { return nil }

func benchWithMinOff(config Safety[bool], minOff time.Duration) *bench {
	b := &bench{safeState: newSafeState(config)}
	b.minOff = minOff
	b.drive = func(on bool) error { b.driven = append(b.driven, on); return nil }
	if err := b.begin(); err != nil {
		panic(err)
	}
	return b
}

func TestMinOff(t *testing.T) {
	timed(t, "a wire's command waits, from the start too", func(t *testing.T) {
		b := benchWithMinOff(Safety[bool]{}, time.Minute)
		for range 2 {
			b.send(true)
			time.Sleep(59 * time.Second)
			b.want(t, false, "min_off")
			time.Sleep(time.Second)
			b.want(t, true, "wire")
			b.send(false)
			b.want(t, false, "wire")
		}
	})
	timed(t, "an action is refused, and leaves nothing behind", func(t *testing.T) {
		b := benchWithMinOff(Safety[bool]{}, time.Minute)
		time.Sleep(20 * time.Second)
		if _, err := b.call(true, time.Hour); ClassOf(err) != Transient || err.Error() != "min_off keeps it off for another 40s" {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Minute)
		b.want(t, false, "idle")
	})
	timed(t, "the safe value is never delayed", func(t *testing.T) {
		b := benchWithMinOff(Safety[bool]{Safe: true}, time.Minute)
		b.send(false)
		b.setHalted(true)
		b.want(t, true, "halt")
	})
	timed(t, "max_on counts from the real switching", func(t *testing.T) {
		b := benchWithMinOff(Safety[bool]{MaxOn: 10 * time.Second}, time.Minute)
		b.send(true)
		time.Sleep(69 * time.Second)
		b.want(t, true, "wire")
		time.Sleep(time.Second)
		b.want(t, false, "max_on")
	})
}

func TestPulse(t *testing.T) {
	timed(t, "lasts its length, and a second one does not stretch it", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		ended, err := b.pulse(true, time.Second, noCheck)
		time.Sleep(900 * time.Millisecond)
		if _, again := b.pulse(true, time.Second, noCheck); err != nil || ClassOf(again) != Transient {
			t.Fatalf("got %v, then %v", err, again)
		}
		b.want(t, true, "hold")
		time.Sleep(100 * time.Millisecond)
		b.want(t, false, "idle")
		if !<-ended {
			t.Error("the pulse counts as cut short")
		}
	})
	timed(t, "a halt cuts it short", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		ended, _ := b.pulse(true, time.Second, noCheck)
		b.setHalted(true)
		b.want(t, false, "halt")
		if <-ended {
			t.Error("the pulse counts as complete")
		}
	})
	timed(t, "overrides neither a hold nor a fault", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "rule/state")
		_, _ = b.call(false, time.Minute)
		_, held := b.pulse(true, time.Second, noCheck)
		time.Sleep(time.Minute)
		synctest.Wait()
		b.timeOut()
		if _, silent := b.pulse(true, time.Second, noCheck); held == nil || ClassOf(silent) != Business || len(b.driven) != 1 {
			t.Errorf("got %v and %v, driven %v", held, silent, b.driven)
		}
	})
}

func TestAPulseDoesNotLetAStuckWireOnAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(Safety[bool]{MaxOn: time.Minute}, "rule/state")
		b.send(true)
		time.Sleep(2 * time.Minute)
		if _, err := b.pulse(true, time.Second, noCheck); ClassOf(err) != Business {
			t.Errorf("got %v", err)
		}
		time.Sleep(2 * time.Second)
		b.want(t, false, "max_on")
	})
}

// unplug makes the driver fail until the function that it returns is called.
func (b *bench) unplug() (tries *int, plug func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	working := b.drive
	tries = new(0)
	b.drive = func(bool) error { *tries++; return Errorf(Transient, "no answer") }
	return tries, func() { b.change(func() { b.drive = working }) }
}

func TestADeviceOutOfReach(t *testing.T) {
	timed(t, "no command waits for it", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		_, plug := b.unplug()
		if _, err := b.call(true, time.Hour); ClassOf(err) != Unknown {
			t.Errorf("set: %v", err)
		}
		if _, err := b.status(); ClassOf(err) != Transient || b.unconfirmed() == nil {
			t.Errorf("get: %v", err)
		}
		time.Sleep(time.Minute)
		plug()
		time.Sleep(retryInterval)
		b.want(t, false, "idle")
		if len(b.driven) != 2 || b.unconfirmed() != nil {
			t.Errorf("driven %v, unconfirmed: %v", b.driven, b.unconfirmed())
		}
	})
	timed(t, "it is tried once a second, and comes back at on_fault", func(t *testing.T) {
		b := newBench(Safety[bool]{OnFault: new(true)}, "rule/state")
		tries, plug := b.unplug()
		b.noteLoss(Errorf(Transient, "unplugged"))
		for range 100 {
			b.setOrphaned(false)
			time.Sleep(100 * time.Millisecond)
		}
		synctest.Wait()
		plug()
		if *tries != 11 {
			t.Errorf("%d tries in 10 s", *tries)
		}
		time.Sleep(retryInterval)
		b.want(t, true, "fault")
	})
	timed(t, "max_on holds after a write that failed", func(t *testing.T) {
		b := newBench(Safety[bool]{MaxOn: time.Second}, "")
		_, _ = b.call(true, 0)
		_, plug := b.unplug()
		time.Sleep(1500 * time.Millisecond)
		plug()
		_, _ = b.call(true, 0)
		time.Sleep(time.Second)
		b.want(t, false, "max_on")
	})
	timed(t, "a missed write does not start max_on anew for a stuck wire", func(t *testing.T) {
		b := newBench(Safety[bool]{MaxOn: time.Minute}, "rule/state")
		b.send(true)
		_, plug := b.unplug()
		time.Sleep(time.Minute + retryInterval/2)
		plug()
		for range 3 {
			b.send(true)
			time.Sleep(retryInterval)
		}
		if b.want(t, false, "max_on"); len(b.driven) != 3 {
			t.Errorf("driven %v", b.driven)
		}
		b.send(false)
		b.send(true)
		b.want(t, true, "wire")
	})
	timed(t, "a wire's command does not wait for the retry", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "rule/state")
		b.send(true)
		b.noteLoss(Errorf(Transient, "unplugged"))
		b.send(true)
		time.Sleep(retryInterval)
		b.want(t, false, "fault")
	})
	timed(t, "a refusal is the caller's to know, and fails nothing", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		b.drive = func(on bool) error { return map[bool]error{true: Errorf(Business, "locked")}[on] }
		if _, err := b.call(true, 0); ClassOf(err) != Business || b.failure() != nil {
			t.Errorf("got %v", err)
		}
		time.Sleep(retryInterval)
		b.want(t, false, "idle")
	})
	timed(t, "the stop fails", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		b.unplug()
		b.noteLoss(Errorf(Transient, "unplugged"))
		if b.stop(); b.failure() == nil {
			t.Error("the stop counts as safe")
		}
	})
}
