package screen

import (
	"fmt"
	"reflect"
	"slices"

	"agentkit/bridges/uitree"
	"agentkit/internal/schema"
)

const maxAlternatives = 8

// Alternatives are further locators of one element. See [uitree.Tree.Recover].
type Alternatives []uitree.Locator

// JSONSchema leaves the keys unsaid, since nearly every result has such a list. A [Target] spells them out.
func (Alternatives) JSONSchema() *schema.Schema {
	return &schema.Schema{Type: "array", Items: &schema.Schema{Type: "object"}, MaxItems: new(maxAlternatives)}
}

// alternativeSchema has only the keys that say which element it is, and one level of "within".
func alternativeSchema() *schema.Schema {
	level := func() *schema.Schema {
		s := schema.For(reflect.TypeFor[uitree.Locator]())
		dropKeys(s, "text", "contains", "regex", "css", "nth")
		for _, property := range s.Properties {
			property.Description = ""
		}
		return s
	}
	outer, inner := level(), level()
	dropKeys(outer, "has")
	dropKeys(inner, "within")
	outer.Properties["within"] = inner
	return outer
}

func dropKeys(s *schema.Schema, keys ...string) {
	for _, key := range keys {
		delete(s.Properties, key)
	}
	s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(key string) bool { return slices.Contains(keys, key) })
}

func (all Alternatives) check() error {
	for i, l := range all {
		if err := l.Check(); err != nil {
			return fmt.Errorf("alternatives[%d]: %w", i, err)
		}
	}
	return nil
}

// hunt is the state of the search for a target that has alternatives.
type hunt struct {
	// last is set for the look that ends the wait, and recovered if the alternatives found the element.
	last, recovered bool
}

// beginLook tells the targets whether the wait is over. It reports whether one of them is still owed that last look.
func (s search) beginLook(last bool) (owed bool) {
	owed = s.eye.beginLook(last)
	for _, t := range s.targets {
		if t != nil && len(t.Alternatives) > 0 {
			t.hunt, owed = &hunt{last: last}, !last
		}
	}
	return owed
}

func (t *Target) recovered() bool { return t != nil && t.hunt != nil && t.hunt.recovered }

// foundBy notes how the element was found, and gives way to what a picture showed on it. Either may be nil.
func (s *Subject) foundBy(t *Target) {
	switch {
	case s == nil || t == nil:
	case t.gaze.sighting() != nil:
		*s = *t.gaze.sighting().subject()
	default:
		s.Recovered = t.recovered()
	}
}
