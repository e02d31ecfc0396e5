package notify_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/notify"
)

type object = map[string]any

// start returns a node, and a description of each request that its webhook gets.
func start(t *testing.T, status int, hook object) (*nodetest.Node, <-chan string) {
	requests := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprintf("%s %s %q %s|%s", r.Method, r.URL, r.Header["Title"], r.Header.Get("Content-Type"), body)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	hook["url"] = strings.Replace(hook["url"].(string), "SERVER", server.URL, 1)
	secrets := map[string]string{"KEY": `k&" y`, "HOOK": server.URL + "/hook?a=b"}
	return nodetest.Start(t, notify.Kind, nodetest.Setup{Config: object{"webhook": hook}, Secrets: secrets}), requests
}

func TestEachPlaceEscapesInItsOwnWay(t *testing.T) {
	for _, c := range []struct {
		hook object
		want string
	}{
		{
			object{"url": "SERVER/topic", "headers": object{"Title": "{{title}} {{secret.KEY}}"}},
			`POST /topic ["{{secret.KEY}} b k&\" y"] text/plain; charset=utf-8|"a"` + "\n",
		},
		{object{"url": "SERVER/?m={{text}}&k={{secret.KEY}}", "method": "GET"}, "GET /?m=%22a%22%0A&k=k%26%22%20y [] |"},
		{object{"url": "{{secret.HOOK}}", "body": `{"m": "! {{text}}", "t": {{text}}}`}, `POST /hook?a=b [] application/json|{"m": "! \"a\"\n", "t": "\"a\"\n"}`},
		{object{"url": "SERVER", "body": object{"m": object{"t": "{{text}}"}}}, `POST / [] application/json|{"m":{"t":"\"a\"\n"}}`},
		{object{"url": "SERVER", "body": "[{{text}}]"}, "POST / [] text/plain; charset=utf-8|[\"a\"\n]"},
		{
			object{"url": "SERVER", "body": "m={{text}}&k={{secret.KEY}}", "headers": object{"content-type": "application/x-www-form-urlencoded"}},
			"POST / [] application/x-www-form-urlencoded|m=%22a%22%0A&k=k%26%22+y",
		},
	} {
		n, requests := start(t, http.StatusOK, c.hook)
		if _, err := nodetest.Call[object](n, "send", object{"text": "\"a\"\n", "title": "{{secret.KEY}}\nb"}); err != nil {
			t.Errorf("%v: %v", c.hook, err)
		} else if got := <-requests; got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAWireGoesOnAfterAFailure(t *testing.T) {
	n, requests := start(t, http.StatusBadGateway, object{"url": "SERVER", "headers": object{"Title": "{{title}}"}})
	for want, v := range map[string]any{"hot": "hot", `{"celsius":31}`: object{"celsius": 31}} {
		n.Send("text", v)
		if got := <-requests; got != "POST / [] text/plain; charset=utf-8|"+want {
			t.Errorf("got %s", got)
		}
	}
	if _, err := nodetest.Call[object](n, "send", object{"text": "x"}); node.ClassOf(err) != node.Unknown {
		t.Errorf("got %v", err)
	}
	if err := n.Stop(); err != nil || !strings.Contains(n.Logs(), "502 Bad Gateway") {
		t.Errorf("got %v and %s", err, n.Logs())
	}
}

func TestTheLogIsTheDefault(t *testing.T) {
	n := nodetest.Start(t, notify.Kind, nodetest.Setup{})
	_, err := nodetest.Call[object](n, "send", object{"title": "Heat", "text": "31 C"})
	if stopErr := n.Stop(); err != nil || stopErr != nil || !strings.Contains(n.Logs(), "Heat: 31 C") {
		t.Errorf("got %v, %v and %s", err, stopErr, n.Logs())
	}
}

func TestWithoutADesktop(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	n := nodetest.Start(t, notify.Kind, nodetest.Setup{Config: object{"desktop": true}})
	if _, err := nodetest.Call[object](n, "send", object{"text": "x"}); node.ClassOf(err) != node.Fatal {
		t.Errorf("got %v", err)
	}
}

func TestBadWebhooks(t *testing.T) {
	for want, hook := range map[string]object{
		"must start with http": {"url": "a.test/topic"},
		"choose the host":      {"url": "https://{{text}}/"},
		"url: ":                {"url": "{{text}}"},
		"txet":                 {"url": "https://a.test", "body": "{{txet}}"},
		"not valid JSON":       {"url": "https://a.test", "body": `{"m": "{{text}}",}`},
		"name of a header":     {"url": "https://a.test", "headers": object{"a b": "c"}},
	} {
		if _, err := nodetest.Try(t, notify.Kind, nodetest.Setup{Config: object{"webhook": hook}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", hook, err)
		}
	}
}
