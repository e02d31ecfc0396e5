package sim

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"agentkit/devices/pwm"
)

// pulses is a PWM channel whose signal is a file.
type pulses struct {
	*pin
	pwm.Signal
}

// PWM claims a channel and writes its signal to pwm/NAME, as the share of the time
// that the line is high and the frequency: "0.075000 50Hz\n". As in the kernel, the
// signal outlasts its owner.
func (b Board) PWM(_ context.Context, signal pwm.Signal) (pwm.Output, error) {
	if _, err := pwm.ParseName(signal.Name); err != nil {
		return nil, err
	}
	p, err := b.claimPin("pwm", signal.Name)
	if err != nil {
		return nil, err
	}
	return pulses{p, signal}, nil
}

// suffix is what follows the share in the file.
func (p pulses) suffix() string {
	return " " + strconv.FormatFloat(math.Round(1e3/p.Period.Seconds())/1e3, 'f', -1, 64) + "Hz\n"
}

// flip turns the share of a pulse into that of the high level, and back.
func (p pulses) flip(share float64) float64 {
	if p.ActiveLow {
		return 1 - share
	}
	return share
}

func (p pulses) Set(width func(now time.Duration) time.Duration) error {
	return p.show(fmt.Sprintf("%.6f%s", p.flip(float64(width(p.width()))/float64(p.Period)), p.suffix()))
}

// Check finds no fault: the board has no chips to lose.
func (pulses) Check() error { return nil }

// width takes anything but a signal of its own period for a channel that is off.
func (p pulses) width() time.Duration {
	data, _ := readSmallFile(p.path)
	text, ours := strings.CutSuffix(string(data), p.suffix())
	if high, err := strconv.ParseFloat(text, 64); ours && err == nil && high >= 0 && high <= 1 {
		return time.Duration(math.Round(p.flip(high) * float64(p.Period)))
	}
	return 0
}
