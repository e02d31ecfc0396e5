package trigger

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestUnknownEventTypes(t *testing.T) {
	for when, want := range map[string]int{
		`event.type == "node_fail"`:                        1,
		`"halt" != value["type"]`:                          1,
		`event.type not in ["halted", "resume", "ended"]`:  2,
		`event.type == "halted" && event.node == "sensor"`: 0,
		`event.type startsWith "node_"`:                    0,
	} {
		if got := (Spec{Type: Event, Source: CoreEvents, When: when}).Warnings(); len(got) != want {
			t.Errorf("%s: got %v, want %d", when, got, want)
		}
		if got := (Spec{Type: Event, Source: "a/b", When: when}).Warnings(); got != nil {
			t.Errorf("%s on a node's output: got %v", when, got)
		}
	}
}

func TestEventTypesAreThoseDocumented(t *testing.T) {
	text, err := os.ReadFile("../../docs/dataflow-file.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []string
	row := regexp.MustCompile("`core/events` .*`type` is (.*)").FindSubmatch(text)
	if row != nil {
		for _, name := range regexp.MustCompile("`(\\w+)`").FindAllSubmatch(row[1], -1) {
			documented = append(documented, string(name[1]))
		}
	}
	if !slices.Equal(documented, eventTypes) {
		t.Errorf("the docs list %q, and the check knows %q", documented, eventTypes)
	}
}
