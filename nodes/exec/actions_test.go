//go:build unix

package exec

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

// answering starts a shell that runs body for each request, with its $line and $id.
func answering(t *testing.T, body string) *nodetest.Node {
	script := `while read -r line; do id=${line#*\"id\":}; id=${id%%,*}; ` + body + "\ndone"
	return nodetest.Start(t, Kind, nodetest.Setup{Outputs: []string{"n"}, Config: map[string]any{
		"command": []string{"sh", "-c", script},
		"actions": map[string]any{"move": map[string]any{}, "look": map[string]any{"risk": "read"}},
	}})
}

func TestRequestLine(t *testing.T) {
	n := answering(t, `printf '{"output":"n","value":"%s"}\n{"reply":%s,"result":%s}\n' "$AGENTKIT_SIM_DIR" "$id" "$line"`)
	for _, c := range []struct {
		params any
		want   string
	}{
		{nil, `{"action":"move","id":1,"params":{}}`},
		{map[string]any{"b": "two\nlines", "a": 1}, `{"action":"move","id":2,"params":{"a":1,"b":"two\nlines"}}`},
	} {
		if got, err := nodetest.Call[json.RawMessage](n, "move", c.params); err != nil || string(got) != c.want {
			t.Errorf("the program read %s (%v), want %s", got, err, c.want)
		}
	}
	if dir := nodetest.Next[string](n, "n"); dir != n.SimDir {
		t.Errorf("the program's sim folder is %q, want %q", dir, n.SimDir)
	}
}

var replies = map[string]struct {
	class node.Class
	text  string
}{
	``:                                   {0, `{}`},
	`,"result":[1],"error":null`:         {0, `[1]`},
	`,"value":7`:                         {node.Unknown, `"result":VALUE`},
	`,"err":"stuck","result":1`:          {node.Unknown, "stuck"},
	`,"class":"business"`:                {node.Unknown, `"error":TEXT`},
	`,"error":"stuck"`:                   {node.Unknown, "stuck"},
	`,"error":"no","class":"business"`:   {node.Business, "no"},
	`,"error":"no","class":"busyness"`:   {node.Unknown, "busyness"},
	`,"error":{"code":7},"result":false`: {node.Unknown, `{"code":7}`},
}

func TestReplies(t *testing.T) {
	for rest, want := range replies {
		result, err := nodetest.Call[json.RawMessage](answering(t, `echo '{"reply":'$id'`+rest+`}'`), "move", nil)
		got := string(result)
		if err != nil {
			got = err.Error()
		}
		if node.ClassOf(err) != want.class || !strings.Contains(got, want.text) {
			t.Errorf("%s gave %s of class %v, want %s of class %v", rest, got, node.ClassOf(err), want.text, want.class)
		}
	}
}

func TestReplyJustBeforeExitArrives(t *testing.T) {
	if got, err := nodetest.Call[int](answering(t, `echo "{\"reply\":$id,\"result\":5}"; exit`), "move", nil); got != 5 || err != nil {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestLateReplyIsNotTakenForTheNext(t *testing.T) {
	n := answering(t, `case $line in *move*) echo '{"reply":0,"result":0}'; echo "{\"reply\":$((id - 1)),\"result\":1}"; echo "{\"reply\":$id,\"result\":2}";; esac`)
	n.CallTimeout = 100 * time.Millisecond
	if _, err := nodetest.Call[int](n, "look", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("a read with no reply gave %v", err)
	}
	n.CallTimeout = 0
	if got, err := nodetest.Call[int](n, "move", nil); got != 2 || err != nil {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestUnreadRequestIsTakenBack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can take a line back")
	}
	gate := filepath.Join(t.TempDir(), "open")
	n := answering(t, `count=$((count + 1)); echo "{\"reply\":$id,\"result\":$count}"; until [ -e '`+gate+`' ]; do sleep 0.05; done`)
	if _, err := nodetest.Call[int](n, "move", nil); err != nil {
		t.Fatal(err)
	}
	n.CallTimeout = 100 * time.Millisecond
	if _, err := nodetest.Call[int](n, "move", nil); err == nil {
		t.Fatal("a busy program answered")
	}
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	n.CallTimeout = 0
	if count, err := nodetest.Call[int](n, "move", nil); count != 2 || err != nil {
		t.Errorf("the program has read %d requests (%v), want 2", count, err)
	}
}

func TestBadParameterIsRejected(t *testing.T) {
	d := Kind.Describe(&pb.Setup{Config: `{"command":["cat"],"actions":{"move":{"params":{"by":{"type":"integer","default":"far"}}}}}`})
	if len(d.GetProblems()) != 1 || !strings.Contains(d.GetProblems()[0].GetMessage(), `move: parameter "by": default`) {
		t.Errorf("the problems are %v", d.GetProblems())
	}
}

func FuzzReply(f *testing.F) {
	for rest := range replies {
		f.Add([]byte(`{"reply":1` + rest + `}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		reply, ok := parseReply(line)
		if !ok {
			return
		}
		if result, err := reply.outcome(); err == nil {
			if text, err := result.MarshalJSON(); err != nil || !json.Valid(text) {
				t.Errorf("%q gives the result %q (%v)", line, text, err)
			}
		}
	})
}
