package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/task"
)

func TestASkillThatMayHaveActedNeverInvitesARetry(t *testing.T) {
	ended := func(state task.State, class catalog.Class) int {
		return statusOfFired(task.Task{State: state, Outcome: task.Outcome{Error: &catalog.Error{Class: class}}})
	}
	for _, class := range []catalog.Class{catalog.Invalid, catalog.Transient, catalog.Business, catalog.Perception, catalog.Fatal, catalog.Unknown} {
		if failed, canceled := ended(task.Failed, class), ended(task.Canceled, class); failed != 422 || canceled != 409 {
			t.Errorf("%s: failed gives %d, and canceled %d", class, failed, canceled)
		}
	}
	if denied, unbegun, full := ended(task.Failed, catalog.Denied), ended(task.Rejected, catalog.Transient), statusOf(fmt.Errorf("%w", task.ErrTooMany)); denied != 403 || unbegun != 503 || full != 429 {
		t.Errorf("got %d, %d and %d", denied, unbegun, full)
	}
}

func TestWait(t *testing.T) {
	const refused = -1
	for query, want := range map[string]time.Duration{
		"": defaultWait, "wait=0": 0, "wait=1.5": 1500 * time.Millisecond, "wait=10m": maxWait,
		"wait=11m": refused, "wait=-1": refused, "wait=": refused, "wait=NaN": refused, "wait=1e99": refused, "wait=1&wait=2": refused,
		"wait=akt_SECRET": refused, "token=akt_SECRET": refused, "akt_SECRET": refused, "wait=%akt_SECRET": refused,
	} {
		got, err := waitOf(&http.Request{URL: &url.URL{RawQuery: query}}, defaultWait)
		if err != nil && !strings.Contains(err.Error(), "akt") {
			got = refused
		}
		if got != want {
			t.Errorf("%q gave %v, %v", query, got, err)
		}
	}
}

func FuzzInputs(f *testing.F) {
	for _, body := range []string{"", " \r\n", "\uFEFF{\"a\":1}\r\n", "null", "[]", "a=1", "{}{}", strings.Repeat(`{"a":`, 20000)} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		inputs, err := inputsOf(strings.NewReader(body))
		var object map[string]json.RawMessage
		if err == nil && len(inputs) > 0 && (json.Unmarshal(inputs, &object) != nil || object == nil) {
			t.Errorf("%q is taken as an object", inputs)
		}
		if err != nil && (catalog.Classify(err).Class != catalog.Invalid || json.Unmarshal([]byte(body), &object) == nil && object != nil) {
			t.Errorf("refused with %v", err)
		}
	})
}
