package pwm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A servo that is told to hold would otherwise go limp after one bus error.
func TestThePulsesAreKnownAfterAnError(t *testing.T) {
	class := classWith(t, "1-0040")
	dir := filepath.Join(class, "pwmchip0", "pwm3")
	err := os.Mkdir(dir, 0o700)
	for name, text := range map[string]string{"period": "20000000\n", "duty_cycle": "1250000\n", "enable": "1\n", "polarity": "normal\n"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	out, failure := open(t.Context(), class, Signal{Name: "1-0040:3", Period: Period(50)})
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	var held time.Duration
	hold := func(now time.Duration) time.Duration { held = now; return now }

	out.(*output).channel.duty.Close()
	if err := out.Set(hold); !errors.Is(err, ErrGone) {
		t.Fatalf("a failing file gave %v", err)
	}
	if err := out.Set(hold); err != nil || held != 1250*time.Microsecond {
		t.Errorf("it held %s (%v)", held, err)
	}
}
