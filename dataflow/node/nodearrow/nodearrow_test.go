package nodearrow_test

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/dataflow/node"
	_ "agentkit/dataflow/node/nodearrow"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func arrayOf(t testing.TB, kind arrow.DataType, text string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(text), array.WithUseNumber())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func payload(t testing.TB, v any) value.Value {
	t.Helper()
	encoded, err := value.Of(v)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func jsonText(text string) value.Value { return value.FromJSON([]byte(text)) }

// decoded describes what an input of type T makes of v: its Arrow type if it has one, and its view.
func decoded[T any](v value.Value) string {
	got, err := value.NewCodec[T]().Decode(v)
	if err != nil {
		return "error: " + err.Error()
	}
	kind := ""
	if a, ok := any(got).(arrow.Array); ok {
		kind = fmt.Sprint(a.DataType(), " ")
	}
	again, err := value.Of(got)
	if err != nil {
		return "cannot be sent on: " + err.Error()
	}
	text, err := again.MarshalJSON()
	if err != nil {
		return "no view: " + err.Error()
	}
	return kind + string(text)
}

func TestConversions(t *testing.T) {
	floats := func(text string) value.Value { return payload(t, arrayOf(t, arrow.PrimitiveTypes.Float32, text)) }
	rows := arrayOf(t, arrow.StructOf(arrow.Field{Name: "celsius", Type: arrow.PrimitiveTypes.Float64}), `[{"celsius":21.5}]`)
	batch := payload(t, array.RecordFromStructArray(rows.(*array.Struct), nil))
	var sparse []string
	for i := range 2000 {
		sparse = append(sparse, fmt.Sprintf(`{"k%d":1}`, i))
	}
	for _, c := range []struct{ got, want string }{
		// Arrow data into plain inputs.
		{decoded[[]float64](floats(`[0.1,2]`)), `[0.1,2]`},
		{decoded[float64](floats(`[0.5]`)), `0.5`},
		{decoded[float64](floats(`[1,2]`)), `error: expected a number`},
		{decoded[bool](payload(t, arrayOf(t, arrow.FixedWidthTypes.Boolean, `[true]`))), `true`},
		{decoded[*pb.Temperature](floats(`[30]`)), `{"celsius":30}`},
		{decoded[*pb.Temperature](payload(t, rows)), `{"celsius":21.5}`},
		{decoded[*pb.Temperature](floats(`[null]`)), `error: expected Temperature, got nothing`},
		{decoded[map[string][]float64](batch), `{"celsius":[21.5]}`},
		{decoded[[]byte](payload(t, arrayOf(t, arrow.PrimitiveTypes.Uint8, `[104,105]`))), `"aGk="`},
		// Arrow data into Arrow inputs.
		{decoded[*array.Float64](floats(`[0.1,null]`)), `float64 [0.1,null]`},
		{decoded[*array.Int8](floats(`[1.5]`)), `error: item 0: expected a whole number`},
		{decoded[*array.List](floats(`[1]`)), `error: expected *array.List, got an array of float32`},
		{decoded[arrow.Array](batch), `float64 [21.5]`},
		{decoded[arrow.Record](payload(t, rows)), `{"celsius":[21.5]}`},
		{decoded[arrow.Record](floats(`[1]`)), `error: expected a record batch`},
		// Other payloads into Arrow inputs.
		{decoded[*array.Uint8](payload(t, []byte{1, 2})), `uint8 [1,2]`},
		{decoded[*array.Binary](payload(t, []byte("hi"))), `binary ["aGk="]`},
		{decoded[*array.Float32](payload(t, []byte{1, 2})), `error: expected an array of float32, got bytes`},
		{decoded[*array.Float32](payload(t, &pb.Temperature{Celsius: 3})), `float32 [3]`},
		{decoded[*array.Float32](jsonText(`[1e300]`)), `error: item 0: 1e+300 does not fit float32`},
		{decoded[*array.Uint8](jsonText(`[1,256]`)), `error: item 1: must be`},
		{decoded[*array.String](jsonText(`["(null)",null]`)), `utf8 ["(null)",null]`},
		{decoded[*array.Int32](jsonText(`[]`)), `int32 []`},
		{decoded[arrow.Array](jsonText(`[1,null,3]`)), `int64 [1,null,3]`},
		{decoded[arrow.Array](jsonText(`[1,2.5]`)), `float64 [1,2.5]`},
		{decoded[arrow.Array](jsonText(`[1,18446744073709551615]`)), `uint64 [1,18446744073709551615]`},
		{decoded[arrow.Array](jsonText(`true`)), `bool [true]`},
		{decoded[arrow.Array](jsonText(`[[1],null,[]]`)), `list<item: int64, nullable> [[1],null,[]]`},
		{decoded[arrow.Array](jsonText(`[{"a":1},null,{"b":"x"}]`)), `struct<a: int64, b: utf8> [{"a":1,"b":null},null,{"a":null,"b":"x"}]`},
		{decoded[arrow.Array](jsonText(`[{"a":1},{"a":"x"}]`)), `error: "a": item 1 differs in type`},
		{decoded[arrow.Array](jsonText(`null`)), `error: expected a list, got nothing`},
		{decoded[arrow.Array](jsonText("[" + strings.Join(sparse, ",") + "]")), `error: the value is too large`},
		{decoded[arrow.Array](jsonText(strings.Repeat("[", 40) + strings.Repeat("]", 40))), `error: the value is too large`},
		{decoded[arrow.Record](jsonText(`{"b":["x"],"a":[1]}`)), `{"a":[1],"b":["x"]}`},
		{decoded[arrow.Record](jsonText(`[{"a":1},{"a":2}]`)), `{"a":[1,2]}`},
		{decoded[arrow.Record](jsonText(`[]`)), `{}`},
		{decoded[arrow.Record](jsonText(`{"a":[1],"b":[]}`)), `error: column "b": the columns of a record batch are lists of one length`},
		{decoded[arrow.Record](jsonText(`3`)), `error: expected a record batch`},
	} {
		if c.got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(c.got, c.want)) {
			t.Errorf("got  %s\nwant %s", c.got, c.want)
		}
	}
}

