//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestExampleGreenhouse(t *testing.T) {
	phone := newNtfy(t)
	e := copyExample(t, "greenhouse", phone.env...)
	e.agentkit(0, "skill", "check")
	// The same flow with a quicker clock, and with its webhook.
	e.write("dataflow.yml", strings.NewReplacer("timer/5s", "timer/100ms", "30s", "3s", "# config:", "config:").Replace(e.read("dataflow.yml")))
	e.write("skills/water.yml", strings.NewReplacer("0 6 * * *", "@every 3s", "2m", "1s").Replace(e.read("skills/water.yml")))
	// The relay board is active low.
	const fan, pump, on, off = "GPIO17", "GPIO27", "0", "1"
	await := func(line, want string) {
		t.Helper()
		check(t, until(func() error {
			if level := strings.TrimSpace(e.read("state/sim/gpio/" + line)); level != want {
				return fmt.Errorf("%s is at %q, want %s", line, level, want)
			}
			return nil
		}))
	}
	e.write("state/sim/temperature/air", "33")
	e.write("state/sim/humidity/air", "60")
	e.write("state/sim/volts/soil", "1.5")
	e.serve()
	await(fan, on)
	e.write("state/sim/temperature/air", "21")
	await(fan, off)
	// The export averages each second of the clock, so a whole one must pass with no other change.
	calm := time.After(2200 * time.Millisecond)
	await(pump, on)
	await(pump, off)
	<-calm
	if len(phone.messages) > 0 {
		t.Fatalf("a healthy greenhouse caused %q", <-phone.messages)
	}

	e.write("state/sim/volts/soil", "2.6")
	if got := phone.next(t); !strings.HasPrefix(got, "The soil is dry\n") {
		t.Errorf("got %q", got)
	}
	e.write("state/sim/temperature/air", "unplugged")
	await(fan, on)
	if got := phone.next(t); !strings.HasPrefix(got, "The greenhouse needs a look\n") || !strings.Contains(got, "timed out") {
		t.Errorf("got %q", got)
	}
	e.agentkit(0, "halt")
	await(fan, off)
	e.agentkit(0, "resume")
	await(fan, on)
	e.write("state/sim/temperature/air", "22")
	await(fan, off)
	e.stop()

	// The history outlasts the flow.
	var answer struct{ Result struct{ Min, Max float64 } }
	check(t, json.Unmarshal([]byte(e.agentkit(0, "call", "-f", "dataflow.yml", "--sim", "past.query", "series=air", "since=30d").stdout), &answer))
	if answer.Result.Min != 21 || answer.Result.Max != 33 {
		t.Errorf("got %+v", answer.Result)
	}
	e.agentkit(0, "call", "-f", "dataflow.yml", "--sim", "past.export", "path=month.csv", "every=1s")
	if got := e.read("exports/month.csv"); !regexp.MustCompile(`time_utc,air.celsius,fan,humidity,pump,soil\r\n(?s:.*),21,0?,60,[0-9.]*,(1.5|2.6)\r\n`).MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}
