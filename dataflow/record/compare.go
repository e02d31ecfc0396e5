package record

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Comparison says when two messages are the same: in type, value and metadata, but for what it spares.
type Comparison struct {
	// Ignore holds "node", "node/output", "node/output.field.inner" and "node/output@key", a key being one of metadata.
	Ignore []string
	// Tolerance is by how much two numbers may differ.
	Tolerance float64

	whole Selection
}

// Difference is one way in which a replay differs from its recording.
type Difference struct {
	// Kind is differs, missing or extra.
	Kind string `json:"kind"`
	// Message is the recorded sequence number or, if it is extra, its number in the replay.
	Message uint64  `json:"message"`
	Seconds float64 `json:"seconds,omitempty"`
	// Field leads to the first place that differs, such as ".boxes[2].x" or "@width".
	Field    string `json:"field,omitempty"`
	Recorded string `json:"recorded,omitempty"`
	Replayed string `json:"replayed,omitempty"`

	hint string
}

func (d Difference) String() string {
	switch d.Kind {
	case "missing":
		return fmt.Sprintf("message %d at %.3fs is missing: recorded %s", d.Message, d.Seconds, d.Recorded)
	case "extra":
		return fmt.Sprintf("message %d is extra: replayed %s", d.Message, d.Replayed)
	}
	return fmt.Sprintf("message %d at %.3fs: %s", d.Message, d.Seconds,
		strings.TrimSpace(fmt.Sprintf("%s recorded %s, replayed %s", d.Field, d.Recorded, d.Replayed)))
}

func (c *Comparison) parse(outputs []string) error {
	if !(c.Tolerance >= 0) || math.IsInf(c.Tolerance, 1) {
		return fmt.Errorf("--tolerance %v: give a number that is not below 0", c.Tolerance)
	}
	for _, name := range c.Ignore {
		output := name
		if i := strings.IndexAny(name, ".@"); i < 0 {
			c.whole = append(c.whole, name)
		} else if output = name[:i]; !strings.Contains(output, "/") || i == len(name)-1 || strings.Contains(name, "[") {
			return fmt.Errorf("--ignore %.80q: write a field as NODE/OUTPUT.FIELD, with no index of a list, and metadata as NODE/OUTPUT@KEY", name)
		}
		if err := (Selection{output}).Check("the flow", outputs); err != nil {
			return fmt.Errorf("--ignore: %w", err)
		}
	}
	return nil
}

func (c *Comparison) ignores(source string) bool { return len(c.whole) > 0 && c.whole.Has(source) }

// place is where a comparison stands: as a difference shows it, and as --ignore names it.
type place struct{ shown, named string }

func (p place) key(key string) place { return place{p.shown + key, p.named + key} }
func (p place) item(i int) place     { return place{fmt.Sprintf("%s[%d]", p.shown, i), p.named} }

// absent stands for a key that an object lacks.
type absent struct{}

// differ returns the first difference between two messages of an output, or nil.
func (c *Comparison) differ(source string, recorded, replayed *pb.Envelope) *Difference {
	root := place{named: source}
	if typeOf(recorded) != typeOf(replayed) || recorded.GetEncoding() != replayed.GetEncoding() {
		return &Difference{Kind: "differs", Recorded: typeOf(recorded) + " " + brief(recorded), Replayed: typeOf(replayed) + " " + brief(replayed)}
	}
	if d := c.payloads(root, value.In(recorded), value.In(replayed)); d != nil || maps.Equal(recorded.GetMetadata(), replayed.GetMetadata()) {
		return d
	}
	return c.objects(root, "@", typedMetadata(recorded), typedMetadata(replayed))
}

func (c *Comparison) payloads(at place, a, b value.Value) *Difference {
	if bytes.Equal(a.Data, b.Data) {
		return nil
	}
	if a.Encoding != pb.Encoding_ENCODING_BYTES {
		x, errX := cellOf(a)
		y, errY := cellOf(b)
		if errX == nil && errY == nil {
			return c.cells(at, x, y)
		}
	}
	return c.cells(at, a.Data, b.Data)
}

