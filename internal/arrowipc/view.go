package arrowipc

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The limits of a JSON view, which can be far larger than its stream.
const (
	// MaxValues counts the items of all its lists and objects.
	MaxValues = 1 << 20
	// objectWeight is what an object itself counts as, for the memory that it takes.
	objectWeight = 8
	// maxText counts the bytes of its strings, binary values and keys.
	maxText = 16 << 20
)

// View returns the JSON view: a list for a bare array, and otherwise an object of
// lists. It is made of the Go types that package value names.
func (b *Batch) View() (view any, err error) {
	defer catch(&err)
	var v viewer
	if b.Bare() {
		return v.list(b.Columns[0], 0, b.Rows), nil
	}
	return v.object(b.Columns, func(c *Column) any { return v.list(c, 0, b.Rows) }), nil
}

// viewer counts what a view holds so far.
type viewer struct{ values, text int64 }

func (v *viewer) charge(values, text int) {
	v.values, v.text = v.values+int64(values), v.text+int64(text)
	if v.values > MaxValues || v.text > maxText {
		refuse("the Arrow data is too large for a JSON view, whose limit is %d values and %d MiB of text; read it in a node with an Arrow input",
			MaxValues, maxText>>20)
	}
}

func (v *viewer) list(c *Column, from, to int) []any {
	v.charge(to-from, 0)
	items := make([]any, to-from)
	for i := range items {
		items[i] = v.item(c, from+i)
	}
	return items
}

func (v *viewer) object(columns []*Column, view func(*Column) any) map[string]any {
	v.charge(objectWeight+len(columns), 0)
	object := make(map[string]any, len(columns))
	for _, c := range columns {
		name := c.field.name
		if _, taken := object[name]; taken {
			refuse("the Arrow data has no JSON view, since two of its columns are named %.80q", name)
		}
		v.charge(0, len(name))
		object[name] = view(c)
	}
	return object
}

func (v *viewer) item(c *Column, i int) any {
	if c.isNull(i) {
		return nil
	}
	switch f := c.field; f.kind {
	case kindBool:
		return bit(c.Buffers[1], i)
	case kindDictionary:
		return v.item(c.Dictionary, int(unsigned(c.cell(i))))
	case kindStruct:
		return v.object(c.Children, func(child *Column) any { return v.item(child, i) })
	case kindFixedList:
		return v.list(c.Children[0], i*int(f.width), (i+1)*int(f.width))
	case kindList, kindLargeList, kindMap:
		return v.list(c.Children[0], int(signed(c.cell(i))), int(signed(c.cell(i+1))))
	case kindText, kindLargeText:
		return strings.ToValidUTF8(string(v.bytes(c, i)), "\uFFFD")
	case kindBinary, kindLargeBinary, kindFixedBinary:
		return base64.StdEncoding.EncodeToString(v.bytes(c, i))
	default:
		return f.scalar(c.cell(i))
	}
}

func (v *viewer) bytes(c *Column, i int) []byte {
	data := c.cell(i)
	if c.field.kind != kindFixedBinary {
		data = c.Buffers[2][signed(data):signed(c.cell(i+1))]
	}
	v.charge(0, len(data))
	return data
}

// scalar returns the view of a value of fixed width.
func (f *field) scalar(cell []byte) any {
	switch f.kind {
	case kindFloat:
		return float(cell)
	case kindDecimal:
		return decimal(cell, f.scale)
	case kindDuration:
		return float64(signed(cell)) / math.Pow10(int(f.scale))
	case kindTimestamp:
		return moment(signed(cell), f.scale).Format(time.RFC3339Nano)
	case kindTime:
		return moment(signed(cell), f.scale).Format("15:04:05.999999999")
	case kindDate:
		if len(cell) == 4 {
			return moment(signed(cell)*24*60*60, 0).Format(time.DateOnly)
		}
		return moment(signed(cell), 3).Format(time.DateOnly)
	}
	n := signed(cell)
	if !f.signed {
		if n = int64(unsigned(cell)); n < 0 {
			return unsigned(cell)
		}
	}
	if int64(int(n)) != n {
		return n
	}
	return int(n)
}

func moment(ticks, scale int64) time.Time {
	perSecond := int64(math.Pow10(int(scale)))
	return time.Unix(ticks/perSecond, ticks%perSecond*(int64(time.Second)/perSecond)).UTC()
}

func float(cell []byte) any {
	switch len(cell) {
	case 2:
		return half(le.Uint16(cell))
	case 4:
		// Through text, so that 0.1 stays 0.1.
		return number(strconv.FormatFloat(float64(math.Float32frombits(le.Uint32(cell))), 'g', -1, 32))
	}
	return finite(math.Float64frombits(le.Uint64(cell)))
}

// half reads an IEEE 754 binary16.
func half(b uint16) any {
	sign, exponent, fraction := 1-2*float64(b>>15), int(b>>10&0x1f), float64(b&0x3ff)
	switch exponent {
	case 0x1f:
		return nil
	case 0:
		return sign * math.Ldexp(fraction, -24)
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

func decimal(cell []byte, scale int64) any {
	digits := slices.Clone(cell)
	slices.Reverse(digits)
	n := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return number(fmt.Sprintf("%de%d", n, -scale))
}

func number(text string) any {
	x, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	return finite(x)
}

func finite(x float64) any {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return x
}
