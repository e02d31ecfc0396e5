package a2a

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"agentkit/core/catalog"
	"agentkit/core/task"
)

func TestOnlyVersion1IsSpoken(t *testing.T) {
	for version, spoken := range map[string]bool{"1.0": true, "1.0.1": true, "": false, "0.3": false, "1.1": false, "1.01": false, "1": false} {
		s := newScripted(task.Completed)
		r := newRequest(t.Context(), http.MethodPost, "/a2a", rpc("SendMessage", sending(sayCool)))
		r.Header.Set("A2A-Version", version)
		want(t, version+" is refused", decode[failure](t, s.serve(r)).Error.Code == -32009, !spoken)
		want(t, version+" starts a task", len(s.started) == 1, spoken)
	}
}

func TestAClientOfVersion03IsToldWhy(t *testing.T) {
	s := newScripted(task.Completed)
	unversioned := func(path string) *http.Request {
		r := newRequest(t.Context(), http.MethodPost, path, rpc("message/send", "{}"))
		r.Header.Del("A2A-Version")
		return r
	}
	refused := decode[failure](t, s.serve(unversioned("/a2a/")))
	want(t, "id and code", [2]any{refused.ID, refused.Error.Code}, [2]any{7.0, -32009})
	wantText(t, refused.Error.Message, "0.3", "A2A-Version: 1.0")
	wantText(t, s.serve(unversioned("/a2a/v1/message:send")).Body.String(), `"code":400`, "VERSION_NOT_SUPPORTED", "google.rpc.ErrorInfo")
	want(t, "with the version in the query", s.serve(unversioned("/a2a/tasks/t1:cancel?A2A-Version=1.0")).Code, http.StatusOK)
}

func TestTheCoresErrorsKeepTheirMeaning(t *testing.T) {
	for class, c := range map[catalog.Class]struct{ code, status int }{
		catalog.Invalid: {-32602, 400}, catalog.Denied: {-31403, 403}, catalog.Transient: {-32603, 503}, catalog.Fatal: {-32603, 500},
		task.NotFound: {-32001, 404}, task.WrongState: {-32004, 400},
	} {
		s := newScripted(task.Working)
		s.err = catalog.Errorf(class, "the reason")
		for _, method := range []string{"SendMessage", "SendStreamingMessage"} {
			w := s.post(t, "/a2a", rpc(method, sending(sayCool)))
			want(t, string(class), decode[failure](t, w).Error.Code, c.code)
			wantText(t, w.Body.String(), "the reason", `"class":"`+string(class))
		}
		for _, path := range []string{"/a2a/message:send", "/a2a/message:stream"} {
			w := s.post(t, path, sending(sayCool))
			want(t, string(class), [2]int{w.Code, decode[failure](t, w).Error.Code}, [2]int{c.status, c.status})
			want(t, "a time to retry", w.Header().Get("Retry-After") != "", class == catalog.Transient)
			wantText(t, w.Body.String(), "the reason", `"class":"`+string(class))
		}
	}
	s := newScripted(task.Completed)
	s.err = catalog.Errorf(task.WrongState, "it has ended")
	want(t, "cancel", decode[failure](t, s.post(t, "/a2a", rpc("CancelTask", `{"id":"t1"}`))).Error.Code, -32002)
	s.err = errors.New("the disk is damaged")
	want(t, "no class", decode[failure](t, s.post(t, "/a2a", rpc("CancelTask", `{"id":"t1"}`))).Error.Code, -32603)
}