func (c *Comparison) cells(at place, a, b any) *Difference {
	if slices.Contains(c.Ignore, at.named) {
		return nil
	}
	switch a := a.(type) {
	case map[string]any:
		if b, ok := b.(map[string]any); ok {
			return c.objects(at, ".", a, b)
		}
	case []any:
		if b, ok := b.([]any); ok {
			return lists(at, len(a), len(b), func(i int) *Difference { return c.cells(at.item(i), a[i], b[i]) })
		}
	case []byte:
		if b, ok := b.([]byte); ok {
			return new(Comparison).numbers(at, arrowipc.Numbers{Type: arrowipc.Uint8, Data: a}, arrowipc.Numbers{Type: arrowipc.Uint8, Data: b})
		}
	case arrowipc.Numbers:
		if b, ok := b.(arrowipc.Numbers); ok && a.Type == b.Type {
			return c.numbers(at, a, b)
		}
	default:
		if c.same(a, b) {
			return nil
		}
	}
	return &Difference{Kind: "differs", Field: at.shown, Recorded: briefCell(a), Replayed: briefCell(b), hint: hint(at, a, b)}
}

func (c *Comparison) objects(at place, mark string, a, b map[string]any) *Difference {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	field := func(object map[string]any, key string) any {
		if cell, present := object[key]; present {
			return cell
		}
		return absent{}
	}
	for _, key := range slices.Compact(keys) {
		if d := c.cells(at.key(mark+key), field(a, key), field(b, key)); d != nil {
			return d
		}
	}
	return nil
}

func lists(at place, a, b int, item func(int) *Difference) *Difference {
	if a != b {
		return &Difference{Kind: "differs", Field: at.shown, Recorded: count(uint64(a), "item"), Replayed: count(uint64(b), "item")}
	}
	for i := range a {
		if d := item(i); d != nil {
			return d
		}
	}
	return nil
}

func (c *Comparison) numbers(at place, a, b arrowipc.Numbers) *Difference {
	width := a.Type.Width()
	return lists(at, a.Len(), b.Len(), func(i int) *Difference {
		if bytes.Equal(a.Data[i*width:][:width], b.Data[i*width:][:width]) {
			return nil
		}
		if x, y := a.Item(i), b.Item(i); !c.same(x, y) {
			return c.cells(at.item(i), x, y)
		}
		return nil
	})
}

// same compares a single value. It holds 1 and 1.0 to be the same, and two NaNs, but not two integers that only round to one float.
func (c *Comparison) same(a, b any) bool {
	x, isX := asFloat(a)
	y, isY := asFloat(b)
	_, floatX := a.(float64)
	_, floatY := b.(float64)
	near := math.Abs(x-y) <= c.Tolerance && (floatX || floatY || c.Tolerance >= 1)
	return a == b || isX && isY && (near || math.IsNaN(x) && math.IsNaN(y))
}

func asFloat(cell any) (_ float64, isNumber bool) {
	switch n := cell.(type) {
	case int:
		return float64(n), true
	case int64:
		return float64(n), true
	case uint64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// hint names the flag for a difference that is unlikely to be a fault.
func hint(at place, a, b any) string {
	x, isX := asFloat(a)
	y, isY := asFloat(b)
	switch {
	case isNow(b):
		return "if that is the time of day, add --ignore " + at.named
	case isX && isY && x != y && math.Abs(x-y) < 1e-5*math.Abs(x):
		return fmt.Sprintf("if that is only rounding, add --tolerance %.0e", 2*math.Abs(x-y))
	}
	return ""
}

// isNow reports whether a cell holds a time of today, in any usual form.
func isNow(cell any) bool {
	const day = 24 * time.Hour
	switch cell := cell.(type) {
	case time.Time:
		return time.Since(cell).Abs() < day
	case string:
		date, err := time.Parse(time.DateOnly, cell[:min(len(cell), len(time.DateOnly))])
		return err == nil && time.Since(date).Abs() < 2*day
	}
	n, _ := asFloat(cell)
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(perSecond float64) bool {
		return math.Abs(n/perSecond-float64(time.Now().Unix())) < day.Seconds()
	})
}
