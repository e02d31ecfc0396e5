package history

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func TestReadingsOutliveARestart(t *testing.T) {
	setup := nodetest.Setup{Inputs: []string{"air", "fan", "odd"}, StateDir: t.TempDir()}
	n := nodetest.Start(t, Kind, setup)
	n.Send("air", &pb.Temperature{Celsius: 20})
	n.Send("air", &pb.Temperature{Celsius: 23})
	n.Send("fan", true)
	n.Send("odd", "words")
	n.Send("odd", map[string]any{"a": map[string]any{"b": 1}, "c": []int{2}, "text": "x"})
	if err := n.Stop(); err != nil || !strings.Contains(n.Logs(), "holds no number") {
		t.Fatalf("got %v and:\n%s", err, n.Logs())
	}
	if _, err := os.Stat(filepath.Join(setup.StateDir, "readings")); err == nil {
		t.Error("simulated readings are kept with real ones")
	}

	n = nodetest.Start(t, Kind, setup)
	if got, err := nodetest.Call[listResult](n, "list", nil); err != nil || !slices.Equal(got.Series, []string{"air.celsius", "fan", "odd.a.b", "odd.c"}) {
		t.Errorf("got %v, %v", got, err)
	}
	got, err := nodetest.Call[queryResult](n, "query", map[string]any{"series": "air", "since": "1h"})
	if err != nil || got.Series != "air.celsius" || got.Count != 2 || *got.Mean != 21.5 || *got.Last != 23 || len(got.Points) != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := nodetest.Call[queryResult](n, "query", map[string]any{"series": "air", "until": "7d"}); err != nil || got.Count != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, c := range [][3]string{
		{"odd", "", "name one"}, {"fann", "", `did you mean "fan"`}, {"fan", "monday", "neither a duration"}, {"fan", "2999-01-01", "comes before"},
	} {
		if _, err := nodetest.Call[any](n, "query", map[string]any{"series": c[0], "since": c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

var march = span{Since: "2026-03-01T00:00:00Z", Until: "2026-04-01T00:00:00Z"}

func archiveOf(t *testing.T, lines ...string) archive {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "2026-03-01.v1.jsonl"), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return archive{store: timeseries.Open(dir, timeseries.Limits{}), exports: folder.Folder{Path: t.TempDir(), MaxSize: maxExport}}
}

func TestManyReadingsBecomePeriodsThatHideNoPeak(t *testing.T) {
	steps, values := slices.Repeat([]int64{1000}, 86400), slices.Repeat([]float64{20}, 86400)
	steps[0], values[50_000] = 1772323200000, 80
	line, _ := json.Marshal(map[string]any{"air": map[string]any{"t": steps, "v": values}})
	a := archiveOf(t, string(line))
	got, err := a.query(t.Context(), queryParams{Series: "air", span: march})
	if err != nil || got.Every != 5*time.Minute || len(got.Points) != 288 || got.Count != 86400 || *got.Max != 80 {
		t.Fatalf("got %d points, every %s, %v", len(got.Points), got.Every, err)
	}
	if p := got.Points[166]; p.Max != 80 || p.Min != 20 || math.Abs(p.Value-20.2) > 1e-9 || p.Time.Format(time.TimeOnly) != "13:50:00" {
		t.Errorf("got %+v", p)
	}
	if _, err := a.query(t.Context(), queryParams{Series: "air", span: march, Every: time.Second}); node.ClassOf(err) != node.Invalid {
		t.Errorf("got %v", err)
	}
	if got, err := a.query(t.Context(), queryParams{Series: "air", span: span{"2026-03-01T00:00:00.1Z", "2026-03-01T00:00:00.2Z"}}); err != nil || got.Mean != nil {
		t.Errorf("an empty time gave %+v, %v", got, err)
	}
}

func TestExport(t *testing.T) {
	a := archiveOf(t, `{"air.c":{"t":[1772323200000,0,30500],"v":[-1.5,2,4]},"-x.a,b":{"t":[1772323200000],"v":[1]}}`,
		`{"air.c":{"t":[17`, `{"air.c":{"t":[1772323260000],"v":[0.1]}}`)
	for _, c := range []struct {
		exportParams
		want string
	}{
		{exportParams{}, `time_utc,"'-x.a,b",air.c|2026-03-01 00:00:00,1,-1.5|2026-03-01 00:00:00,,2|2026-03-01 00:00:30.5,,4|2026-03-01 00:01:00,,0.1|`},
		{exportParams{Series: []string{"air"}, Every: time.Minute}, `time_utc,air.c|2026-03-01 00:00:00,1.5|2026-03-01 00:01:00,0.1|`},
	} {
		c.Path, c.span = "out.csv", march
		result, err := a.export(t.Context(), c.exportParams)
		text, _ := os.ReadFile(result.Path)
		if got := strings.ReplaceAll(string(text), "\r\n", "|"); err != nil || got != "\uFEFF"+c.want || result.Rows != strings.Count(got, "|")-1 || result.Warning == "" {
			t.Errorf("got %s, %+v, %v", got, result, err)
		}
	}
	if _, err := a.export(t.Context(), exportParams{Path: "../out.csv", span: march}); node.ClassOf(err) != node.Denied {
		t.Errorf("got %v", err)
	}
}
