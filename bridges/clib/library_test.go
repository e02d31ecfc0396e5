//go:build linux || darwin

package clib

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// built holds agentkit-native and probe.so, once build has run.
var built string

var build = sync.OnceValue(func() error {
	for _, args := range [][]string{
		{"go", "build", "-buildvcs=false", "-ldflags=-s", "-o", built, "agentkit/cmd/agentkit-native"},
		{"cc", "-shared", "-fPIC", "-O2", "-pthread", "-o", filepath.Join(built, "probe.so"), "testdata/probe.c"},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", args[0], err, out)
		}
	}
	return nil
})

func TestMain(m *testing.M) {
	var err error
	built, err = os.MkdirTemp("", "clib-")
	if err = errors.Join(err, flag.Set("rapid.seed", "1"), os.Setenv("PATH", built+":"+os.Getenv("PATH"))); err != nil {
		panic(err)
	}
	defer os.RemoveAll(built)
	m.Run()
}

func probePath(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("cc"); testing.Short() || err != nil && os.Getenv("CI") != "true" {
		t.Skip("builds a library with cc, which make test installs")
	}
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(built, "probe.so")
}

func load(t *testing.T, o Options) Library {
	t.Helper()
	lib, err := Load(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := lib.Close(); err != nil {
			t.Error(err)
		}
	})
	return lib
}

// outcome is a call's result as JSON, or its error.
func outcome(t *testing.T, lib Library, f *Function, params string) string {
	t.Helper()
	result, err := lib.Call(f, tree(t, params))
	if err != nil {
		return "error: " + err.Error()
	}
	text, _ := json.Marshal(result)
	return string(text)
}

type callCase struct{ signature, params, want string }

// checkCalls makes the calls in order, of one library. The first is its init function.
func checkCalls(t *testing.T, o Options, cases []callCase) {
	t.Helper()
	for _, c := range cases {
		o.Functions = append(o.Functions, function(t, c.signature))
	}
	o.Init = o.Functions[0]
	lib := load(t, o)
	for i, c := range cases {
		if got := outcome(t, lib, o.Functions[i], c.params); got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s with %s\ngot  %s\nwant %s", c.signature, c.params, got, c.want)
		}
	}
}

func TestEveryTypeKeepsItsExtremes(t *testing.T) {
	values := map[string]string{
		"bool": "true false", "float": "0.1 -3.4028235e+38 2", "double": "0.1 -1.7976931348623157e+308 2",
		"int8": "-128 127", "int16": "-32768 32767", "int32": "-2147483648 2147483647", "int": "-2147483648 2147483647",
		"int64": "-9223372036854775808 9223372036854775807", "uint64": "0 18446744073709551615",
		"uint8": "0 255", "uint16": "0 65535", "uint32": "0 4294967295", "uint": "0 4294967295",
		"long": strconv.Itoa(-1 << (strconv.IntSize - 1)), "ulong": fmt.Sprint(^uint(0)), "size": fmt.Sprint(^uint(0)),
	}
	var cases []callCase
	for name, list := range values {
		for v := range strings.FieldsSeq(list) {
			cases = append(cases,
				callCase{fmt.Sprintf(`{symbol: echo_%s, args: [{name: v, type: %[1]s}], returns: %[1]s}`, name), `{"v":` + v + `}`, `{"value":` + v + `}`},
				callCase{fmt.Sprintf(`{symbol: copy_%s, args: [{type: %[1]s, value: %s}, {name: o, type: %[1]s, out: true}]}`, name, v), `{}`, `{"o":` + v + `}`})
		}
	}
	checkCalls(t, Options{Path: probePath(t)}, cases)
}

