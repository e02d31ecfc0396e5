// Package trigger decides when a skill starts by itself: on a schedule, or on a
// message. It knows nothing of what a skill does.
package trigger

import (
	"fmt"
	"strings"
	"time"

	"agentkit/internal/schema"
)

// The types of trigger.
const (
	Manual   = "manual"
	Schedule = "schedule"
	Event    = "event"
	API      = "api"
)

// Spec is the trigger block of a skill file. The zero Spec is a manual trigger.
type Spec struct {
	Type     string        `json:"type" enum:"manual,schedule,event,api" default:"manual" doc:"What starts the skill. Any skill can also be run by hand."`
	Cron     string        `json:"cron,omitempty" doc:"For a schedule: minute, hour, day, month and weekday, or @daily, or @every 10m."`
	Timezone string        `json:"timezone,omitempty" doc:"For a schedule: a zone such as Europe/Berlin. The default is the machine's."`
	CatchUp  bool          `json:"catch_up,omitempty" doc:"For a schedule: run once for what was missed while the flow was not running."`
	Keywords []string      `json:"keywords,omitempty" doc:"Words by which to find the skill."`
	Source   string        `json:"source,omitempty" doc:"For an event: node/output, or core/events."`
	When     string        `json:"when,omitempty" doc:"For an event: a condition on the message, which is named event."`
	Cooldown time.Duration `json:"cooldown,omitempty" doc:"For an event: the least time from the start of one run to the next."`
}

// Check returns the mistakes that the schema cannot see. Paths start inside the block.
func (s Spec) Check() (problems []schema.Problem) {
	report := func(key string, err error) {
		if err != nil {
			problems = append(problems, schema.Problem{Path: []string{key}, Message: err.Error()})
		}
	}
	for _, key := range []struct {
		name, of string
		set      bool
	}{
		{"cron", Schedule, s.Cron != ""}, {"timezone", Schedule, s.Timezone != ""}, {"catch_up", Schedule, s.CatchUp},
		{"source", Event, s.Source != ""}, {"when", Event, s.When != ""}, {"cooldown", Event, s.Cooldown != 0},
	} {
		if key.set && key.of != s.Type {
			report(key.name, fmt.Errorf("this key needs type: %s", key.of))
		}
	}
	switch s.Type {
	case Schedule:
		if s.Cron == "" {
			problems = append(problems, schema.Problem{Message: `a schedule needs cron, such as "0 7 * * *" for 07:00 each day`})
		} else {
			_, err := parseCron(s.Cron, time.UTC)
			report("cron", err)
		}
		_, err := loadZone(s.Timezone)
		report("timezone", err)
	case Event:
		node, output, _ := strings.Cut(s.Source, "/")
		if s.Source == "" {
			problems = append(problems, schema.Problem{Message: "an event trigger needs source: node/output, or core/events"})
		} else if node == "" || output == "" {
			report("source", fmt.Errorf("%q is not a source: write node/output, or core/events", s.Source))
		}
		_, err := s.condition()
		report("when", err)
	}
	return problems
}

// String describes the trigger for people, on one line. Triggers with the same
// description fire at the same moments.
func (s Spec) String() string {
	text := s.Type
	add := func(set bool, words string) {
		if set {
			text += words
		}
	}
	add(s.Type == "", Manual)
	add(s.Cron != "", " "+strings.Join(strings.Fields(s.Cron), " "))
	add(s.Timezone != "", " in "+s.Timezone)
	add(s.CatchUp, ", catching up")
	add(s.Source != "", " "+s.Source)
	add(s.When != "", " when "+strings.ReplaceAll(strings.TrimSpace(s.When), "\n", " "))
	add(s.Cooldown != 0, ", cooldown "+s.Cooldown.String())
	return text
}
