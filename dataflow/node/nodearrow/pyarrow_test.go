package nodearrow_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func TestBothWaysWithPyarrow(t *testing.T) {
	const python = "../../../.cache/python/dev/bin/python"
	if _, err := os.Stat(python); testing.Short() || err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs pyarrow in .cache/python/dev, which make test installs")
	}
	dir := t.TempDir()
	peer := func(verb string) {
		if out, err := exec.Command(python, "testdata/peer.py", verb, dir).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", verb, err, out)
		}
	}
	peer("write")
	streams, _ := filepath.Glob(filepath.Join(dir, "*.arrow"))
	for _, path := range streams {
		stem := strings.TrimSuffix(path, ".arrow")
		stream, _ := os.ReadFile(path)
		want, _ := os.ReadFile(stem + ".want")
		sent := value.Value{Encoding: pb.Encoding_ENCODING_ARROW, Data: stream}
		view, err := sent.MarshalJSON()
		if refusal, refused := strings.CutPrefix(string(want), "error: "); refused && err != nil && strings.Contains(err.Error(), refusal) {
			continue
		}
		if err != nil || string(view) != string(want) {
			t.Errorf("%s: got %s %v, want %s", filepath.Base(stem), view, err, want)
			continue
		}
		var got any
		if view[0] == '{' {
			got, err = value.NewCodec[arrow.Record]().Decode(sent)
		} else {
			got, err = arrayCodec().Decode(sent)
		}
		if err == nil {
			err = os.WriteFile(stem+".back", payload(t, got).Data, 0o600)
		}
		if err != nil {
			t.Errorf("%s: %v", filepath.Base(stem), err)
		}
	}
	peer("check")
}
