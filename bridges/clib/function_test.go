package clib

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"pgregory.net/rapid"

	"agentkit/bridges/clib/wire"
	"agentkit/internal/value"
)

func tree(t testing.TB, text string) any {
	t.Helper()
	view, err := value.FromJSON([]byte(text)).View()
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func compileYAML(t testing.TB, text string) (*Function, error) {
	t.Helper()
	written, err := yaml.YAMLToJSON([]byte(strings.Join(strings.Fields(text), " ")))
	if err != nil {
		t.Fatal(err)
	}
	s, problems := value.NewCodec[Signature]().FromTree(tree(t, string(written)))
	if len(problems) > 0 {
		return nil, problems[0]
	}
	return Compile(s)
}

func function(t testing.TB, text string) *Function {
	t.Helper()
	f, err := compileYAML(t, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f
}

func TestMistakesInASignature(t *testing.T) {
	for keys, want := range map[string]string{
		`timeout: 11m`: "at most 10m",
		`ok: [1]`:      "ok needs returns: status",
		`args: [` + strings.Repeat("{type: nullptr},", 13) + `]`: "the limit is 12",
		`args: [{type: int}]`:                                                               "argument 1: it needs a name",
		`args: [{type: handle, value: 4096}]`:                                               "not given by the caller",
		`args: [{type: int, name: a}, {type: int, name: a}]`:                                `argument 2: name "a" is taken`,
		`returns: int, args: [{type: int, name: value, out: true}]`:                         "choose another name",
		`args: [{type: bytes, name: b, out: true}]`:                                         "needs a size",
		`args: [{type: bytes, name: b}]`:                                                    "bytes need a size, or",
		`args: [{type: bytes, name: b, size: 1048577}]`:                                     "1048576",
		`args: [{type: int, name: a, size: 4}]`:                                             "size is for",
		`args: [{type: int, length_of: b}]`:                                                 "length_of needs",
		`args: [{type: string, name: s, max: 3}]`:                                           "min and max are for",
		`args: [{type: uint8, name: a, min: 300}]`:                                          "no uint8 lies between",
		`args: [{type: uint8, value: 256}]`:                                                 "value: must be",
		`args: [{type: float, value: 1.0e+39}]`:                                             "does not fit",
		`args: [{type: uint8, length_of: b}, {type: bytes, name: b, out: true, size: 256}]`: "256 does not fit",
	} {
		if _, err := compileYAML(t, "{symbol: f, "+keys+"}"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

// exercise lays a call out and reads a reply to it. Nothing that Compile accepts may panic there.
func exercise(s Signature, params any, returned uint64) {
	f, err := Compile(s)
	if err != nil {
		return
	}
	call, err := f.prepare(params, new(handle))
	if err != nil {
		return
	}
	reply := wire.Reply{Result: wire.Value{Bits: returned}}
	for _, arg := range call.Args {
		reply.Out = append(reply.Out, arg.Data)
	}
	_, _ = f.finish(reply, new(handle))
}

func TestAnySignatureIsRefusedOrCallable(t *testing.T) {
	names := rapid.SampledFrom([]string{"", "", "a", "b"})
	values := rapid.SampledFrom([]string{"1", "-1", "1.5", "1e30", "true", `"AQID"`, "null", "[]", "18446744073709551615"})
	arg := rapid.Custom(func(t *rapid.T) Arg {
		a := Arg{
			Type: rapid.SampledFrom([]string{"handle", "nullptr", "string", "bytes", "bool", "int8", "uint64", "float"}).Draw(t, "type"),
			Name: names.Draw(t, "name"), LengthOf: names.Draw(t, "length_of"), Out: rapid.Bool().Draw(t, "out"),
			Size: rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "size"),
		}
		if rapid.Bool().Draw(t, "fixed") {
			a.Value = json.RawMessage(values.Draw(t, "value"))
		}
		return a
	})
	rapid.Check(t, func(r *rapid.T) {
		for range 50 {
			s := Signature{Symbol: "f", Timeout: time.Second, Args: rapid.SliceOfN(arg, 1, 2).Draw(r, "args")}
			s.Returns = rapid.SampledFrom([]string{"void", "count", "status", "string", "handle", "float"}).Draw(r, "returns")
			exercise(s, tree(t, `{"a":`+values.Draw(r, "a")+`}`), rapid.Uint64().Draw(r, "returned"))
			exercise(s, nil, 2)
		}
	})
}

func FuzzSignature(f *testing.F) {
	f.Add(`{"symbol":"f","returns":"count","args":[{"name":"o","type":"bytes","out":true,"size":4},{"type":"size","length_of":"o"},{"name":"a","type":"float"}]}`, `{"a":1}`, uint64(2))
	codec := value.NewCodec[Signature]()
	f.Fuzz(func(_ *testing.T, signature, params string, returned uint64) {
		if s, err := codec.Decode(value.FromJSON([]byte(signature))); err == nil {
			given, _ := value.FromJSON([]byte(params)).View()
			exercise(s, given, returned)
		}
	})
}
