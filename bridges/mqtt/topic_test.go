package mqtt

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// matches restates the standard's rule as a regular expression.
func matches(filter, topic string) bool {
	pattern := strings.NewReplacer(`\+`, `[^/]*`, `/#`, `(/.*)?`, `#`, `.*`).Replace(regexp.QuoteMeta(filter))
	hidden := strings.HasPrefix(topic, "$") && strings.ContainsAny(filter[:1], "+#")
	return !hidden && regexp.MustCompile("^"+pattern+"$").MatchString(topic)
}

func paths(check func(string) error, levels ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(levels), 1, 3), func(l []string) string { return strings.Join(l, "/") }).
		Filter(func(path string) bool { return check(path) == nil })
}

func TestEachWantedTopicMatchesOneSubscription(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filters := rapid.SliceOfN(paths(CheckFilter, "a", "b", "", "$a", "+", "+", "#"), 1, 5).Draw(t, "filters")
		merged := disjoint(filters)
		for _, topic := range rapid.SliceOfN(paths(CheckTopic, "a", "b", "", "$a"), 10, 10).Draw(t, "topics") {
			wanted := false
			for _, filter := range filters {
				if Match(filter, topic) != matches(filter, topic) {
					t.Fatalf("Match(%q, %q) is %v", filter, topic, Match(filter, topic))
				}
				wanted = wanted || matches(filter, topic)
			}
			hits := slices.DeleteFunc(slices.Clone(merged), func(filter string) bool { return !matches(filter, topic) })
			if len(hits) > 1 || wanted && len(hits) == 0 {
				t.Fatalf("%q matches %q of %q", topic, hits, merged)
			}
		}
	})
}

func TestBadTopics(t *testing.T) {
	for _, filter := range []string{"", "a/#/b", "a+", "a/b#", "a\x00", "a\n", "\xff", "\uffff", "$share/g/a", strings.Repeat("a", maxTopic+1)} {
		if CheckFilter(filter) == nil {
			t.Errorf("the filter %q passes", filter)
		}
	}
	for topic, good := range map[string]bool{"a/+": false, "#": false, "温室/a b": true, "/": true} {
		if err := CheckTopic(topic); (err == nil) != good {
			t.Errorf("the topic %q gives %v", topic, err)
		}
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt://Pi.local": "pi.local:1883", "mqtts://pi/": "pi:8883", "mqtt://[::1]:99": "[::1]:99",
		"": "", "pi": "", "pi:1883": "", "ws://pi:80": "", "mqtt://": "", "mqtt://pi:0": "", "mqtt://pi:70000": "",
		"mqtt://pi/topic": "", "mqtt://me:hunter2@pi": "",
	} {
		got, err := ParseAddress(text)
		if (err != nil) != (want == "") || err == nil && got.String() != want || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}
