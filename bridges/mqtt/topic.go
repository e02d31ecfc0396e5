package mqtt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTopic is far below the protocol's limit, and above any topic in use.
const maxTopic = 1024

// CheckTopic says why a message cannot be published to topic.
func CheckTopic(topic string) error {
	if err := checkText(topic); err != nil {
		return err
	}
	if strings.ContainsAny(topic, "+#") {
		return fmt.Errorf("topic %q has a wildcard; a message goes to one topic", topic)
	}
	return nil
}

// CheckFilter says why filter is neither a topic nor a pattern of topics.
func CheckFilter(filter string) error {
	if err := checkText(filter); err != nil {
		return err
	}
	if strings.HasPrefix(filter, "$share/") {
		return fmt.Errorf("topic %q is a shared subscription, which is not supported; name the topic itself", filter)
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return fmt.Errorf("topic %q misplaces a wildcard: + stands for one whole level and # for all the rest, as in home/+/door or home/#", filter)
		}
	}
	return nil
}

// checkText refuses what a broker may answer by closing the connection.
func checkText(topic string) error {
	switch {
	case topic == "":
		return errors.New("the topic is empty")
	case len(topic) > maxTopic:
		return fmt.Errorf("the topic is %d bytes long, and the limit is %d", len(topic), maxTopic)
	case !utf8.ValidString(topic) || strings.ContainsFunc(topic, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point)
	}):
		return fmt.Errorf("topic %q holds a character that is not text", topic)
	}
	return nil
}

// Match reports whether filter takes in topic.
func Match(filter, topic string) bool {
	_, ok := union(filter, topic)
	return ok
}

// union reports whether some topic matches both filters and, if so, returns one that takes in all that either does.
func union(a, b string) (string, bool) {
	// A leading wildcard does not stand for the broker's own topics.
	if strings.HasPrefix(a, "$") != strings.HasPrefix(b, "$") {
		return "", false
	}
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	var levels []string
	for i := range max(len(x), len(y)) {
		switch {
		case i < len(x) && x[i] == "#", i < len(y) && y[i] == "#":
			return strings.Join(append(levels, "#"), "/"), true
		case i >= len(x) || i >= len(y):
			return "", false
		case x[i] == y[i]:
			levels = append(levels, x[i])
		case x[i] == "+" || y[i] == "+":
			levels = append(levels, "+")
		default:
			return "", false
		}
	}
	return strings.Join(levels, "/"), true
}

// disjoint widens filters until no topic matches two. Brokers differ in whether
// they send such a topic's messages once or twice.
func disjoint(filters []string) (merged []string) {
	for _, filter := range filters {
		for i := 0; i < len(merged); i++ {
			if wider, ok := union(filter, merged[i]); ok {
				filter, merged, i = wider, slices.Delete(merged, i, i+1), -1
			}
		}
		merged = append(merged, filter)
	}
	return merged
}
