package i2c

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// Locks on a plain file behave as those on a bus do.
func TestHoldersTakeTurns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bus")
	synctest.Test(t, func(t *testing.T) {
		hold := func(address Address) (*device, error) {
			file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
			if err != nil {
				return nil, err
			}
			d := &device{file: file, address: address}
			t.Cleanup(d.close)
			if err = d.lock(t.Context()); err != nil {
				d.close()
			}
			return d, err
		}
		greedy, err := hold(0x48)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := hold(0x49); err != nil {
			t.Errorf("another chip: %v", err)
		}
		waiter := make(chan error)
		go func() {
			_, err := hold(0x48)
			waiter <- err
		}()
		time.Sleep(time.Second + lockPoll/2)
		greedy.close()
		if _, err := hold(0x48); err == nil || !strings.Contains(err.Error(), "have kept it for 5s") {
			t.Errorf("taking the chip straight back gave %v; want the waiter to keep it", err)
		}
		if err := <-waiter; err != nil {
			t.Errorf("the waiter: %v", err)
		}
	})
}
