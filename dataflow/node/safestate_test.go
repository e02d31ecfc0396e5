package node

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// bench is a safeState over a recording driver.
type bench struct {
	*safeState[bool]
	driven []bool
	silent bool
}

func newBench(config Safety[bool], wire string) *bench {
	b := &bench{safeState: newSafeState(config)}
	b.wire = wire
	b.timedOut = func() bool { return b.silent }
	b.drive = func(on bool) error { b.driven = append(b.driven, on); return nil }
	if err := b.begin(); err != nil {
		panic(err)
	}
	return b
}

func (b *bench) send(on bool) {
	b.silent = false
	_ = b.follow(on, func() error { return nil })
}

func (b *bench) timeOut() { b.silent = true; b.checkWire() }

func (b *bench) call(on bool, hold time.Duration) (actuatorStatus[bool], error) {
	return b.set(context.Background(), on, hold)
}

func (b *bench) want(t *testing.T, state bool, cause string) {
	t.Helper()
	synctest.Wait()
	got, _ := b.status()
	b.mu.Lock()
	defer b.mu.Unlock()
	if got.State != state || got.Cause != cause || b.driven[len(b.driven)-1] != state {
		t.Fatalf("got %+v, driven %v; want %v (%s)", got, b.driven, state, cause)
	}
}

func timed(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestSafeState(t *testing.T) {
	fan := Safety[bool]{OnFault: new(true)}

	timed(t, "follows the latest command", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "rule/state")
		b.want(t, false, "idle")
		b.send(true)
		b.want(t, true, "wire")
		if result, _ := b.call(false, 0); !strings.Contains(result.Warning, "rule/state will overwrite") {
			t.Errorf("warning %q", result.Warning)
		}
		b.want(t, false, "action")
		b.send(true)
		b.want(t, true, "wire")
	})
	timed(t, "no warning without a wire", func(t *testing.T) {
		if result, err := newBench(Safety[bool]{}, "").call(true, 0); err != nil || result.Warning != "" {
			t.Errorf("got %+v, %v", result, err)
		}
	})
	timed(t, "a hold overrides the wire and then lets go", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "rule/state")
		_, _ = b.call(false, time.Minute)
		b.send(true)
		time.Sleep(time.Minute - time.Nanosecond)
		b.want(t, false, "hold")
		time.Sleep(time.Nanosecond)
		b.want(t, true, "wire")
	})
	timed(t, "a hold does not fall back to an earlier action", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		_, _ = b.call(true, 0)
		_, _ = b.call(true, time.Second)
		time.Sleep(time.Second)
		b.want(t, false, "idle")
	})
	timed(t, "a second hold replaces the first", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		_, _ = b.call(true, time.Second)
		_, _ = b.call(true, time.Minute)
		time.Sleep(2 * time.Second)
		b.want(t, true, "hold")
	})
	timed(t, "only a hold moves it while the input is timed out", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.timeOut()
		b.want(t, true, "fault")
		if _, err := b.call(false, 0); ClassOf(err) != Business {
			t.Fatalf("got %v", err)
		}
		_, _ = b.call(false, time.Second)
		b.want(t, false, "hold")
		time.Sleep(time.Second)
		b.want(t, true, "fault")
	})
	timed(t, "a command that comes too late voids the one before it", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "rule/state")
		b.send(true)
		b.missed(true)
		b.want(t, true, "wire")
		b.missed(false)
		b.want(t, false, "fault")
		b.missed(true)
		b.want(t, false, "fault")
		b.send(true)
		b.want(t, true, "wire")
	})
	timed(t, "recovery does not pass through safe", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.timeOut()
		b.silent = false
		b.checkWire()
		b.send(true)
		if !slices.Equal(b.driven, []bool{false, true}) {
			t.Errorf("driven %v", b.driven)
		}
	})
	timed(t, "halt beats on_fault and forgets everything", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.send(true)
		_, _ = b.call(true, time.Hour)
		b.setHalted(true)
		b.timeOut()
		b.send(true)
		b.want(t, false, "halt")
		if _, err := b.call(true, time.Hour); ClassOf(err) != Denied {
			t.Fatalf("got %v", err)
		}
		b.setHalted(false)
		b.want(t, false, "idle")
	})
	timed(t, "resume returns to on_fault while the input is silent", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.setHalted(true)
		b.timeOut()
		b.setHalted(false)
		b.want(t, true, "fault")
	})
	timed(t, "a silent supervisor ends a hold", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		_, _ = b.call(true, time.Hour)
		b.setOrphaned(true)
		b.want(t, false, "fault")
		b.setOrphaned(false)
		b.want(t, false, "idle")
	})
	timed(t, "a lost machine gives safe, and no command outlasts it", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.send(true)
		_, _ = b.call(true, time.Hour)
		b.setCutOff(true)
		b.send(true)
		b.want(t, false, "hub_lost")
		if _, err := b.call(true, time.Hour); ClassOf(err) != Transient {
			t.Fatalf("got %v", err)
		}
		b.setCutOff(false)
		b.want(t, false, "idle")
		b.send(true)
		b.want(t, true, "wire")
	})
	timed(t, "only a silent input gives on_fault while a machine is lost", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.send(true)
		b.missed(false)
		b.setCutOff(true)
		b.want(t, false, "hub_lost")
		b.timeOut()
		b.want(t, true, "fault")
		b.send(true)
		b.want(t, false, "hub_lost")
	})
	timed(t, "max_on needs the wire to say off before the next on", func(t *testing.T) {
		b := newBench(Safety[bool]{MaxOn: 10 * time.Second}, "rule/state")
		for range 10 {
			b.send(true)
			b.want(t, true, "wire")
			time.Sleep(time.Second)
		}
		b.want(t, false, "max_on")
		b.send(true)
		b.want(t, false, "max_on")
		b.send(false)
		b.send(true)
		b.want(t, true, "wire")
	})
	timed(t, "max_on bounds holds, repeated calls and on_fault", func(t *testing.T) {
		b := newBench(Safety[bool]{OnFault: new(true), MaxOn: 10 * time.Second}, "rule/state")
		_, _ = b.call(true, time.Hour)
		time.Sleep(6 * time.Second)
		_, _ = b.call(true, time.Hour)
		time.Sleep(4 * time.Second)
		b.want(t, false, "max_on")
		_, _ = b.call(false, 0)
		b.timeOut()
		b.want(t, true, "fault")
		time.Sleep(10 * time.Second)
		b.want(t, false, "max_on")
	})
	timed(t, "an orderly end skips on_fault", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.wireClosed(false, true)
		if slices.Contains(b.driven, true) || b.holdsFault() {
			t.Errorf("driven %v", b.driven)
		}
	})
	timed(t, "a failed source leaves it at on_fault until the stop", func(t *testing.T) {
		b := newBench(fan, "rule/state")
		b.wireClosed(true, true)
		b.want(t, true, "fault")
		if !b.holdsFault() {
			t.Error("it would finish")
		}
		b.stop()
		b.want(t, false, "stop")
	})
	timed(t, "a driver error fails the node and safe is written again", func(t *testing.T) {
		b := newBench(Safety[bool]{}, "")
		var failure error
		b.fail = func(err error) { failure = err }
		record := b.drive
		b.drive = func(bool) error { return errors.New("EIO") }
		if _, err := b.call(true, 0); ClassOf(err) != Fatal || failure == nil {
			t.Fatalf("got %v, %v", err, failure)
		}
		b.drive = record
		b.stop()
		if !slices.Equal(b.driven, []bool{false, false}) {
			t.Errorf("driven %v", b.driven)
		}
	})
}

