package trigger

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"agentkit/internal/schema"
	"agentkit/internal/value"
)

func TestCheck(t *testing.T) {
	cron := func(line string) Spec { return Spec{Type: Schedule, Cron: line} }
	zone := func(name string) Spec { return Spec{Type: Schedule, Cron: "@daily", Timezone: name} }
	for _, c := range []struct {
		spec Spec
		want string
	}{
		{Spec{}, ""},
		{Spec{Type: API, Keywords: []string{"heat"}}, ""},
		{cron("0 0 29 2 *"), ""},
		{zone("Asia/Shanghai"), ""},
		{Spec{Type: Event, Source: "a/b", When: "event.x > value.y", Cooldown: 1}, ""},
		{Spec{Type: Event, Source: CoreEvents, When: `event.type == "node_failed"`}, ""},
		{Spec{Type: Manual, Cron: "@daily"}, "cron: this key needs type: schedule"},
		{Spec{Type: Schedule, Cron: "@daily", Cooldown: 1}, "cooldown: this key needs type: event"},
		{cron(""), "a schedule needs cron"},
		{cron(" "), "5 fields"},
		{cron("* * * * * *"), "has 6"},
		{cron("0 24 * * *"), `cron: "24" is not a valid hour (0-23)`},
		{cron("0 0 30 2 *"), "never fires"},
		{cron(", * * * *"), "never fires"},
		{cron("TZ=UTC"), "the key timezone"},
		{cron("@reboot"), "unknown schedule"},
		{cron("@every 100ms"), "whole seconds"},
		{cron("@every -1s"), "whole seconds"},
		{zone("new york"), `timezone: unknown time zone "new york" (did you mean "America/New_York"?)`},
		{zone("Asia/Berlin"), `did you mean "Europe/Berlin"`},
		{zone("+02:00"), "IANA name"},
		{Spec{Type: Event}, "needs source"},
		{Spec{Type: Event, Source: "sensor.reading"}, "source: "},
		{Spec{Type: Event, Source: "a/b", When: "evnt.x"}, `"event"`},
		{Spec{Type: Event, Source: "a/b", When: "1 + 1"}, "when: "},
		{Spec{Type: Event, Source: CoreEvents, When: `event.tpye == ""`}, `"type"`},
	} {
		problems := c.spec.Check()
		if c.want == "" && len(problems) == 0 {
			continue
		}
		if c.want == "" || len(problems) != 1 || !strings.Contains(problems[0].Error(), c.want) {
			t.Errorf("%v: got %v; want %q", c.spec, problems, c.want)
		}
	}
}

func TestSpecReadsABlock(t *testing.T) {
	got, problems := value.NewCodec[Spec]().FromTree(map[string]any{"source": "a/b", "cooldown": schema.Plain("90")})
	if want := (Spec{Type: Manual, Source: "a/b", Cooldown: 90 * time.Second}); problems != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, %v", got, problems)
	}
}
