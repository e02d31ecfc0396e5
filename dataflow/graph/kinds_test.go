package graph

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

func schemaOf[T any]() string { return schema.Marshal(schema.For(reflect.TypeFor[T]())) }

func port[T any](name string) []*pb.Port { return []*pb.Port{{Name: name, Schema: schemaOf[T]()}} }

func kind[C any](describe func(*pb.Setup, C) *pb.Description) func(*pb.Setup) *pb.Description {
	return func(setup *pb.Setup) *pb.Description {
		var config C
		if setup.Config != "" {
			if err := json.Unmarshal([]byte(setup.Config), &config); err != nil {
				panic(err)
			}
		}
		d := describe(setup, config)
		d.ConfigSchema = schemaOf[C]()
		return d
	}
}

type (
	ledConfig struct {
		Line string `json:"line" required:"true"`
		Safe bool   `json:"safe" default:"off"`
	}
	mapConfig struct {
		Expr string `json:"expr" required:"true"`
	}
	execConfig struct {
		Program string `json:"program" format:"program"`
	}
	toolsConfig struct {
		Commands map[string]struct {
			Run []string `json:"run" format:"program"`
		} `json:"commands"`
		Folder  string `json:"folder" format:"folder"`
		Profile string `json:"profile" format:"profile"`
		Shell   *bool  `json:"shell" format:"unconfined"`
	}
	desktopConfig struct {
		Display string `json:"display" format:"display"`
	}
)

// testKinds are small likenesses of the built-in kinds.
func testKinds() Kinds {
	return Kinds{
		"temperature": kind(func(*pb.Setup, struct{}) *pb.Description {
			return &pb.Description{Inputs: port[any]("tick"), Outputs: port[*pb.Temperature]("reading")}
		}),
		"led": kind(func(_ *pb.Setup, c ledConfig) *pb.Description {
			return &pb.Description{Inputs: port[bool]("set"), Outputs: port[bool]("state"), Claims: []string{"GPIO line " + c.Line}, Actuator: true}
		}),
		"tools":   kind(func(*pb.Setup, toolsConfig) *pb.Description { return &pb.Description{} }),
		"desktop": kind(func(*pb.Setup, desktopConfig) *pb.Description { return &pb.Description{} }),
		"exec": kind(func(_ *pb.Setup, c execConfig) *pb.Description {
			return &pb.Description{AnyInputs: true, AnyOutputs: true, Program: c.Program}
		}),
		"map": kind(describeMap),
	}
}

func describeMap(setup *pb.Setup, c mapConfig) *pb.Description {
	d := &pb.Description{AnyInputs: true, Outputs: port[any]("value")}
	vars := map[string]*schema.Schema{}
	for _, wire := range setup.Inputs {
		vars[wire.Input], _ = schema.Parse(wire.Schema)
	}
	if program, err := expr.Compile(c.Expr, vars); err != nil {
		d.Problems = []*pb.SetupProblem{{Path: []string{"config", "expr"}, Message: err.Error()}}
	} else {
		d.Outputs[0].Schema = schema.Marshal(program.Schema())
	}
	return d
}

// write saves a file in dir, as a program if it has no extension.
func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path, mode := filepath.Join(dir, name), os.FileMode(0o600)
	if filepath.Ext(name) == "" {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// mustLoad allows warnings.
func mustLoad(t *testing.T, text string) *Flow {
	t.Helper()
	f, problems := Load(write(t, t.TempDir(), "flow.yml", text), testKinds())
	if f == nil {
		t.Fatal(problems)
	}
	return f
}

// expect compares problems with wanted lines, each of which lacks the file's name
// and may stop early.
func expect(t *testing.T, problems Problems, want ...string) {
	t.Helper()
	ok := len(problems) == len(want)
	var got []string
	for i, p := range problems {
		got = append(got, strings.TrimPrefix(p.String(), p.File+":"))
		ok = ok && strings.HasPrefix(got[i], want[i])
	}
	if !ok {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