// Whatever happens in whatever order, the output is safe while halted and after
// the stop, and no stretch away from safe is longer than max_on.
func TestSafeStateInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			config := Safety[bool]{Safe: rapid.Bool().Draw(t, "safe"), OnFault: new(rapid.Bool().Draw(t, "on_fault")), MaxOn: 5 * time.Second}
			b := newBench(config, "rule/state")
			halted, lastSafe := false, time.Now()
			record := b.drive
			b.drive = func(on bool) error { lastSafe = time.Now(); return record(on) }
			seconds := func(t *rapid.T) time.Duration {
				return time.Duration(rapid.IntRange(0, 8).Draw(t, "seconds")) * time.Second
			}
			t.Repeat(map[string]func(*rapid.T){
				"wire":    func(t *rapid.T) { b.send(rapid.Bool().Draw(t, "on")) },
				"action":  func(t *rapid.T) { _, _ = b.call(rapid.Bool().Draw(t, "on"), seconds(t)) },
				"timeout": func(*rapid.T) { b.timeOut() },
				"halt":    func(t *rapid.T) { halted = rapid.Bool().Draw(t, "halted"); b.setHalted(halted) },
				"orphan":  func(t *rapid.T) { b.setOrphaned(rapid.Bool().Draw(t, "orphaned")) },
				"cut off": func(t *rapid.T) { b.setCutOff(rapid.Bool().Draw(t, "cut off")) },
				"wait":    func(t *rapid.T) { time.Sleep(seconds(t)); synctest.Wait() },
				"": func(t *rapid.T) {
					b.mu.Lock()
					defer b.mu.Unlock()
					away := b.driven[len(b.driven)-1] != config.Safe
					if b.cutOff && (b.cause == "wire" || b.cause == "action" || b.cause == "hold") {
						t.Fatalf("it obeys a %s while cut off", b.cause)
					}
					if away && (halted || time.Since(lastSafe) >= config.MaxOn) {
						t.Fatalf("away from safe for %s, halted: %v", time.Since(lastSafe), halted)
					}
				},
			})
			b.stop()
			b.send(!config.Safe)
			if b.driven[len(b.driven)-1] != config.Safe {
				t.Fatal("not safe after the stop")
			}
		})
	})
}
