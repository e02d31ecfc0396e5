package http_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	kind "agentkit/nodes/http"
)

type object = map[string]any

type answer struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	JSON    any               `json:"json"`
}

func start(t *testing.T, timeout string, handle http.HandlerFunc) (*nodetest.Node, *httptest.Server) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	config := object{"allow": []string{server.Listener.Addr().String()}, "max_size": "4kB", "timeout": timeout}
	return nodetest.Start(t, kind.Kind, nodetest.Setup{Config: config}), server
}

func TestValuesStayText(t *testing.T) {
	const odd = "a \"b\" & c=d+e\r\nInjected: {{x}} é"
	n, server := start(t, "1m", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode([]any{
			r.Method, r.URL.Query(), r.Header.Get("X-Note"), r.Header.Get("Injected"), r.Header.Get("Content-Type"), string(body),
		})
	})
	got, err := nodetest.Call[answer](n, "request", object{
		"method": "put", "url": server.URL + "/a b?own=x y", "headers": object{"X-Note": odd},
		"query": object{"q": odd, "n": []any{int64(9007199254740993), true}, "none": nil}, "json": object{"id": int64(9007199254740993)},
	})
	want := fmt.Sprint([]any{
		"PUT", object{"own": []any{"x y"}, "q": []any{odd}, "n": []any{"9007199254740993", "true"}},
		strings.Replace(odd, "\r\n", " ", 1), "", "application/json", `{"id":9007199254740993}`,
	})
	if err != nil || fmt.Sprint(got.JSON) != want || got.Status != http.StatusOK || got.Headers["content-type"] != "application/json" {
		t.Errorf("got %+v, %v\nwant %s", got, err, want)
	}
}

func TestBodyIsDecoded(t *testing.T) {
	n, server := start(t, "1m", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.FormValue("type"))
		_, _ = io.WriteString(w, r.FormValue("body"))
	})
	for query, want := range map[string]string{
		"type=text/plain%3Bcharset=koi8-r&body=%C4%C1":  "да <nil>",
		"type=text/html&body=<meta charset=gbk>%D6%D0":  "<meta charset=gbk>中 <nil>",
		"type=application/json&body=%EF%BB%BF[1]":       "[1] [1]",
		"type=application/json&body={":                  "{ <nil>",
		"type=text/plain&body=1":                        "1 <nil>",
		"type=application/octet-stream&body=%89PNG%00a": " <nil>",
	} {
		got, err := nodetest.Call[answer](n, "get", object{"url": server.URL + "?" + query})
		if err != nil || fmt.Sprintf("%s %v", got.Body, got.JSON) != want {
			t.Errorf("%s: got %+v, %v", query, got, err)
		}
	}
}

func TestClassesAndNoResend(t *testing.T) {
	var posts atomic.Int32
	n, server := start(t, "1m", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		switch status, _ := strconv.Atoi(r.URL.Path[1:]); {
		case r.URL.Path == "/drop":
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/cut":
			w.Header().Set("Content-Length", "10")
		case r.URL.Path == "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, 4001))
			_ = packer.Close()
		case status/100 == 3:
			http.Redirect(w, r, r.FormValue("to"), status)
		default:
			http.Error(w, "the reason", status)
		}
	})
	const ok = node.Class(0)
	for path, want := range map[string][2]node.Class{
		"/200": {ok, ok}, "/404": {node.Business, node.Business}, "/429": {node.Transient, node.Transient},
		"/503": {node.Transient, node.Unknown}, "/drop": {node.Transient, node.Unknown}, "/cut": {node.Transient, node.Unknown},
		"/packed": {node.Business, node.Unknown}, "/303?to=/200": {ok, ok}, "/303?to=/429": {node.Transient, node.Unknown},
		"/307?to=/200": {ok, node.Business}, "/301?to=/200": {ok, node.Business},
		"/303?to=http://other.test/": {node.Denied, node.Unknown},
	} {
		posts.Store(0)
		for i, action := range []string{"get", "request"} {
			_, err := nodetest.Call[answer](n, action, object{"url": server.URL + path, "headers": object{"Idempotency-Key": 1}})
			if node.ClassOf(err) != want[i] || path == "/404" && !strings.Contains(err.Error(), "404 Not Found: the reason") {
				t.Errorf("%s %s: got %v (%v), want %v", action, path, err, node.ClassOf(err), want[i])
			}
		}
		if posts.Load() != 1 {
			t.Errorf("%s was posted %d times", path, posts.Load())
		}
	}
}

func TestWhatWasNotSent(t *testing.T) {
	n, server := start(t, "1m", nil)
	server.Close()
	for _, c := range []struct {
		params object
		want   node.Class
	}{
		{object{"url": server.URL + "?token=hush"}, node.Transient},
		{object{"url": "http://other.test/"}, node.Denied},
		{object{"url": "file:///notes.txt"}, node.Invalid},
		{object{"url": server.URL, "body": "", "json": 1}, node.Invalid},
		{object{"url": server.URL, "headers": object{"a\nb": "c"}}, node.Invalid},
		{object{"url": server.URL, "headers": object{"host": "other.test"}}, node.Invalid},
	} {
		if _, err := nodetest.Call[answer](n, "request", c.params); node.ClassOf(err) != c.want || strings.Contains(err.Error(), "hush") {
			t.Errorf("%v: got %v (%v)", c.params, err, node.ClassOf(err))
		}
	}
}

func TestTimeout(t *testing.T) {
	n, server := start(t, "100ms", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := nodetest.Call[answer](n, "get", object{"url": server.URL}); node.ClassOf(err) != node.Transient || !strings.Contains(err.Error(), "within 100ms") {
		t.Errorf("got %v", err)
	}
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]object{
		"required":      {},
		"names no host": {"allow": []string{}},
		"is not a host": {"allow": []string{"https://a.test"}},
		"at most 3":     {"allow": []string{"a.test"}, "max_size": "1GB"},
	} {
		if _, err := nodetest.Try(t, kind.Kind, nodetest.Setup{Config: config}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", config, err)
		}
	}
}
