package arrowipc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agentkit/internal/arrowipc"
)

func TestPyarrowReadsWhatIsWritten(t *testing.T) {
	const python = "../../.cache/python/dev/bin/python"
	if _, err := os.Stat(python); testing.Short() || err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs pyarrow in .cache/python/dev, which make test installs")
	}
	dir, args, want := t.TempDir(), []string{"testdata/read.py"}, ""
	add := func(name string, data []byte, lines string) {
		args, want = append(args, filepath.Join(dir, name)), want+lines+"\n"
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for kind := arrowipc.Int8; kind <= arrowipc.Float64; kind++ {
		items := " [1, 2, 127] aligned"
		if kind >= arrowipc.Float32 {
			items = " [1.0, 2.0, 127.0] aligned"
		}
		add(kind.String()+".arrows", streamOf(numbers(t, kind, 1, 2, 127)), kind.String()+items)
	}
	add("none.arrows", streamOf(numbers(t, arrowipc.Int16)), "int16 [] aligned")
	add("none.arrow", fileOf(t, []string{"a"}, nil), "0 batches, 0 rows\na null []")
	names, rows := sampleTable(t)
	add("table.arrow", fileOf(t, names, rows), `1 batches, 3 rows
nothing null [None, None, None]
bool bool [True, None, False]
int int64 [-1, None, 9007199254740993]
uint uint64 [1, 18446744073709551615, None]
float double [1.0, 2.5, None]
text string ['温度', None, 'a�']
binary binary [b'\x00\xff', b'', None]
time timestamp[ns, tz=UTC] [1000000005, None, -1000000000]
frame list<item: uint8> [[1, 2, 3], None, []]
mixed list<item: double> [[None, 0.5], [1.0, 2.0], []]
object struct<a: list<item: struct<b: bool>>, c: string, d: struct<>> [{'a': [{'b': True}, None], 'c': None, 'd': None}, None, {'a': None, 'c': 'x', 'd': {}}]`)
	add("long.arrow", fileOf(t, []string{"n", "frame"}, longTable()), "2 batches, 12 rows\nn int64 [0, 1, 2]\nframe list<item: uint8> [None, None, None]")

	if got, err := exec.Command(python, args...).CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%v, got\n%s\nwant\n%s", err, got, want)
	}
}