func TestCalls(t *testing.T) {
	const (
		reverse = `{symbol: reverse, returns: count, args: [{name: in, type: bytes}, {type: uint8, length_of: in}, {name: out, type: bytes, out: true, size: 255}]}`
		fill    = `{symbol: fill, returns: status, args: [{name: out, type: bytes, out: true, size: 4}, {type: uint32, length_of: out, out: true}, {name: claim, type: uint32}]}`
		greet   = `{symbol: greet, args: [{name: who, type: string, size: 8}, {name: text, type: string, out: true, size: 10}, {type: size, length_of: text}]}`
		status  = `{symbol: echo_int, args: [{name: v, type: int}], returns: `
	)
	wide := "double"
	if runtime.GOARCH == "arm" { // where Compile refuses the mixture
		wide = "float"
	}
	checkCalls(t, Options{Path: probePath(t)}, []callCase{
		{`{symbol: weigh, returns: double, args: [{type: double, value: 1}, {type: int, value: 2}, {type: double, value: 3}, {type: double, value: 4}]}`, `{}`, `{"value":1234}`},
		{`{symbol: mixed, returns: string, args: [{type: int8, value: -1}, {type: float, value: 2.5}, {type: int64, value: -30000000000}, {type: ` + wide + `, value: 4.25},
			{type: float, value: 5.5}, {type: uint16, value: 0xffff}, {type: string, value: 7}, {type: int, value: -8}, {type: nullptr},
			{type: int64, value: 90000000000}, {type: bool, value: on}, {type: int16, value: -12}]}`,
			`{}`, `{"value":"-1 2.5 -30000000000 4.25 5.5 65535 7 -8 1 90000000000 1 -12"}`},
		{`{symbol: nothing, returns: string}`, `{}`, `{"value":""}`},
		{`{symbol: infinite, returns: double}`, `{}`, `{"value":null}`},
		{`{symbol: twice, args: [{name: n, type: int, out: true, value: 21}]}`, `{}`, `{"n":42}`},
		{greet, `{"who":"Zoë Ann"}`, `{"text":"hello Zo�"}`},
		{greet, `{"who":"123456789"}`, `error: who: 9 bytes are over the limit of 8`},
		{greet, `{"who":"a\u0000b"}`, `error: who: a C string cannot hold`},
		{reverse, `{"in":"AQID"}`, `{"out":"AwIB","value":3}`},
		{reverse, `{"in":""}`, `{"out":"","value":0}`},
		{reverse, `{"in":"not base64"}`, `error: in: `},
		{reverse, `{"in":"` + strings.Repeat("AAAA", 100) + `"}`, `error: argument 2: 300 does not fit the type uint8`},
		{`{symbol: nothing, args: [{name: key, type: bytes, size: 4}]}`, `{"key":"AQID"}`, `error: key: needs 4 bytes, but has 3`},
		{fill, `{"claim":3}`, `{"out":"AQEB"}`},
		{fill, `{"claim":5}`, `error: fill has 5 bytes for out, whose size is 4`},
		{status + `status}`, `{"v":0}`, `{}`},
		{status + `status}`, `{"v":3}`, `error: echo_int returned 3`},
		{status + `status, ok: [1]}`, `{"v":1}`, `{}`},
		{status + `status, ok: [1]}`, `{"v":0}`, `error: echo_int returned 0`},
		{status + `count}`, `{"v":-5}`, `error: echo_int returned -5`},
		{status + `int}`, `{"v":2147483648}`, `error: v: must be`},
		{`{symbol: echo_int64, args: [{name: v, type: int64}]}`, `{"v":9223372036854775808}`, `error: v: 9223372036854775808 does not fit`},
		{`{symbol: echo_float, args: [{name: v, type: float}]}`, `{"v":1e39}`, `error: v: 1e+39 does not fit`},
		{`{symbol: echo_double, args: [{name: v, type: double, max: 100}]}`, `{"v":100.5}`, `error: v: must be`},
	})
}

