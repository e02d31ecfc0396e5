package skill

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/value"
)

// state holds the variables of a run. Values are never changed once they are in it.
type state struct {
	values map[string]any
	// reserved holds the names that the fields of a result never replace.
	reserved map[string]bool
	// from names the step that each merged field came from.
	from map[string]string
	// sizes holds the bytes of JSON of each result, and size their sum.
	sizes map[string]int
	size  int
	// cutItems names, for a block's item, the truncated result that its list came from.
	cutItems map[string]string
}

func newState(reserved map[string]bool, inputs map[string]any) *state {
	return &state{values: inputs, reserved: maps.Clone(reserved), from: map[string]string{}, sizes: map[string]int{}, cutItems: map[string]string{}}
}

// vars returns the variables for an expression, in a map of the caller's own.
func (s *state) vars() map[string]any {
	vars := maps.Clone(s.values)
	vars[stateName] = maps.Clone(s.values)
	return vars
}

// store keeps a step's result in place of its last one.
func (s *state) store(id string, data json.RawMessage) error {
	s.forget(id)
	if len(data) > maxResult {
		return catalog.Errorf(catalog.Fatal, "the result has %d bytes, and the limit is %d MiB", len(data), maxResult>>20)
	}
	if s.size+len(data) > maxState {
		return catalog.Errorf(catalog.Fatal, "the run's state would pass its limit of %d MiB", maxState>>20)
	}
	result, err := view(data)
	if err != nil {
		return err
	}
	s.values[id], s.sizes[id] = result, len(data)
	s.size += len(data)
	fields, _ := result.(map[string]any)
	for name, field := range fields {
		s.merge(id, name, field)
	}
	return nil
}

func (s *state) merge(id, name string, field any) {
	if !s.reserved[name] {
		s.values[name], s.from[name] = field, id
	}
}

// forget makes a step's result nil and drops its fields, so that what one round
// of a block read cannot pass for the next round's.
func (s *state) forget(id string) {
	s.values[id] = nil
	s.size -= s.sizes[id]
	delete(s.sizes, id)
	for name, from := range s.from {
		if from == id && !s.reserved[name] {
			delete(s.values, name)
			delete(s.from, name)
		}
	}
}

// bind makes name a block's item until release is called. cut names the
// truncated result that the items come from, if any.
func (s *state) bind(name, cut string) (release func()) {
	hidden, wasSet := s.values[name]
	s.reserved[name], s.cutItems[name] = true, cut
	return func() {
		delete(s.reserved, name)
		delete(s.cutItems, name)
		if s.values[name] = hidden; !wasSet {
			delete(s.values, name)
		}
	}
}

// truncated returns one of the named variables that comes from a result which
// says that it is not whole, or "".
func (s *state) truncated(used []string) string { return s.truncatedFor(used, "") }

// truncatedFor is like truncated, but a cut in one field counts only if source names that field.
func (s *state) truncatedFor(used []string, source string) string {
	if slices.Contains(used, stateName) {
		used = slices.Sorted(maps.Keys(s.values))
	}
	for _, name := range used {
		if cut := s.cutItems[name]; cut != "" {
			return cut
		}
		id := name
		if from, merged := s.from[name]; merged {
			id = from
		}
		if _, isStep := s.sizes[id]; isStep && isTruncated(s.values[id], source) {
			return id
		}
	}
	return ""
}

func isTruncated(result any, source string) bool {
	fields, _ := result.(map[string]any)
	for key, flag := range fields {
		if field, marks := strings.CutSuffix(key, "_"+truncatedName); marks && flag == true && (source == "" || strings.Contains(source, field)) {
			return true
		}
	}
	return fields[truncatedName] == true
}

// view reads JSON as the values that expressions work on.
func view(data json.RawMessage) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	return value.FromJSON(data).View()
}

// plain returns a JSON-like tree as the values that expressions work on.
func plain(tree any) (any, error) {
	data, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	if len(data) > maxResult {
		return nil, catalog.Errorf(catalog.Invalid, "the value has %d bytes, and the limit is %d MiB", len(data), maxResult>>20)
	}
	return view(data)
}
