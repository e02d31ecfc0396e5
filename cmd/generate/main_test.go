package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
)

const root = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if read(t, path) != want {
			t.Errorf("%s is stale: run make generate", path)
		}
	}
}

type point struct {
	X int `json:"x" doc:"Across"`
	Y int `json:"y" doc:"Down"`
}

type probeConfig struct {
	Chip     string           `json:"chip" enum:"dry,damp,wet" default:"dry" doc:"A | or a *"`
	Writable bool             `json:"writable"`
	Alarm    string           `json:"alarm"`
	Spots    map[string]point `json:"spots" required:"true"`
	Route    []point          `json:"route"`
}

var probe = node.Define("probe", "Probes.", func(d *node.Decl, c probeConfig) node.Opener {
	node.Input[node.Tick](d, "tick", "Takes a reading.")
	if c.Chip == "damp" || c.Chip == "wet" {
		node.Output[float64](d, "humidity", "Percent.")
	}
	if c.Chip == "wet" {
		node.Output[string](d, "level", "In words.")
	} else {
		node.Output[int](d, "level", "In steps.")
	}
	if c.Alarm != "" {
		node.Output[bool](d, "alarm", "Too much.")
	}
	if c.Writable {
		node.Action[point, bool](d, "move", node.Critical, "Moves.")
	}
	for name := range c.Spots {
		node.Output[point](d, name, "A spot.")
	}
	return func(context.Context) (io.Closer, error) { return nil, nil }
})

func TestReferenceShowsWhatAConfigBrings(t *testing.T) {
	g := newGuide("probes.md", "## probe\n\n```yaml\nnodes:\n  - {id: p, kind: probe, config: {alarm: loud, spots: {door: {x: 1}}}}\n```\n")
	text := reference([]*node.Kind{probe}, []guide{g})
	for _, want := range []string{
		"Probes. See [probes.md](probes.md#probe).",
		"| `spots` | object | required |  |\n| `spots.NAME.x` | integer |  | Across |",
		"| `chip` | dry, damp, wet | `dry` | A \\| or a \\* |",
		"| `route` | list of object |  | Fields as in `spots` in the config. |",
		"| `tick` | any | Takes a reading. |",
		"| `humidity` | number | Percent. With `chip: damp` or `chip: wet`. |",
		"| `level` | integer | In steps. With `chip: dry` or `chip: damp`. |",
		"| `level` | string | In words. With `chip: wet`. |",
		"| `alarm` | boolean | Too much. With `alarm`, as in [probes.md](probes.md). |",
		"| `door` | object | A spot. An example, from `spots.door`, as in [probes.md](probes.md). |\n| `door.x` | integer | Across |",
		"### probe.move\n\nMoves. Risk: `critical`. With `writable: true`.",
		"| `y` | integer |  | Down |\n\nResult: boolean.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the reference lacks\n%s", want)
		}
	}
	if t.Failed() {
		t.Log(text)
	}
}
