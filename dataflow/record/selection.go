package record

import (
	"fmt"
	"slices"
	"strings"

	"agentkit/internal/suggest"
)

// Selection names outputs, each as "node/output" or by its node alone. An empty one has them all.
type Selection []string

// Has reports whether a "node/output" is chosen.
func (s Selection) Has(source string) bool {
	return len(s) == 0 || slices.Contains(s, source) || slices.Contains(s, nodeOf(source))
}

// Check says which name chooses none of the outputs that holder has.
func (s Selection) Check(holder string, outputs []string) error {
	for _, name := range s {
		if slices.ContainsFunc(outputs, Selection{name}.Has) {
			continue
		}
		known := slices.Clone(outputs)
		if !strings.Contains(name, "/") {
			for i, source := range known {
				known[i] = nodeOf(source)
			}
		}
		return fmt.Errorf("%s has no output of %.80q%s", holder, name, suggest.Hint(name, slices.Compact(known)))
	}
	return nil
}

// Sources returns the recorded outputs.
func (s *Summary) Sources() (sources []string) {
	for _, o := range s.Outputs {
		sources = append(sources, o.Source)
	}
	return sources
}
