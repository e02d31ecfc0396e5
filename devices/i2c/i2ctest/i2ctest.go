// Package i2ctest replays the bytes of an I2C bus to a chip's driver.
package i2ctest

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"agentkit/devices/i2c"
)

// ErrSilent is the error of a transfer that the script fails.
var ErrSilent = errors.New("no chip answers")

// Replay returns a chip that expects exactly these transfers, in order. Each is
// "WRITTEN" or "WRITTEN > ANSWER" in hexadecimal, such as "d0 > 60". The answer
// "silent" fails the transfer.
func Replay(t testing.TB, transfers ...string) i2c.Conn {
	r := &replay{t, transfers}
	t.Cleanup(func() {
		if len(r.left) > 0 {
			t.Errorf("these transfers were never made: %q", r.left)
		}
	})
	return r
}

type replay struct {
	t    testing.TB
	left []string
}

func (r *replay) Transfer(write, read []byte) error {
	r.t.Helper()
	if len(r.left) == 0 {
		r.t.Fatalf("after the script's end, % x was written and %d bytes were read", write, len(read))
	}
	step := r.left[0]
	r.left = r.left[1:]
	want, answer, _ := strings.Cut(strings.ReplaceAll(step, " ", ""), ">")
	data, err := hex.DecodeString(answer)
	silent := answer == "silent"
	if fmt.Sprintf("%x", write) != want || !silent && (err != nil || len(data) != len(read)) {
		r.t.Fatalf("% x was written and %d bytes were read; want %s", write, len(read), step)
	}
	if silent {
		return ErrSilent
	}
	copy(read, data)
	return nil
}