func TestBadRequestsAreExplained(t *testing.T) {
	for _, c := range []struct {
		body string
		code int
		says string
	}{
		{`{`, -32700, "parse error"},
		{`{"jsonrpc":"2.0","id":1}`, -32600, "invalid request"},
		{rpc("Approve", `{}`), -32601, "method not found"},
		{rpc("GetTask", `{}`), -32602, "id is missing"},
		{rpc("CancelTask", `{}`), -32602, "id is missing"},
		{rpc("GetTask", `{"id":"t1","historyLength":-1}`), -32602, "historyLength is -1"},
		{rpc("SubscribeToTask", `{"id":"t1"}`), -32004, "GetTask has its result"},
		{rpc("SubscribeToTask", `{"id":"t2"}`), -32001, "no such task"},
		{rpc("ListTasks", `{"pageSize":101}`), -32602, "1 to 100"},
		{rpc("ListTasks", `{"status":"working"}`), -32602, "TASK_STATE_WORKING"},
		{rpc("CreateTaskPushNotificationConfig", `{}`), -32003, "SubscribeToTask"},
		{rpc("GetTaskPushNotificationConfig", `{}`), -32003, "SubscribeToTask"},
		{rpc("ListTaskPushNotificationConfigs", `{}`), -32003, "SubscribeToTask"},
		{rpc("DeleteTaskPushNotificationConfig", `{}`), -32003, "SubscribeToTask"},
		{rpc("SendMessage", sending(sayCool, `"configuration":{"taskPushNotificationConfig":{}}`)), -32003, "SubscribeToTask"},
		{rpc("SendMessage", `{}`), -32602, "message is missing"},
		{rpc("SendMessage", `{"message":{}}`), -32602, "messageId is missing"},
		{rpc("SendMessage", `{"message":{"messageId":"m","role":"user"}}`), -32602, "must be ROLE_USER"},
		{rpc("SendMessage", sending(`"parts":[]`)), -32602, "1 to 64"},
		{rpc("SendMessage", sending(`"parts":[`+strings.Repeat(`{"text":"a"},`, maxParts)+`{"text":"a"}]`)), -32602, "has 65 parts"},
		{rpc("SendMessage", sending(`"parts":[null]`)), -32602, "parts[0] is null"},
		{rpc("SendMessage", sending(`"parts":[{"text":"a"},{"raw":"AA=="}]`)), -32005, "parts[1] is a file"},
		{rpc("SendMessage", sending(`"parts":[{"url":"file:///a","mediaType":"text/plain"}]`)), -32005, "parts[0] is a file or a URL"},
		{rpc("SendMessage", sending(`"parts":[{"text":"a","mediaType":"audio/wav"}]`)), -32005, "audio/wav"},
		{rpc("SendMessage", sending(`"parts":[{"text":" "}]`)), -32602, "The ids are: planner.do, measure, cool."},
		{rpc("SendMessage", sending(`"parts":[{"text":"planner.do"}]`)), -32602, "no goal"},
		{rpc("SendMessage", sending(`"parts":[{"data":[1]}]`)), -32602, "must be an object"},
		{rpc("SendMessage", sending(`"parts":[{"data":{"skill":1}}]`)), -32602, "data.skill must be"},
		{rpc("SendMessage", sending(`"parts":[{"data":{"skill":"cool","input":{}}}]`)), -32602, `did you mean "inputs"`},
		{rpc("SendMessage", sending(`"parts":[{"data":{"skill":"cool","inputs":3}}]`)), -32602, "data.inputs must be"},
		{rpc("SendMessage", sending(`"parts":[{"data":{"a":1}},{"data":{"b":1}}]`)), -32602, "a second time"},
		{rpc("SendMessage", sending(`"parts":[{"data":{"skill":"cool"}}],"metadata":{"skill":"measure"}`)), -32602, `named "cool" already`},
		{rpc("SendMessage", sending(sayCool+`,"taskId":"t2"`)), -32001, "no such task"},
		{rpc("SendMessage", sending(sayCool+`,"taskId":"t1","contextId":"c2"`)), -32602, `is in the context "c1"`},
	} {
		s := newScripted(task.Completed)
		refused := decode[failure](t, s.post(t, "/a2a", c.body)).Error
		want(t, c.body, refused.Code, c.code)
		wantText(t, refused.Message, c.says)
		want(t, "what "+c.body+" began", len(s.started)+len(s.replies), 0)
	}
	s := newScripted(task.Completed)
	wantText(t, s.post(t, "/a2a/message:send", sending(`"parts":[{"kind":"file"}]`)).Body.String(), `"code":400`, "unknown part content type")
	for _, name := range []string{"status", "pageSize", "historyLength", "includeArtifacts", "statusTimestampAfter"} {
		wantText(t, s.get(t, "/a2a/tasks?"+name+"=working").Body.String(), `"code":400`, name)
	}
	wantText(t, s.get(t, "/a2a").Body.String(), `"code":-32600`, "POST")

	large := newRequest(t.Context(), http.MethodPost, "/a2a", rpc("GetTask", `{"id":"t1"}`))
	large.Body = http.MaxBytesReader(nil, large.Body, 10)
	want(t, "a large body", s.serve(large).Code, http.StatusRequestEntityTooLarge)
}

// Whatever is sent, a task is started only with a key, a context and one kind of work, and nothing is an internal error.
func FuzzRequest(f *testing.F) {
	f.Add(rpc("SendMessage", sending(`"parts":[{"text":"cool"},{"data":{"limit":3}}]`)))
	f.Add(rpc("SendStreamingMessage", sending(`"parts":[{"text":"go"}],"taskId":"t1","metadata":{"skill":"planner.do"}`)))
	f.Add(rpc("ListTasks", `{"status":"TASK_STATE_FAILED","historyLength":2}`))
	f.Fuzz(func(t *testing.T, body string) {
		s := newScripted(task.Completed)
		answer := s.post(t, "/a2a", body).Body.String()
		if !strings.Contains(answer, `"jsonrpc":"2.0"`) || strings.Contains(answer, `"code":-32603`) {
			t.Errorf("the answer is %s", answer)
		}
		for _, r := range s.started {
			if r.Key == "" || r.Context == "" || r.Action != "" || (r.Skill == "") == (r.Goal == "") {
				t.Errorf("it started %+v", r)
			}
		}
	})
}