func schemaOf[T any]() *schema.Schema { return value.NewCodec[T]().Schema }

func TestWhatConnects(t *testing.T) {
	for i, c := range []struct {
		from, to *schema.Schema
		want     bool
	}{
		{schemaOf[*array.Float32](), schemaOf[arrow.Array](), true},
		{schemaOf[*array.Float32](), schemaOf[[]float64](), true},
		{schemaOf[*array.Float32](), schemaOf[*pb.Temperature](), true},
		{schemaOf[*array.Boolean](), schemaOf[bool](), true},
		{schemaOf[*array.Uint8](), schemaOf[[]byte](), true},
		{schemaOf[[]byte](), schemaOf[*array.Uint8](), true},
		{schemaOf[*pb.Temperature](), schemaOf[*array.Float64](), true},
		{schemaOf[[]struct{ A int }](), schemaOf[arrow.Record](), true},
		{schemaOf[arrow.Record](), schemaOf[arrow.Record](), true},
		{schemaOf[*array.String](), schemaOf[*array.Float32](), false},
		{schemaOf[*array.Float32](), schemaOf[bool](), false},
		{schemaOf[*array.Float32](), schemaOf[arrow.Record](), false},
		{schemaOf[[]float64](), schemaOf[float64](), false},
	} {
		if got := schema.Connects(c.from, c.to); got != c.want {
			t.Errorf("case %d: %s to %s: connects = %v", i, schema.Name(c.from), schema.Name(c.to), got)
		}
	}
}

func TestOnlyRetainedDataOutlivesItsHandler(t *testing.T) {
	kind := node.Define("delay", "", func(d *node.Decl, _ node.None) node.Opener {
		in, out := node.Input[*array.Int32](d, "in", ""), node.Output[arrow.Array](d, "out", "")
		released := node.Output[bool](d, "released", "")
		return func(context.Context) (io.Closer, error) {
			var seen []*array.Int32
			in.On(func(ctx context.Context, a *array.Int32) error {
				switch seen = append(seen, a); len(seen) {
				case 1:
					a.Retain()
				case 3:
					if err := released.Send(ctx, seen[1].Data().(*array.Data) == nil); err != nil {
						return err
					}
					return out.Send(ctx, seen[0])
				}
				return nil
			})
			return nil, nil
		}
	})
	n := nodetest.Start(t, kind, nodetest.Setup{})
	long := arrayOf(t, arrow.PrimitiveTypes.Int32, "["+strings.Repeat("7,", 100_000)+"null]") // it travels in chunks
	n.Send("in", long)
	n.Send("in", value.Value{Encoding: pb.Encoding_ENCODING_ARROW, Data: []byte("garbage")})
	n.Send("in", []int{1})
	n.Send("in", 2)
	if !nodetest.Next[bool](n, "released") {
		t.Error("an array that was not retained outlived its handler")
	}
	if got := nodetest.Next[*array.Int32](n, "out"); !array.Equal(got, long) {
		t.Error("the retained array changed")
	}
}

func TestReadingCopiesNothing(t *testing.T) {
	sent := payload(t, arrayOf(t, arrow.PrimitiveTypes.Uint8, `[1,2,3]`))
	got, err := value.NewCodec[*array.Uint8]().Decode(sent)
	if err != nil {
		t.Fatal(err)
	}
	if clear(sent.Data); got.Value(2) != 0 {
		t.Error("the array is a copy of the payload")
	}
}

func TestSendingIsRefusedEarly(t *testing.T) {
	if _, err := value.NewCodec[arrow.Record]().Encode(nil); err == nil {
		t.Error("a nil record was sent")
	}
	_, err := value.Of(arrayOf(t, arrow.FixedWidthTypes.MonthInterval, `[]`))
	if err == nil || !strings.Contains(err.Error(), "cast it to a plain type") {
		t.Errorf("an interval: %v", err)
	}
}

func TestTheSDKAloneDoesNotLinkArrow(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", "agentkit/dataflow/node", "agentkit/dataflow/node/nodetest").Output()
	if err != nil || !strings.Contains(string(deps), "internal/arrowipc") || strings.Contains(string(deps), "apache/arrow") {
		t.Errorf("%v\n%s", err, deps)
	}
}
