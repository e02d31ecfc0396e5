package skill

import "fmt"

// maxActual is roughly the most bytes of one value that the journal keeps with an assertion.
const maxActual = 1 << 10

// actual returns the values that the condition reads, for the journal. A long one is
// described and never cut, since what is left of a secret is no longer recognised.
func (c *condition) actual(vars map[string]any) map[string]any {
	values := c.Reads(vars)
	for path, v := range values {
		if roomAfter(v, maxActual) >= 0 {
			continue
		}
		if text, isText := v.(string); isText {
			values[path] = fmt.Sprintf("(a text of %d bytes)", len(text))
		} else {
			values[path] = fmt.Sprintf("(%d values, too long to show)", count(v))
		}
	}
	return values
}

// roomAfter takes about a value's size from room, and stops once nothing is left.
func roomAfter(v any, room int) int {
	room -= len(`"",`)
	switch v := v.(type) {
	case string:
		room -= len(v)
	case []any:
		for _, item := range v {
			if room = roomAfter(item, room); room < 0 {
				break
			}
		}
	case map[string]any:
		for key, field := range v {
			if room = roomAfter(field, room-len(key)); room < 0 {
				break
			}
		}
	}
	return room
}
