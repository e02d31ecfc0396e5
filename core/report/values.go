package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxValues bounds the changed values that are listed for one step.
	maxValues = 20
	// A longer value is shown in part, and a text from a little before its first difference.
	shownValue, shownContext = 200, 40
)

// ValueChange is one value that differs. A or B is absent if that side has no such path.
type ValueChange struct {
	Path string          `json:"path"`
	A    json.RawMessage `json:"a,omitempty"`
	B    json.RawMessage `json:"b,omitempty"`
	// Cut is set if A or B is a text with only a part of the value.
	Cut bool `json:"cut,omitempty"`
}

// absent stands for a value that one side lacks.
type absent struct{}

// decode keeps numbers as they are written, since a float cannot tell all integers apart.
func decode(data json.RawMessage) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if len(data) > 0 && decoder.Decode(&v) != nil {
		return string(data)
	}
	return v
}

func orEmpty(v any) any {
	if v == nil {
		return map[string]any{}
	}
	return v
}

// A differ collects the paths at which two values differ.
type differ struct {
	most              int
	noise             *noise
	changes           []ValueChange
	omitted, volatile int
}

func (d *differ) compare(path string, a, b any) {
	fieldsA, objectA := a.(map[string]any)
	fieldsB, objectB := b.(map[string]any)
	itemsA, listA := a.([]any)
	itemsB, listB := b.([]any)
	switch {
	case objectA && objectB:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fieldsA)), maps.Keys(fieldsB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			d.compare(strings.TrimPrefix(path+"."+key, "."), fieldOf(fieldsA, key), fieldOf(fieldsB, key))
		}
	case listA && listB:
		for i := range max(len(itemsA), len(itemsB)) {
			d.compare(fmt.Sprintf("%s[%d]", path, i), itemOf(itemsA, i), itemOf(itemsB, i))
		}
	case !objectA && !listA && sameScalar(a, b):
	case d.noise.explains(path, a, b):
		d.volatile++
	case len(d.changes) == d.most:
		d.omitted++
	default:
		d.changes = append(d.changes, changeOf(clip(path, shownValue), a, b, d.noise))
	}
}

func fieldOf(fields map[string]any, key string) any {
	if v, found := fields[key]; found {
		return v
	}
	return absent{}
}

func itemOf(items []any, i int) any {
	if i < len(items) {
		return items[i]
	}
	return absent{}
}

// sameScalar takes 28 and 28.0 for the same. a is no object and no list.
func sameScalar(a, b any) bool {
	x, numberA := a.(json.Number)
	y, numberB := b.(json.Number)
	if numberA && numberB && strings.ContainsAny(string(x+y), ".eE") {
		p, errA := x.Float64()
		q, errB := y.Float64()
		return x == y || errA == nil && errB == nil && p == q
	}
	return a == b
}

func changeOf(path string, a, b any, n *noise) ValueChange {
	change := ValueChange{Path: path}
	x, textA := a.(string)
	y, textB := b.(string)
	if textA && textB && max(len(x), len(y)) > shownValue {
		x, y = fromDifference(n.without(x), n.without(y))
		change.A, change.B, change.Cut = asJSON(clip(x, shownValue)), asJSON(clip(y, shownValue)), true
		return change
	}
	show := func(v any) json.RawMessage {
		if _, lacking := v.(absent); lacking {
			return nil
		}
		text := asJSON(v)
		if len(text) > shownValue+len(`""`) {
			change.Cut, text = true, asJSON(clip(string(text), shownValue))
		}
		return text
	}
	change.A, change.B = show(a), show(b)
	return change
}

// fromDifference drops most of what two texts have in common at their start.
func fromDifference(x, y string) (string, string) {
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	from := same - shownContext
	for from > 0 && !utf8.RuneStart(x[from]) {
		from--
	}
	if from <= 0 {
		return x, y
	}
	return "…" + x[from:], "…" + y[from:]
}

// noise knows the values that differ from one run to the next whatever the device does. A nil one knows none.
type noise struct{ runs *strings.Replacer }

var (
	volatileKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(output|actual)\b.*\.(seq|ref|pid|timestamp)$`) })
	// volatileText matches a date with its time, a UUID, and the ref of an element in a snapshot.
	volatileText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?|(?i:\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b)|\[e\d+\]`)
	})
)

func newNoise(roots ...*trace) *noise {
	var pairs []string
	for _, root := range roots {
		root.walk("", func(t *trace, _ string) { pairs = append(pairs, t.ID, "(run)") })
	}
	return &noise{strings.NewReplacer(pairs...)}
}

// without returns a text with a mark in place of each volatile part.
func (n *noise) without(text string) string {
	if n == nil {
		return text
	}
	return volatileText().ReplaceAllString(n.runs.Replace(text), "(volatile)")
}

// explains reports whether two values differ only in what is volatile. What a skill expects never is.
func (n *noise) explains(path string, a, b any) bool {
	x, textA := a.(string)
	y, textB := b.(string)
	_, numberA := a.(json.Number)
	_, numberB := b.(json.Number)
	if oneType := textA && textB || numberA && numberB; n == nil || path == "expected" || !oneType {
		return false
	}
	return volatileKey().MatchString(path) || textA && n.without(x) == n.without(y)
}