func TestHandles(t *testing.T) {
	o := Options{Path: probePath(t)}
	uses := []callCase{{`{symbol: name_of, args: [{type: handle}], returns: string}`, `{}`, `{"value":"first"}`}}
	for range 50 {
		uses = append(uses, callCase{`{symbol: on_same_thread, args: [{type: handle}], returns: bool}`, `{}`, `{"value":true}`})
	}
	for _, init := range []string{
		`{symbol: open_device, args: [{type: string, value: first}], returns: handle}`,
		`{symbol: open_into, args: [{type: string, value: first}, {type: handle, out: true}], returns: status}`,
	} {
		checkCalls(t, o, append([]callCase{{init, `{}`, `{}`}}, uses...))
	}
	checkCalls(t, o, []callCase{{`{symbol: open_device, args: [{type: string, value: ""}], returns: handle}`, `{}`, `error: open_device gave no handle`}})
	o.IntHandle = true
	checkCalls(t, o, []callCase{
		{`{symbol: echo_int, args: [{type: int, value: 0}], returns: handle}`, `{}`, `{}`},
		{`{symbol: echo_int, args: [{type: handle}], returns: int}`, `{}`, `{"value":0}`},
		{`{symbol: echo_int, args: [{type: int, value: -19}], returns: handle}`, `{}`, `error: echo_int returned -19`},
	})
}

func TestWhatCannotBeLoaded(t *testing.T) {
	path := probePath(t)
	for want, o := range map[string]Options{
		`has no symbol "absent"`:   {Path: path, Functions: []*Function{function(t, `{symbol: absent}`)}},
		"cannot load the library":  {Path: path + ".missing"},
		"give its path, built for": {Path: "testdata/probe.c"},
	} {
		if _, err := Load(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMisbehaviourEndsOnlyTheLibrary(t *testing.T) {
	path := probePath(t)
	for signature, want := range map[string]string{
		`{symbol: segfault}`:    "the library crashed in segfault (signal: segmentation fault",
		`{symbol: aborts}`:      "the library crashed in aborts (signal: abort",
		`{symbol: exits}`:       "the library crashed in exits",
		`{symbol: crash_later}`: "the library crashed",
		`{symbol: overrun, args: [{name: o, type: string, out: true, size: 8}]}`:   "overrun wrote past the 8 bytes of argument 1",
		`{symbol: hang, timeout: 200ms, args: [{type: string, value: /dev/null}]}`: "the library hung in hang: no return within 200ms",
	} {
		f := function(t, signature)
		lib := load(t, Options{Path: path, Functions: []*Function{f}})
		first := outcome(t, lib, f, `{}`)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		ended := fmt.Sprint(lib.Watch(ctx))
		cancel()
		if later := outcome(t, lib, f, `{}`); !strings.HasPrefix(ended, want) || later != "error: "+ended || first != later && f.Symbol != "crash_later" {
			t.Errorf("%s gave %s, ended with %s, and then gave %s", f.Symbol, first, ended, later)
		}
	}
}

func TestAnInterruptEndsACallThatHangs(t *testing.T) {
	path, started := probePath(t), filepath.Join(t.TempDir(), "started")
	hang, stop := function(t, `{symbol: hang, timeout: 10m, args: [{name: file, type: string}]}`), function(t, `{symbol: nothing}`)
	lib := load(t, Options{Path: path, Functions: []*Function{hang, stop}})
	if err := lib.Interrupt(stop, time.Minute); err != nil {
		t.Fatal(err)
	}
	hung := make(chan error)
	go func() {
		_, err := lib.Call(hang, map[string]any{"file": started})
		hung <- err
	}()
	for _, err := os.Stat(started); err != nil; _, err = os.Stat(started) {
		select {
		case err := <-hung:
			t.Fatal(err)
		case <-time.After(5 * time.Millisecond):
		}
	}
	for _, err := range []error{lib.Interrupt(stop, 10*time.Millisecond), <-hung} {
		if !strings.Contains(fmt.Sprint(err), "nothing could not wait") {
			t.Errorf("got %v", err)
		}
	}
}
